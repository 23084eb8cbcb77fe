//! Drops the stores of a register to a stack slot that holds the same value already. The allocator finds those only
//! within a block, so a loop could store in every round what it had just loaded.

use regalloc2::{Allocation, Block, Edit, Function as _, InstOrEdit, OperandKind, Output, PReg, RegClass};

use super::Program;

/// The registers of each class.
const REGISTERS: usize = 16;

/// For each register, a stack slot that has its value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Copies([Allocation; 2 * REGISTERS]);

impl Copies {
    fn none() -> Copies {
        Copies([Allocation::none(); 2 * REGISTERS])
    }

    fn of(&mut self, register: PReg) -> &mut Allocation {
        &mut self.0[register.hw_enc() + if register.class() == RegClass::Int { 0 } else { REGISTERS }]
    }

    fn overwrite(&mut self, location: Allocation) {
        match location.as_reg() {
            Some(register) => *self.of(register) = Allocation::none(),
            None => self.0.iter_mut().filter(|slot| **slot == location).for_each(|slot| *slot = Allocation::none()),
        }
    }

    /// Returns whether the move is needed.
    fn pass_move(&mut self, from: Allocation, to: Allocation) -> bool {
        match (from.as_reg(), to.as_reg()) {
            (Some(source), Some(target)) => *self.of(target) = *self.of(source),
            (None, Some(target)) => *self.of(target) = from,
            (Some(source), None) if *self.of(source) == to => return false,
            (source, None) => {
                self.overwrite(to);
                source.into_iter().for_each(|source| *self.of(source) = to);
            }
        }
        true
    }

    /// Goes from the start of a block to its end, and tells `note` whether each of its moves is needed.
    fn pass_block(&mut self, program: &Program, output: &Output, block: usize, mut note: impl FnMut(bool)) {
        for step in output.block_insts_and_edits(program, Block::new(block)) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => note(self.pass_move(from, to)),
                InstOrEdit::Inst(inst) => {
                    program.inst_clobbers(inst).into_iter().for_each(|it| self.overwrite(Allocation::reg(it)));
                    let operands = program.inst_operands(inst).iter().zip(output.inst_allocs(inst));
                    operands.filter(|it| it.0.kind() == OperandKind::Def).for_each(|it| self.overwrite(*it.1));
                }
            }
        }
    }

    fn common(&self, other: &Copies) -> Copies {
        Copies(std::array::from_fn(
            |index| if self.0[index] == other.0[index] { self.0[index] } else { Allocation::none() },
        ))
    }
}

/// What holds on every way into each block.
fn copies_at_starts(program: &Program, output: &Output) -> Vec<Option<Copies>> {
    let (mut starts, mut is_stale) = (vec![None; program.blocks.len()], vec![false; program.blocks.len()]);
    (starts[0], is_stale[0]) = (Some(Copies::none()), true);
    while is_stale.contains(&true) {
        for (index, block) in program.blocks.iter().enumerate() {
            let (true, Some(mut copies)) = (std::mem::take(&mut is_stale[index]), starts[index]) else { continue };
            copies.pass_block(program, output, index, drop);
            for next in block.successors.iter().map(|it| it.index()) {
                let common = Some(starts[next].map_or(copies, |known| known.common(&copies)));
                is_stale[next] |= std::mem::replace(&mut starts[next], common) != common;
            }
        }
    }
    starts
}

/// The search for live values comes after this, since a slot may now live longer.
pub fn drop_repeated_stores(program: &Program, output: &mut Output) {
    let mut needed = Vec::with_capacity(output.edits.len());
    for (block, start) in copies_at_starts(program, output).into_iter().enumerate() {
        start.expect("every block is reached").pass_block(program, output, block, |is_needed| needed.push(is_needed));
    }
    let mut needed = needed.into_iter();
    output.edits.retain(|_| needed.next().expect("every move is in a block"));
}
