//! The checks that can fail in compiled code.

use serde::Deserialize;

/// What failed. The stub is told that, which two registers are concerned, and a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[repr(u8)]
pub enum Trap {
    /// The first register is not of the type that the datum specifies.
    Type,
    /// The first register is not a list.
    NotList,
    /// The first register cannot be stored in a vector of the kind that the datum numbers.
    Element,
    /// The second register is no index into the array in the first.
    Index,
    /// The datum names an unbound variable.
    UnboundVariable,
    /// The count of arguments is not one that the running function takes.
    ArgumentCount,
    OddKeywords,
    /// The first register is a keyword that the function does not take.
    UnknownKeyword,
    /// The datum is the tag.
    NoCatch,
    /// The datum is the name of the block or tag.
    ExpiredExit,
    /// The datum ends a list that was to be spread.
    ImproperList,
    TooManyValues,
    DivisionByZero,
    FloatOverflow,
    /// In place of the second register is 0 for an invalid operation, 1 for an underflow or 2 for an inexact result.
    FloatOther,
    /// Control reached a point that a declaration said it could not.
    Unreachable,
}

impl Trap {
    /// The low byte has the trap in its low half and the first register in its high half. The next has the second.
    pub const fn descriptor(self, first_register: u8, second_register: u8) -> u32 {
        u32::from_le_bytes([self as u8 | first_register << 4, second_register, 0, 0])
    }

    pub const fn of_descriptor(low_byte: u8) -> Trap {
        const { assert!(Trap::Unreachable as u8 == 15) };
        // SAFETY: There are sixteen traps.
        unsafe { std::mem::transmute(low_byte & 15) }
    }
}
