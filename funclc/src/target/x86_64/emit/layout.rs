//! Emits a function's blocks in order, without the jumps that lead nowhere new.

use regalloc2::{Block, Edit, Function as _, InstOrEdit, PRegSet};
use smallvec::SmallVec;

use super::Emitter;
use super::assembler::Label;
use crate::middle::ir::Op;

/// The most instructions and moves of a loop's head that are repeated at its end, which saves a jump in each round.
const REPEATED_STEPS: usize = 4;

/// Blocks are numbered in the order of their code.
struct Layout {
    labels: Vec<Label>,
    /// Where control first does something, after going to each block.
    destinations: Vec<usize>,
}

impl<'a> Emitter<'a> {
    fn steps(&self, block: usize) -> impl Iterator<Item = InstOrEdit<'a>> + use<'a> {
        self.allocated.output.block_insts_and_edits(&self.allocated.program, Block::new(block))
    }

    fn successors(&self, block: usize) -> &'a [Block] {
        self.allocated.program.block_succs(Block::new(block))
    }

    fn last_op(&self, block: usize) -> Op {
        self.function.op(self.function.terminator(self.allocated.program.order[block]))
    }

    /// A block that only jumps on is skipped, unless it is the head of a loop.
    fn is_skipped(&self, block: usize) -> bool {
        self.last_op(block) == Op::Jump
            && self.steps(block).count() == 1
            && self.allocated.saves.first_in(block) == PRegSet::empty()
            && (self.successors(block)[0].index() > block
                || self.allocated.program.block_preds(Block::new(block)).len() == 1)
    }

    pub(super) fn blocks(&mut self) {
        let blocks = 0..self.allocated.program.order.len();
        let skipped: Vec<bool> = blocks.clone().map(|block| self.is_skipped(block)).collect();
        let destination = |block: usize| {
            let chain = std::iter::successors(Some(block), |&it| skipped[it].then(|| self.successors(it)[0].index()));
            chain.last().expect("it starts with one")
        };
        let destinations = blocks.clone().map(destination).collect();
        let layout = Layout { labels: blocks.clone().map(|_| self.asm.label()).collect(), destinations };
        let mut emitted = blocks.filter(|&block| !skipped[block]).peekable();
        while let Some(block) = emitted.next() {
            self.asm.bind(layout.labels[block]);
            self.block(&layout, block, emitted.peek().map(|&next| layout.labels[next]));
        }
    }

    /// The short test at the head of the loop that a block ends.
    fn repeated_head(&self, layout: &Layout, block: usize) -> Option<usize> {
        let [target] = self.successors(block) else { return None };
        let head = layout.destinations[target.index()];
        let is_loop = head <= block && !self.allocated.program.is_block_cold(Block::new(block));
        (is_loop && matches!(self.last_op(head), Op::Branch(_)) && self.steps(head).nth(REPEATED_STEPS).is_none())
            .then_some(head)
    }

    fn block(&mut self, layout: &Layout, block: usize, next: Option<Label>) {
        let label = |target: &Block| layout.labels[layout.destinations[target.index()]];
        let targets: SmallVec<[Label; 2]> = self.successors(block).iter().map(label).collect();
        self.save_registers(block);
        for step in self.steps(block) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.asm.mov(self.location(to), self.location(from)),
                InstOrEdit::Inst(inst) => {
                    self.start_instruction(inst);
                    match self.allocated.program.insts[inst.index()] {
                        Some(value) if self.function.op(value) == Op::Jump => match self.repeated_head(layout, block) {
                            Some(head) => self.block(layout, head, next),
                            None => self.jump_unless_next(targets[0], next),
                        },
                        Some(value) => self.instruction(value, &targets, next),
                        None => self.prologue(),
                    }
                }
            }
        }
    }
}
