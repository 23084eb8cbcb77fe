//! The `.fco` object format.

mod code;

pub use code::{Code, FunctionInfo, ReferenceId, Relocation, Safepoint, Target};
