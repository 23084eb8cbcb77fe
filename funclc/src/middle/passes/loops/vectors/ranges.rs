//! Keeps integers within what their lanes hold and their checks allow.
//!
//! A lane has only the low bits of an integer. The integer is **exact** if its range shows that those tell its value.
//! Where that is likely but not known, the kernel tests it, and leaves the rest of the rounds to the loop if it fails.

use super::body::Builder;
use super::entrance::Requirement;
use super::masks::Mask;
use crate::middle::ast::Primitive;
use crate::middle::ir::kernel::{Operation, Slot, Step};
use crate::middle::ir::{Binary, Comparison, Op, ValueId};
use crate::middle::types::{Range, Type};

/// Narrower sums and counters often outgrow their lanes, and get wider ones.
const SELDOM_OVERFLOWING_BYTES: u8 = 4;

impl Builder<'_, '_> {
    pub(super) fn is_within(&self, value: ValueId, range: Range) -> bool {
        self.is(value, &Type::integers(range))
    }

    /// What a lane holds with a sign, and without.
    pub(super) fn windows(&self) -> [Range; 2] {
        [Range::signed, Range::unsigned].map(|range| range(self.width.integers().bits()))
    }

    fn learn(&mut self, value: ValueId, range: Range) -> Option<()> {
        self.facts.narrow(value, &Type::integers(range)).then_some(())
    }

    /// Stops the kernel if, in a lane of the present block, the vector has one of those bits.
    fn leave_if_any(&mut self, vector: Slot, bits: i128) -> Option<()> {
        let step = Step::LeaveIf(self.only_present_lanes(vector)?, self.constant(bits)?);
        self.state.repeated.push(step);
        Some(())
    }

    /// Sees to it that an integer is within one of the [`Builder::windows`].
    pub(super) fn make_exact(&mut self, value: ValueId, window: Range) -> Option<()> {
        let is_wide = self.width.0 >= SELDOM_OVERFLOWING_BYTES;
        if self.is_within(value, window) || self.linear(value).is_some_and(|it| it.slope == 0 || is_wide) {
            return self.confine(value, window);
        }
        let inst = &self.function.values[value];
        let (Op::Primitive(primitive @ (Primitive::Add | Primitive::Subtract)), &[left, right]) =
            (inst.op, &inst.args[..])
        else {
            return None;
        };
        (self.width.0 > 1 && window.low < 0 && self.variant.contains(&value)).then_some(())?;
        let (half, is_invariant) = (Range::signed(self.width.integers().bits() - 1), |it| !self.variant.contains(it));
        if [left, right].iter().all(|it| is_invariant(it) || self.is_within(*it, half)) {
            [left, right].into_iter().try_for_each(|it| self.confine(it, half))?;
            return self.learn(value, window);
        }
        is_wide.then_some(())?;
        [left, right].into_iter().try_for_each(|it| self.make_exact(it, window))?;
        let [left, right, result] = [left, right, value].map(|it| self.operand(it, self.width.integers()));
        // A sum has overflowed if its sign is that of neither of its parts.
        let [sum, one, other] =
            if primitive == Primitive::Add { [result?, left?, right?] } else { [left?, right?, result?] };
        let [one, other] = [one, other].map(|part| self.compute(self.integer(Binary::Xor), sum, part));
        let both = self.compute(self.integer(Binary::And), one?, other?)?;
        self.leave_if_any(both, window.low)?;
        self.learn(value, window)
    }

    /// Sees to it that the kernel does no round in which an integer is outside the range.
    pub(super) fn confine(&mut self, value: ValueId, allowed: Range) -> Option<()> {
        let [signed, unsigned] = self.windows();
        if self.facts.ty(value).as_range()?.is_within(allowed) {
            return Some(());
        } else if let Some(linear) = self.linear(value) {
            self.state.requirements.push(Requirement::Within(linear, allowed));
            return self.learn(value, allowed);
        }
        let window = if self.is_within(value, unsigned) && !self.is_within(value, signed) { unsigned } else { signed };
        self.make_exact(value, window)?;
        let (range, vector) = (self.facts.ty(value).integers, self.operand(value, self.width.integers())?);
        let held = allowed.meet(if range.low >= 0 { Range::new(0, window.high) } else { window });
        if range.is_within(allowed) || range.meet(allowed).is_empty() {
            // There is nothing to test.
        } else if (held.high - held.low + 1).count_ones() == 1 {
            let subtract = self.integer(Binary::Subtract);
            let from_zero = if held.low == 0 { vector } else { self.with_constant(subtract, vector, held.low)? };
            self.leave_if_any(from_zero, !(held.high - held.low))?;
        } else {
            let bounds = [(range.low < held.low, held.low, true), (range.high > held.high, held.high, false)];
            for (_, bound, is_low) in bounds.into_iter().filter(|it| it.0) {
                let bound = self.constant(bound).filter(|_| window == signed)?;
                let (less, more) = if is_low { (vector, bound) } else { (bound, vector) };
                let beyond = self.compute(Operation::Compare(Comparison::Less, self.width.integers()), less, more)?;
                self.leave_if_any(beyond, -1)?;
            }
        }
        self.learn(value, allowed)
    }

    /// For what the machine has made of a float, which is the least such integer if it was too large.
    pub(super) fn confine_converted(&mut self, value: ValueId, vector: Slot, range: Range) -> Option<()> {
        let is_least = Operation::Compare(Comparison::Equal, self.width.integers());
        let failed = self.with_constant(is_least, vector, range.low)?;
        self.leave_if(Mask::Set(failed))?;
        self.learn(value, range)
    }
}
