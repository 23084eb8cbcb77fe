//! Keeps the SSA form for something that several blocks define, by adding parameters where their ways join.

use rustc_hash::FxHashMap;

use super::{BlockId, Function, Graph, ValueId};

/// The values of one thing. Some of the parameters may be needless, and simplification removes those.
#[derive(Default)]
pub struct Reaching {
    /// What it is as each of the blocks that define it ends.
    pub at_end: FxHashMap<BlockId, ValueId>,
    at_start: FxHashMap<BlockId, ValueId>,
    /// Those that have been added.
    pub params: Vec<ValueId>,
}

impl Reaching {
    /// What it is as a block starts. Every way there must pass a definition.
    pub fn at_start(&mut self, function: &mut Function, graph: &Graph, block: BlockId) -> ValueId {
        let mut joins = Vec::new();
        let value = self.find(function, graph, block, &mut joins);
        while let Some(join) = joins.pop() {
            for &from in &graph.predecessors[join] {
                let known = self.at_end.get(&from).copied();
                let argument = known.unwrap_or_else(|| self.find(function, graph, from, &mut joins));
                let jump = function.terminator(from);
                function.values[jump].args.push(argument);
            }
        }
        value
    }

    /// A join that gets a parameter is added to `joins`.
    fn find(&mut self, function: &mut Function, graph: &Graph, start: BlockId, joins: &mut Vec<BlockId>) -> ValueId {
        let mut block = start;
        let value = loop {
            match (self.at_start.get(&block), &graph.predecessors[block][..]) {
                (Some(&value), _) => break value,
                (_, [from]) if self.at_end.contains_key(from) => break self.at_end[from],
                (_, &[from]) => block = from,
                _ => {
                    self.params.push(function.add_param(block));
                    joins.push(block);
                    break self.params[self.params.len() - 1];
                }
            }
        };
        self.at_start.extend([(start, value), (block, value)]);
        value
    }
}
