//! Chooses between integer, float and generic arithmetic, and makes the last two.

use super::Specializer;
use crate::middle::ast::{Constant, FloatFormat, FloatOperation, Primitive};
use crate::middle::ir::{Arguments, Conversion, Fixnum, FloatOp, Generic, Op, Repr, ValueId};
use crate::middle::types::{Range, Type};

impl From<FloatFormat> for Repr {
    fn from(format: FloatFormat) -> Repr {
        if format == FloatFormat::Single { Repr::Single } else { Repr::Double }
    }
}

/// The bits of one over a constant power of two. Multiplying by that rounds and traps just as dividing does.
fn exact_reciprocal(divisor: Op, repr: Repr) -> Option<u64> {
    let Op::Raw(bits) = divisor else { return None };
    let number = if repr == Repr::Single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let (is_power, reciprocal) = (number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs()), 1.0 / number);
    is_power.then(|| if repr == Repr::Single { (reciprocal as f32).to_bits().into() } else { reciprocal.to_bits() })
}

impl Specializer<'_> {
    pub(super) fn arithmetic(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) {
        let result = self.facts.ty(value);
        let are_reals = !result.is_empty() && args.iter().all(|&it| self.is(it, &Type::REAL));
        let format = [(Type::DOUBLE, Repr::Double), (Type::SINGLE, Repr::Single)];
        let format = format.into_iter().find(|(ty, _)| result.is_subtype_of(ty)).map(|(_, repr)| repr);
        let float_op = match primitive {
            Primitive::Add => Some(FloatOp::Add),
            Primitive::Subtract => Some(FloatOp::Subtract),
            Primitive::Multiply => Some(FloatOp::Multiply),
            Primitive::Divide => Some(FloatOp::Divide),
            Primitive::Negate => Some(FloatOp::Negate),
            _ => None,
        };
        let result = match (primitive, float_op, format) {
            (Primitive::ToDouble, ..) => self.coerced(args[0], Repr::Double),
            (Primitive::ToSingle, ..) => self.coerced(args[0], Repr::Single),
            (_, Some(op), Some(repr)) if are_reals => {
                let floats: Arguments = args.iter().map(|&it| self.coerced(it, repr)).collect();
                match (op, floats.last().and_then(|&divisor| exact_reciprocal(self.new.op(divisor), repr))) {
                    (FloatOp::Divide, Some(bits)) => {
                        let factor = self.new.floating(Op::Raw(bits), repr);
                        self.emit(Op::Float(FloatOp::Multiply), repr, &[floats[0], factor])
                    }
                    _ => self.emit(Op::Float(op), repr, &floats),
                }
            }
            _ if self.complex_arithmetic(value, primitive, args) => return,
            _ if are_reals && self.integer_arithmetic(value, primitive, args) => return,
            _ => self.generic(primitive, args, false),
        };
        self.define(value, result);
    }

    pub(super) fn fixnum_knowledge(&self, value: ValueId) -> Fixnum {
        match self.facts.ty(value) {
            ty if ty.is_subtype_of(&Type::FIXNUM) => Fixnum::Always,
            ty if ty.overlaps(&Type::FIXNUM) => Fixnum::Perhaps,
            _ => Fixnum::Never,
        }
    }

    pub(super) fn generic(&mut self, mut primitive: Primitive, args: &[ValueId], total: bool) -> ValueId {
        use Primitive::{Add, Logand, Logior, Logxor, Multiply, Negate};
        let mut known = [args[0], args[args.len() - 1]].map(|it| self.fixnum_knowledge(it));
        let mut operands: Arguments = args.iter().map(|&it| self.tagged_once(it)).collect();
        if primitive == Negate {
            (primitive, known[1]) = (Multiply, Fixnum::Always);
            operands.push(self.new.constant(Constant::Integer(-1)));
        }
        if matches!(primitive, Add | Multiply | Logand | Logior | Logxor) && self.known_integer(args[0]).is_some() {
            operands.reverse();
            known.reverse();
        }
        self.emit(Op::Generic(Generic { primitive, total }, known), Repr::Tagged, &operands)
    }

    /// Any real as a float of that format.
    pub(super) fn coerced(&mut self, value: ValueId, repr: Repr) -> ValueId {
        let ty = *self.facts.ty(value);
        let source = if ty.is_subtype_of(&Type::DOUBLE) {
            self.float(value, Repr::Double)
        } else if ty.is_subtype_of(&Type::SINGLE) {
            self.float(value, Repr::Single)
        } else if ty.as_range().is_some_and(|range| range.is_within(Range::SIGNED_WORD)) {
            self.word(value)
        } else {
            let primitive = if repr == Repr::Double { Primitive::ToDouble } else { Primitive::ToSingle };
            let tagged = self.generic(primitive, &[value], false);
            return self.unbox_float(tagged, repr);
        };
        let bits = match (self.new.op(source), self.new.values[source].repr, repr) {
            (_, from, to) if from == to => return source,
            (Op::Raw(bits), Repr::Word, Repr::Double) => (bits as i64 as f64).to_bits(),
            (Op::Raw(bits), Repr::Word, Repr::Single) => (bits as i64 as f32).to_bits().into(),
            (Op::Raw(bits), Repr::Single, Repr::Double) => f64::from(f32::from_bits(bits as u32)).to_bits(),
            _ => return self.convert(Conversion::ToFloat, repr, source),
        };
        self.new.floating(Op::Raw(bits), repr)
    }

    pub(super) fn float_operation(&mut self, repr: Repr, operation: FloatOperation, args: &[ValueId]) -> ValueId {
        let operand = args[0];
        let source = if operation == FloatOperation::FromBits { self.word(operand) } else { self.float(operand, repr) };
        match operation {
            FloatOperation::Sqrt => self.emit(Op::Float(FloatOp::Sqrt), repr, &[source]),
            FloatOperation::Math(function) => {
                let floats: Arguments = args.iter().map(|&it| self.float(it, repr)).collect();
                self.emit(Op::Math(function), repr, &floats)
            }
            FloatOperation::Abs => self.emit(Op::Float(FloatOp::Abs), repr, &[source]),
            FloatOperation::Truncate => self.convert(Conversion::Truncate, Repr::Word, source),
            FloatOperation::Round => self.convert(Conversion::Round, Repr::Word, source),
            FloatOperation::Bits => self.convert(Conversion::Bits, Repr::Word, source),
            FloatOperation::FromBits => self.convert(Conversion::Bits, repr, source),
        }
    }
}
