//! x86-64.

mod frames;
mod stack_effects;

pub use frames::frame_table;
use iced_x86::Register;
pub use stack_effects::open_frame_bytes;

pub const STACK_POINTER: gimli::Register = gimli::X86_64::RSP;

/// DWARF's name for the general register that objects give that number.
pub fn general_register(number: u8) -> gimli::Register {
    frames::dwarf_register(Register::RAX + u32::from(number))
}

pub fn float_register(number: u8) -> gimli::Register {
    frames::dwarf_register(Register::XMM0 + u32::from(number))
}
