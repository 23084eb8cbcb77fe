//! Arithmetic on words, and generic arithmetic: fixnums inline, floats and short bignums in a stub,
//! and the rest in the library.

use dynasmrt::{DynasmApi, dynasm};

use super::assembler::{Alu, Label, Shift, Size};
use super::instructions::in_memory;
use super::{Emitter, Reg};
use crate::middle::ast::Primitive;
use crate::middle::ir::{Binary, Division, Fixnum};
use crate::target::x86_64::operand::{Condition, Operand};

/// The extensions of the opcode that works on `rdx` and `rax`.
const MULTIPLY: Reg = Reg(4);
const DIVIDE: Reg = Reg(6);
const DIVIDE_SIGNED: Reg = Reg(7);

impl Emitter<'_> {
    /// Except for an addition, the result is in the register of `left`.
    pub(super) fn binary(&mut self, op: Binary, result: Reg, left: Reg, right: Operand) {
        match (op, right) {
            (Binary::Add, _) if result == left => self.asm.alu(Alu::Add, result, right),
            (Binary::Add, Operand::Reg(right)) => self.asm.lea(result, left.indexed(right, 1, 0)),
            (Binary::Add, _) => match right.small() {
                Some(offset) => self.asm.lea(result, left.at(offset)),
                None => self.combine(Alu::Add, result, left, right),
            },
            (Binary::Multiply, Operand::Bits(bits)) if bits.is_power_of_two() => {
                self.asm.shift(Shift::Shl, result, u64::from(bits.ilog2()));
            }
            (Binary::Multiply, _) => self.asm.multiply(result, left, right),
            (Binary::And, Operand::Bits(0xFFFF_FFFF)) => self.asm.load(4, false, result, left.into()),
            (Binary::And, Operand::Bits(u64::MAX)) | (Binary::Or | Binary::Xor, Operand::Bits(0)) => {}
            (Binary::And, _) => self.asm.alu(Alu::And, result, right),
            (Binary::Subtract, _) => self.asm.alu(Alu::Sub, result, right),
            (Binary::Or, _) => self.asm.alu(Alu::Or, result, right),
            (Binary::Xor, _) => self.asm.alu(Alu::Xor, result, right),
            (Binary::SetBit, _) => self.asm.instruction(Size::Quad, &[0x0F, 0xAB], right.reg(), result.into()),
            (Binary::ClearBit, _) => self.asm.instruction(Size::Quad, &[0x0F, 0xB3], right.reg(), result.into()),
            (Binary::RotateLeft, _) => self.asm.shift(Shift::Rol, result, right),
            (Binary::HalfAdd, _) => self.asm.sized_alu(Size::Double, Alu::Add, result.into(), right),
            (Binary::HalfMultiply, Operand::Bits(bits)) => {
                self.asm.instruction(Size::Double, &[0x69], result, result.into());
                self.asm.push_u32(bits as u32);
            }
            (Binary::HalfMultiply, _) => self.asm.instruction(Size::Double, &[0x0F, 0xAF], result, right),
            (Binary::HalfShiftLeft | Binary::HalfRotateLeft, _) => {
                let shift = if op == Binary::HalfShiftLeft { Shift::Shl } else { Shift::Rol };
                self.asm.instruction(Size::Double, &[0xC1], Reg(shift as u8), result.into());
                self.asm.push(right.small().expect("the count is a constant") as u8);
            }
            (Binary::ShiftLeft, _) => self.asm.shift(Shift::Shl, result, right),
            (Binary::ShiftRight, _) => self.asm.shift(Shift::Shr, result, right),
            (Binary::ShiftRightSigned, _) => self.asm.shift(Shift::Sar, result, right),
        }
    }

    /// An operation whose operands commute.
    fn combine(&mut self, op: Alu, result: Reg, left: Reg, right: Operand) {
        if right == result.into() {
            return self.asm.alu(op, result, left);
        }
        self.asm.mov(result, left);
        self.asm.alu(op, result, right);
    }

    pub(super) fn shift_either_way(&mut self, signed: bool, result: Reg, number: Reg, count: Operand) {
        let [right, far, done] = [(); 3].map(|()| self.asm.label());
        self.asm.mov(Reg::R11, number);
        self.asm.mov(Reg::R10, Reg::RCX);
        self.asm.mov(Reg::RCX, count);
        dynasm!(self.asm; .arch x64; cmp rcx, 63);
        self.asm.jump_if(Condition::Above, right);
        dynasm!(self.asm; .arch x64; shl r11, cl);
        self.asm.jump(done);
        self.asm.bind(far);
        dynasm!(self.asm; .arch x64; xor r11d, r11d);
        self.asm.jump(done);
        self.asm.bind(right);
        self.asm.jump_if(Condition::Greater, far);
        dynasm!(self.asm; .arch x64; neg rcx; cmp rcx, 63);
        if signed {
            self.asm.move_if(Condition::Above, Reg::RCX, 63);
        } else {
            self.asm.jump_if(Condition::Above, far);
        }
        self.asm.shift(if signed { Shift::Sar } else { Shift::Shr }, Reg::R11, Reg::RCX);
        self.asm.bind(done);
        self.asm.mov(Reg::RCX, Reg::R10);
        self.asm.mov(result, Reg::R11);
    }

    pub(super) fn multiply_high(&mut self, left: Reg, right: Operand) {
        self.asm.mov(Reg::RAX, right);
        self.asm.instruction(Size::Quad, &[0xF7], MULTIPLY, left.into());
        dynasm!(self.asm; .arch x64; mov rax, rdx);
    }

    /// The result is in the register of the first operand.
    pub(super) fn add_below(&mut self, result: Reg, left: Reg, right: Operand) {
        self.asm.alu(Alu::Cmp, left, right);
        self.asm.alu(Alu::AddWithCarry, result, 0);
    }

    /// The dividend is in `rdx` and `rax`.
    pub(super) fn divide_wide(&mut self, args: &[Operand]) {
        self.asm.mov(Reg::RDX, args[0]);
        self.asm.mov(Reg::RAX, args[1]);
        self.asm.instruction(Size::Quad, &[0xF7], DIVIDE, args[2]);
    }

    pub(super) fn word_length(&mut self, result: Reg, word: Operand) {
        // bsr
        self.asm.instruction(Size::Quad, &[0x0F, 0xBD], Reg::R11, word);
        self.asm.move_if(Condition::Equal, Reg::R11, -1);
        self.asm.lea(result, Reg::R11.at(1));
    }

    /// A processor that has vectors has `popcnt`. On another, neighbouring fields of 1, 2, 4 and then 8 bits are added.
    pub(super) fn population(&mut self, result: Reg, word: Reg) {
        let (by_hand, done) = self.detour(move |emitter| {
            let asm = &mut emitter.asm;
            asm.mov(result, word);
            for (bits, low_fields) in [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)] {
                asm.mov(Reg::R11, result);
                asm.shift(Shift::Shr, Reg::R11, bits);
                [result, Reg::R11].into_iter().for_each(|fields| asm.alu(Alu::And, fields, low_fields));
                asm.alu(Alu::Add, result, Reg::R11);
            }
            asm.multiply(result, result, (u64::MAX / 255).into());
            asm.shift(Shift::Shr, result, 56);
        });
        self.jump_without_vectors(by_hand);
        self.asm.sse(0xF3, Size::Quad, 0xB8, result, word.into());
        self.asm.bind(done);
    }

    /// `tzcnt`, which an older processor takes for `bsf`. They agree unless the word is zero.
    pub(super) fn trailing_zeros(&mut self, result: Reg, word: Operand) {
        self.asm.sse(0xF3, Size::Quad, 0xBC, result, word);
    }

    /// The result is in `rax`. Neither operand is there or in `rdx`.
    pub(super) fn divide(&mut self, division: Division, dividend: Reg, divisor: Operand) {
        if let (Operand::Bits(divisor @ 1..=0x7FFF_FFFF_FFFF_FFFF), false) = (divisor, division.wide) {
            return self.divide_by_constant(division, dividend, divisor);
        }
        self.asm.mov(Reg::RAX, dividend);
        let Operand::Reg(register) = divisor else { return self.divide_words(division, divisor) };
        // Most operands fit half a word, and dividing those takes much less time.
        let (wide, done) = self.detour(move |emitter| emitter.divide_words(division, divisor));
        self.asm.mov(Reg::RDX, dividend);
        self.asm.alu(Alu::Or, Reg::RDX, register);
        self.asm.shift(Shift::Shr, Reg::RDX, 32u64);
        self.asm.jump_if(Condition::NotEqual, wide);
        self.asm.instruction(Size::Double, &[0xF7], DIVIDE, divisor);
        if division.remainder {
            self.asm.mov(Reg::RAX, Reg::RDX);
        }
        self.asm.bind(done);
    }

    /// The dividend is in `rax`.
    fn divide_words(&mut self, division: Division, divisor: Operand) {
        if division.signed {
            dynasm!(self.asm; .arch x64; cqo);
        } else {
            dynasm!(self.asm; .arch x64; xor edx, edx);
        }
        let extension = if division.signed { DIVIDE_SIGNED } else { DIVIDE };
        self.asm.instruction(Size::Quad, &[0xF7], extension, in_memory(divisor));
        if division.signed && division.floor {
            let done = self.asm.label();
            dynasm!(self.asm; .arch x64; mov r11, rdx; test rdx, rdx);
            self.asm.jump_if(Condition::Equal, done);
            self.asm.alu(Alu::Xor, Reg::R11, divisor);
            self.asm.jump_if(Condition::NoSign, done);
            self.asm.alu(Alu::Add, Reg::RDX, divisor);
            dynasm!(self.asm; .arch x64; dec rax);
            self.asm.bind(done);
        }
        if division.remainder {
            dynasm!(self.asm; .arch x64; mov rax, rdx);
        }
    }

    /// Divides the magnitude, or for a floor the complement, of a negative dividend. That is at most 2^63, so a
    /// 64-bit reciprocal is exact.
    fn divide_by_constant(&mut self, division: Division, dividend: Reg, divisor: u64) {
        if divisor.is_power_of_two() && division.remainder && division.floor {
            return self.combine(Alu::And, Reg::RAX, dividend, (divisor - 1).into());
        }
        let flip = |emitter: &mut Self, register: Reg| {
            emitter.asm.alu(Alu::Xor, register, Reg::R10);
            if !division.floor {
                emitter.asm.alu(Alu::Sub, register, Reg::R10);
            }
        };
        let magnitude = if division.signed { Reg::R11 } else { dividend };
        if division.signed {
            self.asm.mov(Reg::R10, dividend);
            dynasm!(self.asm; .arch x64; mov r11, r10; sar r10, 63);
            flip(self, Reg::R11);
        }
        if divisor.is_power_of_two() {
            self.asm.mov(Reg::RAX, magnitude);
        } else {
            self.multiply_high(
                magnitude,
                (((1u128 << (64 + divisor.ilog2())) / u128::from(divisor)) as u64 + 1).into(),
            );
        }
        self.asm.shift(Shift::Shr, Reg::RAX, u64::from(divisor.ilog2()));
        if division.signed {
            flip(self, Reg::RAX);
        }
        if division.remainder {
            self.asm.multiply(Reg::RAX, Reg::RAX, divisor.wrapping_neg().into());
            self.asm.alu(Alu::Add, Reg::RAX, dividend);
        }
    }

    /// Does an operation on any numbers. The result is in `r11`.
    pub(super) fn out_of_line(&mut self, primitive: Primitive, [left, right]: [Operand; 2]) {
        if self.unit.is_routine {
            return self.decline();
        }
        let (routine, done) = (primitive.row().fallback.expect("the operation is generic"), self.asm.label());
        self.asm.mov(Reg::R10, left);
        self.asm.mov(Reg::R11, right);
        self.asm.call_routine(routine);
        self.asm.jump_if(Condition::AboveOrEqual, done);
        self.slow_call(routine.name());
        self.asm.bind(done);
    }

    pub(super) fn unless_fixnums(&mut self, known: [Fixnum; 2], operands: [Operand; 2], otherwise: Label) {
        let tested = match known {
            [Fixnum::Always, Fixnum::Always] => return,
            // An operand may have become a constant since its type was inferred.
            [Fixnum::Always, _] if matches!(operands[1], Operand::Reg(_)) => operands[1],
            [_, Fixnum::Always] if matches!(operands[0], Operand::Reg(_)) => operands[0],
            _ if operands[0] == operands[1] && matches!(operands[0], Operand::Reg(_)) => operands[0],
            _ => {
                self.asm.mov(Reg::R11, operands[0]);
                self.asm.alu(Alu::Or, Reg::R11, operands[1]);
                Reg::R11.into()
            }
        };
        self.asm.test_byte(tested, 1);
        self.asm.jump_if(Condition::NotEqual, otherwise);
    }

    pub(super) fn generic(&mut self, primitive: Primitive, known: [Fixnum; 2], result: Reg, args: &[Operand]) {
        use Primitive::*;
        let operands @ [left, right] = [args[0], args[args.len() - 1]];
        let slow_path = move |emitter: &mut Emitter| {
            emitter.out_of_line(primitive, operands);
            emitter.asm.mov(result, Reg::R11);
        };
        let constant = right.small().map(|tagged| tagged >> 1);
        let is_inline = match primitive {
            Divide | ToDouble | ToSingle => false,
            Ash => constant.is_some_and(|count| count < 31),
            Mod | Rem | TruncateQuotient | FloorQuotient => !matches!(constant, Some(0 | -1)),
            _ => true,
        };
        if !is_inline || known.contains(&Fixnum::Never) {
            return slow_path(self);
        }
        let (slow, done) = self.detour(slow_path);
        self.unless_fixnums(known, operands, slow);
        match (primitive, constant) {
            (Add | Subtract, _) => self.add_or_subtract(primitive == Add, result, operands, slow),
            (Logand, _) => self.combine(Alu::And, result, left.reg(), right),
            (Logior, _) => self.combine(Alu::Or, result, left.reg(), right),
            (Logxor, _) => self.combine(Alu::Xor, result, left.reg(), right),
            (Ash, Some(count @ ..=0)) => {
                self.asm.mov(result, left);
                self.asm.shift(Shift::Sar, result, (-count).min(63));
                self.asm.alu(Alu::And, result, -2);
            }
            (Multiply | Ash, _) => {
                if let Some(factor) = constant.map(|it| if primitive == Ash { 1 << it } else { it }) {
                    self.asm.multiply(Reg::R11, left.reg(), factor.into());
                } else {
                    self.asm.mov(Reg::R11, right);
                    dynasm!(self.asm; .arch x64; sar r11, 1);
                    self.asm.multiply(Reg::R11, Reg::R11, left);
                }
                self.asm.jump_if(Condition::Overflow, slow);
                self.asm.mov(result, Reg::R11);
            }
            _ => {
                if let Operand::Reg(divisor) = right {
                    // The library deals with the divisors 0 and -1.
                    self.asm.lea(Reg::R11, divisor.at(2));
                    self.asm.cmp(Reg::R11, 2);
                    self.asm.jump_if(Condition::BelowOrEqual, slow);
                }
                let (floor, remainder) = (matches!(primitive, Mod | FloorQuotient), matches!(primitive, Mod | Rem));
                self.divide(Division { signed: true, wide: false, floor, remainder }, left.reg(), right);
                if !remainder {
                    dynasm!(self.asm; .arch x64; add rax, rax);
                }
            }
        }
        self.asm.bind(done);
    }

    /// On overflow it goes to `slow` with the operands as they were.
    fn add_or_subtract(&mut self, adds: bool, result: Reg, [left, right]: [Operand; 2], slow: Label) {
        let (op, inverse) = if adds { (Alu::Add, Alu::Sub) } else { (Alu::Sub, Alu::Add) };
        let (left, right) = if adds && right == result.into() { (right, left) } else { (left, right) };
        let sum = if right == result.into() { Reg::R11 } else { result };
        self.asm.mov(sum, left);
        self.asm.alu(op, sum, right);
        let undo = move |emitter: &mut Emitter| {
            emitter.asm.alu(inverse, sum, right);
            emitter.asm.jump(slow);
        };
        let overflow = if left == sum.into() { self.defer(undo) } else { slow };
        self.asm.jump_if(Condition::Overflow, overflow);
        self.asm.mov(result, sum);
    }
}
