//! Branches within a round. A kernel takes both ways, and a mask says which lanes each is for.

use super::body::Builder;
use super::operands::exact_integers;
use crate::middle::ir::kernel::{Lane, Operation, Slot, Step};
use crate::middle::ir::{Binary, Comparison, FloatOp, Test, ValueId};
use crate::middle::types::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    All,
    /// The lanes of a vector that have every bit set.
    Set(Slot),
    /// Those that have none.
    Clear(Slot),
    /// Some, which no step can tell.
    Unknown,
}

impl Mask {
    pub fn inverse(self) -> Mask {
        match self {
            Mask::Set(vector) => Mask::Clear(vector),
            Mask::Clear(vector) => Mask::Set(vector),
            Mask::All | Mask::Unknown => Mask::Unknown,
        }
    }
}

/// What a mask has been made of, if it says that one vector is less than another.
#[derive(Clone, Copy)]
pub struct Ordering {
    operands: [Slot; 2],
    lane: Lane,
    signed: bool,
}

impl Builder<'_, '_> {
    pub(super) fn both(&mut self, first: Mask, second: Mask) -> Option<Mask> {
        Some(match (first, second) {
            (Mask::All, other) | (other, Mask::All) => other,
            (Mask::Unknown, _) | (_, Mask::Unknown) => Mask::Unknown,
            (Mask::Set(one), Mask::Set(other)) => Mask::Set(self.compute(self.integer(Binary::And), one, other)?),
            (Mask::Set(set), Mask::Clear(clear)) | (Mask::Clear(clear), Mask::Set(set)) => {
                Mask::Set(self.compute(Operation::Without, set, clear)?)
            }
            (Mask::Clear(one), Mask::Clear(other)) => {
                Mask::Clear(self.compute(self.integer(Binary::Or), one, other)?)
            }
        })
    }

    pub(super) fn either(&mut self, first: Mask, second: Mask) -> Option<Mask> {
        self.both(first.inverse(), second.inverse()).map(Mask::inverse)
    }

    /// The vector whose set lanes are those of a mask.
    pub(super) fn set_lanes(&mut self, mask: Mask) -> Option<Slot> {
        match mask {
            Mask::Set(vector) => Some(vector),
            Mask::Clear(vector) => self.unary(Operation::Not, vector),
            Mask::All | Mask::Unknown => None,
        }
    }

    /// Clears the lanes whose rounds do not pass the present block.
    pub(super) fn only_present_lanes(&mut self, vector: Slot) -> Option<Slot> {
        self.both(Mask::Set(vector), self.mask).and_then(|it| self.set_lanes(it))
    }

    /// Stops the kernel if any of those lanes passes the present block.
    pub(super) fn leave_if(&mut self, lanes: Mask) -> Option<()> {
        let lanes = self.both(self.mask, lanes).and_then(|it| self.set_lanes(it))?;
        self.state.repeated.push(Step::LeaveIf(lanes, lanes));
        Some(())
    }

    pub(super) fn blend(&mut self, mask: Mask, lane: Lane, yes: Slot, no: Slot) -> Option<Slot> {
        let (mut mask, yes, no) = match mask {
            _ if yes == no => return Some(yes),
            Mask::Set(vector) => (vector, yes, no),
            Mask::Clear(vector) => (vector, no, yes),
            Mask::All | Mask::Unknown => return None,
        };
        let ordering = self.state.orderings.get(&mask).filter(|it| it.lane == lane && lane != Lane::Bytes(8));
        if let Some(&Ordering { operands, signed, .. }) = ordering
            && let Some(place) = [[yes, no], [no, yes]].iter().position(|&it| it == operands)
        {
            let operation = match lane {
                Lane::Bytes(_) => Operation::Extreme { is_most: place == 1, signed },
                _ => Operation::Float([FloatOp::Least, FloatOp::Most][place], lane),
            };
            return self.compute(operation, yes, no);
        }
        if lane.bytes() < self.width.0 {
            mask = self.unary(Operation::Narrow(self.width.0), mask)?;
        }
        self.repeat(|to| Step::Blend(to, mask, yes, no))
    }

    /// The lanes for which a test holds.
    pub(super) fn test(&mut self, test: Test, args: &[ValueId]) -> Option<Mask> {
        let (&[left, right], integers) = (args, self.width.integers()) else { return None };
        let are = |ty: &Type| args.iter().all(|&it| self.is(it, ty));
        match test {
            Test::Numbers(comparison, _) if are(&Type::INTEGER) => self.compare_integers(comparison, [left, right]),
            Test::Eq | Test::Eql if are(&Type::FIXNUM) => self.compare_integers(Comparison::Equal, [left, right]),
            Test::Eq | Test::Eql if are(&Type::CHARACTER) && integers.bits() >= 32 => {
                self.compare(Comparison::Equal, integers, true, [left, right])
            }
            Test::Numbers(comparison, _) if are(&Type::REAL) => {
                let lane = if self.width.0 == 8 { Lane::Double } else { Lane::Single };
                for &operand in args {
                    if self.is(operand, &Type::INTEGER) {
                        self.confine(operand, exact_integers(lane))?;
                    }
                }
                self.compare(comparison, lane, true, [left, right])
            }
            _ => None,
        }
    }

    fn compare_integers(&mut self, comparison: Comparison, args: [ValueId; 2]) -> Option<Mask> {
        let [signed, unsigned] = self.windows();
        let is_signed = args.iter().all(|&it| self.is_within(it, signed) || !self.is_within(it, unsigned));
        args.into_iter().try_for_each(|it| self.make_exact(it, if is_signed { signed } else { unsigned }))?;
        match comparison {
            Comparison::LessOrEqual => {
                self.compare(Comparison::Less, self.width.integers(), is_signed, [args[1], args[0]]).map(Mask::inverse)
            }
            _ => self.compare(comparison, self.width.integers(), is_signed, args),
        }
    }

    fn compare(&mut self, comparison: Comparison, lane: Lane, signed: bool, args: [ValueId; 2]) -> Option<Mask> {
        let operands = [self.operand(args[0], lane)?, self.operand(args[1], lane)?];
        let [left, right] = operands.map(|operand| match comparison {
            Comparison::Less if !signed => {
                self.with_constant(self.integer(Binary::Xor), operand, self.windows()[0].low)
            }
            _ => Some(operand),
        });
        let mask = self.compute(Operation::Compare(comparison, lane), left?, right?)?;
        if comparison == Comparison::Less {
            self.state.orderings.insert(mask, Ordering { operands, lane, signed });
        }
        Some(Mask::Set(mask))
    }
}
