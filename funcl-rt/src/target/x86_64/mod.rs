//! The runtime's part of x86-64. `funcl_abi::target` has the calling convention.

pub mod callbacks;
mod float_modes;
pub mod handlers;
pub mod instructions;
mod interrupted;
pub mod samples;
pub mod stubs;
pub mod trampolines;

pub use float_modes::FloatMode;
pub use interrupted::{Interrupted, Report};

/// The frame of a stub that saves every register: the general ones by number, and then the float ones.
pub const SAVED_WORDS: usize = 30;
pub const GENERAL_REGISTERS: usize = 16;
