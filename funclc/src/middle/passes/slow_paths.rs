//! Makes the calls of slow paths in loops keep every register, so that the loop's values need not live on the stack.

use funcl_abi::target::REGISTER_ARGUMENTS;

use crate::middle::ir::{Callee, Function, Graph, Loops, Op, Passing};

pub fn keep_registers_in_loops(function: &mut Function) {
    let graph = Graph::new(function);
    let depths = Loops::new(&graph).depths();
    for &value in graph.order.iter().filter(|&&it| depths[it] > 0).flat_map(|&it| &function.blocks[it].insts) {
        if let Op::Call(callee, Passing::Fixed(count)) = &mut function.values[value].op
            && let Callee::SlowPath(symbol) = *callee
            && *count as usize <= REGISTER_ARGUMENTS
        {
            *callee = Callee::Keeping(symbol);
        }
    }
}
