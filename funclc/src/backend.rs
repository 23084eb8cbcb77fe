//! From an expanded unit to machine code. Nothing here touches the Lisp heap, so units compile in parallel.

use funcl_fco::Code;

use crate::ast::{Constant, Unit};

/// A value that a block of code refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Constant(Constant),
    /// The symbol of that name in `FUNCL-INTERNALS`, which may be inherited from `COMMON-LISP`.
    Library(&'static str),
}

pub struct Compiled {
    pub code: Code,
    /// What each `ReferenceId` of the code stands for.
    pub references: Vec<Reference>,
    /// The optimised SSA form of each function as text, if it was asked for.
    pub ir: String,
}

/// Needs a stack at least as deep as the expander used.
pub fn compile(unit: Unit, keep_ir: bool) -> Compiled {
    unimplemented!("{} {keep_ir}", unit.runs_once)
}
