//! What a running funcl program needs: values, the collector, the symbol table, the loader and system calls.

pub mod code;
pub mod gc;
mod hooks;
pub mod image;
pub mod layout;
pub mod load;
pub mod machine;
pub mod os;
pub mod primitives;
pub mod symbols;
#[cfg(test)]
mod testing;
pub mod threads;
pub mod value;

pub use hooks::Hook;
pub use machine::thread::{Handle, Thread, Unwind};
pub use value::Value;
