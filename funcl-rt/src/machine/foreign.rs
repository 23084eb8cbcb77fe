//! Calls into C, and calls from C back into Lisp. `foreign.s` documents the stubs.
//!
//! C runs in Lisp's float mode until one of its operations traps, as Rust does, since changing the mode costs ten times
//! as much as a call.

use std::arch::global_asm;
use std::mem::offset_of;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::thread::field;
use super::traps;
use crate::layout::space;
use crate::os::{self, PAGE_BYTES};
use crate::{Thread, Value};

global_asm!(
    include_str!("foreign.s"),
    BUFFER = const field::BUFFER,
    TARGET = const field::UNWIND_TARGET,
    POINTER = const offset_of!(Thread, allocation_pointer),
    EXIT_FRAME = const offset_of!(Thread, exit_frame),
    VALUE_COUNT = const offset_of!(Thread, value_count),
    LISP_FLOAT_MODE = const traps::LISP_FLOAT_MODE,
    TRAPS_MASKED = sym traps::TRAPS_MASKED,
    callback = sym enter_callback,
);

unsafe extern "C" {
    safe static funcl_callback: u8;
}

const ENTRY_BYTES: usize = 32;
const ENTRIES_PER_PAGE: usize = PAGE_BYTES / ENTRY_BYTES;

static CALLER: AtomicPtr<Thread> = AtomicPtr::new(std::ptr::null_mut());

/// Returns the thread if an exit is passing, and otherwise null.
extern "C" fn enter_callback(dispatcher: Value, number: usize, frame: usize) -> *mut Thread {
    // SAFETY: The thread is waiting in a foreign call.
    let thread = unsafe { &mut *CALLER.load(Ordering::Relaxed) };
    match thread.call(dispatcher, &[Value::from_index(number), Value::from_index(frame)]) {
        Ok(_) => std::ptr::null_mut(),
        Err(_) => thread,
    }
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
pub fn callback_address(thread: &mut Thread, number: usize, dispatcher: Value) -> Option<usize> {
    CALLER.store(thread, Ordering::Relaxed);
    let address = Some(space::CALLBACKS.start + number * ENTRY_BYTES).filter(|it| space::CALLBACKS.contains(it))?;
    let first = number / ENTRIES_PER_PAGE * ENTRIES_PER_PAGE;
    os::map_code_page(address / PAGE_BYTES * PAGE_BYTES, |page| {
        page.chunks_mut(ENTRY_BYTES).zip(first..).for_each(|(entry, number)| write_entry(entry, number, dispatcher));
    });
    Some(address)
}
