//! The x86-64 target.

pub mod disassemble;
mod emit;
mod operand;
mod regalloc;

pub use emit::CodeBlock;

use crate::middle::ast::Unit;
use crate::middle::closures::Body;
use crate::middle::ir::Function;

/// A function whose registers have been allocated.
pub struct Prepared(Function, regalloc::Allocated);

pub fn prepare(unit: &Unit, mut function: Function) -> Prepared {
    let allocated = regalloc::allocate(&mut function, unit.runs_once);
    Prepared(function, allocated)
}

/// Adds the code of a function to the block.
pub fn add_function(unit: &Unit, Prepared(function, allocated): &Prepared, body: &Body, block: &mut CodeBlock) {
    emit::emit(unit, function, allocated, body, block);
}
