//! The ELF side of linking: adds segments and symbols to a runtime executable, and finds them again.
//!
//! An output file holds, in order: a page of headers mapped just below the runtime, the runtime's own
//! segments, the added segments, and what is not mapped. Every added segment has a section header, because
//! `strip` keeps only the bytes that a section covers.

mod encode;
mod headers;
mod runtime;
mod write;

pub use headers::stored_segments;
pub use write::write_executable;

const PAGE_SIZE: u64 = 0x1000;
/// Where the runtime is linked.
const RUNTIME_BASE: u64 = 0x40_0000;
/// The runtime lies below this address, and every added segment at or above it.
const SEGMENTS_BASE: u64 = 0x1000_0000;

/// What a program may do with a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadWrite,
    ReadExecute,
}

/// Bytes to map at a page-aligned address. An empty segment is left out of the file.
pub struct Segment {
    /// The name of its section, such as `.funcl.code`.
    pub name: &'static str,
    pub address: u64,
    pub access: Access,
    pub bytes: Vec<u8>,
}

/// A function inside one of the segments, for debuggers and profilers.
#[derive(Clone, Debug)]
pub struct FunctionSymbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

/// Where an executable keeps a segment that was added to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredSegment {
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    pub access: Access,
}
