//! Where a routine saves its caller's registers: each in the first block that changes it, so that a short way through
//! pays for few. All the ways into a block have saved the same ones.

use regalloc2::{Block, Edit, Function as _, Inst, InstOrEdit, OperandKind, Output, PRegSet};

use super::{Program, constraints};

/// It is empty for any other function.
#[derive(Default)]
pub struct Saves {
    /// For each block, those that it saves as it starts.
    first: Vec<PRegSet>,
    /// For each instruction, all that have been saved.
    by_inst: Vec<PRegSet>,
}

fn changed_by(program: &Program, output: &Output, block: usize) -> PRegSet {
    let mut changed = PRegSet::empty();
    for step in output.block_insts_and_edits(program, Block::new(block)) {
        match step {
            InstOrEdit::Edit(&Edit::Move { to, .. }) => to.as_reg().into_iter().for_each(|it| changed.add(it)),
            InstOrEdit::Inst(inst) => {
                changed.union_from(program.inst_clobbers(inst));
                let operands = program.inst_operands(inst).iter().zip(output.inst_allocs(inst));
                let results = operands.filter(|it| it.0.kind() == OperandKind::Def);
                results.filter_map(|it| it.1.as_reg()).for_each(|it| changed.add(it));
            }
        }
    }
    changed & constraints::allocatable()
}

impl Saves {
    pub fn of_routine(program: &Program, output: &Output) -> Saves {
        let mut saved: Vec<PRegSet> = (0..program.blocks.len()).map(|it| changed_by(program, output, it)).collect();
        let at_start = |saved: &[PRegSet], block: usize| {
            program.blocks[block].predecessors.iter().fold(PRegSet::empty(), |all, from| all | saved[from.index()])
        };
        let mut earlier = Vec::new();
        while earlier != saved {
            earlier.clone_from(&saved);
            for (index, block) in program.blocks.iter().enumerate() {
                let incoming = at_start(&saved, index);
                block
                    .predecessors
                    .iter()
                    .map(|from| from.index())
                    .chain([index])
                    .for_each(|it| saved[it].union_from(incoming));
            }
        }
        let first = (0..saved.len()).map(|block| saved[block] & at_start(&saved, block).invert()).collect();
        let by_inst =
            program.blocks.iter().zip(&saved).flat_map(|(block, &saved)| block.insts.iter().map(move |_| saved));
        Saves { first, by_inst: by_inst.collect() }
    }

    pub fn first_in(&self, block: usize) -> PRegSet {
        self.first.get(block).copied().unwrap_or_default()
    }

    pub fn at(&self, inst: Inst) -> PRegSet {
        self.by_inst[inst.index()]
    }
}
