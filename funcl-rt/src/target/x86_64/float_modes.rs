//! The modes of the float unit: which exceptions trap, how results round, and whether small ones become zero.
//!
//! A thread has one mode for Lisp and one for C, and the calls in both directions change between them. So neither sees
//! what the other sets. Lisp does not use the x87 unit, whose state is therefore C's alone.
//!
//! A mode also has flags for the exceptions that have occurred. Reading it just after they have changed costs ten times
//! as much as a call. So Lisp's mode, whose flags few programs read, takes over those of C's whenever that changes.
//!
//! Rust runs in Lisp's mode until one of its operations traps. The handler then masks the traps, and repeats it.

/// A value of the register MXCSR.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct FloatMode(pub u32);

impl FloatMode {
    /// Round to nearest; trap on invalid operations, division by zero and overflow.
    pub const LISP: FloatMode = FloatMode(0x1900);
    pub const ALL_MASKS: u32 = 0x1F80;
    pub const ALL_FLAGS: u32 = 0x3F;

    pub fn with_flags_of(self, other: FloatMode) -> FloatMode {
        FloatMode(self.0 & !FloatMode::ALL_FLAGS | other.0 & FloatMode::ALL_FLAGS)
    }

    /// Nearly any work with floats sets this flag, so it is set from the start.
    pub fn with_inexact_flag(self) -> FloatMode {
        FloatMode(self.0 | 0x20)
    }

    /// Whether the flag of an exception that traps is set. The kernel goes by these flags to name a trap.
    pub fn has_flag_of_trap(self) -> bool {
        self.flags_of_traps() != 0
    }

    pub(super) fn flags_of_traps(self) -> u32 {
        self.0 & !(self.0 >> 7) & FloatMode::ALL_FLAGS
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
