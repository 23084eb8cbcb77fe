//! Loops on vectors, in AVX2.
//!
//! While a kernel runs, `r10` holds the address of its end. The runtime goes on there if one of its instructions traps.

use dynasmrt::{DynasmApi, dynasm};
use funcl_abi::target::VECTOR_BYTES;
use funcl_abi::{Element, Kind, slot, tag};
use funcl_rt::target::field;

use super::assembler::{Alu, Label, Vex};
use super::{Emitter, Reg};
use crate::middle::ir::kernel::{Fold, Kernel, Lane, Slot, Step};
use crate::middle::ir::{Binary, Comparison, FloatOp};
use crate::target::x86_64::operand::{Condition, Operand, vector_register};

/// For an instruction that has no second source.
const NONE: Reg = Reg(0);
const LOAD: Vex = Vex(0, 1, 0x10);
const STORE: Vex = Vex(0, 1, 0x11);
const STORE_WORD: Vex = Vex(3, 1, 0x11);
const MASKED_STORE: Vex = Vex(1, 2, 0x2E);
const AND_NOT: Vex = Vex(1, 1, 0xDF);
const XOR: Vex = Vex(1, 1, 0xEF);
const ALL_ONES: Vex = Vex(1, 1, 0x76);
const HIGH_HALF: Vex = Vex(1, 3, 0x39);

pub fn scalar(index: u8) -> Operand {
    Reg::THREAD.at(field::SCRATCH + 8 * i32::from(index))
}

fn vector(slot: Slot) -> Operand {
    Operand::Xmm(vector_register(slot))
}

/// One of four opcodes, for lanes of 1, 2, 4 and 8 bytes.
fn by_size(lane: Lane, opcodes: [u8; 4]) -> u8 {
    opcodes[lane.bytes().ilog2() as usize]
}

fn addition(lane: Lane) -> Vex {
    Vex(1, 1, by_size(lane, [0xFC, 0xFD, 0xFE, 0xD4]))
}

/// What the steps of a kernel refer to.
struct Places<'a> {
    kernel: &'a Kernel,
    counter: Reg,
    addresses: &'a [Reg],
    end: Label,
}

impl Places<'_> {
    /// The kind of a stream, and its first element of the present round.
    fn element(&self, stream: u8) -> (Kind, Operand) {
        let (kind, address) = (self.kernel.streams[usize::from(stream)], self.addresses[usize::from(stream)]);
        let data = 8 * slot::vector::DATA as i32 - tag::OBJECT as i32;
        (kind, address.indexed(self.counter, (kind.element_bits() / 8) as u8, data))
    }
}

impl Emitter<'_> {
    /// The counter is in the result's register. Then come the bound and the addresses.
    pub(super) fn kernel(&mut self, kernel: &Kernel, counter: Reg, args: &[Operand]) {
        let [round, end, done] = [(); 3].map(|()| self.asm.label());
        let addresses: Vec<Reg> = args[2..].iter().map(|it| it.reg()).collect();
        self.asm.cmp_byte(Reg::THREAD.at(field::HAS_VECTORS), 0);
        self.asm.jump_if(Condition::Equal, done);
        self.avoid_hazards(kernel, &addresses, done);
        // lea r10, [rip + end]
        self.asm.extend([0x4C, 0x8D]);
        self.asm.with_displacement(0x15, end);
        self.asm.lea(Reg::R11, args[1].reg().at(-(kernel.lane.count() as i32)));
        let places = Places { kernel, counter, addresses: &addresses, end };
        kernel.steps.iter().filter(|it| it.is_done_once()).for_each(|&step| self.step(step, &places));
        self.asm.align_loop();
        self.asm.bind(round);
        kernel.steps.iter().filter(|it| !it.is_done_once()).for_each(|&step| self.step(step, &places));
        self.asm.alu(Alu::Add, counter, kernel.lane.count() as u64);
        self.asm.cmp(counter, Reg::R11);
        self.asm.jump_if(Condition::LessOrEqual, round);
        self.asm.bind(end);
        for &step in &kernel.steps {
            if let Step::Fold(fold, result, _, first, second) = step {
                self.finish_fold(kernel.lane, fold, result, [first, second]);
            }
        }
        dynasm!(self.asm; .arch x64; vzeroupper);
        self.asm.bind(done);
    }

    fn avoid_hazards(&mut self, kernel: &Kernel, addresses: &[Reg], done: Label) {
        let reach = VECTOR_BYTES as i32 - 1;
        for &(written, other, is_either_way) in &kernel.hazards {
            let (offset, span) = if is_either_way { (reach, 2 * reach + 1) } else { (-1, reach) };
            self.asm.lea(Reg::R11, addresses[usize::from(written)].at(offset));
            self.asm.alu(Alu::Sub, Reg::R11, addresses[usize::from(other)]);
            self.asm.cmp(Reg::R11, span);
            self.asm.jump_if(Condition::Below, done);
        }
    }

    fn wide(&mut self, instruction: Vex, to: Slot, left: Slot, right: Slot) {
        self.asm.vex(instruction, true, vector_register(to), vector_register(left), vector(right));
    }

    fn half(&mut self, instruction: Vex, to: Slot, left: Slot, right: Slot) {
        self.asm.vex(instruction, false, vector_register(to), vector_register(left), vector(right));
    }

    fn high_half(&mut self, to: Slot, from: Slot) {
        self.asm.vex(HIGH_HALF, true, vector_register(from), NONE, vector(to));
        self.asm.push(1);
    }

    /// `opcode` gives the size of the parts, and `extension` the direction.
    fn shift_vector(&mut self, opcode: u8, extension: u8, to: Slot, from: Slot, count: u8) {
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

    fn unary(&mut self, instruction: Vex, slot: Slot, operand: Operand) {
        self.asm.vex(instruction, true, vector_register(slot), NONE, operand);
    }

    fn step(&mut self, step: Step, places: &Places) {
        let lane = places.kernel.lane;
        match step {
            Step::Broadcast(to, index) => {
                self.unary(Vex(1, 2, by_size(lane, [0x78, 0x79, 0x58, 0x59])), to, scalar(index))
            }
            Step::Gather(to, index) => self.unary(LOAD, to, scalar(index)),
            Step::Load(to, stream) => {
                let (kind, element) = places.element(stream);
                let first = if matches!(kind.element(), Element::Signed(_)) { 0x20 } else { 0x30 };
                let instruction = match (kind.element_bits() / 8, lane.bytes()) {
                    (own, bytes) if own == bytes => LOAD,
                    (1, bytes) => Vex(1, 2, first + bytes.ilog2() as u8 - 1),
                    (own, bytes) => Vex(1, 2, first + (own.ilog2() + bytes.ilog2()) as u8),
                };
                self.unary(instruction, to, element);
            }
            Step::Store(from, stream) => {
                let (kind, element) = places.element(stream);
                let bytes = lane.count() * kind.element_bits() / 8;
                let instruction = match bytes {
                    4 => Vex(2, 1, 0x11),
                    8 => STORE_WORD,
                    _ => STORE,
                };
                self.asm.vex(instruction, bytes == VECTOR_BYTES, vector_register(from), NONE, element);
            }
            Step::StoreIf(from, stream, mask) => {
                self.asm.vex(
                    MASKED_STORE,
                    true,
                    vector_register(from),
                    vector_register(mask),
                    places.element(stream).1,
                );
            }
            Step::Float(op, to, left, right) => self.float_step(lane, op, to, left, right),
            Step::Advance(counter, step) => self.float_step(lane, FloatOp::Add, counter, counter, step),
            Step::Integer(op, to, left, right) => {
                let instruction = match op {
                    Binary::Add => addition(lane),
                    Binary::Subtract => Vex(1, 1, by_size(lane, [0xF8, 0xF9, 0xFA, 0xFB])),
                    Binary::Multiply if lane.bytes() == 4 => Vex(1, 2, 0x40),
                    Binary::Multiply => Vex(1, 1, by_size(lane, [0, 0xD5, 0, 0xF4])),
                    Binary::And => Vex(1, 1, 0xDB),
                    Binary::Or => Vex(1, 1, 0xEB),
                    _ => XOR,
                };
                self.wide(instruction, to, left, right);
            }
            Step::SignedProduct(to, left, right) => self.wide(Vex(1, 2, 0x28), to, left, right),
            Step::Shift(op, to, from, count) => self.shift_lanes(lane, op, to, from, count),
            Step::Narrow(to, from, bytes) => self.narrow(Lane::Bytes(bytes), to, from),
            Step::Compare(comparison, to, left, right) => self.compare_lanes(lane, comparison, to, left, right),
            Step::Not(to, from) => {
                self.wide(ALL_ONES, to, from, from);
                self.wide(XOR, to, to, from);
            }
            Step::Without(to, left, right) => self.wide(AND_NOT, to, right, left),
            Step::Blend(to, mask, yes, no) => self.blend(to, mask, yes, no),
            Step::LeaveIf(mask) => {
                self.unary(Vex(1, 2, 0x17), mask, vector(mask));
                self.asm.jump_if(Condition::NotEqual, places.end);
            }
            Step::Fold(fold, result, term, spare, _) if lane != Lane::Double => {
                self.fold_lanes(lane, fold, result, term, spare)
            }
            // Only the last addition changes the sum, so a trap leaves it as it was.
            Step::Fold(_, sum, term, partial, part) => {
                let (add, high_lane) = (Vex(3, 1, 0x58), Vex(1, 1, 0x15));
                self.half(add, partial, sum, term);
                self.half(high_lane, part, term, term);
                self.half(add, partial, partial, part);
                self.high_half(part, term);
                self.half(add, partial, partial, part);
                self.half(high_lane, part, part, part);
                self.half(add, sum, partial, part);
            }
        }
    }

    fn blend(&mut self, to: Slot, mask: Slot, yes: Slot, no: Slot) {
        self.wide(Vex(1, 3, 0x4C), to, no, yes);
        self.asm.push(vector_register(mask).0 << 4);
    }

    fn compare_lanes(&mut self, lane: Lane, comparison: Comparison, to: Slot, left: Slot, right: Slot) {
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
            self.shift_lanes(parts, Binary::ShiftLeft, to, from, 4 * parts.bytes() as u8);
            self.shift_lanes(parts, Binary::ShiftRightSigned, to, to, 4 * parts.bytes() as u8);
            self.wide(Vex(1, 1, by_size(parts, [0, 0x63, 0x6B, 0])), to, to, to);
        }
        // vpermq, the only one that has the W bit.
        let number = vector_register(to).0;
        self.asm.extend([0xC4, if number < 8 { 0xE3 } else { 0x43 }, 0xFD, 0, 0xC0 | (9 * (number & 7)), EVEN_PARTS]);
    }

    fn fold_lanes(&mut self, lane: Lane, fold: Fold, result: Slot, term: Slot, spare: Slot) {
        if fold == Fold::Sum {
            return self.wide(addition(lane), result, result, term);
        }
        if lane.bytes() < 8 {
            let opcodes = if fold == Fold::Most { [0x3C, 0xEE, 0x3D, 0] } else { [0x38, 0xEA, 0x39, 0] };
            return self.wide(
                Vex(1, if lane.bytes() == 2 { 1 } else { 2 }, by_size(lane, opcodes)),
                result,
                result,
                term,
            );
        }
        let (less, more) = if fold == Fold::Most { (result, term) } else { (term, result) };
        self.compare_lanes(lane, Comparison::Less, spare, less, more);
        self.blend(result, spare, term, result);
    }

    fn float_step(&mut self, lane: Lane, op: FloatOp, to: Slot, left: Slot, right: Slot) {
        let packed = |opcode| Vex(u8::from(lane == Lane::Double), 1, opcode);
        match op {
            FloatOp::Add => self.wide(packed(0x58), to, left, right),
            FloatOp::Multiply => self.wide(packed(0x59), to, left, right),
            FloatOp::Subtract => self.wide(packed(0x5C), to, left, right),
            FloatOp::Divide => self.wide(packed(0x5E), to, left, right),
            FloatOp::Sqrt => self.asm.vex(packed(0x51), true, vector_register(to), NONE, vector(left)),
            FloatOp::Negate | FloatOp::Abs => {
                self.wide(ALL_ONES, to, left, left);
                self.shift_lanes(lane, Binary::ShiftLeft, to, to, 8 * lane.bytes() as u8 - 1);
                self.wide(if op == FloatOp::Negate { XOR } else { AND_NOT }, to, to, left);
            }
        }
    }

    /// Leaves the fold of the lanes in the low bytes of scalar 0.
    fn finish_fold(&mut self, lane: Lane, fold: Fold, result: Slot, [others, spare]: [Slot; 2]) {
        if lane != Lane::Double {
            self.high_half(others, result);
            self.fold_lanes(lane, fold, result, others, spare);
            for bytes in [8, 4, 2, 1].into_iter().filter(|&bytes| usize::from(bytes) >= lane.bytes()) {
                self.shift_vector(0x73, 3, others, result, bytes);
                self.fold_lanes(lane, fold, result, others, spare);
            }
        }
        self.asm.vex(STORE_WORD, false, vector_register(result), NONE, scalar(0));
    }
}
