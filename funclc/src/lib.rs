//! The compiler, and what the `funclc` and `funcl` programs share.

pub mod ast;
pub mod backend;
pub mod expand;
pub mod types;
