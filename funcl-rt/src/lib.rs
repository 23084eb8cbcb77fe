//! What a running funcl program needs: values, the collector, the symbol table, the loader and system calls.
//!
//! Each module uses only those in the groups above its own.

// The system, and plain data.
mod bitmap;
pub mod os;
pub mod value;

// The machine, and what lies in memory.
pub mod code;
pub mod heap;
pub mod target;

// A thread, and what it does with the heap.
mod calls;
pub mod gc;
pub mod symbols;
pub mod thread;

// What compiled code and programs call.
pub mod entries;
pub mod image;
pub mod load;
pub mod primitives;
pub mod sampling;
#[cfg(test)]
mod testing;

pub use funcl_abi::Hook;
pub use thread::{Handle, Locked, Thread, Unwind};
pub use value::Value;
