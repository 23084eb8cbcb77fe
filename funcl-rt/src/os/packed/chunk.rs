//! A row of a pack's table, and the changes that make its bytes compress better.

use std::mem::MaybeUninit;
use std::ops::Range;

use funcl_abi::{RECORD_BYTES, space, target};

use super::deflate;
use super::lzma::{Contexts, Model};
use crate::os::mapping::{PAGE_BYTES, READ_EXECUTE, READ_WRITE};

/// What a program may do with some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Access {
    Read = libc::PROT_READ as u16,
    ReadWrite = READ_WRITE as u16,
    ReadExecute = READ_EXECUTE as u16,
}

/// The format of a stream. Neither has a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Deflate,
    /// It takes a quarter less room, and several times as long to unpack.
    Lzma,
}

/// What the bytes of a chunk are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Bytes,
    /// In the stream, what looks like a pointer into the image is a distance from its own place, since those repeat.
    Words,
    /// Such a pointer is a distance from the last one in the same place of a record.
    Records,
    /// Code of the runtime. What looks like a relative address is an absolute one.
    Instructions,
    /// Compiled Lisp. What looks like a long jump has the distance of its target from that of the last.
    Blocks,
}

impl Content {
    pub const ALL: [Content; 5] =
        [Content::Bytes, Content::Words, Content::Records, Content::Instructions, Content::Blocks];

    pub fn contexts(self) -> Contexts {
        match self {
            Content::Bytes | Content::Instructions | Content::Blocks => Contexts { byte_bits: 3, place_bits: 0 },
            Content::Words | Content::Records => Contexts { byte_bits: 0, place_bits: 3 },
        }
    }

    /// Changes the bytes that belong at `address` into those of the stream.
    pub fn prepare(self, bytes: &mut [u8], address: usize) {
        self.change(bytes, address, true);
    }

    /// Changes them back.
    pub fn restore(self, bytes: &mut [u8], address: usize) {
        self.change(bytes, address, false);
    }

    fn change(self, bytes: &mut [u8], address: usize, is_preparing: bool) {
        let from_base = |half: u32, base| if is_preparing { half.wrapping_sub(base) } else { half.wrapping_add(base) };
        match self {
            Content::Bytes => {}
            Content::Words => change_pointers(bytes, |half, index| from_base(half, (address + 8 * index) as u32)),
            Content::Records => {
                let mut bases = [0; RECORD_BYTES / 8];
                change_pointers(bytes, |half, index| {
                    let base = &mut bases[index % (RECORD_BYTES / 8)];
                    let changed = from_base(half, *base);
                    *base = if is_preparing { half } else { changed };
                    changed
                });
            }
            Content::Instructions => {
                target::change_distances(bytes, |distance, end| from_base(distance, (end as u32).wrapping_neg()));
            }
            Content::Blocks => {
                let mut last_target = 0u16;
                target::change_jumps(bytes, |half, end| {
                    let changed = from_base(half.into(), last_target.wrapping_sub(end as u16).into()) as u16;
                    last_target = (end as u16).wrapping_add(if is_preparing { half } else { changed });
                    changed
                });
            }
        }
    }
}

/// `change` takes the low half of each word that looks like a pointer into the image, and the word's index.
#[inline(always)]
fn change_pointers(bytes: &mut [u8], mut change: impl FnMut(u32, usize) -> u32) {
    for (index, word) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        let bits = u64::from_le_bytes(*word);
        if bits >> 32 == space::IMAGE.start as u64 >> 32 {
            word[..4].copy_from_slice(&change(bits as u32, index).to_le_bytes());
        }
    }
}

/// Pages that are unpacked together. Any bytes are valid as one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunk {
    pub address: usize,
    /// Where its stream starts in the pack.
    pub offset: usize,
    /// Zeros fill the rest of its last page.
    pub bytes: u32,
    access: u16,
    codec: u8,
    content: u8,
}

impl Chunk {
    /// Its stream has no place yet.
    pub fn new(addresses: Range<usize>, access: Access, codec: Codec, content: Content) -> Chunk {
        let (address, bytes) = (addresses.start, addresses.len() as u32);
        Chunk { address, offset: 0, bytes, access: access as u16, codec: codec as u8, content: content as u8 }
    }

    pub fn to_bytes(self) -> [u8; size_of::<Chunk>()] {
        // SAFETY: The fields are integers, without padding.
        unsafe { std::mem::transmute(self) }
    }

    pub(super) fn protection(self) -> i32 {
        self.access.into()
    }

    /// `None` if the row is damaged.
    fn format(self) -> Option<(Codec, Content)> {
        let codec = [Codec::Deflate, Codec::Lzma].into_iter().find(|&codec| codec as u8 == self.codec)?;
        Some((codec, Content::ALL.into_iter().find(|&content| content as u8 == self.content)?))
    }

    pub(super) fn pages(self) -> Range<usize> {
        self.address..self.address + (self.bytes as usize).next_multiple_of(PAGE_BYTES)
    }

    /// The pages that it is written to. They are mapped for just as long as it is packed.
    pub(super) fn staging(self) -> Range<usize> {
        space::STAGING.start + self.pages().start..space::STAGING.start + self.pages().end
    }
}

/// The memory that decoding needs, so that it need not allocate.
pub struct Decoder {
    deflate: MaybeUninit<deflate::Room>,
    lzma: MaybeUninit<Model>,
}

impl Decoder {
    pub const UNUSED: Decoder = Decoder { deflate: MaybeUninit::uninit(), lzma: MaybeUninit::uninit() };

    /// Writes the bytes of a chunk of that pack to the start of `room`. Returns `None` if it is damaged.
    pub fn decode(&mut self, chunk: Chunk, pack: &[u8], room: &mut [u8]) -> Option<()> {
        let ((codec, content), stream) = (chunk.format()?, pack.get(chunk.offset..)?);
        let bytes = room.get_mut(..chunk.bytes as usize)?;
        match codec {
            Codec::Deflate => deflate::decode(&mut self.deflate, stream, bytes)?,
            Codec::Lzma => Model::fresh(&mut self.lzma).decode(content.contexts(), stream, bytes)?,
        }
        content.restore(bytes, chunk.address);
        Some(())
    }
}
