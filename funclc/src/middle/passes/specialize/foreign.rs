//! Foreign calls, foreign memory and pointers.

use funcl_abi::{slot, tag};

use super::Specializer;
use crate::middle::ast::Primitive;
use crate::middle::foreign::{Access, Foreign, scalar_repr};
use crate::middle::ir::{Address, Arguments, Conversion, Op, Repr, ValueId};
use crate::middle::types::Type;

impl Specializer<'_> {
    pub(super) fn foreign(&mut self, value: ValueId, operation: Foreign, args: &[ValueId]) {
        let result = match operation {
            Foreign::Load(Access { kind, .. }) => {
                let (base, (offset, scale)) = (self.word(args[0]), self.scaled_offset(args[1]));
                self.emit(Op::Foreign(Foreign::Load(Access { kind, scale })), scalar_repr(kind), &[base, offset])
            }
            Foreign::Store(Access { kind, .. }) => {
                let (base, (offset, scale)) = (self.word(args[0]), self.scaled_offset(args[1]));
                let args = [base, offset, self.view_as(args[2], scalar_repr(kind))];
                return self.effect(Op::Foreign(Foreign::Store(Access { kind, scale })), &args);
            }
            Foreign::Call(signature) => {
                let operands = args.iter().enumerate();
                let args: Arguments =
                    operands.map(|(index, &it)| self.view_as(it, signature.operand_repr(index))).collect();
                self.emit(Op::Foreign(operation), scalar_repr(signature.result), &args)
            }
            Foreign::Stack => self.emit(Op::Foreign(operation), Repr::Word, &[]),
            Foreign::SignedWord => self.word(args[0]),
            Foreign::PointerWord => self.pointer_word(args[0]),
        };
        self.define(value, result);
    }

    /// An offset as a register and its scale. The address does the multiplication of a fixnum by an element's size.
    fn scaled_offset(&mut self, offset: ValueId) -> (ValueId, u8) {
        let made = &self.old.values[offset];
        if let (Op::Primitive(Primitive::Multiply), &[left, right]) = (made.op, &made.args[..]) {
            for (index, size) in [(left, right), (right, left)] {
                if let (Some(size @ (2 | 4 | 8)), None) = (self.known_integer(size), self.known_integer(index))
                    && self.is(index, &Type::FIXNUM)
                {
                    let size = size as u8;
                    return if self.is_untagged(index) {
                        (self.word(index), size)
                    } else {
                        (self.tagged(index), size / 2)
                    };
                }
            }
        }
        (self.word(offset), 1)
    }

    /// A pointer that is only made in order to be read is never allocated.
    fn pointer_word(&mut self, pointer: ValueId) -> ValueId {
        let made = &self.old.values[pointer];
        if let (Op::Primitive(Primitive::MakeInstance(_)), &[_, word]) = (made.op, &made.args[..]) {
            return self.word(word);
        }
        let offset = 8 * slot::instance::SLOTS as i32 - tag::OBJECT as i32;
        let (address, object) = (Address { offset, scale: 0, bytes: 8, signed: false }, self.tagged(pointer));
        let integer = self.emit(Op::Load { address, fixed: true }, Repr::Tagged, &[object]);
        self.convert(Conversion::LowWord, Repr::Word, integer)
    }
}
