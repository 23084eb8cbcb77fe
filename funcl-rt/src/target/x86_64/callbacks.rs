//! The code at which C enters a callback.

use crate::value::Value;

unsafe extern "C" {
    safe static funcl_callback: u8;
}

pub const ENTRY_BYTES: usize = 32;

/// `mov r10d, number`, `mov r11d, dispatcher`, `mov rax, stub` and `jmp rax`.
pub fn write_entry(entry: &mut [u8], number: usize, dispatcher: Value) {
    entry[..24].copy_from_slice(b"\x41\xBA....\x41\xBB....\x48\xB8........\xFF\xE0");
    entry[2..6].copy_from_slice(&(number as u32).to_le_bytes());
    entry[8..12].copy_from_slice(&(dispatcher.bits() as u32).to_le_bytes());
    entry[14..22].copy_from_slice(&(&raw const funcl_callback as usize).to_le_bytes());
}
