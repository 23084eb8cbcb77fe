//! What the linker knows of a machine: how its frames and registers are described to debuggers.

mod x86_64;

pub use x86_64::{STACK_POINTER, float_register, frame_table, general_register, open_frame_bytes};

/// The runtime's routines in assembly language, through which Lisp and Rust call each other.
pub struct Stubs<'a> {
    /// The segment that holds them.
    pub address: u64,
    pub bytes: &'a [u8],
    pub entries: Vec<u64>,
}

/// A function whose frame is to be described.
pub struct Framed<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub frame_bytes: u32,
}
