//! Loops on vectors, in AVX2.
//!
//! While a kernel runs, `r10` holds the address of its end. The runtime goes on there if one of its instructions traps.

mod operations;
mod streams;

use dynasmrt::{DynasmApi, dynasm};
use funcl_rt::target::field;

use self::operations::{addition, by_size, extreme, integer_instruction};
use super::assembler::{Alu, Label, Vex};
use super::{Emitter, Reg};
use crate::middle::ir::Comparison;
use crate::middle::ir::kernel::{Fold, Kernel, Lane, Slot, Step};
use crate::target::x86_64::operand::{Condition, Operand, vector_register};

/// For an instruction that has no second source.
const NONE: Reg = Reg(0);
const LOAD: Vex = Vex(0, 1, 0x10);
const STORE_WORD: Vex = Vex(3, 1, 0x11);

pub fn scalar(index: u8) -> Operand {
    Reg::THREAD.at(field::SCRATCH + 8 * i32::from(index))
}

fn vector(slot: Slot) -> Operand {
    Operand::Xmm(vector_register(slot))
}

fn broadcast(lane: Lane) -> Vex {
    Vex(1, 2, by_size(lane, [0x78, 0x79, 0x58, 0x59]))
}

/// What the steps of a kernel refer to.
struct Places<'a> {
    kernel: &'a Kernel,
    counter: Reg,
    addresses: &'a [Operand],
    end: Label,
}

impl Emitter<'_> {
    /// The counter is in the result's register. Then come its limit and the addresses.
    pub(super) fn kernel(&mut self, kernel: &Kernel, counter: Reg, args: &[Operand]) {
        let [again, end, done] = [(); 3].map(|()| self.asm.label());
        self.jump_without_vectors(done);
        // lea r10, [rip + end]
        self.asm.extend([0x4C, 0x8D]);
        self.asm.with_displacement(0x15, end);
        let places = Places { kernel, counter, addresses: &args[2..], end };
        kernel.first.iter().for_each(|&step| self.step(step, &places));
        self.asm.align_loop();
        self.asm.bind(again);
        kernel.repeated.iter().for_each(|&step| self.step(step, &places));
        self.asm.alu(Alu::Add, counter, kernel.step * i32::from(kernel.width.rounds()));
        self.asm.cmp(counter, args[1]);
        self.asm.jump_if(if kernel.step > 0 { Condition::LessOrEqual } else { Condition::GreaterOrEqual }, again);
        self.asm.bind(end);
        for &step in &kernel.repeated {
            if let Step::Fold { fold, lane, total, spares, scalar: number, .. } = step {
                self.fold_across(lane, fold, total, spares);
                self.asm.vex(STORE_WORD, false, vector_register(total), NONE, scalar(number));
            }
        }
        dynasm!(self.asm; .arch x64; vzeroupper);
        self.asm.bind(done);
    }

    pub(super) fn jump_without_vectors(&mut self, target: Label) {
        self.asm.cmp_byte(Reg::THREAD.at(field::HAS_VECTORS), 0);
        self.asm.jump_if(Condition::Equal, target);
    }

    fn wide(&mut self, instruction: Vex, to: Slot, left: Slot, right: Slot) {
        self.asm.vex(instruction, true, vector_register(to), vector_register(left), vector(right));
    }

    fn half(&mut self, instruction: Vex, to: Slot, left: Slot, right: Slot) {
        self.asm.vex(instruction, false, vector_register(to), vector_register(left), vector(right));
    }

    fn unary(&mut self, instruction: Vex, slot: Slot, operand: Operand) {
        self.asm.vex(instruction, true, vector_register(slot), NONE, operand);
    }

    fn high_half(&mut self, to: Slot, from: Slot) {
        self.unary(Vex(1, 3, 0x39), from, vector(to));
        self.asm.push(1);
    }

    fn jump_if_common_bits(&mut self, one: Slot, other: Slot, condition: Condition, target: Label) {
        self.unary(Vex(1, 2, 0x17), one, vector(other));
        self.asm.jump_if(condition, target);
    }

    fn step(&mut self, step: Step, places: &Places) {
        let width = places.kernel.width;
        match step {
            Step::Broadcast(to, lane, number) => self.unary(broadcast(lane), to, scalar(number)),
            Step::Ramp(to, rise) => {
                let lane =
                    |index: u8| (i64::from(rise) * i64::from(index)).to_le_bytes().into_iter().take(width.0.into());
                let bytes: Vec<u8> = (0..width.rounds()).flat_map(lane).collect();
                self.asm.vex_with_constant(LOAD, vector_register(to), NONE, &bytes);
            }
            Step::Load(to, stream) => self.load_stream(to, stream, places),
            Step::Gather(to, stream, spare) => self.gather(to, spare, stream, places),
            Step::Store(from, stream) => self.store_stream(from, stream, places),
            Step::StoreIf(from, stream, mask) => self.store_lanes(from, mask, stream, places),
            Step::Compute(to, operation, left, right) => self.operation(operation, width, to, [left, right]),
            Step::Blend(to, mask, yes, no) => self.blend(to, mask, yes, no),
            Step::LeaveIf(one, other) => self.jump_if_common_bits(one, other, Condition::NotEqual, places.end),
            Step::Advance(integers, change) => self.wide(addition(width.integers()), integers, integers, change),
            Step::Fold { lane: Lane::Double, total, term, spares, .. } => self.add_in_order(total, term, spares),
            Step::Fold { fold, lane, total, term, spares, .. } => self.fold_lanes(lane, fold, total, term, spares.0),
        }
    }

    fn blend(&mut self, to: Slot, mask: Slot, yes: Slot, no: Slot) {
        self.wide(Vex(1, 3, 0x4C), to, no, yes);
        self.asm.push(vector_register(mask).0 << 4);
    }

    /// Only the last addition changes the sum, so a trap leaves it as it was.
    fn add_in_order(&mut self, sum: Slot, terms: Slot, (partial, part): (Slot, Slot)) {
        let (add, high_lane) = (Vex(3, 1, 0x58), Vex(1, 1, 0x15));
        self.half(add, partial, sum, terms);
        self.half(high_lane, part, terms, terms);
        self.half(add, partial, partial, part);
        self.high_half(part, terms);
        self.half(add, partial, partial, part);
        self.half(high_lane, part, part, part);
        self.half(add, sum, partial, part);
    }

    fn fold_lanes(&mut self, lane: Lane, fold: Fold, total: Slot, term: Slot, spare: Slot) {
        if fold == Fold::Sum {
            self.wide(addition(lane), total, total, term);
        } else if let Fold::Bits(op) = fold {
            self.wide(integer_instruction(op, lane), total, total, term);
        } else if lane.bytes() < 8 {
            self.wide(extreme(lane, fold == Fold::Most, true), total, total, term);
        } else {
            let (less, more) = if fold == Fold::Most { (total, term) } else { (term, total) };
            self.compare_lanes(lane, Comparison::Less, spare, less, more);
            self.blend(total, spare, term, total);
        }
    }

    /// Leaves the fold of all the lanes in the first.
    fn fold_across(&mut self, lane: Lane, fold: Fold, total: Slot, (others, spare): (Slot, Slot)) {
        if lane != Lane::Double {
            self.high_half(others, total);
            self.fold_lanes(lane, fold, total, others, spare);
            for bytes in [8, 4, 2, 1].into_iter().filter(|&bytes| bytes >= lane.bytes()) {
                self.shift_vector(0x73, 3, others, total, bytes);
                self.fold_lanes(lane, fold, total, others, spare);
            }
        }
    }
}
