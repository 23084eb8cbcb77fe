//! What the compiler, the linker, the runtime and the library agree on. Each fact is declared here once, and the Rust,
//! the assembly and the Lisp that need it derive it from here.

mod constants;
mod hooks;
mod kinds;
mod objects;
mod routines;
mod spaces;
mod stubs;
mod tags;
pub mod target;
mod traps;

pub use constants::lisp_constants;
pub use hooks::Hook;
pub use kinds::{Element, Kind};
pub use objects::{
    InstanceShape, NIL_RECORD, ObjectType, RECORD_BYTES, SYMBOL_HEADER, Tracing, Weakness, array_header, slot,
    symbol_flag,
};
pub use routines::Routine;
pub use spaces::space;
pub use stubs::{BINDING_WORDS, BUFFER_WORDS, ENTRY_POINTS, MathFunction, Stub};
pub use tags::{immediate, tag};
pub use traps::Trap;

/// The declarations that an image and the runtime that maps it must share.
pub const SOURCES: [&str; 6] = [
    include_str!("kinds.rs"),
    include_str!("objects.rs"),
    include_str!("routines.rs"),
    include_str!("spaces.rs"),
    include_str!("stubs.rs"),
    include_str!("tags.rs"),
];
