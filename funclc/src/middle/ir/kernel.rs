//! The body of a loop as operations on vectors, each of which holds the values of several rounds side by side.
//!
//! A **stream** is a run of elements of one array that the loop goes through. A kernel reads and computes before it
//! changes anything. So if a float operation traps, the machine leaves the kernel with that round undone, and the loop
//! itself goes on from there, and traps at the very element that it would have.

use funcl_abi::Kind;
use serde::Deserialize;

use super::{Binary, Comparison, FloatOp};

/// What each part of a vector is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Lane {
    Single,
    Double,
    /// The low bytes of an integer.
    Bytes(u8),
}

impl Lane {
    pub fn bytes(self) -> usize {
        match self {
            Lane::Single => 4,
            Lane::Double => 8,
            Lane::Bytes(bytes) => bytes.into(),
        }
    }

    /// How many rounds a vector holds.
    pub fn count(self) -> usize {
        funcl_abi::target::VECTOR_BYTES / self.bytes()
    }
}

/// The number of a place for a vector.
pub type Slot = u8;

/// How the terms of all rounds become one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Fold {
    Sum,
    /// These two are of signed integers.
    Least,
    Most,
}

/// The first slot of each is that of its result, if it has one. A **mask** has all or none of the bits of each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Step {
    /// These two are done once, and take the number of a scalar.
    Broadcast(Slot, u8),
    /// A scalar for each lane.
    Gather(Slot, u8),

    /// These three take the number of a stream. A narrow element is extended, and must be narrowed to be stored.
    Load(Slot, u8),
    Store(Slot, u8),
    /// Stores the lanes of a mask.
    StoreIf(Slot, u8, Slot),
    /// An operation of one operand has it twice.
    Float(FloatOp, Slot, Slot, Slot),
    /// A product in lanes of eight bytes is of their unsigned low halves.
    Integer(Binary, Slot, Slot, Slot),
    /// The same of signed halves.
    SignedProduct(Slot, Slot, Slot),
    Shift(Binary, Slot, Slot, u8),
    /// The low halves of parts of so many bytes, side by side.
    Narrow(Slot, Slot, u8),
    /// It gives a mask. Integers are signed, and have no `LessOrEqual`.
    Compare(Comparison, Slot, Slot, Slot),
    Not(Slot, Slot),
    /// The bits of the second that the third lacks.
    Without(Slot, Slot, Slot),
    /// A mask, what its lanes get, and what the others do.
    Blend(Slot, Slot, Slot, Slot),
    /// Ends the kernel, with the round undone, if a mask has any lane.
    LeaveIf(Slot),
    /// Takes the second into the first, by way of two spare slots. Floats are added one by one, in order.
    Fold(Fold, Slot, Slot, Slot, Slot),
    /// Adds the second to the first, which holds counters as floats.
    Advance(Slot, Slot),
}

impl Step {
    pub fn is_done_once(self) -> bool {
        matches!(self, Step::Broadcast(..) | Step::Gather(..))
    }

    /// The slots that it writes without reading them, and those that it reads.
    pub fn slots_mut(&mut self) -> (Vec<&mut Slot>, Vec<&mut Slot>) {
        use Step::*;
        match self {
            Broadcast(to, _) | Gather(to, _) | Load(to, _) => (vec![to], Vec::new()),
            Store(from, _) | LeaveIf(from) => (Vec::new(), vec![from]),
            StoreIf(first, _, second) | Advance(first, second) => (Vec::new(), vec![first, second]),
            Shift(_, to, from, _) | Narrow(to, from, _) | Not(to, from) => (vec![to], vec![from]),
            Float(_, to, left, right)
            | Integer(_, to, left, right)
            | SignedProduct(to, left, right)
            | Compare(_, to, left, right)
            | Without(to, left, right) => (vec![to], vec![left, right]),
            Blend(to, mask, yes, no) => (vec![to], vec![mask, yes, no]),
            Step::Fold(_, result, term, first, second) => (vec![first, second], vec![result, term]),
        }
    }
}

/// Two streams, of which the first is written, that may be parts of one array. The kernel does nothing if the first is
/// ahead of the second by less than a vector; or, if the flag is set, within that distance in either direction.
pub type Hazard = (u8, u8, bool);

/// The result of a fold starts and ends as scalar 0.
#[derive(Clone, Debug, Deserialize)]
pub struct Kernel {
    pub lane: Lane,
    /// The kind of the elements of each.
    pub streams: Vec<Kind>,
    pub hazards: Vec<Hazard>,
    pub steps: Vec<Step>,
}

impl Kernel {
    /// How many slots it uses.
    pub fn slots(&self) -> u8 {
        let highest = |mut step: Step| step.slots_mut().0.into_iter().map(|slot| *slot).max();
        self.steps.iter().copied().filter_map(highest).max().map_or(0, |slot| slot + 1)
    }
}
