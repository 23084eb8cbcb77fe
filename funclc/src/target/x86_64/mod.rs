//! The x86-64 target.

pub mod disassemble;
mod emit;
mod operand;
mod regalloc;

pub use emit::CodeBlock;

use crate::middle::ast::Unit;
use crate::middle::closures::Body;
use crate::middle::ir::Function;

/// Allocates the registers of a function, and adds its code to the block.
pub fn add_function(unit: &Unit, mut function: Function, body: &Body, block: &mut CodeBlock) {
    let allocated = regalloc::allocate(&mut function, unit.runs_once);
    emit::emit(unit, &function, &allocated, body, block);
}
