//! Arithmetic on values that are known to be integers.

use super::Specializer;
use super::views::View;
use crate::middle::ast::Primitive;
use crate::middle::ir::{Binary, Comparison, Division, Inst, Op, Repr, Test, ValueId};
use crate::middle::types::{Range, Type};

impl Specializer<'_> {
    /// Gives `value` its views and returns true, unless the operation must be generic.
    pub(super) fn integer_arithmetic(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) -> bool {
        if !args.iter().chain([&value]).all(|&it| self.is(it, &Type::INTEGER)) {
            return false;
        }
        if let Some(rotation) = self.rotation(value) {
            self.define(value, rotation);
            return true;
        }
        let (left, right) = (self.facts.ty(args[0]).integers, self.facts.ty(args[args.len() - 1]).integers);
        match primitive {
            Primitive::Ash if right.is_within(Range::FIXNUM) && (right.low >= 0 || left.fits_word()) => {}
            Primitive::Ash => return false,
            Primitive::Mod | Primitive::Rem | Primitive::FloorQuotient | Primitive::TruncateQuotient => {
                let Some(result) = self.divide(primitive, args[0], args[1]) else { return false };
                self.define(value, result);
                return true;
            }
            _ => {}
        }
        let range = self.facts.ty(value).integers;
        let are_fixnums = args.iter().all(|&it| self.is(it, &Type::FIXNUM));
        let is_wrappable = |it: ValueId| {
            self.is(it, &Type::FIXNUM)
                || self.known_integer(it).is_some()
                || self.views.get(it, View::Wrapped).is_some()
        };
        let can_wrap = args.iter().all(|&it| is_wrappable(it))
            && !self.prefers_words(primitive, args)
            && (primitive != Primitive::Ash || right.is_within(Range::new(0, 63)));
        if range.is_within(Range::FIXNUM) || range.fits_word() && !are_fixnums && !can_wrap {
            let repr = if can_wrap { Repr::Tagged } else { Repr::Word };
            let result = self.modular(primitive, args, repr);
            self.define(value, result);
            return true;
        }
        let modular = self.modular(primitive, args, Repr::Word);
        self.views.set(value, View::Modular, modular);
        if can_wrap {
            let wrapped = self.modular(primitive, args, Repr::Tagged);
            self.views.set(value, View::Wrapped, wrapped);
        }
        if !range.fits_word() || are_fixnums && primitive != Primitive::Ash {
            let exact = self.generic(primitive, args, true);
            self.views.set(value, View::Exact, exact);
        }
        true
    }

    /// One untagged operand decides, unless it is added to a tagged variable of a loop.
    fn prefers_words(&self, primitive: Primitive, args: &[ValueId]) -> bool {
        let is_tagged_param = |&it: &ValueId| matches!(self.old.op(it), Op::Param(_)) && !self.is_untagged(it);
        let accumulates = matches!(primitive, Primitive::Add | Primitive::Subtract) && args.iter().any(is_tagged_param);
        let operands = if primitive == Primitive::Ash { &args[..1] } else { args };
        self.are_untagged(args) || !accumulates && operands.iter().any(|&it| self.is_untagged(it))
    }

    /// The low bits of the result: 64 as a word, or 63 as a fixnum.
    fn modular(&mut self, primitive: Primitive, args: &[ValueId], repr: Repr) -> ValueId {
        let low_bits = |it: &mut Self, value| if repr == Repr::Word { it.word(value) } else { it.wrapped(value) };
        let (op, left, right) = match primitive {
            Primitive::Ash if repr == Repr::Word => return self.shift(args[0], args[1]),
            Primitive::Ash => (Binary::ShiftLeft, self.wrapped(args[0]), self.word(args[1])),
            Primitive::Negate => (Binary::Subtract, self.raw(0), low_bits(self, args[0])),
            Primitive::Multiply => {
                let scale = usize::from(!self.are_untagged(&args[..1]));
                (Binary::Multiply, low_bits(self, args[1 - scale]), self.word(args[scale]))
            }
            _ => {
                let op = match primitive {
                    Primitive::Add => Binary::Add,
                    Primitive::Subtract => Binary::Subtract,
                    Primitive::Logand => Binary::And,
                    Primitive::Logior => Binary::Or,
                    Primitive::Logxor => Binary::Xor,
                    _ => unreachable!("{primitive:?} does not give an integer"),
                };
                (op, low_bits(self, args[0]), low_bits(self, args[1]))
            }
        };
        self.binary(op, repr, left, right)
    }

    /// `number`, which fits a word, shifted right by so many bits.
    fn shift_right(&mut self, number: ValueId, bits: u64) -> ValueId {
        let signed = self.facts.ty(number).integers.low < 0;
        if self.is(number, &Type::FIXNUM) && !self.is_untagged(number) {
            let tagged = self.tagged(number);
            return self.binary_with(Binary::ShiftRightSigned, Repr::Word, tagged, (bits + 1).min(63));
        }
        let word = self.word(number);
        match signed {
            true => self.binary_with(Binary::ShiftRightSigned, Repr::Word, word, bits.min(63)),
            false if bits > 63 => self.raw(0),
            false => self.binary_with(Binary::ShiftRight, Repr::Word, word, bits),
        }
    }

    fn shift(&mut self, number: ValueId, count: ValueId) -> ValueId {
        let (signed, counts) = (self.facts.ty(number).integers.low < 0, self.facts.ty(count).integers);
        if let Some(bits @ ..0) = counts.single() {
            return self.shift_right(number, -bits as u64);
        }
        let (word, count) = (self.word(number), self.word(count));
        if counts.is_within(Range::new(0, 63)) {
            self.binary(Binary::ShiftLeft, Repr::Word, word, count)
        } else if counts.is_within(Range::new(-63, 0)) {
            let zero = self.raw(0);
            let bits = self.binary(Binary::Subtract, Repr::Word, zero, count);
            self.binary(if signed { Binary::ShiftRightSigned } else { Binary::ShiftRight }, Repr::Word, word, bits)
        } else {
            self.emit(Op::Shift { signed }, Repr::Word, &[word, count])
        }
    }

    fn divide(&mut self, primitive: Primitive, dividend: ValueId, divisor: ValueId) -> Option<ValueId> {
        let (left, right) = (self.facts.ty(dividend).integers, self.facts.ty(divisor).integers);
        let division = Division {
            signed: left.low < 0 || right.low < 0,
            wide: !left.join(right).is_within(Range::SIGNED_WORD),
            floor: matches!(primitive, Primitive::Mod | Primitive::FloorQuotient),
            remainder: matches!(primitive, Primitive::Mod | Primitive::Rem),
        };
        let power = right.single().filter(|it| it.count_ones() == 1 && *it <= 1 << 64);
        if let Some(power) = power.filter(|_| division.floor || !division.signed) {
            if !division.remainder {
                return left.fits_word().then(|| self.shift_right(dividend, power.ilog2().into()));
            } else if self.is(dividend, &Type::FIXNUM) && !self.is_untagged(dividend) && power <= 1 << 62 {
                let tagged = self.tagged(dividend);
                return Some(self.binary_with(Binary::And, Repr::Tagged, tagged, 2 * (power - 1) as u64));
            }
            let word = self.word(dividend);
            return Some(self.binary_with(Binary::And, Repr::Word, word, (power - 1) as u64));
        }
        if right.contains(0) || !left.join(right).fits_word() || right.contains(-1) && left.contains(i64::MIN.into()) {
            return None;
        }
        let operands = [dividend, divisor];
        // The tags cancel in a quotient, and stay in a remainder.
        let on_tags = left.join(right).is_within(Range::FIXNUM) && !self.are_untagged(&operands);
        let operands = operands.map(|it| if on_tags { self.tagged(it) } else { self.word(it) });
        let repr = if on_tags && division.remainder { Repr::Tagged } else { Repr::Word };
        // The sum of two remainders needs at most one subtraction.
        if division.remainder && !division.signed && !division.wide && left.high < 2 * right.low {
            let less = self.binary(Binary::Subtract, repr, operands[0], operands[1]);
            let choice = Op::Select(Test::Signed(Comparison::Less));
            return Some(self.emit(choice, repr, &[operands[0], operands[1], operands[0], less]));
        }
        let quotient = Inst {
            op: Op::Divide(Division { remainder: false, ..division }),
            repr: Repr::Word,
            args: operands[..].into(),
        };
        // `floor` and `truncate` ask for the quotient first. A multiplication then costs less than a second division.
        let last = self.new.blocks[self.block].insts.last().copied();
        if let Some(quotient) = last.filter(|&it| division.remainder && self.new.values[it] == quotient) {
            let product = self.binary(Binary::Multiply, Repr::Word, quotient, operands[1]);
            return Some(self.binary(Binary::Subtract, repr, operands[0], product));
        }
        Some(self.emit(Op::Divide(division), repr, &operands))
    }
}
