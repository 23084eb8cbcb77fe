//! The ELF side of linking: adds segments and symbols to a runtime executable.
//!
//! An output file holds, in order: a segment of headers mapped just below the runtime, the runtime's own
//! segments, a segment of tables for `perf`, the added segments, and what is not mapped. Every added segment has a section header, because
//! `strip` keeps only the bytes that a section covers.
//!
//! `patchelf` moves the sections that it changes to just after the headers, and takes all the file before the first
//! section of data to be mapped and writable. So the segment of headers is writable, has room to spare, and ends in
//! such a section.

mod build_id;
mod encode;
mod inspect;
mod runtime;
mod write;

use funcl_rt::os::packed::Access;
pub use inspect::{describe_parts, needs_loader};
pub use runtime::Runtime;
pub use write::write_executable;

const PAGE_SIZE: u64 = 0x1000;
/// The size of the segment of headers.
const HEADERS_SIZE: u64 = 2 * PAGE_SIZE;
/// The section that ends it.
const HEADERS_END: &str = ".funcl.headers_end";
/// Where the tables for `perf` are mapped. A section covers only their header, so `strip` removes the rest.
const UNWIND_INDEX_ADDRESS: u64 = SEGMENTS_BASE / 2;
/// `perf` reads the first section of this name.
const UNWIND_INDEX: &[u8] = b".eh_frame_hdr";
/// The runtime lies below this address, and every added segment at or above it.
const SEGMENTS_BASE: u64 = funcl_abi::space::NURSERY.start as u64;

/// Bytes to map at a page-aligned address. An empty segment is left out of the file.
pub struct Segment {
    /// The name of its section, such as `.funcl.code`.
    pub name: &'static str,
    pub address: u64,
    pub access: Access,
    pub bytes: Vec<u8>,
}

impl Segment {
    pub fn new(name: &'static str, address: usize, access: Access, bytes: Vec<u8>) -> Segment {
        Segment { name, address: address as u64, access, bytes }
    }

    /// Makes a segment of the bytes from that offset on.
    pub fn split_off(&mut self, offset: usize) -> Segment {
        Segment { address: self.address + offset as u64, bytes: self.bytes.split_off(offset), ..*self }
    }
}
