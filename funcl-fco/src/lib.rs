//! The `.fco` object format: a relocatable ELF file, whose `.funcl.meta` section describes an [`Object`].

mod code;
mod container;
mod details;
mod fingerprints;
mod lines;
mod object;
mod read;
mod validate;
#[cfg(feature = "write")]
mod write;

pub use code::{Arity, Code, FunctionInfo, ReferenceId, Relocation, Role, Safepoint, Target};
pub use container::{Error, STAMP};
pub use details::{
    Details, Form, Path, Presence, Purpose, SelfCall, Storage, SymbolText, Timeline, Use, UseKind, Variable,
};
pub use fingerprints::{Fingerprint, Fingerprints, Namespace, Subject};
pub use lines::{Inline, InlineId, LineRow, Lines};
pub use object::{Block, BlockId, Constant, ConstantId, Definitions, Name, Object, SourceHash, Step};
pub use read::{read, read_source_hash};
#[cfg(feature = "write")]
pub use write::write;
