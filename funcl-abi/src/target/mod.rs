//! What is agreed for one machine.

mod x86_64;

pub use x86_64::*;
