//! Starting from an image: a heap that an executable holds in segments at the addresses of its spaces.
//!
//! The kernel has mapped a program's own image before it starts. That of another executable is mapped the same way.
//! Neither is read or changed here, beyond its [`Header`].

mod file;
mod start;

use std::hash::Hasher;
use std::path::Path;

use rustc_hash::FxHasher;

pub use self::file::{holds_image, is_in_image};
pub use self::start::start;
use crate::heap::{Counters, Heap, Mapped};
use crate::os::own_segments;
use crate::primitives::Primitive;
use crate::target::field;
use crate::{Thread, Value, entries};
use funcl_abi::{Kind, ObjectType, SOURCES, slot, space};

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// The running executable.
    Own,
    /// Another executable. The running one must hold no image.
    File(&'a Path),
}

/// Identifies a table of primitives, which the functions of an image refer to by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct PrimitivesDigest(u64);

impl PrimitivesDigest {
    pub fn of(primitives: &[Primitive]) -> Self {
        let mut hasher = FxHasher::default();
        primitives.iter().for_each(|primitive| hasher.write(primitive.name.as_bytes()));
        PrimitivesDigest(hasher.finish())
    }
}

/// The start of the image space. To the collector it is a vector of raw words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    vector: [u64; slot::vector::DATA],
    build: u64,
    primitives: PrimitivesDigest,
    /// The bits of a value of the image.
    globals: u64,
    counters: Counters,
    mapped: Mapped,
}

/// A digest of the definitions that an image and a runtime must agree on.
const BUILD: u64 = {
    let sources = [
        funcl_fco::STAMP,
        include_str!("../code/block/mod.rs"),
        include_str!("../target/context.rs"),
        include_str!("../heap/mod.rs"),
        include_str!("../symbols/name.rs"),
        include_str!("../symbols/table.rs"),
    ];
    let (mut digest, mut source) = ((field::BINDINGS as u64) << 16 | size_of::<Header>() as u64, 0);
    while source < sources.len() + SOURCES.len() {
        let mut rest =
            if source < sources.len() { sources[source] } else { SOURCES[source - sources.len()] }.as_bytes();
        while let [byte, others @ ..] = rest {
            digest = (digest ^ *byte as u64).wrapping_mul(0x100_0000_01B3);
            rest = others;
        }
        source += 1;
    }
    digest
};

impl Header {
    pub const WORDS: usize = size_of::<Header>() / 8;

    pub fn new(primitives: PrimitivesDigest, globals: u64, counters: Counters, mapped: Mapped) -> Header {
        let length = Value::from_index(Header::WORDS - slot::vector::DATA);
        let vector = [ObjectType::Vector.header(Kind::U64 as u8, 0), length.bits()];
        Header { vector, build: BUILD, primitives, globals, counters, mapped }
    }

    /// The heap of the image that has just been opened.
    fn heap(self) -> Heap {
        // SAFETY: The image is mapped.
        Heap::restored(unsafe { Value::from_bits(self.globals) }, self.counters, self.mapped)
    }

    pub fn primitives(self) -> PrimitivesDigest {
        self.primitives
    }

    pub fn mapped(self) -> Mapped {
        self.mapped
    }

    pub fn to_words(self) -> [u64; Header::WORDS] {
        // SAFETY: Every field is made of whole words, without padding.
        unsafe { std::mem::transmute(self) }
    }
}

/// Whether the running executable holds an image.
pub fn has_own_image() -> bool {
    own_segments().iter().any(|segment| segment.p_type == libc::PT_LOAD && segment.p_vaddr == space::IMAGE.start as u64)
}

/// Runs `body` in the heap of an image. `primitives` must be the table that it was saved with.
pub fn run<R>(
    source: Source,
    primitives: &'static [Primitive],
    body: impl FnOnce(&mut Thread) -> R,
) -> Result<R, String> {
    let header = open(source)?;
    if header.primitives != PrimitivesDigest::of(primitives) {
        return Err(other_build(source));
    }
    Ok(entries::run(header.heap(), primitives, body))
}

/// Lets `body` read and change the heap of another executable. Lisp that it calls has only the runtime's primitives.
pub fn edit<R>(executable: &Path, body: impl FnOnce(&mut Thread, Header) -> R) -> Result<R, String> {
    let header = open(Source::File(executable))?;
    let heap = header.heap();
    let result = entries::run(heap, crate::primitives::ALL, |thread| body(thread, header));
    // SAFETY: The heap is gone. It has given back its other spaces.
    unsafe { crate::os::unmap(space::IMAGE.start..header.mapped.image_end) };
    Ok(result)
}

fn open(source: Source) -> Result<Header, String> {
    match source {
        Source::Own if has_own_image() => {}
        Source::Own => return Err("this program holds no Lisp image".to_owned()),
        Source::File(path) => file::map(path).map_err(|error| format!("cannot use {}: {error}", path.display()))?,
    }
    // SAFETY: At least a page of the image space is mapped, and any words are a valid header.
    let header = unsafe { (space::IMAGE.start as *const Header).read() };
    if header.build == BUILD { Ok(header) } else { Err(other_build(source)) }
}

fn other_build(source: Source) -> String {
    let name = if let Source::File(path) = source { path.display().to_string() } else { "this program".to_owned() };
    format!("{name} holds an image from a different build of funcl. Build or install the programs together.")
}
