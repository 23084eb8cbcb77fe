//! Float arithmetic, and conversions between representations.

use dynasmrt::dynasm;
use funcl_abi::Stub;
use funcl_abi::tag;

use super::assembler::{Alu, Shift, Size};
use super::memory::{header_byte, object_word};
use super::{Emitter, Reg};
use crate::middle::ir::{Conversion, FloatOp, Repr};
use crate::target::x86_64::operand::{Condition, Operand};

/// The prefix that selects the format of a scalar instruction.
fn prefix(repr: Repr) -> u8 {
    if repr == Repr::Single { 0xF3 } else { 0xF2 }
}

/// `None` for those that only change the sign.
pub(super) fn float_opcode(op: FloatOp) -> Option<u8> {
    Some(match op {
        FloatOp::Sqrt => 0x51,
        FloatOp::Add => 0x58,
        FloatOp::Multiply => 0x59,
        FloatOp::Subtract => 0x5C,
        FloatOp::Least => 0x5D,
        FloatOp::Divide => 0x5E,
        FloatOp::Most => 0x5F,
        FloatOp::Negate | FloatOp::Abs => return None,
    })
}

impl Emitter<'_> {
    /// The first argument is in the result's register.
    pub(super) fn float(&mut self, op: FloatOp, repr: Repr, result: Reg, args: &[Operand]) {
        let last = args[args.len() - 1];
        match (op, float_opcode(op)) {
            (FloatOp::Least | FloatOp::Most, Some(opcode)) => return self.float_extreme(opcode, repr, result, last),
            (_, Some(opcode)) => return self.asm.sse(prefix(repr), Size::Double, opcode, result, last),
            (_, None) => {}
        }
        let sign: u64 = if repr == Repr::Single { 1 << 31 } else { 1 << 63 };
        let (xor_or_and, mask) = if op == FloatOp::Negate { (0x57, sign) } else { (0x54, sign - 1) };
        self.asm.mov(Operand::Xmm(self.float_scratch()), mask);
        self.asm.sse(0, Size::Double, xor_or_and, result, Operand::Xmm(Reg::XMM15));
    }

    /// The instruction traps on a quiet NaN, which a comparison does not. So that is kept from it.
    fn float_extreme(&mut self, opcode: u8, repr: Repr, result: Reg, other: Operand) {
        let (unordered, done) = self.detour(move |emitter| emitter.asm.mov(Operand::Xmm(result), other));
        self.compare_quietly(repr, result, other);
        self.asm.jump_if(Condition::Parity, unordered);
        self.asm.sse(prefix(repr), Size::Double, opcode, result, other);
        self.asm.bind(done);
    }

    pub(super) fn compare_quietly(&mut self, repr: Repr, left: Reg, right: Operand) {
        self.asm.sse(if repr == Repr::Double { 0x66 } else { 0 }, Size::Double, 0x2E, left, right);
    }

    pub(super) fn convert(&mut self, conversion: Conversion, from: Repr, to: Repr, result: Reg, source: Operand) {
        match (conversion, from, to) {
            (Conversion::BoxSigned | Conversion::BoxUnsigned, ..) => {
                self.box_word(conversion == Conversion::BoxSigned, result, source);
            }
            (Conversion::LowWord, ..) => self.low_word(result, source.reg()),
            (Conversion::BoxDouble, ..) => self.box_double(result, source),
            (Conversion::UnboxDouble, ..) => self.unbox_double(Operand::Xmm(result), source.reg()),
            (Conversion::ToFloat, Repr::Word, _) => {
                // Clearing the register ends its dependence on earlier work.
                self.asm.mov(Operand::Xmm(result), 0);
                self.asm.sse(prefix(to), Size::Quad, 0x2A, result, source);
            }
            (Conversion::ToFloat, ..) => self.asm.sse(prefix(from), Size::Double, 0x5A, result, source),
            (Conversion::Truncate, ..) => self.asm.sse(prefix(from), Size::Quad, 0x2C, result, source),
            (Conversion::Round, ..) => self.asm.sse(prefix(from), Size::Quad, 0x2D, result, source),
            (Conversion::Bits, Repr::Word, _) => self.asm.mov(Operand::Xmm(result), source),
            (Conversion::Bits, ..) => {
                self.asm.mov(result, source);
                if from == Repr::Single {
                    self.asm.load(4, true, result, result.into());
                }
            }
        }
    }

    /// A detour that boxes `source` by the stub, into `r11`.
    fn boxing(&mut self, stub: Stub, source: Operand) -> (super::Label, super::Label) {
        self.detour(move |emitter| {
            emitter.asm.mov(Reg::R10, source);
            emitter.call_collecting_stub(stub);
        })
    }

    fn box_word(&mut self, signed: bool, result: Reg, word: Operand) {
        let (big, done) = self.boxing(if signed { Stub::BoxSigned } else { Stub::BoxUnsigned }, word);
        self.asm.mov(Reg::R11, word);
        dynasm!(self.asm; .arch x64; add r11, r11);
        self.asm.jump_if(Condition::Overflow, big);
        if !signed {
            self.asm.jump_if(Condition::Below, big);
        }
        self.asm.bind(done);
        self.asm.mov(result, Reg::R11);
    }

    fn low_word(&mut self, result: Reg, integer: Reg) {
        let (big, done) = self.detour(move |emitter| {
            emitter.asm.mov(Reg::R11, object_word(integer, 1));
            dynasm!(emitter.asm; .arch x64; mov r10, r11; neg r10);
            emitter.asm.cmp_byte(header_byte(integer, 1), 0);
            emitter.asm.move_if(Condition::NotEqual, Reg::R11, Reg::R10);
            emitter.asm.mov(result, Reg::R11);
        });
        self.asm.test_byte(integer, 1);
        self.asm.jump_if(Condition::NotEqual, big);
        self.asm.mov(result, integer);
        self.asm.shift(Shift::Sar, result, 1);
        self.asm.bind(done);
    }

    fn box_double(&mut self, result: Reg, double: Operand) {
        let (boxed, done) = self.detour(move |emitter| {
            if emitter.unit.is_routine {
                return emitter.box_double_in_routine(result, double);
            }
            emitter.asm.mov(Reg::R10, double);
            emitter.call_collecting_stub(Stub::BoxDouble);
            emitter.asm.mov(result, Reg::R11);
        });
        self.asm.mov(result, double);
        self.asm.alu(Alu::Add, result, tag::DOUBLE_BIAS);
        self.asm.shift(Shift::Rol, result, u64::from(tag::DOUBLE_ROTATION));
        self.asm.test_tag(result, tag::DOUBLE);
        self.asm.jump_if(Condition::NotEqual, boxed);
        self.asm.bind(done);
    }

    fn unbox_double(&mut self, result: Operand, double: Reg) {
        let (boxed, done) = self.detour(move |emitter| emitter.asm.mov(result, object_word(double, 1)));
        self.asm.test_byte(double, (tag::OBJECT & !tag::DOUBLE) as u8);
        self.asm.jump_if(Condition::NotEqual, boxed);
        self.asm.mov(Reg::R11, double);
        self.asm.shift(Shift::Ror, Reg::R11, u64::from(tag::DOUBLE_ROTATION));
        self.asm.alu(Alu::Sub, Reg::R11, tag::DOUBLE_BIAS);
        self.asm.mov(result, Reg::R11);
        self.asm.bind(done);
    }
}
