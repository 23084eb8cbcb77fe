//! Arithmetic on complexes of floats, part by part. A result is allocated only if something needs it whole.

use funcl_abi::{ObjectType, slot};

use super::Specializer;
use super::views::View;
use crate::middle::ast::{Place, Primitive};
use crate::middle::ir::{FloatOp, Object, Op, Repr, ValueId};
use crate::middle::types::Type;

impl Specializer<'_> {
    /// The part in that slot, as a float.
    pub(super) fn complex_part(&mut self, complex: ValueId, index: usize, repr: Repr) -> ValueId {
        let view = if index == slot::complex::REAL { View::Real } else { View::Imaginary };
        self.views.get(complex, view).unwrap_or_else(|| {
            let tagged = self.get(Place::Fixed(index), &[complex]);
            self.unbox_float(tagged, repr)
        })
    }

    /// A real has no imaginary part, rather than one of zero.
    fn parts(&mut self, number: ValueId, repr: Repr) -> (ValueId, Option<ValueId>) {
        if self.is(number, &Type::REAL) {
            return (self.coerced(number, repr), None);
        }
        let [real, imaginary] = self.complex_parts(number, repr);
        (real, Some(imaginary))
    }

    pub(super) fn define_complex(&mut self, value: ValueId, [real, imaginary]: [ValueId; 2]) {
        self.views.set(value, View::Real, real);
        self.views.set(value, View::Imaginary, imaginary);
    }

    pub(super) fn complex_parts(&mut self, complex: ValueId, repr: Repr) -> [ValueId; 2] {
        [slot::complex::REAL, slot::complex::IMAGINARY].map(|index| self.complex_part(complex, index, repr))
    }

    pub(super) fn box_complex(&mut self, complex: ValueId, repr: Repr) -> ValueId {
        let parts = self.complex_parts(complex, repr).map(|part| self.box_float(part));
        self.emit(Op::Allocate(Object::Header(ObjectType::Complex.header(0, 2))), Repr::Tagged, &parts)
    }

    /// Gives `value` its views and returns true, unless the operation must be generic. It rounds as the library does.
    pub(super) fn complex_arithmetic(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) -> bool {
        use FloatOp::{Add, Divide, Multiply, Subtract};
        let (&[left, right], Some(repr)) = (args, self.facts.ty(value).complex_parts()) else { return false };
        let is_known = |it| self.is(it, self.facts.ty(value)) || self.is(it, &Type::REAL);
        let operation = match primitive {
            _ if !is_known(left) || !is_known(right) => return false,
            Primitive::Add => Add,
            Primitive::Subtract => Subtract,
            Primitive::Multiply => Multiply,
            Primitive::Divide if self.is(right, &Type::REAL) => Divide,
            _ => return false,
        };
        let ((a, b), (c, d)) = (self.parts(left, repr), self.parts(right, repr));
        let zero = self.new.floating(Op::Raw(0), repr);
        let mut float = |op, left, right| self.emit(Op::Float(op), repr, &[left, right]);
        let real = float(operation, a, c);
        let parts = match (operation, b, d) {
            (Multiply, Some(b), Some(d)) => {
                let [bd, ad, bc] = [(b, d), (a, d), (b, c)].map(|(left, right)| float(Multiply, left, right));
                [float(Subtract, real, bd), float(Add, ad, bc)]
            }
            (Multiply | Divide, Some(b), None) => [real, float(operation, b, c)],
            (Multiply, None, Some(d)) => [real, float(Multiply, a, d)],
            (Subtract, None, Some(d)) => [real, float(Subtract, zero, d)],
            (_, Some(b), Some(d)) => [real, float(operation, b, d)],
            (_, b, d) => [real, b.or(d).expect("an operand is complex")],
        };
        self.define_complex(value, parts);
        true
    }
}
