//! The modes of the float unit: which exceptions trap, how results round, and whether small ones become zero.
//!
//! A thread has one mode for Lisp and one for C, and the calls in both directions change between them. So neither sees
//! what the other sets. Lisp does not use the x87 unit, whose state is therefore C's alone.
//!
//! A mode also has flags for the exceptions that have occurred. Reading it just after they have changed costs ten times
//! as much as a call. So Lisp's mode, whose flags few programs read, takes over those of C's whenever that changes.
//!
//! Rust runs in Lisp's mode until one of its operations traps. The handler then masks the traps, and repeats it.

use std::sync::atomic::Ordering;

use crate::Thread;

/// A value of the register MXCSR.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct FloatMode(pub u32);

impl FloatMode {
    /// Round to nearest; trap on invalid operations, division by zero and overflow.
    pub const LISP: FloatMode = FloatMode(0x1900);
    pub const ALL_MASKS: u32 = 0x1F80;
    pub const ALL_FLAGS: u32 = 0x3F;

    /// Nearly any work with floats sets this flag, so it is set from the start.
    pub fn with_inexact_flag(self) -> FloatMode {
        FloatMode(self.0 | 0x20)
    }

    /// Whether the flag of an exception that traps is set. The kernel goes by these flags to name a trap.
    pub fn has_flag_of_trap(self) -> bool {
        self.0 & !(self.0 >> 7) & FloatMode::ALL_FLAGS != 0
    }

    pub fn current() -> FloatMode {
        let mut mode = FloatMode(0);
        // SAFETY: The instruction writes only to `mode`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack)) };
        mode
    }

    pub fn install(self) {
        // SAFETY: Rust code cannot tell: a trap in it is masked and the operation repeated.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &self, options(nostack)) };
    }
}

impl Thread {
    /// Makes that the mode in which C goes on. [`Thread::restore_float_traps`] must follow.
    pub(crate) fn keep_float_mode_of_c(&mut self, mode: FloatMode) {
        (self.c_float_mode, self.last_float_mode) = (mode, mode);
        self.lisp_float_mode.0 = self.lisp_float_mode.0 & !FloatMode::ALL_FLAGS | mode.0 & FloatMode::ALL_FLAGS;
        self.status.traps_masked.store(true, Ordering::Relaxed);
    }

    /// The same for the mode in which C has returned or called back, if it has changed.
    pub(crate) fn notice_float_mode_of_c(&mut self) {
        if self.last_float_mode != self.c_float_mode {
            self.keep_float_mode_of_c(self.last_float_mode);
        }
    }

    /// The mode of Lisp, with the flags that have been set since it was last put in force.
    pub(crate) fn float_mode_of_lisp(&self) -> FloatMode {
        FloatMode(self.lisp_float_mode.0 & !FloatMode::ALL_FLAGS | FloatMode::current().0 & FloatMode::ALL_FLAGS)
    }

    /// [`Thread::restore_float_traps`] must follow.
    pub(crate) fn change_float_mode_of_lisp(&mut self, mode: FloatMode) {
        self.lisp_float_mode = mode;
        self.status.traps_masked.store(true, Ordering::Relaxed);
    }

    /// Puts Lisp's mode in force, if Rust has left another.
    #[inline]
    pub(crate) fn restore_float_traps(&self) {
        if self.status.traps_masked.load(Ordering::Relaxed) {
            self.status.traps_masked.store(false, Ordering::Relaxed);
            self.lisp_float_mode.install();
        }
    }
}
