//! Checks the rules of the SSA form:
//!
//! - A block ends in a terminator with the right number of targets, and has no other.
//! - A jump passes what its target's parameters hold. The targets of a branch have one predecessor and no parameters.
//! - Each argument is a constant, or a result whose definition dominates the use.

use cranelift_entity::SecondaryMap;

use super::{BlockId, Function, Graph, Op, Repr, ValueId, Visit};

impl Function {
    pub fn verify(&self) -> Result<(), String> {
        let graph = Graph::new(self);
        let mut defined: SecondaryMap<ValueId, bool> = SecondaryMap::new();
        let mut open = Vec::new();
        for visit in graph.dominator_walk() {
            let Visit::Enter(id) = visit else {
                let block = &self.blocks[open.pop().expect("the walk is balanced")];
                block.params.iter().chain(&block.insts).for_each(|&value| defined[value] = false);
                continue;
            };
            open.push(id);
            self.blocks[id].params.iter().for_each(|&param| defined[param] = true);
            for &value in &self.blocks[id].insts {
                let inst = &self.values[value];
                if let Some(unknown) = inst.args.iter().find(|&&it| !defined[it] && !self.op(it).is_constant()) {
                    return Err(format!("{value} uses {unknown}, whose definition does not dominate it"));
                }
                defined[value] = inst.repr != Repr::None;
            }
            self.verify_edges(&graph, id).map_err(|problem| format!("{id} {problem}"))?;
        }
        Ok(())
    }

    fn verify_edges(&self, graph: &Graph, id: BlockId) -> Result<(), &'static str> {
        let target_count = |value: &ValueId| match self.op(*value) {
            Op::Jump => Some(1),
            Op::Branch(_) => Some(2),
            Op::Switch(table) => self.tables[table].entries.iter().max().map(|&last| last as usize + 1),
            Op::Return | Op::TailCall(..) | Op::Leave(_) | Op::Trap(_) => Some(0),
            _ => None,
        };
        let block = &self.blocks[id];
        let (last, rest) = block.insts.split_last().ok_or("is empty")?;
        if target_count(last) != Some(block.targets.len()) || rest.iter().any(|it| target_count(it).is_some()) {
            return Err("does not end in its one terminator");
        }
        let reprs = |values: &[ValueId]| values.iter().map(|&it| self.values[it].repr).collect::<Vec<_>>();
        let is_private = |target: &BlockId| graph.predecessors[*target].len() == 1;
        match block.targets[..] {
            [target] if reprs(&self.blocks[target].params) != reprs(&self.values[*last].args) => {
                Err("passes arguments that do not fit")
            }
            [_, _, ..] if !block.targets.iter().all(|it| is_private(it) && self.blocks[*it].params.is_empty()) => {
                Err("branches to a block that is shared or has parameters")
            }
            _ => Ok(()),
        }
    }
}
