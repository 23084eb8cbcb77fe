//! Makes the calls of slow paths in loops keep every register, so that the loop's values need not live on the stack.

use cranelift_entity::SecondaryMap;
use funcl_rt::machine::REGISTER_ARGUMENTS;

use crate::middle::ir::{BlockId, Callee, Function, Graph, Op, Passing};

fn blocks_in_loops(graph: &Graph) -> SecondaryMap<BlockId, bool> {
    let mut in_loop: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    for &head in &graph.order {
        let back_edges = graph.predecessors[head].iter().filter(|&&from| graph.is_back_edge(from, head));
        let mut pending: Vec<BlockId> = back_edges.copied().collect();
        in_loop[head] |= !pending.is_empty();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut in_loop[block], true) {
                pending.extend(&graph.predecessors[block]);
            }
        }
    }
    in_loop
}

pub fn keep_registers_in_loops(function: &mut Function) {
    let graph = Graph::new(function);
    let in_loop = blocks_in_loops(&graph);
    for &value in graph.order.iter().filter(|&&it| in_loop[it]).flat_map(|&it| &function.blocks[it].insts) {
        if let Op::Call(callee, Passing::Fixed(count)) = &mut function.values[value].op
            && let Callee::SlowPath(symbol) = *callee
            && *count as usize <= REGISTER_ARGUMENTS
        {
            *callee = Callee::Keeping(symbol);
        }
    }
}
