//! The instructions that take any kind of operand. Where one has no encoding, they go through `r10`.

use dynasmrt::DynasmApi;
use funcl_abi::{Routine, Stub};
use funcl_rt::target::field;

use super::assembler::{Alu, Assembler, Shift, Size};
use crate::target::x86_64::operand::{Condition, Memory, Operand, Reg};

impl Assembler {
    /// Copies 64 bits, and keeps the flags.
    pub fn mov(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        match (to.into(), from.into()) {
            (to, from) if to == from => {}
            (Operand::Xmm(to), from @ Operand::Xmm(_)) => self.instruction(Size::Double, &[0x0F, 0x28], to, from),
            (to @ Operand::Xmm(register), Operand::Bits(0)) => {
                self.instruction(Size::Double, &[0x0F, 0x57], register, to)
            }
            (Operand::Xmm(to), from @ Operand::Reg(_)) => self.sse(0x66, Size::Quad, 0x6E, to, from),
            (to @ Operand::Reg(_), Operand::Xmm(from)) => self.sse(0x66, Size::Quad, 0x7E, from, to),
            (Operand::Xmm(to), from) => self.sse(0xF2, Size::Double, 0x10, to, from),
            (to, Operand::Xmm(from)) => self.sse(0xF2, Size::Double, 0x11, from, to),
            (Operand::Reg(to), Operand::Relocated(target)) => {
                self.move_opcode(to, false);
                self.relocation(target);
            }
            (Operand::Reg(to), Operand::Bits(bits)) if bits <= u32::MAX.into() => {
                self.move_opcode(to, false);
                self.push_u32(bits as u32);
            }
            (Operand::Reg(to), from @ Operand::Bits(bits)) if from.small().is_none() => {
                self.move_opcode(to, true);
                self.push_u64(bits);
            }
            (Operand::Reg(to), from @ (Operand::Reg(_) | Operand::Memory(_))) => {
                self.instruction(Size::Quad, &[0x8B], to, from);
            }
            (to, from) => self.store(Size::Quad, to, from),
        }
    }

    fn move_opcode(&mut self, register: Reg, is_wide: bool) {
        if is_wide || register.0 >= 8 {
            self.push(0x40 | u8::from(is_wide) << 3 | register.0 >> 3);
        }
        self.push(0xB8 | register.0 & 7);
    }

    /// Stores the low part of anything but a float register.
    pub fn store(&mut self, size: Size, to: Operand, from: Operand) {
        match (from, from.small()) {
            (Operand::Reg(from), _) => {
                self.instruction(size, &[if size == Size::Byte { 0x88 } else { 0x89 }], from, to)
            }
            (Operand::Relocated(target), _) => {
                self.instruction(size, &[0xC7], Reg(0), to);
                self.relocation(target);
            }
            (_, Some(number)) if size == Size::Byte => {
                self.instruction(size, &[0xC6], Reg(0), to);
                self.push(number as u8);
            }
            (_, Some(number)) if size != Size::Half => {
                self.instruction(size, &[0xC7], Reg(0), to);
                self.push_i32(number);
            }
            _ => {
                self.mov(Reg::R10, from);
                self.store(size, to, Reg::R10.into());
            }
        }
    }

    /// Loads so many bytes, and extends them.
    pub fn load(&mut self, bytes: u8, signed: bool, to: Reg, from: Operand) {
        match (bytes, signed) {
            (1, false) => self.instruction(Size::Double, &[0x0F, 0xB6], to, from),
            (2, false) => self.instruction(Size::Double, &[0x0F, 0xB7], to, from),
            (4, false) => self.instruction(Size::Double, &[0x8B], to, from),
            (1, true) => self.instruction(Size::Quad, &[0x0F, 0xBE], to, from),
            (2, true) => self.instruction(Size::Quad, &[0x0F, 0xBF], to, from),
            (4, true) => self.instruction(Size::Quad, &[0x63], to, from),
            _ => self.mov(to, from),
        }
    }

    pub fn lea(&mut self, to: Reg, address: Operand) {
        self.instruction(Size::Quad, &[0x8D], to, address);
    }

    pub fn alu(&mut self, op: Alu, left: impl Into<Operand>, right: impl Into<Operand>) {
        self.sized_alu(Size::Quad, op, left.into(), right.into());
    }

    pub fn sized_alu(&mut self, size: Size, op: Alu, left: Operand, right: Operand) {
        let extension = Reg(op as u8);
        match (left, right, right.small()) {
            (_, _, Some(number)) if size == Size::Byte || i8::try_from(number).is_ok() => {
                self.instruction(size, &[if size == Size::Byte { 0x80 } else { 0x83 }], extension, left);
                self.push(number as u8);
            }
            (_, _, Some(number)) => {
                self.instruction(size, &[0x81], extension, left);
                self.push_i32(number);
            }
            (_, Operand::Relocated(target), _) => {
                self.instruction(size, &[0x81], extension, left);
                self.relocation(target);
            }
            (_, Operand::Reg(right), _) => self.instruction(size, &[extension.0 << 3 | 1], right, left),
            (Operand::Reg(left), _, _) => self.instruction(size, &[extension.0 << 3 | 3], left, in_memory(right)),
            _ => {
                self.mov(Reg::R10, right);
                self.sized_alu(size, op, left, Reg::R10.into());
            }
        }
    }

    pub fn cmp(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            (left @ Operand::Reg(register), Operand::Bits(0)) => self.instruction(Size::Quad, &[0x85], register, left),
            (left, right) => self.alu(Alu::Cmp, left, right),
        }
    }

    pub fn cmp_byte(&mut self, left: impl Into<Operand>, byte: u8) {
        self.sized_alu(Size::Byte, Alu::Cmp, left.into(), i32::from(byte).into());
    }

    pub fn test_byte(&mut self, operand: impl Into<Operand>, mask: u8) {
        self.instruction(Size::Byte, &[0xF6], Reg(0), operand.into());
        self.push(mask);
    }

    /// Sets the zero flag if the value has that tag. It uses `r11`.
    pub fn test_tag(&mut self, value: Reg, tag: u64) {
        self.instruction(Size::Double, &[0x8D], Reg::R11, value.at(-(tag as i32)));
        self.test_byte(Reg::R11, funcl_abi::tag::MASK as u8);
    }

    /// By a constant, or by `cl`.
    pub fn shift(&mut self, op: Shift, register: Reg, count: impl Into<Operand>) {
        if let Operand::Bits(count) = count.into() {
            self.instruction(Size::Quad, &[0xC1], Reg(op as u8), register.into());
            self.push(count as u8 & 63);
        } else {
            self.instruction(Size::Quad, &[0xD3], Reg(op as u8), register.into());
        }
    }

    /// `to` must not be `right`, unless it is `left` too.
    pub fn multiply(&mut self, to: Reg, left: Reg, right: Operand) {
        if let Some(number) = right.small() {
            self.instruction(Size::Quad, &[0x69], to, left.into());
            self.push_i32(number);
        } else {
            self.mov(to, left);
            self.instruction(Size::Quad, &[0x0F, 0xAF], to, in_memory(right));
        }
    }

    pub fn move_if(&mut self, condition: Condition, to: Reg, from: impl Into<Operand>) {
        self.instruction(Size::Quad, &[0x0F, 0x40 | condition as u8], to, in_memory(from.into()));
    }

    /// A float instruction. The prefix 0 stands for none.
    pub fn sse(&mut self, prefix: u8, size: Size, opcode: u8, register: Reg, operand: Operand) {
        if prefix != 0 {
            self.push(prefix);
        }
        self.instruction(size, &[0x0F, opcode], register, in_memory(operand));
    }

    /// Calls, or jumps to, the address in memory.
    pub fn transfer(&mut self, is_call: bool, address: Operand) {
        self.instruction(Size::Double, &[0xFF], Reg(if is_call { 2 } else { 4 }), address);
    }

    pub fn call_stub(&mut self, stub: Stub) {
        self.transfer(true, entry_point(stub.index()));
    }

    pub fn call_routine(&mut self, routine: Routine) {
        self.transfer(true, entry_point(routine.index()));
    }
}

pub fn entry_point(index: usize) -> Operand {
    Reg::THREAD.at(field::entry_point(index))
}

pub fn in_memory(operand: Operand) -> Operand {
    if let Operand::Bits(bits) = operand { Operand::Memory(Memory::Pool(bits)) } else { operand }
}
