//! The steps for operations on numbers. Each gives `None` if there is none that has the same result.

use super::body::{Builder, Scalar};
use super::operands::CONVERTIBLE;
use crate::middle::ast::{FloatOperation, Primitive};
use crate::middle::ir::kernel::{Lane, Operation, Slot};
use crate::middle::ir::{Binary, FloatOp, ValueId};
use crate::middle::types::{Range, Type};

const WORDS: Lane = Lane::Bytes(8);

/// A factor of at most so many bits, and a further shift, with which a product's high part is the quotient of any
/// natural number up to `most`.
fn reciprocal(divisor: i128, most: i128, bits: u32) -> Option<(i128, u8)> {
    let candidate = |shift: u8| ((1 << (bits + u32::from(shift))) / divisor + 1, shift);
    let candidates = (0..bits as u8).map(candidate).take_while(|&(factor, _)| factor < 1 << bits);
    candidates.into_iter().find(|&(factor, shift)| {
        let scale = 1 << (bits + u32::from(shift));
        (factor * divisor - scale) * most < scale
    })
}

impl Builder<'_, '_> {
    pub(super) fn float_operation(&mut self, lane: Lane, primitive: Primitive, args: &[ValueId]) -> Option<Slot> {
        let op = match primitive {
            Primitive::ToDouble | Primitive::ToSingle => return self.operand(args[0], lane),
            Primitive::Add => FloatOp::Add,
            Primitive::Subtract => FloatOp::Subtract,
            Primitive::Multiply => FloatOp::Multiply,
            Primitive::Divide => FloatOp::Divide,
            Primitive::Negate => FloatOp::Negate,
            Primitive::Float(_, FloatOperation::Abs) => FloatOp::Abs,
            Primitive::Float(_, FloatOperation::Sqrt) => FloatOp::Sqrt,
            _ => return None,
        };
        args.iter().all(|&it| self.is(it, &Type::REAL)).then_some(())?;
        let (left, right) = (self.operand(args[0], lane)?, self.operand(*args.last()?, lane)?);
        self.compute(Operation::Float(op, lane), left, right)
    }

    /// The lanes get the low bits of the result. Most operations need only those of the operands.
    pub(super) fn integer_operation(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) -> Option<Slot> {
        let (lane, constant) = (self.width.integers(), args.get(1).and_then(|&it| self.function.integer(it)));
        let power = constant.filter(|it| *it > 0 && it.count_ones() == 1);
        let op = match primitive {
            Primitive::CharCode | Primitive::CodeChar => return self.operand(args[0], lane),
            Primitive::Float(_, FloatOperation::Truncate) => return self.integer_part(value, args[0], false),
            Primitive::Float(_, FloatOperation::Round) => return self.integer_part(value, args[0], true),
            _ if !args.iter().all(|&it| self.is(it, &Type::INTEGER)) => return None,
            Primitive::Add => Binary::Add,
            Primitive::Subtract => Binary::Subtract,
            Primitive::Logand => Binary::And,
            Primitive::Logior => Binary::Or,
            Primitive::Logxor => Binary::Xor,
            Primitive::Multiply if power.is_some() => return self.shift(args[0], power?.ilog2().into()),
            Primitive::Multiply => return self.product(value, args),
            Primitive::Negate => {
                let (zero, operand) = (self.constant(0)?, self.operand(args[0], lane)?);
                return self.compute(self.integer(Binary::Subtract), zero, operand);
            }
            Primitive::Mod if power.is_some() => {
                let operand = self.operand(args[0], lane)?;
                return self.with_constant(self.integer(Binary::And), operand, power? - 1);
            }
            Primitive::FloorQuotient if power.is_some() => return self.shift(args[0], -i128::from(power?.ilog2())),
            Primitive::FloorQuotient | Primitive::TruncateQuotient => return self.quotient(value, args[0], constant?),
            Primitive::Mod | Primitive::Rem => {
                let (quotient, dividend) = (self.quotient(value, args[0], constant?)?, self.operand(args[0], lane)?);
                let whole = self.with_constant(self.integer(Binary::Multiply), quotient, constant?)?;
                return self.compute(self.integer(Binary::Subtract), dividend, whole);
            }
            Primitive::Ash if constant.is_some() => return self.shift(args[0], constant?),
            Primitive::Ash => return self.shift_each(args[0], args[1]),
            _ => return None,
        };
        let (left, right) = (self.operand(args[0], lane)?, self.operand(args[1], lane)?);
        self.compute(self.integer(op), left, right)
    }

    fn integer_part(&mut self, value: ValueId, float: ValueId, is_nearest: bool) -> Option<Slot> {
        let lane = self.sort(float)?;
        let operation = if is_nearest { Operation::Round(lane) } else { Operation::Convert(lane, CONVERTIBLE) };
        let mut vector = self.operand(float, lane).and_then(|floats| self.unary(operation, floats))?;
        if self.width.0 == 8 {
            vector = self.unary(Operation::Extend { is_high: false, signed: true }, vector)?;
        }
        self.confine_converted(value, vector, Range::signed(CONVERTIBLE.bits())).map(|()| vector)
    }

    fn product(&mut self, value: ValueId, args: &[ValueId]) -> Option<Slot> {
        let operation = match self.width.0 {
            1 => return None,
            8 if !args.iter().all(|&it| self.is_within(it, Range::unsigned(32))) => {
                args.iter().try_for_each(|&it| self.confine(it, Range::signed(32)))?;
                self.facts.refine(self.function, value);
                Operation::SignedProduct
            }
            _ => self.integer(Binary::Multiply),
        };
        let [left, right] = [args[0], args[1]].map(|it| self.operand(it, self.width.integers()));
        self.compute(operation, left?, right?)
    }

    /// Of a natural number, for `value`.
    fn quotient(&mut self, value: ValueId, dividend: ValueId, divisor: i128) -> Option<Slot> {
        let (lane, bits) = (self.width.integers(), self.width.integers().bits().min(32));
        (bits > 8 && (2..1 << bits).contains(&divisor)).then_some(())?;
        if !self.is_within(dividend, Range::unsigned(bits)) {
            (bits == 32).then(|| self.confine(dividend, Range::unsigned(31)))??;
            self.facts.refine(self.function, value);
        }
        let (factor, shift) = reciprocal(divisor, self.facts.ty(dividend).integers.high, bits)?;
        let (dividend, multiply) = (self.operand(dividend, lane)?, Operation::Integer(Binary::Multiply, WORDS));
        let high_halves = Operation::Shift(Binary::ShiftRight, WORDS, 32);
        let high = match self.width.0 {
            2 => self.with_constant(Operation::HighProduct, dividend, factor)?,
            4 => {
                let odd = self.unary(high_halves, dividend)?;
                let [even, odd] = [dividend, odd].map(|it| self.with_constant(multiply, it, factor));
                let (even, mask) = (self.unary(high_halves, even?)?, self.broadcast(Scalar::Integer(-1 << 32), WORDS)?);
                let odd = self.compute(self.integer(Binary::And), odd?, mask)?;
                self.compute(self.integer(Binary::Or), even, odd)?
            }
            _ => self.with_constant(multiply, dividend, factor).and_then(|it| self.unary(high_halves, it))?,
        };
        self.unary(Operation::Shift(Binary::ShiftRight, lane, shift), high)
    }

    fn shift_to_right(&mut self, number: ValueId) -> Option<Binary> {
        let [signed, unsigned] = self.windows();
        if self.is_within(number, unsigned) {
            return Some(Binary::ShiftRight);
        }
        self.make_exact(number, signed).map(|()| Binary::ShiftRightSigned)
    }

    fn shift_each(&mut self, number: ValueId, count: ValueId) -> Option<Slot> {
        let (lane, natural) = (Some(self.width.integers()).filter(|it| it.bytes() == 4)?, Range::unsigned(31));
        let (from, mut counts) = (self.operand(number, lane)?, self.operand(count, lane)?);
        let mut op = Binary::ShiftLeft;
        if !self.is_within(count, natural) {
            self.is_within(count, natural.negated()).then_some(())?;
            let zero = self.constant(0)?;
            (op, counts) = (self.shift_to_right(number)?, self.compute(self.integer(Binary::Subtract), zero, counts)?);
        }
        self.compute(self.integer(op), from, counts)
    }

    fn shift(&mut self, number: ValueId, count: i128) -> Option<Slot> {
        let (lane, [signed, _]) = (self.width.integers(), self.windows());
        let (from, distance) = (self.operand(number, lane)?, count.abs().min(lane.bits().into()) as u8);
        let op = match lane.bytes() {
            1 => return None,
            _ if count >= 0 => Binary::ShiftLeft,
            _ => self.shift_to_right(number)?,
        };
        if (op, lane) != (Binary::ShiftRightSigned, WORDS) {
            return self.unary(Operation::Shift(op, lane, distance), from);
        }
        // The machine has none for words, so they are made natural for it.
        let (natural, distance) = (self.with_constant(self.integer(Binary::Xor), from, signed.low)?, distance.min(63));
        let shifted = self.unary(Operation::Shift(Binary::ShiftRight, lane, distance), natural)?;
        self.with_constant(self.integer(Binary::Add), shifted, signed.low >> distance)
    }
}
