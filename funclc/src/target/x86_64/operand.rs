//! Registers, operands and conditions.

use funcl_abi::target::REGISTER_ARGUMENTS;
use funcl_fco::Target;

/// A register's number, among the general registers or among the float ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u8);

impl Reg {
    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RBX: Reg = Reg(3);
    pub const RSP: Reg = Reg(4);
    pub const RBP: Reg = Reg(5);
    pub const RSI: Reg = Reg(6);
    pub const RDI: Reg = Reg(7);
    pub const R8: Reg = Reg(8);
    pub const R9: Reg = Reg(9);
    pub const R10: Reg = Reg(10);
    pub const R11: Reg = Reg(11);
    pub const R12: Reg = Reg(12);
    pub const R13: Reg = Reg(13);
    pub const THREAD: Reg = Reg(14);
    pub const HEAP: Reg = Reg(15);
    pub const XMM14: Reg = Reg(14);
    pub const XMM15: Reg = Reg(15);

    pub fn at(self, offset: i32) -> Operand {
        Operand::Memory(Memory::Based { base: self, index: None, offset })
    }

    pub fn indexed(self, index: Reg, scale: u8, offset: i32) -> Operand {
        Operand::Memory(Memory::Based { base: self, index: Some((index, scale)), offset })
    }
}

pub const ARGUMENT_REGISTERS: [Reg; REGISTER_ARGUMENTS] = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Based {
        base: Reg,
        index: Option<(Reg, u8)>,
        offset: i32,
    },
    Absolute(Target),
    /// At a relocated offset in the thread.
    Binding(Target),
    /// A constant after the code. No immediate may follow it in the instruction.
    Pool(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Xmm(Reg),
    Memory(Memory),
    Bits(u64),
    Relocated(Target),
}

impl Operand {
    pub fn reg(self) -> Reg {
        match self {
            Operand::Reg(register) | Operand::Xmm(register) => register,
            _ => unreachable!("{self:?} was to be a register"),
        }
    }

    /// The immediate, if 32 bits hold it.
    pub fn small(self) -> Option<i32> {
        if let Operand::Bits(bits) = self { i32::try_from(bits as i64).ok() } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Operand::Reg(register)
    }
}

impl From<u64> for Operand {
    fn from(bits: u64) -> Self {
        Operand::Bits(bits)
    }
}

impl From<i32> for Operand {
    fn from(number: i32) -> Self {
        Operand::Bits(i64::from(number) as u64)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
    /// These two are only for jumps, and need no flags.
    Always,
    Never,
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        use Condition::*;
        const OPPOSITES: [Condition; 18] = [
            NoOverflow,
            Overflow,
            AboveOrEqual,
            Below,
            NotEqual,
            Equal,
            Above,
            BelowOrEqual,
            NoSign,
            Sign,
            NoParity,
            Parity,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
            Never,
            Always,
        ];
        OPPOSITES[self as usize]
    }
}

impl Condition {
    /// The condition that says the same after comparing the operands in the other order.
    pub fn mirrored(self) -> Condition {
        match self {
            Condition::Below => Condition::Above,
            Condition::BelowOrEqual => Condition::AboveOrEqual,
            Condition::Less => Condition::Greater,
            Condition::LessOrEqual => Condition::GreaterOrEqual,
            symmetric => symmetric,
        }
    }
}

/// The register of a kernel's slot. The first are those that never hold a value.
pub fn vector_register(slot: u8) -> Reg {
    Reg(Reg::XMM15.0 - slot)
}
