//! The steps for operations on numbers. Each gives `None` if there is none that has the same result.

use super::body::Builder;
use crate::middle::ast::{Constant, FloatOperation, Primitive};
use crate::middle::ir::kernel::{Lane, Slot, Step};
use crate::middle::ir::{Binary, FloatOp, ValueId};
use crate::middle::types::{Range, Type};

impl Builder<'_, '_> {
    pub(super) fn float_operation(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) -> Option<Slot> {
        self.is(value, if self.lane == Lane::Double { &Type::DOUBLE } else { &Type::SINGLE }).then_some(())?;
        let (left, right) = (self.operand(*args.first()?)?, self.operand(*args.last()?)?);
        let op = match primitive {
            Primitive::ToDouble | Primitive::ToSingle => return Some(left),
            Primitive::Add => FloatOp::Add,
            Primitive::Subtract => FloatOp::Subtract,
            Primitive::Multiply => FloatOp::Multiply,
            Primitive::Divide => FloatOp::Divide,
            Primitive::Negate => FloatOp::Negate,
            Primitive::Float(_, FloatOperation::Abs) => FloatOp::Abs,
            Primitive::Float(_, FloatOperation::Sqrt) => FloatOp::Sqrt,
            _ => return None,
        };
        self.compute(|to| Step::Float(op, to, left, right))
    }

    /// The lanes get the low bits of the result. All but a shift to the right need only those of the operands.
    pub(super) fn integer_operation(&mut self, primitive: Primitive, args: &[ValueId]) -> Option<Slot> {
        let (left, bytes) = (self.operand(*args.first()?)?, self.lane.bytes());
        let are_within = |range| args.iter().all(|&it| self.is(it, &Type::integers(range)));
        let constant = args.get(1).and_then(|&it| self.function.integer(it));
        let power = constant.filter(|it| *it > 0 && it.count_ones() == 1);
        let op = match primitive {
            Primitive::CharCode | Primitive::CodeChar => return Some(left),
            _ if !are_within(Range::ALL) => return None,
            Primitive::Add => Binary::Add,
            Primitive::Subtract => Binary::Subtract,
            Primitive::Logand => Binary::And,
            Primitive::Logior => Binary::Or,
            Primitive::Logxor => Binary::Xor,
            Primitive::Multiply if matches!(bytes, 2 | 4) || bytes == 8 && are_within(Range::unsigned(32)) => {
                Binary::Multiply
            }
            Primitive::Multiply if bytes == 8 && are_within(Range::signed(32)) => {
                let right = self.operand(args[1])?;
                return self.compute(|to| Step::SignedProduct(to, left, right));
            }
            Primitive::Negate => {
                let zero = self.constant(Constant::Integer(0))?;
                return self.compute(|to| Step::Integer(Binary::Subtract, to, zero, left));
            }
            Primitive::Mod => {
                let mask = self.constant(Constant::Integer(power? - 1))?;
                return self.compute(|to| Step::Integer(Binary::And, to, left, mask));
            }
            Primitive::Multiply => return self.shift(args[0], power?.ilog2().into()),
            Primitive::FloorQuotient => return self.shift(args[0], -i128::from(power?.ilog2())),
            Primitive::Ash => return self.shift(args[0], constant?),
            _ => return None,
        };
        let right = self.operand(args[1])?;
        self.compute(|to| Step::Integer(op, to, left, right))
    }

    fn shift(&mut self, number: ValueId, count: i128) -> Option<Slot> {
        let (from, bits) = (self.operand(number)?, 8 * self.lane.bytes() as u32);
        let op = match bits {
            8 => return None,
            _ if count >= 0 => Binary::ShiftLeft,
            _ if self.is(number, &Type::integers(Range::unsigned(bits))) => Binary::ShiftRight,
            16 | 32 if self.is(number, &Type::integers(Range::signed(bits))) => Binary::ShiftRightSigned,
            _ => return None,
        };
        self.compute(|to| Step::Shift(op, to, from, count.abs().min(bits.into()) as u8))
    }
}
