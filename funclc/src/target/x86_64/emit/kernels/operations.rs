//! The operations of kernels on their vectors.

use dynasmrt::DynasmApi;

use super::{NONE, vector};
use crate::middle::ir::kernel::{Lane, Operation, Slot, Width};
use crate::middle::ir::{Binary, Comparison, FloatOp};
use crate::target::x86_64::emit::assembler::Vex;
use crate::target::x86_64::emit::floats::float_opcode;
use crate::target::x86_64::emit::{Emitter, Reg};
use crate::target::x86_64::operand::vector_register;

const AND_NOT: Vex = Vex(1, 1, 0xDF);
const XOR: Vex = Vex(1, 1, 0xEF);
const ALL_ONES: Vex = Vex(1, 1, 0x76);

/// One of four, for lanes of 1, 2, 4 and 8 bytes.
pub fn by_size<T: Copy>(lane: Lane, choices: [T; 4]) -> T {
    choices[lane.bytes().ilog2() as usize]
}

pub fn addition(lane: Lane) -> Vex {
    Vex(1, 1, by_size(lane, [0xFC, 0xFD, 0xFE, 0xD4]))
}

/// For lanes below eight bytes.
pub fn extreme(lane: Lane, is_most: bool, signed: bool) -> Vex {
    let (map, least, most) = match (lane.bytes(), signed) {
        (1, true) => (2, 0x38, 0x3C),
        (1, false) => (1, 0xDA, 0xDE),
        (2, true) => (1, 0xEA, 0xEE),
        (2, false) => (2, 0x3A, 0x3E),
        (_, true) => (2, 0x39, 0x3D),
        (_, false) => (2, 0x3B, 0x3F),
    };
    Vex(1, map, if is_most { most } else { least })
}

pub fn integer_instruction(op: Binary, lane: Lane) -> Vex {
    match op {
        Binary::Add => addition(lane),
        Binary::Subtract => Vex(1, 1, by_size(lane, [0xF8, 0xF9, 0xFA, 0xFB])),
        Binary::Multiply if lane.bytes() == 4 => Vex(1, 2, 0x40),
        Binary::Multiply => Vex(1, 1, by_size(lane, [0, 0xD5, 0, 0xF4])),
        Binary::ShiftLeft => Vex(1, 2, 0x47),
        Binary::ShiftRight => Vex(1, 2, 0x45),
        Binary::ShiftRightSigned => Vex(1, 2, 0x46),
        Binary::And => Vex(1, 1, 0xDB),
        Binary::Or => Vex(1, 1, 0xEB),
        _ => XOR,
    }
}

fn conversion(from: Lane, to: Lane) -> Vex {
    match (from, to) {
        (Lane::Bytes(_), Lane::Single) => Vex(0, 1, 0x5B),
        (Lane::Bytes(_), _) => Vex(2, 1, 0xE6),
        (Lane::Single, Lane::Bytes(_)) => Vex(2, 1, 0x5B),
        (Lane::Double, Lane::Bytes(_)) => Vex(1, 1, 0xE6),
        (Lane::Single, _) => Vex(0, 1, 0x5A),
        (Lane::Double, _) => Vex(1, 1, 0x5A),
    }
}

impl Emitter<'_> {
    pub(super) fn operation(&mut self, operation: Operation, width: Width, to: Slot, [left, right]: [Slot; 2]) {
        // What lies beyond half a vector of singles must not trap.
        let mut convert = |instruction, lanes: [Lane; 2]| {
            let is_wide = lanes.iter().any(|lane| lane.bytes() == width.0);
            self.asm.vex(instruction, is_wide, vector_register(to), NONE, vector(left));
        };
        match operation {
            Operation::Convert(from, lane) => convert(conversion(from, lane), [from, lane]),
            Operation::Round(Lane::Single) => convert(Vex(1, 1, 0x5B), [Lane::Single; 2]),
            Operation::Round(lane) => convert(Vex(3, 1, 0xE6), [lane; 2]),
            Operation::Float(op, lane) => self.float_lanes(op, lane, lane.bytes() == width.0, to, [left, right]),
            Operation::Integer(op, lane) => self.wide(integer_instruction(op, lane), to, left, right),
            Operation::SignedProduct => self.wide(Vex(1, 2, 0x28), to, left, right),
            Operation::HighProduct => self.wide(Vex(1, 1, 0xE4), to, left, right),
            Operation::Shift(op, lane, count) => self.shift_lanes(lane, op, to, left, count),
            Operation::Extreme { is_most, signed } => {
                self.wide(extreme(width.integers(), is_most, signed), to, left, right);
            }
            Operation::Compare(comparison, lane) => self.compare_lanes(lane, comparison, to, left, right),
            Operation::Not => {
                self.wide(ALL_ONES, to, left, left);
                self.wide(XOR, to, to, left);
            }
            Operation::Without => self.wide(AND_NOT, to, right, left),
            Operation::Narrow(bytes) => self.narrow(Lane::Bytes(bytes), to, left),
            Operation::Extend { is_high, signed } => {
                if is_high {
                    self.high_half(to, left);
                }
                self.unary(Vex(1, 2, if signed { 0x25 } else { 0x35 }), to, vector(if is_high { to } else { left }));
            }
            Operation::ByteSums => self.wide(Vex(1, 1, 0xF6), to, left, right),
            Operation::PairSums => self.wide(Vex(1, 1, 0xF5), to, left, right),
        }
    }

    fn float_lanes(&mut self, op: FloatOp, lane: Lane, is_wide: bool, to: Slot, [left, right]: [Slot; 2]) {
        if let Some(opcode) = float_opcode(op) {
            let first = if op == FloatOp::Sqrt { NONE } else { vector_register(left) };
            let instruction = Vex(u8::from(lane == Lane::Double), 1, opcode);
            return self.asm.vex(instruction, is_wide, vector_register(to), first, vector(right));
        }
        self.wide(ALL_ONES, to, left, left);
        self.shift_lanes(lane, Binary::ShiftLeft, to, to, lane.bits() as u8 - 1);
        self.wide(if op == FloatOp::Negate { XOR } else { AND_NOT }, to, to, left);
    }

    /// `opcode` gives the size of the parts, and `extension` the direction.
    pub(super) fn shift_vector(&mut self, opcode: u8, extension: u8, to: Slot, from: Slot, count: u8) {
        self.asm.vex(Vex(1, 1, opcode), true, Reg(extension), vector_register(to), vector(from));
        self.asm.push(count);
    }

    fn shift_lanes(&mut self, lane: Lane, op: Binary, to: Slot, from: Slot, count: u8) {
        let extension = match op {
            Binary::ShiftLeft => 6,
            Binary::ShiftRightSigned => 4,
            _ => 2,
        };
        self.shift_vector(by_size(lane, [0, 0x71, 0x72, 0x73]), extension, to, from, count);
    }

    pub(super) fn compare_lanes(&mut self, lane: Lane, comparison: Comparison, to: Slot, left: Slot, right: Slot) {
        let map = if lane.bytes() == 8 { 2 } else { 1 };
        match (lane, comparison) {
            (Lane::Bytes(_), Comparison::Equal) => {
                self.wide(Vex(1, map, by_size(lane, [0x74, 0x75, 0x76, 0x29])), to, left, right)
            }
            (Lane::Bytes(_), _) => self.wide(Vex(1, map, by_size(lane, [0x64, 0x65, 0x66, 0x37])), to, right, left),
            // These predicates signal on any NaN, which leaves it to the loop.
            _ => {
                self.wide(Vex(u8::from(lane == Lane::Double), 1, 0xC2), to, left, right);
                self.asm.push(match comparison {
                    Comparison::Equal => 0x10,
                    Comparison::Less => 1,
                    Comparison::LessOrEqual => 2,
                });
            }
        }
    }

    /// Each half of the vector is packed by itself, and then the two results are put together.
    fn narrow(&mut self, parts: Lane, to: Slot, from: Slot) {
        const EVEN_PARTS: u8 = 0b1000;
        if parts.bytes() == 8 {
            self.unary(Vex(1, 1, 0x70), to, vector(from));
            self.asm.push(EVEN_PARTS);
        } else {
            self.shift_lanes(parts, Binary::ShiftLeft, to, from, 4 * parts.bytes());
            self.shift_lanes(parts, Binary::ShiftRightSigned, to, to, 4 * parts.bytes());
            self.wide(Vex(1, 1, by_size(parts, [0, 0x63, 0x6B, 0])), to, to, to);
        }
        // vpermq, the only one that has the W bit.
        let number = vector_register(to).0;
        self.asm.extend([0xC4, if number < 8 { 0xE3 } else { 0x43 }, 0xFD, 0, 0xC0 | (9 * (number & 7)), EVEN_PARTS]);
    }
}
