//! Compressing parts of an executable. `funcl_rt::os::packed` has the format, and unpacks them on first use.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use funcl_abi::space;
use funcl_rt::os::PAGE_BYTES;
use funcl_rt::os::packed::{Access, Chunk, WINDOW_BITS};
use zlib_rs::{Deflate, DeflateFlush, Status, compress_bound};

use crate::elf::Segment;
use crate::image::Image;

/// A small chunk is soon unpacked, and a large one compresses better. A program picks at its heap.
const SMALL_CHUNK_BYTES: usize = 32 << 10;
const LARGE_CHUNK_BYTES: usize = 64 << 10;
/// In one segment. Each chunk can become a mapping of its own, and Linux allows a process some 65,000.
const MOST_CHUNKS: usize = 4096;
/// Every start reads symbols from all over the table, so by default one of about the library's size stays plain.
const PLAIN_RECORD_BYTES: usize = 384 << 10;
/// A larger heap is the program's data. By default that is left to be mapped, and shared between processes.
const MOST_HEAP_BYTES: usize = 64 << 20;

/// How much of a program is compressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// The compiler, the heap, the annexes of code, and the code that only the compiler or a search by name can reach.
    Seldom,
    All,
}

impl Packing {
    /// The bytes to compress in a segment of an image. The heap's first page says that there is an image.
    fn part_of(self, segment: &Segment, seldom_code: usize) -> Range<usize> {
        let (address, end) = (segment.address as usize, segment.bytes.len());
        let is_records = address == space::SYMBOLS.start || address == space::SIDE_RECORDS.start;
        let part = match self {
            Packing::Seldom if address == space::CODE.start => seldom_code - address..end,
            Packing::Seldom if is_records => PLAIN_RECORD_BYTES..end,
            Packing::Seldom if address == space::IMAGE.start => PAGE_BYTES..end.min(MOST_HEAP_BYTES),
            Packing::All if address == space::IMAGE.start => PAGE_BYTES..end,
            Packing::Seldom | Packing::All => 0..end,
        };
        part.start.next_multiple_of(PAGE_BYTES).min(part.end)..part.end
    }

    fn chunk_bytes(self, segment: &Segment) -> usize {
        let is_small = self == Packing::Seldom && segment.access == Access::ReadWrite;
        let least = if is_small { SMALL_CHUNK_BYTES } else { LARGE_CHUNK_BYTES };
        least.max((segment.bytes.len() / MOST_CHUNKS).next_multiple_of(PAGE_BYTES))
    }

    /// Moves parts of the image's segments into a pack.
    pub fn apply_to(self, image: &mut Image) -> Result<()> {
        let mut packed = Vec::new();
        for mut segment in std::mem::take(&mut image.segments) {
            let part = self.part_of(&segment, image.seldom_code);
            let (after, within) = (segment.split_off(part.end), segment.split_off(part.start));
            if within.access == Access::ReadExecute {
                image.functions.iter_mut().for_each(|function| function.is_packed = function.address >= within.address);
            }
            image.segments.extend([segment, after]);
            packed.push(within);
        }
        let bytes = self.pack(&packed, space::IMAGE_PACK)?;
        image.segments.push(Segment::new(".funcl.packed", space::IMAGE_PACK.start, Access::Read, bytes));
        Ok(())
    }

    /// The pack of some segments, which is to lie in `room`.
    pub fn pack(self, segments: &[Segment], room: Range<usize>) -> Result<Vec<u8>> {
        let mut chunks = Vec::new();
        for segment in segments {
            let (size, protection) = (self.chunk_bytes(segment), segment.access as i32);
            for (bytes, address) in segment.bytes.chunks(size).zip((segment.address as usize..).step_by(size)) {
                chunks.push((Chunk { address, offset: 0, bytes: bytes.len() as u32, protection }, bytes));
            }
        }
        let streams = deflate_each(&chunks, if self == Packing::All { 9 } else { 6 });
        let mut pack = chunks.len().to_le_bytes().to_vec();
        let mut offset = pack.len() + chunks.len() * size_of::<Chunk>();
        for ((chunk, _), stream) in chunks.into_iter().zip(&streams) {
            pack.extend(Chunk { offset, ..chunk }.to_bytes());
            offset += stream.len();
        }
        pack.extend(streams.concat());
        ensure!(pack.len() <= room.len(), "{} compressed bytes are too many; expected {}", pack.len(), room.len());
        Ok(pack)
    }
}

fn deflate(&(chunk, bytes): &(Chunk, &[u8]), level: i32) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    chunk.change_pointers(&mut bytes, u32::wrapping_sub);
    let (mut deflater, mut stream) = (Deflate::new(level, false, WINDOW_BITS), vec![0; compress_bound(bytes.len())]);
    let status = deflater.compress(&bytes, &mut stream, DeflateFlush::Finish);
    assert!(status == Ok(Status::StreamEnd), "the bound leaves room");
    stream.truncate(deflater.total_out() as usize);
    stream
}

/// The result does not depend on how many threads share the work.
fn deflate_each(chunks: &[(Chunk, &[u8])], level: i32) -> Vec<Vec<u8>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        indices.map_while(|index| Some((index, deflate(chunks.get(index)?, level)))).collect::<Vec<_>>()
    };
    let mut streams = std::thread::scope(|scope| {
        let others = 1..std::thread::available_parallelism().map_or(1, NonZero::get);
        let helpers: Vec<_> =
            others.map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut streams = work();
        streams.extend(helpers.into_iter().flat_map(|helper| helper.join().expect("compressing cannot fail")));
        streams
    });
    streams.sort_unstable_by_key(|&(index, _)| index);
    streams.into_iter().map(|(_, stream)| stream).collect()
}
