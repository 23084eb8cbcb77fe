//! What the bootstrap is doing. An error in Lisp ends the process from deep inside, so this is printed on the way out.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

static TRACING: LazyLock<bool> = LazyLock::new(|| std::env::var_os("FUNCL_BOOT_TRACE").is_some());

thread_local! {
    /// Outermost first. It has no destructor, which would run before the handlers of `exit`.
    static ACTIVITIES: RefCell<ManuallyDrop<Vec<String>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Runs `body`. The description follows the word "while".
pub fn during<R>(description: String, body: impl FnOnce() -> R) -> R {
    if *TRACING {
        eprintln!("{:indent$}{description}", "", indent = 2 * ACTIVITIES.with_borrow(|activities| activities.len()));
    }
    quietly_during(description, body)
}

/// The same, for what is not worth tracing.
pub fn quietly_during<R>(description: String, body: impl FnOnce() -> R) -> R {
    ACTIVITIES.with_borrow_mut(|activities| activities.push(description));
    let result = body();
    ACTIVITIES.with_borrow_mut(|activities| activities.pop());
    result
}

/// Has an exit or a panic name the activities that it cuts short.
pub fn report_on_failure() {
    atexit(report);
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        report();
    }));
}

extern "C" fn report() {
    ACTIVITIES.with_borrow_mut(|activities| activities.drain(..).rev().for_each(|text| eprintln!("while {text}")));
}
