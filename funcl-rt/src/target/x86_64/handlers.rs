//! The way into a signal handler.

use std::arch::naked_asm;
use std::ffi::c_int;

pub trait Handler {
    extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t);
}

/// Calls the handler with the stack aligned as the ABI says. QEMU 7 does not enter it so.
#[unsafe(naked)]
pub extern "C" fn on_aligned_stack<H: Handler>(_: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    naked_asm!("push rbp", "mov rbp, rsp", "and rsp, -16", "call {}", "leave", "ret", sym H::handle)
}
