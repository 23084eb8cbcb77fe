//! The steps that take a term of each round into a variable that the loop carries.

use super::body::{Builder, Scalar};
use super::carried::Carried;
use super::masks::Mask;
use crate::middle::ir::kernel::{Fold, Lane, Operation, Slot, Step};
use crate::middle::ir::{Binary, Comparison};
use crate::middle::types::{Range, Type};

/// The terms that an exact sum takes.
const TERMS: Range = Range::signed(33);
const MANY_TERMS: i128 = 1 << 16;
const WORDS: Lane = Lane::Bytes(8);

/// What a kernel makes of the terms of one variable. One of integers starts afresh, and is combined with that afterwards.
pub struct Total {
    pub carried: Carried,
    pub lane: Lane,
    pub scalar: u8,
    /// The integers that a term is among, and those that a sum is checked to stay among.
    pub terms: Range,
    pub allowed: Range,
}

impl Total {
    pub fn is_exact_sum(&self) -> bool {
        self.carried.fold == Fold::Sum && self.carried.mask.is_none() && self.lane != Lane::Double
    }

    /// Whether a few large terms could make the sum fail its check. Each may then take only its share of the room.
    pub fn has_shares(&self) -> bool {
        let largest = self.terms.high.max(-self.terms.low);
        self.is_exact_sum() && largest * MANY_TERMS > self.allowed.high.max(-self.allowed.low)
    }
}

impl Builder<'_, '_> {
    pub(super) fn fold(&mut self, carried: Carried) -> Option<()> {
        let (variable, integers) = (self.facts.ty_at(self.start, carried.variable), self.width.integers());
        let (is_double, is_integer) = (variable.is_subtype_of(&Type::DOUBLE), variable.is_subtype_of(&Type::INTEGER));
        let (lane, start, term) = match carried.fold {
            Fold::Sum if is_double => (Lane::Double, Scalar::Start(carried.place), self.double_term(carried)?),
            _ if !is_integer || !self.is(carried.term, &Type::INTEGER) => return None,
            Fold::Sum => self.integer_term(carried).map(|(lane, term)| (lane, Scalar::Integer(0), term))?,
            fold => {
                let [signed, unsigned] = self.windows();
                let is_unsigned = matches!(fold, Fold::Bits(_)) && self.is_within(carried.term, unsigned);
                self.make_exact(carried.term, if is_unsigned { unsigned } else { signed })?;
                let neutral = match fold {
                    Fold::Most => signed.low,
                    Fold::Least => signed.high,
                    _ => -i128::from(fold == Fold::Bits(Binary::And)),
                };
                let term = self.operand(carried.term, integers).filter(|_| self.mask == Mask::All)?;
                (integers, Scalar::Integer(neutral), term)
            }
        };
        let terms = self.facts.ty(carried.term).integers;
        let (scalar, total) = (self.state.scalars.len().try_into().ok()?, self.broadcast(start, lane)?);
        let spares = (self.new_vector()?, self.new_vector()?);
        // A sum of floats can trap, so it comes before every other change.
        let place = if is_double { 0 } else { self.state.last.len() };
        self.state.last.insert(place, Step::Fold { fold: carried.fold, lane, total, term, spares, scalar });
        self.state.totals.push(Total { carried, lane, scalar, terms, allowed: Range::ALL });
        Some(())
    }

    /// Stops the kernel at a term that is beyond its share.
    pub(super) fn test_shares(&mut self) -> Option<()> {
        let (lane, [signed, _]) = (self.width.integers(), self.windows());
        for number in 0..self.state.totals.len() {
            let total = &self.state.totals[number];
            if total.has_shares() {
                // Only its own block has shown that the term is exact, but a wrong stop does no harm.
                let term = self.state.vectors.get(&(total.carried.term, lane)).copied();
                let term = term.filter(|_| total.terms.is_within(signed))?;
                for is_high in [false, true] {
                    let share = self.broadcast(Scalar::Share { total: number, is_high }, lane)?;
                    let (less, more) = if is_high { (share, term) } else { (term, share) };
                    let beyond = self.compute(Operation::Compare(Comparison::Less, lane), less, more)?;
                    self.state.repeated.push(Step::LeaveIf(beyond, beyond));
                }
            }
        }
        Some(())
    }

    fn double_term(&mut self, carried: Carried) -> Option<Slot> {
        let is_first = self.state.totals.iter().all(|it| it.lane != Lane::Double);
        let is_in_order = self.mask == Mask::All && !self.order.is_reversed;
        let is_plain = carried.mask.is_none() && self.function.values[carried.step].args[0] == carried.variable;
        self.operand(carried.term, Lane::Double).filter(|_| is_first && is_in_order && is_plain)
    }

    fn integer_term(&mut self, carried: Carried) -> Option<(Lane, Slot)> {
        let (lane, bits) = (self.width.integers(), self.width.integers().bits());
        let is_wide_enough = carried.mask.map_or(64, i128::count_ones) <= bits;
        let signed = bits > 8 && !self.is_within(carried.term, Range::unsigned(bits));
        match carried.mask {
            Some(mask) if mask.count_ones() > 64 => return None,
            Some(_) if is_wide_enough => {}
            _ if is_wide_enough => self.confine(carried.term, TERMS)?,
            _ => self.make_exact(carried.term, if signed { Range::signed(bits) } else { Range::unsigned(bits) })?,
        }
        let term = self.operand(carried.term, lane)?;
        let term = self.only_present_lanes(term)?;
        Some(if is_wide_enough { (lane, term) } else { (WORDS, self.sums_in_words(term, signed)?) })
    }

    /// A vector of words that has the same sum.
    fn sums_in_words(&mut self, mut terms: Slot, signed: bool) -> Option<Slot> {
        if self.width.0 == 1 {
            return self.with_constant(Operation::ByteSums, terms, 0);
        } else if self.width.0 == 2 && signed {
            terms = self.with_constant(Operation::PairSums, terms, 1)?;
        } else if self.width.0 == 2 {
            let pairs = Lane::Bytes(4);
            let high = self.unary(Operation::Shift(Binary::ShiftRight, pairs, 16), terms)?;
            let low_bits = self.broadcast(Scalar::Integer(u16::MAX.into()), pairs)?;
            let low = self.compute(Operation::Integer(Binary::And, pairs), terms, low_bits)?;
            terms = self.compute(Operation::Integer(Binary::Add, pairs), low, high)?;
        }
        let [low, high] = [false, true].map(|is_high| self.unary(Operation::Extend { is_high, signed }, terms));
        self.compute(Operation::Integer(Binary::Add, WORDS), low?, high?)
    }
}
