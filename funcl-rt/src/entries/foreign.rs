//! Calls into C, and calls from C back into Lisp. `foreign.s` documents the stubs.

use std::ffi::c_int;

use funcl_abi::space;

use super::threads::{admit_signals, from_c};
use crate::os::signals::{self, Signals};
use crate::os::{self, PAGE_BYTES, keeping_errno, packed};
use crate::target::Context;
use crate::target::callbacks::{ENTRY_BYTES, write_entry};
use crate::{Thread, Value};

const ENTRIES_PER_PAGE: usize = PAGE_BYTES / ENTRY_BYTES;

/// The thread whose call of C is calling back, or null in a thread that C made.
#[unsafe(export_name = "funcl_rust_calling_thread")]
extern "C" fn calling_thread() -> *const Context {
    #[cold]
    fn refuse() -> ! {
        eprintln!("funcl: fatal error: a callback was called while its thread was running Lisp, as by a signal");
        std::process::abort()
    }
    let checked = |thread: &Context| match thread.is_in_c() {
        true => std::ptr::from_ref(thread),
        false => refuse(),
    };
    Context::with_current(checked).unwrap_or(std::ptr::null())
}

/// Returns the thread if an exit is passing, whose values are then roots, and otherwise null.
#[unsafe(export_name = "funcl_rust_callback")]
extern "C" fn enter_callback(frame: usize, dispatcher: Value, number: usize) -> *mut Thread {
    // This may be a signal handler, or a thread of the C library's own, with a mask that nothing has seen.
    packed::unpack_all();
    from_c(|thread| match thread.call(dispatcher, &[Value::from_index(number), Value::from_index(frame)]) {
        Ok(_) => std::ptr::null_mut(),
        Err(_) => {
            thread.live_buffer = thread.value_count.max(1);
            std::ptr::from_mut(thread)
        }
    })
}

/// Takes the place of the C library's function, so that a thread knows when C has blocked signals. Asking the system at
/// each call and callback would cost fifty times as much as they do.
#[unsafe(export_name = "funcl_rust_sigprocmask")]
unsafe extern "C" fn sigprocmask(how: c_int, new: Option<&Signals>, old: *mut Signals) -> c_int {
    if how != libc::SIG_UNBLOCK && new.is_some_and(|set| set.contains(libc::SIGSEGV)) {
        packed::unpack_all();
    }
    // SAFETY: C passes null or the address of a set.
    unsafe { signals::change_mask(how, new.copied(), old) }
}

/// The same, but it returns the number of an error.
#[unsafe(export_name = "funcl_rust_pthread_sigmask")]
unsafe extern "C" fn pthread_sigmask(how: c_int, new: Option<&Signals>, old: *mut Signals) -> c_int {
    // SAFETY: As above, and the address is that of this thread's `errno`.
    keeping_errno(|| unsafe { if sigprocmask(how, new, old) == 0 { 0 } else { *libc::__errno_location() } })
}

/// The address at which C enters the callback of that number, which is the same in every process; or `None` if there
/// is no room for it. It calls the symbol `dispatcher` on the number and the address of its frame.
///
/// A page is filled before any of its entries is handed out, and is never writable again.
pub(crate) fn callback_address(number: usize, dispatcher: Value) -> Option<usize> {
    let address = Some(space::CALLBACKS.start + number * ENTRY_BYTES).filter(|it| space::CALLBACKS.contains(it))?;
    let first = number / ENTRIES_PER_PAGE * ENTRIES_PER_PAGE;
    let is_mapped = os::map_code_page(address / PAGE_BYTES * PAGE_BYTES, |page| {
        page.chunks_mut(ENTRY_BYTES).zip(first..).for_each(|(entry, number)| write_entry(entry, number, dispatcher));
    });
    is_mapped.then_some(address)
}

/// What compiled code calls when it returns from C and finds that its status asks for something, or that C's
/// float mode has changed.
#[unsafe(export_name = "funcl_rust_rejoin")]
extern "C" fn rejoin(thread: &mut Thread) {
    keeping_errno(|| {
        thread.rejoin();
        admit_signals(thread);
    });
    thread.notice_float_mode_of_c();
    thread.restore_float_traps();
}
