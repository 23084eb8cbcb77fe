//! The compiler, and what the `funclc` and `funcl` programs share.

pub mod ast;
pub mod backend;
pub mod expand;
pub mod types;
mod bootstrap;
pub mod command;
mod disassemble;
mod dump;
pub mod primitives;
pub mod read;
pub mod toplevel;
mod closures;
mod emit;
mod ir;
mod lower;
mod passes;
mod regalloc;
