//! The body of a loop as operations on vectors, each of which holds the values of several rounds side by side.
//!
//! A **stream** is the elements of one array that an index goes through. A kernel reads and computes before it changes
//! anything. So if a float operation traps, the machine leaves the kernel with those rounds undone, and the loop itself
//! goes on from there, and traps at the very element that it would have.

use funcl_abi::target::VECTOR_BYTES;
use funcl_abi::{Element, Kind};
use serde::Deserialize;

use super::{Binary, Comparison, FloatOp, Repr};

/// What each part of a vector is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Lane {
    Single,
    Double,
    /// The low bytes of an integer.
    Bytes(u8),
}

impl Lane {
    /// The lane that holds an element of that kind as it is.
    pub fn of(kind: Kind) -> Option<Lane> {
        match kind.element() {
            Element::Single => Some(Lane::Single),
            Element::Double => Some(Lane::Double),
            Element::Any | Element::Nothing | Element::SingleComplex | Element::DoubleComplex => None,
            _ => Some(Lane::Bytes((kind.element_bits() / 8) as u8)).filter(|lane| lane.bytes() > 0),
        }
    }

    pub fn bytes(self) -> u8 {
        match self {
            Lane::Single => 4,
            Lane::Double => 8,
            Lane::Bytes(bytes) => bytes,
        }
    }

    pub fn bits(self) -> u32 {
        8 * u32::from(self.bytes())
    }

    /// How a scalar for it is held.
    pub fn repr(self) -> Repr {
        match self {
            Lane::Single => Repr::Single,
            Lane::Double => Repr::Double,
            Lane::Bytes(_) => Repr::Word,
        }
    }
}

/// The bytes of a kernel's lanes for integers. No lane is wider, and singles may fill only half of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Width(pub u8);

impl Width {
    /// How many rounds a vector holds.
    pub fn rounds(self) -> u8 {
        VECTOR_BYTES as u8 / self.0
    }

    pub fn integers(self) -> Lane {
        Lane::Bytes(self.0)
    }

    /// The lane that an element of that kind is loaded into.
    pub fn lane_for(self, kind: Kind) -> Option<Lane> {
        let own = Lane::of(kind).filter(|own| own.bytes() <= self.0)?;
        Some(if let Lane::Bytes(_) = own { self.integers() } else { own })
    }
}

/// The number of a place for a vector.
pub type Slot = u8;

/// How the terms of all rounds become one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Fold {
    Sum,
    /// `And`, `Or` or `Xor`.
    Bits(Binary),
    /// These two are of signed integers.
    Least,
    Most,
}

/// What makes a vector of two. One that has a single operand is given it twice.
/// A **mask** has all or none of the bits of each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Operation {
    Float(FloatOp, Lane),
    /// A product in lanes of eight bytes is of their unsigned low halves. A shift needs lanes of four.
    Integer(Binary, Lane),
    /// The same of signed halves.
    SignedProduct,
    /// The high halves of the products of unsigned lanes of two bytes.
    HighProduct,
    Shift(Binary, Lane, u8),
    /// The lesser or the greater, of lanes below eight bytes.
    Extreme {
        is_most: bool,
        signed: bool,
    },
    /// It gives a mask. Integers are signed, and have no `LessOrEqual`.
    Compare(Comparison, Lane),
    Not,
    /// The bits of the first that the second lacks.
    Without,
    /// The low halves of parts of so many bytes, side by side.
    Narrow(u8),
    /// One half of the vector, from parts of four bytes to parts of eight.
    Extend {
        is_high: bool,
        signed: bool,
    },
    /// The sum of each eight unsigned bytes. The second operand is zero.
    ByteSums,
    /// The sum of each two signed parts of two bytes. The second operand is ones.
    PairSums,
    /// From one sort of number to another. Integers are signed and have four bytes, and a float is truncated to one.
    /// One that is too large gives the least integer.
    Convert(Lane, Lane),
    /// The same to the nearest integer.
    Round(Lane),
}

/// The first slot of each is that of its result, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Step {
    /// It takes the number of a scalar.
    Broadcast(Slot, Lane, u8),
    /// Integers that rise by so much from lane to lane, starting at zero.
    Ramp(Slot, i32),

    /// These four take the number of a stream. A narrow integer is extended, and must be narrowed to be stored.
    Load(Slot, u8),
    /// For a stream whose stride is neither 0 nor 1, by way of a spare slot. It extends with zeros.
    Gather(Slot, u8, Slot),
    Store(Slot, u8),
    /// Stores the lanes of a mask.
    StoreIf(Slot, u8, Slot),

    Compute(Slot, Operation, Slot, Slot),
    /// A mask, what its lanes get, and what the others do.
    Blend(Slot, Slot, Slot, Slot),
    /// Ends the kernel, with the rounds undone, if the two have a bit in common.
    LeaveIf(Slot, Slot),
    /// Adds the second to the first, which holds integers that follow the counter.
    Advance(Slot, Slot),
    /// Takes `term` into `total`, which starts and ends as that scalar. Floats are added one by one, in order.
    Fold {
        fold: Fold,
        lane: Lane,
        total: Slot,
        term: Slot,
        spares: (Slot, Slot),
        scalar: u8,
    },
}

impl Step {
    /// The slots that it writes without reading them, and those that it reads.
    pub fn slots_mut(&mut self) -> (Vec<&mut Slot>, Vec<&mut Slot>) {
        use Step::*;
        match self {
            Broadcast(to, ..) | Ramp(to, _) | Load(to, _) => (vec![to], Vec::new()),
            Gather(to, _, spare) => (vec![to, spare], Vec::new()),
            Store(from, _) => (Vec::new(), vec![from]),
            StoreIf(first, _, second) | LeaveIf(first, second) | Advance(first, second) => {
                (Vec::new(), vec![first, second])
            }
            Compute(to, _, left, right) => (vec![to], vec![left, right]),
            Blend(to, mask, yes, no) => (vec![to], vec![mask, yes, no]),
            Step::Fold { total, term, spares: (first, second), .. } => (vec![first, second], vec![total, term]),
        }
    }
}

/// Where the elements are, counted in elements from one of the kernel's addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Stream {
    pub kind: Kind,
    pub address: u8,
    /// That of the first lane is at the counter times the slope, plus the offset.
    pub slope: i32,
    pub offset: i32,
    /// From lane to lane.
    pub stride: i32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Kernel {
    pub width: Width,
    /// What each round adds to the counter.
    pub step: i32,
    pub streams: Vec<Stream>,
    pub first: Vec<Step>,
    pub repeated: Vec<Step>,
}

impl Kernel {
    /// How many slots it uses.
    pub fn slots(&self) -> u8 {
        let highest = |mut step: Step| step.slots_mut().0.into_iter().map(|slot| *slot).max();
        self.first.iter().chain(&self.repeated).copied().filter_map(highest).max().map_or(0, |slot| slot + 1)
    }

    /// The kind of the elements at each address.
    pub fn addresses(&self) -> impl Iterator<Item = Kind> {
        (0..).map_while(|address| self.streams.iter().find(|it| it.address == address)).map(|it| it.kind)
    }

    /// The number and the lane of each scalar that it reads.
    pub fn scalars(&self) -> impl Iterator<Item = (u8, Lane)> {
        self.first.iter().filter_map(|step| match *step {
            Step::Broadcast(_, lane, scalar) => Some((scalar, lane)),
            _ => None,
        })
    }
}
