//! The compiler, and what the `funclc` and `funcl` programs share.

pub mod ast;
pub mod backend;
mod bootstrap;
mod closures;
pub mod command;
mod disassemble;
mod dump;
mod emit;
pub mod expand;
mod foreign;
mod ir;
mod lower;
mod passes;
pub mod primitives;
pub mod read;
mod regalloc;
pub mod routines;
mod toplevel;
pub mod types;
