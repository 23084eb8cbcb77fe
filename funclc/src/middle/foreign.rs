//! The operations of the foreign interface. A C scalar is described by the [`Kind`] of a vector of such scalars.
//!
//! The library sorts a call's arguments into the classes of the System V ABI, and checks their types. An integer
//! operand stands for its low 64 bits.

use funcl_abi::Kind;
use serde::Deserialize;

use crate::middle::repr::Repr;
use crate::middle::types::{Range, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Foreign {
    /// An address and an offset.
    Load(Access),
    /// An address, an offset and the value.
    Store(Access),
    /// The function's address, the integers and the floats that go in registers, and the words that go on the stack.
    Call(Signature),
    /// An integer. It gives the signed number that has the same low 64 bits.
    SignedWord,
    /// An instance, whose first slot is a signed word that never changes. It gives that.
    PointerWord,
    /// The address of the thread's foreign stack.
    Stack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Access {
    pub kind: Kind,
    /// What the offset's register is multiplied by. It is 1 before specialisation.
    pub scale: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Signature {
    pub result: Kind,
    pub integers: u8,
    pub floats: u8,
    /// A bit for each of the floats that is a single.
    pub singles: u8,
}

/// Where an operand of a call goes. The numbers count the arguments of one class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Callee,
    Integer(usize),
    Float(u8),
    Stack(u32),
}

impl Signature {
    pub fn destination(self, operand: usize) -> Destination {
        let (integers, floats) = (usize::from(self.integers), usize::from(self.floats));
        match operand.checked_sub(1) {
            None => Destination::Callee,
            Some(index) if index < integers => Destination::Integer(index),
            Some(index) if index < integers + floats => Destination::Float((index - integers) as u8),
            Some(index) => Destination::Stack((index - integers - floats) as u32),
        }
    }

    pub fn operand_repr(self, operand: usize) -> Repr {
        match self.destination(operand) {
            Destination::Float(number) if self.singles >> number & 1 == 1 => Repr::Single,
            Destination::Float(_) => Repr::Double,
            _ => Repr::Word,
        }
    }
}

pub fn scalar_repr(kind: Kind) -> Repr {
    match kind {
        Kind::Single => Repr::Single,
        Kind::Double => Repr::Double,
        _ => Repr::Word,
    }
}

impl Foreign {
    pub fn result_type(self) -> Type {
        match self {
            Foreign::Load(Access { kind, .. }) | Foreign::Call(Signature { result: kind, .. }) => Type::element(kind),
            Foreign::Store(_) => Type::NULL,
            Foreign::Stack => Type::INDEX,
            Foreign::SignedWord | Foreign::PointerWord => Type::integers(Range::SIGNED_WORD),
        }
    }
}
