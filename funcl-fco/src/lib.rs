//! The `.fco` object format: a relocatable ELF file, whose `.funcl.meta` section describes an [`Object`].

mod code;
mod container;
mod details;
mod encoding;
mod fingerprints;
mod lines;
mod names;
mod object;
#[cfg(feature = "write")]
mod pack;
mod read;
mod tree;
mod validate;
#[cfg(feature = "write")]
mod write;

pub use code::{Arity, Code, FunctionInfo, Relocation, Role, Safepoint, Target};
pub use details::{
    Details, Form, Path, Presence, Purpose, SelfCall, Storage, SymbolText, Timeline, Use, UseKind, Variable,
};
pub use encoding::{Error, STAMP};
pub use fingerprints::{Fingerprint, Fingerprints, Namespace, Subject};
pub use lines::{Inline, InlineId, LineRow, Lines, PackedLines};
pub use names::{Name, ReferenceId, SourceHash};
pub use object::{Block, BlockId, Constant, ConstantId, Definitions, Object, PackageId, Step};
#[cfg(feature = "write")]
pub use pack::pack;
pub use read::{read, read_source_hash};
pub use tree::{Item, Items};
#[cfg(feature = "write")]
pub use write::write;
