//! Foreign calls, foreign memory and pointers.

use funcl_rt::layout::{slot, tag};

use super::Specializer;
use crate::ast::Primitive;
use crate::foreign::{Foreign, scalar_repr};
use crate::ir::{Address, Arguments, Conversion, Op, Repr, ValueId};

impl Specializer<'_> {
    pub(super) fn foreign(&mut self, value: ValueId, operation: Foreign, args: &[ValueId]) {
        let result = match operation {
            Foreign::Load(kind) => {
                let args = [self.word(args[0]), self.word(args[1])];
                self.emit(Op::Foreign(operation), scalar_repr(kind), &args)
            }
            Foreign::Store(kind) => {
                let args = [self.word(args[0]), self.word(args[1]), self.view_as(args[2], scalar_repr(kind))];
                return self.effect(Op::Foreign(operation), &args);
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
