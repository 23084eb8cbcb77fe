//! Removes the parameters that always get one value, and joins blocks that always follow each other.

use cranelift_entity::SecondaryMap;

use crate::middle::ir::{BlockId, Function, Graph, ValueId};

#[derive(Default)]
struct Aliases(SecondaryMap<ValueId, Option<ValueId>>);

impl Aliases {
    fn resolve(&mut self, value: ValueId) -> ValueId {
        let mut last = value;
        while let Some(next) = self.0[last] {
            last = next;
        }
        if last != value {
            self.0[value] = Some(last);
        }
        last
    }
}

pub fn simplify(function: &mut Function) {
    let graph = Graph::new(function);
    let mut aliases = Aliases::default();
    while find_constant_params(function, &graph, &mut aliases) {}
    for &block in &graph.order {
        retain_params(function, &graph, block, |param| aliases.0[param].is_none());
    }
    for &block in &graph.order {
        for &value in &function.blocks[block].insts {
            function.values[value].args.iter_mut().for_each(|argument| *argument = aliases.resolve(*argument));
        }
    }
    function.scopes.rename(|value| Some(aliases.resolve(value)));
    join_blocks(function, &graph);
}

/// Returns whether it found one at a loop's head, which may reveal more.
fn find_constant_params(function: &Function, graph: &Graph, aliases: &mut Aliases) -> bool {
    let (mut found, mut has_loop) = (false, false);
    for &block in &graph.order {
        let predecessors = &graph.predecessors[block];
        has_loop |= predecessors.iter().any(|&from| graph.is_back_edge(from, block));
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            if aliases.0[param].is_some() {
                continue;
            }
            let incoming = predecessors.iter().map(|&from| function.values[function.terminator(from)].args[index]);
            let mut others = incoming.map(|value| aliases.resolve(value)).filter(|&value| value != param);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                aliases.0[param] = Some(only);
                found |= has_loop;
            }
        }
    }
    found
}

/// Drops the other parameters of a block, and what is passed to them.
pub fn retain_params(function: &mut Function, graph: &Graph, block: BlockId, keep: impl Fn(ValueId) -> bool) {
    let params = std::mem::take(&mut function.blocks[block].params);
    if !params.iter().all(|&param| keep(param)) {
        for &from in &graph.predecessors[block] {
            let jump = function.terminator(from);
            let mut kept = params.iter().map(|&param| keep(param));
            function.values[jump].args.retain(|_| kept.next() == Some(true));
        }
    }
    function.blocks[block].params = params.into_iter().filter(|&param| keep(param)).collect();
}

fn join_blocks(function: &mut Function, graph: &Graph) {
    for &block in &graph.order {
        while let [next] = function.blocks[block].targets[..]
            && graph.predecessors[next].len() == 1
        {
            let mut absorbed = std::mem::take(&mut function.blocks[next]);
            let joined = &mut function.blocks[block];
            joined.insts.pop();
            joined.insts.append(&mut absorbed.insts);
            joined.targets = absorbed.targets;
            // The way out of a loop moves to where the code after the loop is.
            if graph.predecessors[block].len() == 1 {
                joined.rank = absorbed.rank;
            }
        }
    }
}
