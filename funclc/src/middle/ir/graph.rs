//! The reachable blocks of a function, their predecessors and their dominators.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{BlockId, Function};

pub struct Graph {
    /// Reverse postorder.
    pub order: Vec<BlockId>,
    pub predecessors: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>,
    /// The index of each block in `order`.
    pub position: SecondaryMap<BlockId, u32>,
}

/// A step of a walk down the dominator tree.
#[derive(Clone, Copy)]
pub enum Visit {
    Enter(BlockId),
    Leave,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let mut predecessors: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> =
            SecondaryMap::with_capacity(function.blocks.len());
        let mut order = Vec::new();
        let mut stack = vec![(Function::ENTRY, 0)];
        while let Some((block, visited)) = stack.pop() {
            let Some(&target) = function.blocks[block].targets.iter().rev().nth(visited) else {
                order.push(block);
                continue;
            };
            stack.push((block, visited + 1));
            predecessors[target].push(block);
            if predecessors[target].len() == 1 {
                stack.push((target, 0));
            }
        }
        order.reverse();
        let mut position = SecondaryMap::with_capacity(function.blocks.len());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
        }
        Graph { order, predecessors, position }
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from]
    }

    /// The position of the immediate dominator of the block at each position.
    fn dominators(&self) -> Vec<usize> {
        const UNKNOWN: usize = usize::MAX;
        let mut dominators = vec![UNKNOWN; self.order.len()];
        dominators[0] = 0;
        // For each block, the last search that has passed it. The result of a search so far dominates all of those,
        // so a join of many branches climbs through each block once.
        let (mut passed_by, mut search) = (vec![0; self.order.len()], 0usize);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in self.order.iter().enumerate().skip(1) {
                search += 1;
                let known = self.predecessors[block].iter().map(|&it| self.position[it] as usize);
                let common = known.filter(|&it| dominators[it] != UNKNOWN).reduce(|mut left, mut right| {
                    while left != right && passed_by[right] != search {
                        let later = if left > right { &mut left } else { &mut right };
                        passed_by[*later] = search;
                        *later = dominators[*later];
                    }
                    left
                });
                let common = common.expect("a predecessor comes earlier");
                changed |= std::mem::replace(&mut dominators[index], common) != common;
            }
        }
        dominators
    }

    /// Enters each block after its dominator and, in a graph without odd loops, after all that jump forward to it.
    pub fn dominator_walk(&self) -> Vec<Visit> {
        let mut children = vec![SmallVec::<[usize; 2]>::new(); self.order.len()];
        for (index, dominator) in self.dominators().into_iter().enumerate().skip(1) {
            children[dominator].push(index);
        }
        let (mut walk, mut stack) = (Vec::with_capacity(2 * self.order.len()), vec![Some(0)]);
        while let Some(step) = stack.pop() {
            walk.push(step.map_or(Visit::Leave, |index| Visit::Enter(self.order[index])));
            if let Some(index) = step {
                stack.push(None);
                stack.extend(children[index].iter().rev().map(|&child| Some(child)));
            }
        }
        walk
    }
}
