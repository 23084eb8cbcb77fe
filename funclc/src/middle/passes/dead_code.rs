//! Removes the instructions and parameters on which no effect depends.

use cranelift_entity::SecondaryMap;

use super::simplify::retain_params;
use crate::middle::ir::{BlockId, Effect, Function, Graph, Op, ValueId};

/// For each value, whether an effect depends on it.
pub fn live_values(function: &Function, graph: &Graph) -> SecondaryMap<ValueId, bool> {
    let mut homes: SecondaryMap<ValueId, Option<(BlockId, usize)>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for &id in &graph.order {
        let block = &function.blocks[id];
        block.params.iter().enumerate().for_each(|(index, &param)| homes[param] = Some((id, index)));
        let has_effect = |value: &&ValueId| matches!(function.op(**value).effect(), Effect::Checks | Effect::Writes);
        pending.extend(block.insts.iter().filter(has_effect));
    }
    let mut live: SecondaryMap<ValueId, bool> = SecondaryMap::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        if let Some((block, index)) = homes[value] {
            let jumps = graph.predecessors[block].iter().map(|&from| function.terminator(from));
            pending.extend(jumps.map(|jump| function.values[jump].args[index]));
        } else if function.op(value) != Op::Jump {
            pending.extend(&function.values[value].args);
        }
    }
    live
}

pub fn remove_dead_code(function: &mut Function) {
    let graph = Graph::new(function);
    let live = live_values(function, &graph);
    for &block in &graph.order {
        function.blocks[block].insts.retain(|&value| live[value]);
        retain_params(function, &graph, block, |param| live[param]);
    }
}
