//! From a tree to the optimised SSA form. This layer knows no register and no instruction.

pub mod ast;
pub mod closures;
mod effect;
pub mod foreign;
mod ids;
pub mod inline;
pub mod ir;
pub mod known;
pub mod lower;
pub mod passes;
mod repr;
pub mod signatures;
pub mod types;
