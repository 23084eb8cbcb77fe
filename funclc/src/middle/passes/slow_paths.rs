//! Makes rare calls keep every register, so that values need not live on the stack for their sake. That takes more code,
//! so a slow path gets it only in a loop.

use funcl_abi::target::REGISTER_ARGUMENTS;

use crate::middle::ir::{Callee, Function, Graph, Loops, Op, Passing};

pub fn keep_registers(function: &mut Function) {
    let graph = Graph::new(function);
    let depths = Loops::new(&graph).depths();
    for &block in &graph.order {
        for &value in &function.blocks[block].insts {
            let Op::Call(callee, Passing::Fixed(count)) = &mut function.values[value].op else { continue };
            match *callee {
                _ if *count as usize > REGISTER_ARGUMENTS => {}
                Callee::SlowPath(symbol) if depths[block] > 0 => *callee = Callee::Keeping(symbol),
                Callee::Replaced(symbol) => *callee = Callee::Keeping(symbol),
                _ => {}
            }
        }
    }
}
