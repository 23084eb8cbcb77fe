//! Calls into C, and calls from C back into Lisp. `foreign.s` documents the stubs.

use std::arch::global_asm;
use std::ffi::c_int;
use std::mem::offset_of;
use std::sync::atomic::Ordering;

use super::thread::field;
use crate::layout::{slot, space};
use crate::os::signals::{self, Signals};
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
    DUTIES = const field::DUTIES,
    LISP_FLOAT_MODE = const field::LISP_FLOAT_MODE,
    C_FLOAT_MODE = const field::C_FLOAT_MODE,
    RUNNING = const Activity::Running as u8,
    OUTSIDE = const Activity::Outside as u8,
    SYMBOL_ENTRY = const 8 * slot::symbol::ENTRY - 3,
    LAST_FLOAT_MODE = const field::LAST_FLOAT_MODE,
    sigprocmask = sym sigprocmask,
    pthread_sigmask = sym pthread_sigmask,
    calling_thread = sym calling_thread,
    callback = sym enter_callback,
);

unsafe extern "C" {
    safe static funcl_callback: u8;
    pub(crate) fn funcl_call_for_pair();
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

/// Takes the place of the C library's function, so that a thread knows when C has blocked signals. Asking the system at
/// each call and callback would cost fifty times as much as they do.
unsafe extern "C" fn sigprocmask(how: c_int, new: Option<&Signals>, old: *mut Signals) -> c_int {
    // SAFETY: C passes null or the address of a set.
    unsafe { signals::change_mask(how, new.copied(), old) }
}

/// The same, but it returns the number of an error.
unsafe extern "C" fn pthread_sigmask(how: c_int, new: Option<&Signals>, old: *mut Signals) -> c_int {
    // SAFETY: As above, and the address is that of this thread's `errno`.
    keeping_errno(|| unsafe { if sigprocmask(how, new, old) == 0 { 0 } else { *libc::__errno_location() } })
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
    let is_mapped = os::map_code_page(address / PAGE_BYTES * PAGE_BYTES, |page| {
        page.chunks_mut(ENTRY_BYTES).zip(first..).for_each(|(entry, number)| write_entry(entry, number, dispatcher));
    });
    is_mapped.then_some(address)
}
