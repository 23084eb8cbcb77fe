//! The registers of a thread that a signal has interrupted, which the handler may change.

use funcl_abi::Trap;

use super::float_modes::FloatMode;
use super::stubs;
use crate::target::context::Context;
use crate::value::Value;

unsafe extern "C" {
    safe static funcl_abandon_c: u8;
    safe static funcl_report_fault: u8;
}

pub struct Interrupted<'a>(pub &'a mut libc::ucontext_t);

/// What Lisp is to be told of a signal. The telling never returns.
#[derive(Clone, Copy)]
pub enum Report {
    /// The symbol is called on the address.
    BadAddress(Value, usize),
    /// With the number that stands in place of its second register.
    Trap(Trap, u8),
}

impl Interrupted<'_> {
    fn register(&mut self, name: i32) -> &mut i64 {
        &mut self.0.uc_mcontext.gregs[name as usize]
    }

    fn floats(&mut self) -> &mut libc::_libc_fpstate {
        // SAFETY: The kernel points `fpregs` at the interrupted float state.
        unsafe { &mut *self.0.uc_mcontext.fpregs }
    }

    pub fn instruction(&self) -> usize {
        self.0.uc_mcontext.gregs[libc::REG_RIP as usize] as usize
    }

    pub fn stack_pointer(&self) -> usize {
        self.0.uc_mcontext.gregs[libc::REG_RSP as usize] as usize
    }

    /// If it is a float trap that the mode can mask, masks them all, so that the operation succeeds when it is repeated.
    pub fn mask_float_traps(&mut self) -> bool {
        const SIMD_EXCEPTION: i64 = 19;
        let is_maskable = *self.register(libc::REG_TRAPNO) == SIMD_EXCEPTION;
        self.floats().mxcsr |= if is_maskable { FloatMode::ALL_MASKS } else { 0 };
        is_maskable
    }

    /// If compiled code has trapped in a loop on vectors, has it go on after that as if nothing had happened. Only such
    /// a loop has instructions of AVX, and it keeps the address of its end in `r10`.
    pub fn leave_kernel(&mut self) -> bool {
        // SAFETY: The instruction has just been run.
        let is_in_kernel = matches!(unsafe { (self.instruction() as *const u8).read() }, 0xC4 | 0xC5);
        if is_in_kernel {
            *self.register(libc::REG_RIP) = *self.register(libc::REG_R10);
            self.floats().mxcsr &= !FloatMode(self.floats().mxcsr).flags_of_traps();
        }
        is_in_kernel
    }

    pub fn clear_float_flags(&mut self) {
        self.floats().mxcsr &= !FloatMode::ALL_FLAGS;
    }

    pub fn set_float_mode(&mut self, mode: FloatMode) {
        self.floats().mxcsr = mode.0;
    }

    /// Sets the registers from which either stub takes its operands, and returns the stub.
    fn prepare(&mut self, report: Report) -> i64 {
        let (stub, operand) = match report {
            Report::BadAddress(reporter, address) => {
                *self.register(libc::REG_RBP) = (address as i64) << 1;
                (&raw const funcl_report_fault as usize, reporter.bits())
            }
            Report::Trap(trap, number) => (stubs::trap(), trap.descriptor(0, number).into()),
        };
        (*self.register(libc::REG_RBX), *self.register(libc::REG_R11)) = (operand as i64, operand as i64);
        stub as i64
    }

    /// Makes compiled code call what reports the signal, when the handler returns.
    pub fn report_from_lisp(&mut self, report: Report) {
        let (return_address, kept) = (self.instruction() + 1, *self.register(libc::REG_RBX));
        *self.register(libc::REG_RSP) -= 8;
        // SAFETY: This is a call's push, into the red zone. An address inside the instruction is no safepoint.
        unsafe { (self.stack_pointer() as *mut usize).write(return_address) };
        *self.register(libc::REG_RIP) = self.prepare(report);
        if let Report::Trap(..) = report {
            *self.register(libc::REG_RBX) = kept;
        }
    }

    /// Makes the thread give up its call of C for that.
    pub fn report_from_c(&mut self, context: &Context, report: Report) {
        *self.register(libc::REG_R12) = self.prepare(report);
        *self.register(libc::REG_R14) = std::ptr::from_ref(context) as i64;
        *self.register(libc::REG_RIP) = &raw const funcl_abandon_c as i64;
        // The next call of C expects an empty x87 stack, and no pending exception.
        (self.floats().ftw, self.floats().swd) = (0, 0);
    }
}
