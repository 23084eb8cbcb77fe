//! What the relocations of a block stand for.

use crate::middle::ast::Constant;

/// A value that a block of code refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Constant(Constant),
    /// The symbol of that name in `FUNCL-INTERNALS`, which may be inherited from `COMMON-LISP`.
    Library(&'static str),
}
