//! Calls into C, and calls from C back into Lisp. `foreign.s` documents the stubs.
//!
//! C runs in Lisp's float mode until one of its operations traps, as Rust does, since changing the mode costs ten times
//! as much as a call.

use std::arch::global_asm;
use std::ffi::c_int;
use std::mem::offset_of;
use std::sync::atomic::Ordering;

use super::thread::field;
use super::traps;
use crate::layout::{slot, space};
use crate::os::{self, PAGE_BYTES};
use crate::threads::Activity;
use crate::{Thread, Value};

global_asm!(
    include_str!("foreign.s"),
    BUFFER = const field::BUFFER,
    TARGET = const field::UNWIND_TARGET,
    POINTER = const field::ALLOCATION_POINTER,
    EXIT_FRAME = const field::EXIT_FRAME,
    VALUE_COUNT = const offset_of!(Thread, value_count),
    LIVE_BUFFER = const offset_of!(Thread, live_buffer),
    ACTIVITY = const field::ACTIVITY,
    MUST_STOP = const field::MUST_STOP,
    RUNNING = const Activity::Running as u8,
    OUTSIDE = const Activity::Outside as u8,
    SYMBOL_ENTRY = const 8 * slot::symbol::ENTRY - 3,
    create_thread = sym create_thread,
    calling_thread = sym calling_thread,
    callback = sym enter_callback,
);

unsafe extern "C" {
    safe static funcl_callback: u8;
}

const ENTRY_BYTES: usize = 32;
const ENTRIES_PER_PAGE: usize = PAGE_BYTES / ENTRY_BYTES;

/// For what can happen unasked between a program's call of C and its look at `errno`.
pub(crate) fn keeping_errno<R>(body: impl FnOnce() -> R) -> R {
    // SAFETY: The address is that of this thread's `errno`.
    let (errno, kept) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = body();
    // SAFETY: As above.
    unsafe { errno.write(kept) };
    result
}

/// The thread whose call of C is calling back, or null in a thread that C made.
extern "C" fn calling_thread() -> *const Thread {
    #[cold]
    fn refuse() -> ! {
        eprintln!("funcl: fatal error: a callback was called while its thread was running Lisp, as by a signal");
        std::process::abort()
    }
    let checked = |thread: &Thread| match thread.status.activity.load(Ordering::Relaxed) == Activity::Outside as u8 {
        true => std::ptr::from_ref(thread),
        false => refuse(),
    };
    Thread::with_current(checked).unwrap_or(std::ptr::null())
}

/// Returns the thread if an exit is passing, whose values are then roots, and otherwise null.
extern "C" fn enter_callback(frame: usize, dispatcher: Value, number: usize) -> *mut Thread {
    Thread::from_c(|thread| match thread.call(dispatcher, &[Value::from_index(number), Value::from_index(frame)]) {
        Ok(_) => std::ptr::null_mut(),
        Err(_) => {
            thread.live_buffer = thread.value_count.max(1);
            std::ptr::from_mut(thread)
        }
    })
}

/// A thread inherits the float mode, and one that blocks all
/// signals, as the workers of many libraries do, would not survive its first trap.
extern "C" fn create_thread(thread: usize, attributes: usize, start: usize, argument: usize) -> c_int {
    type Create = extern "C" fn(usize, usize, usize, usize) -> c_int;
    // SAFETY: The C library defines the function, whose arguments are four pointers.
    let create: Create = unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr())) };
    traps::with_traps_masked(|| create(thread, attributes, start, argument))
}

/// `mov r10d, number`, `mov r11d, dispatcher`, `mov rax, stub` and `jmp rax`.
fn write_entry(entry: &mut [u8], number: usize, dispatcher: Value) {
    entry[..24].copy_from_slice(b"\x41\xBA....\x41\xBB....\x48\xB8........\xFF\xE0");
    entry[2..6].copy_from_slice(&(number as u32).to_le_bytes());
    entry[8..12].copy_from_slice(&(dispatcher.bits() as u32).to_le_bytes());
    entry[14..22].copy_from_slice(&(&raw const funcl_callback as usize).to_le_bytes());
}

/// The address at which C enters the callback of that number, which is the same in every process; or `None` if there
/// is no room for it. It calls the symbol `dispatcher` on the number and the address of its frame.
///
/// A page is filled before any of its entries is handed out, and is never writable again.
pub fn callback_address(number: usize, dispatcher: Value) -> Option<usize> {
    let address = Some(space::CALLBACKS.start + number * ENTRY_BYTES).filter(|it| space::CALLBACKS.contains(it))?;
    let first = number / ENTRIES_PER_PAGE * ENTRIES_PER_PAGE;
    os::map_code_page(address / PAGE_BYTES * PAGE_BYTES, |page| {
        page.chunks_mut(ENTRY_BYTES).zip(first..).for_each(|(entry, number)| write_entry(entry, number, dispatcher));
    });
    Some(address)
}
