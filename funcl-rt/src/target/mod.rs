//! Where Rust meets compiled code: the part of a thread that they share, the stack, and the machine itself.
//!
//! Each machine has a folder, and offers what this file passes on. Its stubs call the functions of `crate::entries`
//! by their names in C, so nothing here depends on the rest of the runtime.

mod context;
mod frames;
mod math;
pub mod stack;
mod x86_64;

pub use context::{Activity, Context, SCRATCH_WORDS, field};
pub(crate) use frames::word_at;
pub use frames::{Frame, RECORD_WORDS, StackWalk};
pub(crate) use x86_64::{FloatMode, GENERAL_REGISTERS, Interrupted, Report, callbacks, handlers, instructions, stubs};
pub use x86_64::{SAVED_WORDS, samples, trampolines};
