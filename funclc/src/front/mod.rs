//! From forms to trees, and from compiled code to functions and objects. Only this layer holds a Lisp heap.

pub mod dump;
pub mod expand;
pub mod read;
pub mod toplevel;
