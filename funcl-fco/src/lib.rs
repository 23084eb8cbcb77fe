//! The `.fco` object format: a relocatable ELF file, whose `.funcl.meta` section describes an [`Object`].

mod code;
mod container;
mod object;
mod read;
mod validate;
#[cfg(feature = "write")]
mod write;

pub use code::{Code, FunctionInfo, ReferenceId, Relocation, Safepoint, Target};
pub use container::{Error, STAMP};
pub use object::{Block, BlockId, Constant, ConstantId, Definitions, Name, Object, SourceHash, Step};
pub use read::read;
#[cfg(feature = "write")]
pub use write::write;
