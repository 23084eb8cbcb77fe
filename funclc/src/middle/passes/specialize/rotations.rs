//! The rotation of a word or of half of one, which the source has to spell out with two shifts.

use super::Specializer;
use crate::middle::ast::Primitive;
use crate::middle::ir::{Binary, Op, Repr, ValueId};
use crate::middle::types::{Range, Type};

impl Specializer<'_> {
    fn operands_of(&self, value: ValueId, primitives: &[Primitive]) -> Option<[ValueId; 2]> {
        let inst = &self.old.values[value];
        primitives.iter().any(|&it| inst.op == Op::Primitive(it)).then(|| [inst.args[0], inst.args[1]])
    }

    /// The value of which this one is the low bits, if there is one.
    fn unmasked(&self, value: ValueId, width: u32) -> Option<ValueId> {
        let [left, right] = self.operands_of(value, &[Primitive::Logand])?;
        let is_mask = |it| self.known_integer(it) == Some(Range::unsigned(width).high);
        if is_mask(right) { Some(left) } else { is_mask(left).then_some(right) }
    }

    /// The number and the count of a rotation within so many bits.
    fn rotated(&self, value: ValueId, width: u32) -> Option<(ValueId, i128)> {
        let joined = self.unmasked(value, width);
        let parts =
            self.operands_of(joined.unwrap_or(value), &[Primitive::Logior, Primitive::Logxor, Primitive::Add])?;
        [(parts[0], parts[1]), (parts[1], parts[0])].into_iter().find_map(|(high, low)| {
            let high = self.unmasked(high, width).or(joined.map(|_| high))?;
            let ([number, up], [same, down]) =
                (self.operands_of(high, &[Primitive::Ash])?, self.operands_of(low, &[Primitive::Ash])?);
            let (up, down) = (self.known_integer(up)?, self.known_integer(down)?);
            let fits = number == same && self.is(number, &Type::integers(Range::unsigned(width)));
            (fits && up > 0 && down < 0 && up - down == i128::from(width)).then_some((number, up))
        })
    }

    pub(super) fn rotation(&mut self, value: ValueId) -> Option<ValueId> {
        let found = |(width, op)| Some((self.rotated(value, width)?, op));
        let ((number, count), op) =
            [(32, Binary::HalfRotateLeft), (64, Binary::RotateLeft)].into_iter().find_map(found)?;
        let word = self.word(number);
        Some(self.binary_with(op, Repr::Word, word, count as u64))
    }
}
