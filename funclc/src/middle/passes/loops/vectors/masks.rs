//! Branches within a round. A kernel takes both ways, and a mask says which lanes each is for.

use super::body::Builder;
use crate::middle::ast::Constant;
use crate::middle::ir::kernel::{Lane, Slot, Step};
use crate::middle::ir::{Binary, Comparison, Test, ValueId};
use crate::middle::types::{Range, Type};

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

impl Builder<'_, '_> {
    pub(super) fn both(&mut self, first: Mask, second: Mask) -> Option<Mask> {
        Some(match (first, second) {
            (Mask::All, other) | (other, Mask::All) => other,
            (Mask::Unknown, _) | (_, Mask::Unknown) => Mask::Unknown,
            (Mask::Set(one), Mask::Set(other)) => {
                Mask::Set(self.compute(|to| Step::Integer(Binary::And, to, one, other))?)
            }
            (Mask::Set(set), Mask::Clear(clear)) | (Mask::Clear(clear), Mask::Set(set)) => {
                Mask::Set(self.compute(|to| Step::Without(to, set, clear))?)
            }
            (Mask::Clear(one), Mask::Clear(other)) => {
                Mask::Clear(self.compute(|to| Step::Integer(Binary::Or, to, one, other))?)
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
            Mask::Clear(vector) => self.compute(|to| Step::Not(to, vector)),
            Mask::All | Mask::Unknown => None,
        }
    }

    pub(super) fn blend(&mut self, mask: Mask, yes: Slot, no: Slot) -> Option<Slot> {
        match mask {
            _ if yes == no => Some(yes),
            Mask::Set(vector) => self.compute(|to| Step::Blend(to, vector, yes, no)),
            Mask::Clear(vector) => self.compute(|to| Step::Blend(to, vector, no, yes)),
            Mask::All | Mask::Unknown => None,
        }
    }

    /// The lanes for which a test holds.
    pub(super) fn test(&mut self, test: Test, args: &[ValueId]) -> Option<Mask> {
        let are = |ty: &Type| args.iter().all(|&it| self.is(it, ty));
        let bits = 8 * self.lane.bytes() as u32;
        let comparison = match (test, self.lane) {
            (Test::Numbers(comparison, _), Lane::Single | Lane::Double) => comparison,
            (Test::Numbers(comparison, _), _) if are(&Type::integers(Range::signed(bits))) => comparison,
            (Test::Numbers(Comparison::Equal, _) | Test::Eq | Test::Eql, Lane::Bytes(_))
                if are(&Type::integers(Range::unsigned(bits))) || are(&Type::CHARACTER) && bits >= 32 =>
            {
                Comparison::Equal
            }
            _ => return None,
        };
        let (left, right) = (self.operand(args[0])?, self.operand(args[1])?);
        match (comparison, self.lane) {
            (Comparison::LessOrEqual, Lane::Bytes(_)) => {
                self.compute(|to| Step::Compare(Comparison::Less, to, right, left)).map(Mask::Clear)
            }
            _ => self.compute(|to| Step::Compare(comparison, to, left, right)).map(Mask::Set),
        }
    }

    /// Has the kernel stop before a round in which an integer is outside the range, and leave the rest to the loop.
    pub(super) fn require_within(&mut self, value: ValueId, allowed: Range) -> Option<()> {
        let range = self.facts.ty(value).as_range()?;
        if !range.is_within(allowed) {
            let is_exact =
                matches!(self.lane, Lane::Bytes(bytes) if range.is_within(Range::signed(8 * u32::from(bytes))));
            (is_exact && !range.meet(allowed).is_empty()).then_some(())?;
        }
        let bounds = [(range.low < allowed.low, allowed.low, true), (range.high > allowed.high, allowed.high, false)];
        for (_, bound, is_low) in bounds.into_iter().filter(|it| it.0) {
            let (vector, bound) = (self.operand(value)?, self.constant(Constant::Integer(bound))?);
            let (less, more) = if is_low { (vector, bound) } else { (bound, vector) };
            let beyond = self.compute(|to| Step::Compare(Comparison::Less, to, less, more))?;
            let beyond = self.both(Mask::Set(beyond), self.mask).and_then(|it| self.set_lanes(it))?;
            self.state.each_round.push(Step::LeaveIf(beyond));
        }
        self.facts.narrow(value, &Type::integers(allowed)).then_some(())
    }
}
