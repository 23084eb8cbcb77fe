//! Where Rust meets compiled code: the calling convention, the thread, the stubs, and the stack.
//!
//! A call passes six arguments in `rdi rsi rdx rcx r8 r9`, any others in the thread's buffer at their own index,
//! the count in `eax`, and the function or its symbol in `r10`. The first value returns in `rax`. If the carry
//! flag is set, `edx` counts the values and the buffer holds those after the first. A call preserves only `r14`,
//! the thread, and `r15`, the allocation pointer. `r10`, `r11`, `xmm14` and `xmm15` never hold a live value.

pub mod activations;
mod calls;
pub mod faults;
pub(crate) mod float_modes;
pub mod foreign;
pub mod frames;
pub mod math;
mod poll;
pub mod sampling;
pub mod stack;
pub mod stubs;
pub mod thread;
pub mod trampolines;
pub mod traps;

/// How many of the arguments of a call are not in the buffer.
pub const REGISTER_ARGUMENTS: usize = 6;
