//! The convention of routines, which keep their caller's registers in the thread. `funcl_abi::target` describes it.

use dynasmrt::dynasm;
use funcl_abi::{ObjectType, Trap, tag};
use funcl_rt::target::{SCRATCH_WORDS, field};
use regalloc2::{Allocation, PReg, PRegSet};

use super::assembler::{Alu, Label};
use super::{Emitter, Reg};
use crate::target::x86_64::operand::{Condition, Operand};

/// The first words of the scratch area are for the registers of both classes, and the rest for spills.
const SAVED_REGISTERS: usize = 32;

fn scratch_word(index: usize) -> Operand {
    assert!(index < SCRATCH_WORDS, "a routine spills too many values");
    Reg::THREAD.at(field::SCRATCH + 8 * index as i32)
}

pub fn spill_slot(index: usize) -> Operand {
    scratch_word(SAVED_REGISTERS + index)
}

fn home(register: PReg) -> Operand {
    scratch_word(register.hw_enc() + SAVED_REGISTERS / 2 * register.class() as usize)
}

impl Emitter<'_> {
    /// Saves the registers that a block is the first to change.
    pub(super) fn save_registers(&mut self, block: usize) {
        for register in self.allocated.saves.first_in(block) {
            self.asm.mov(home(register), self.location(Allocation::reg(register)));
        }
    }

    fn restore_registers(&mut self, saved: PRegSet) {
        for register in saved {
            self.asm.mov(self.location(Allocation::reg(register)), home(register));
        }
    }

    pub(super) fn return_from_routine(&mut self, value: Operand) {
        self.asm.mov(Reg::R11, value);
        self.restore_registers(self.allocated.saves.at(self.inst));
        dynasm!(self.asm; .arch x64; clc; ret);
    }

    /// The label of code that declines. What only a routine may do is a trap in any other function.
    pub(super) fn declining(&mut self) -> Label {
        if !self.unit.is_routine {
            return self.trap(Trap::Unreachable, [Reg::RAX; 2], None);
        }
        let saved = self.allocated.saves.at(self.inst);
        if let Some(&(_, label)) = self.declines.iter().find(|it| it.0 == saved) {
            return label;
        }
        let label = self.defer(move |emitter| {
            emitter.restore_registers(saved);
            emitter.asm.mov(Reg::R11, emitter.unit.functions[emitter.unit.root].required.len() as u64);
            dynasm!(emitter.asm; .arch x64; stc; ret);
        });
        self.declines.push((saved, label));
        label
    }

    pub(super) fn decline(&mut self) {
        let label = self.declining();
        self.asm.jump(label);
    }

    /// Takes the room that ends at `r11`, or declines. The object is then in `result`.
    fn take_room(&mut self, result: Reg) {
        let full = self.declining();
        self.asm.cmp(Reg::R11, Reg::THREAD.at(field::ALLOCATION_LIMIT));
        self.asm.jump_if(Condition::Above, full);
        self.asm.lea(result, Reg::HEAP.at(tag::OBJECT as i32));
        self.asm.mov(Reg::HEAP, Reg::R11);
    }

    pub(super) fn allocate_words(&mut self, result: Reg, words: Operand) {
        match words.small() {
            Some(words) => self.asm.lea(Reg::R11, Reg::HEAP.at(8 * words)),
            None => self.asm.lea(Reg::R11, Reg::HEAP.indexed(words.reg(), 8, 0)),
        }
        self.take_room(result);
    }

    /// A routine's way to a box, which does without the stub that collects.
    pub(super) fn box_double_in_routine(&mut self, result: Reg, double: Operand) {
        self.allocate_words(result, 2.into());
        self.asm.mov(Reg::HEAP.at(-16), ObjectType::BoxedDouble.header(0, 1));
        self.asm.mov(Reg::HEAP.at(-8), double);
    }

    /// Takes back the bytes that an allocation has found no room for.
    pub(super) fn decline_allocation(&mut self, bytes: i32) {
        self.asm.alu(Alu::Sub, Reg::HEAP, bytes);
        self.decline();
    }
}
