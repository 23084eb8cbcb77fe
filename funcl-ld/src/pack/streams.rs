//! Making a pack: cutting segments into chunks, and compressing each.

use std::io::Write;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use funcl_rt::os::PAGE_BYTES;
use funcl_rt::os::packed::{Chunk, Codec, Content, WINDOW_BITS};
use lzma_rust2::{EncodeMode, LzmaOptions, LzmaWriter, MfType};
use zlib_rs::{Deflate, DeflateFlush, Status, compress_bound};

use crate::elf::Segment;

/// In one part. Each chunk can become a mapping of its own, and Linux allows a process some 65,000.
const MOST_CHUNKS: usize = 4096;

/// How a part is compressed. A small chunk is soon unpacked, and a large one compresses better.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Method {
    pub codec: Codec,
    pub chunk_bytes: usize,
    pub effort: Effort,
}

/// How long the link may take over it. Each step saves up to a tenth of the room, for two or three times the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Hasty,
    Fair,
    Thorough,
}

/// Some bytes to compress. They start at a page.
pub struct Part {
    pub segment: Segment,
    pub content: Content,
    pub method: Method,
}

impl Part {
    /// The addresses and the bytes of its chunks.
    fn chunks(&self) -> impl Iterator<Item = (&Part, usize, &[u8])> {
        let bytes = &self.segment.bytes;
        let count = bytes.len().div_ceil(self.method.chunk_bytes).clamp(1, MOST_CHUNKS);
        let size = bytes.len().div_ceil(count).next_multiple_of(PAGE_BYTES).max(PAGE_BYTES);
        let addresses = (self.segment.address as usize..).step_by(size);
        bytes.chunks(size).zip(addresses).map(move |(bytes, address)| (self, address, bytes))
    }

    pub fn compress(&self, address: usize, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        self.content.prepare(&mut bytes, address);
        match self.method.codec {
            Codec::Deflate => deflate(&bytes, self.method.effort),
            Codec::Lzma => lzma(&bytes, self.content, self.method.effort).expect("a vector takes any bytes"),
        }
    }
}

/// The pack of some parts in address order, which is to lie in `room`.
pub fn pack(parts: &[Part], room: Range<usize>) -> Result<Vec<u8>> {
    let chunks: Vec<_> = parts.iter().flat_map(Part::chunks).collect();
    let streams = map_on_all_processors(&chunks, |&(part, address, bytes)| part.compress(address, bytes));
    let mut pack = chunks.len().to_le_bytes().to_vec();
    let mut offset = pack.len() + chunks.len() * size_of::<Chunk>();
    for ((part, address, bytes), stream) in chunks.into_iter().zip(&streams) {
        let mut chunk =
            Chunk::new(address..address + bytes.len(), part.segment.access, part.method.codec, part.content);
        chunk.offset = offset;
        pack.extend(chunk.to_bytes());
        offset += stream.len();
    }
    pack.extend(streams.concat());
    ensure!(pack.len() <= room.len(), "{} compressed bytes are too many; expected {}", pack.len(), room.len());
    Ok(pack)
}

fn deflate(bytes: &[u8], effort: Effort) -> Vec<u8> {
    let mut deflater = Deflate::new([2, 6, 9][effort as usize], false, WINDOW_BITS);
    let mut stream = vec![0; compress_bound(bytes.len())];
    let status = deflater.compress(bytes, &mut stream, DeflateFlush::Finish);
    assert!(status == Ok(Status::StreamEnd), "the bound leaves room");
    stream.truncate(deflater.total_out() as usize);
    stream
}

fn lzma(bytes: &[u8], content: Content, effort: Effort) -> std::io::Result<Vec<u8>> {
    const ENOUGH_FOR_A_MATCH: u32 = 64;
    let (mode, finder, depth) = if effort == Effort::Thorough {
        (EncodeMode::Normal, MfType::Bt4, 48)
    } else {
        (EncodeMode::Fast, MfType::Hc4, 32)
    };
    let (window, contexts) = (bytes.len().max(PAGE_BYTES) as u32, content.contexts());
    let (byte_bits, place_bits) = (contexts.byte_bits, contexts.place_bits);
    let options = LzmaOptions::new(window, byte_bits, place_bits, place_bits, mode, ENOUGH_FOR_A_MATCH, finder, depth);
    let mut writer = LzmaWriter::new_no_header(Vec::new(), &options, false)?;
    writer.write_all(bytes)?;
    writer.finish()
}

/// The result does not depend on how many threads share the work.
fn map_on_all_processors<T: Sync>(items: &[T], function: impl Fn(&T) -> Vec<u8> + Sync) -> Vec<Vec<u8>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        indices.map_while(|index| Some((index, function(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others = 1..std::thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
        let helpers: Vec<_> =
            others.map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut results = work();
        results.extend(helpers.into_iter().flat_map(|helper| helper.join().expect("compressing cannot fail")));
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
