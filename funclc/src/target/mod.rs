//! From the SSA form to machine code. Each machine has a folder, and offers what this file passes on.

mod reference;
mod x86_64;

pub use reference::Reference;
pub use x86_64::{CodeBlock, Prepared, add_function, disassemble, prepare};
