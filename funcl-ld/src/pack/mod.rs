//! Which parts of an executable are compressed, and how. `funcl_rt::os::packed` has the format, and unpacks them on
//! first use.

mod streams;
#[cfg(test)]
mod tests;

use anyhow::Result;
use funcl_abi::space;
use funcl_rt::os::PAGE_BYTES;
use funcl_rt::os::packed::{Access, Codec, Content};
use xxhash_rust::xxh3::Xxh3;

use self::streams::{Effort, Method, Part, pack};
use crate::elf::{Runtime, Segment};
use crate::image::{Demand, Image};

/// For what a run may well need a little of.
const QUICK: Method = Method { codec: Codec::Deflate, chunk_bytes: 32 << 10, effort: Effort::Fair };
/// The same in a program that takes little time to link otherwise.
const QUICK_AND_HASTY: Method = Method { effort: Effort::Hasty, ..QUICK };
/// For what it needs much of or none.
const QUICK_AND_WIDE: Method = Method { chunk_bytes: 64 << 10, ..QUICK };
/// For what it is not expected to need.
const DENSE: Method = Method { codec: Codec::Lzma, chunk_bytes: 1 << 20, effort: Effort::Fair };
/// For what it needs, where size comes first.
const SMALL: Method = Method { codec: Codec::Lzma, chunk_bytes: 48 << 10, effort: Effort::Thorough };
/// For what it is not expected to need, where size comes first. That is also so for a compiler that is not expected to
/// run, since one that does needs nearly all of its code.
const WHOLE: Method = Method { chunk_bytes: 4 << 20, ..SMALL };

/// The heap's first page says that there is an image, and that of the code tells `perf` where the rest belongs.
const PLAIN_PAGES: [usize; 2] = [space::CODE.start, space::IMAGE.start];
/// A larger heap is the program's data. By default that is left to be mapped, and shared between processes.
const MOST_HEAP_BYTES: usize = 64 << 20;

/// How much of a program is compressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// What is not usual. Such a program has no compiler, and starts too quickly to hide any unpacking.
    /// The link `is_short` if it has not run the program, and then compressing must not make it much longer.
    Unusual {
        is_short: bool,
    },
    /// All but the usual code, for a program that is likely to compile.
    ReadyCompiler,
    /// All but the program's own code. Only a search by name, or a rare path, leads to the compiler.
    SpareCompiler,
    All,
}

impl Packing {
    /// `None` for what stays plain.
    fn method(self, page: usize, demand: Demand) -> Option<Method> {
        match (self, demand) {
            _ if PLAIN_PAGES.contains(&page) => None,
            (Packing::All, Demand::Rare) => Some(WHOLE),
            // Every start reads symbols from all over the table.
            (Packing::All, _) => Some(if content_at(page) == Content::Records { QUICK_AND_WIDE } else { SMALL }),
            _ if page >= space::IMAGE.start + MOST_HEAP_BYTES => None,
            (_, Demand::Own) | (Packing::Unusual { .. }, Demand::Usual) => None,
            (Packing::ReadyCompiler, Demand::Usual) if space::CODE.contains(&page) => None,
            (Packing::Unusual { is_short: true }, _) => Some(QUICK_AND_HASTY),
            (Packing::SpareCompiler, Demand::Rare) => Some(DENSE),
            // A program picks at a large heap.
            (Packing::ReadyCompiler, _) if page >= space::IMAGE.start => Some(QUICK),
            _ => Some(QUICK_AND_WIDE),
        }
    }

    /// The addresses from which on each method holds, in order. A page has the greatest demand of what is on it.
    fn methods(self, image: &Image) -> Vec<(usize, Option<Method>)> {
        let demand_at = |address| image.demands[image.demands.partition_point(|&(start, _)| start <= address) - 1].1;
        let mut starts = PLAIN_PAGES.map(|page| page + PAGE_BYTES).to_vec();
        starts.push(space::IMAGE.start + MOST_HEAP_BYTES);
        for &(start, _) in &image.demands {
            starts.extend([start / PAGE_BYTES * PAGE_BYTES, start.next_multiple_of(PAGE_BYTES)]);
        }
        starts.sort_unstable();
        let method = |page: usize| {
            let within = image.demands.iter().filter(|(start, _)| (page..page + PAGE_BYTES).contains(start));
            (page, self.method(page, within.fold(demand_at(page), |greatest, &(_, demand)| greatest.min(demand))))
        };
        starts.into_iter().map(method).collect()
    }

    /// Moves parts of the image's segments into a pack.
    pub fn apply_to(self, image: &mut Image) -> Result<()> {
        let (methods, mut parts) = (self.methods(image), Vec::new());
        for mut segment in std::mem::take(&mut image.segments) {
            let addresses = segment.address as usize..segment.address as usize + segment.bytes.len();
            let mut own: Vec<_> = methods.iter().filter(|(start, _)| addresses.contains(start)).collect();
            own.dedup_by_key(|(_, method)| *method);
            for &(start, method) in own.into_iter().rev() {
                let segment = segment.split_off(start - addresses.start);
                match method {
                    Some(method) => parts.push(Part { segment, content: content_at(start), method }),
                    None => image.segments.push(segment),
                }
            }
        }
        parts.sort_by_key(|part| part.segment.address);
        image.segments.sort_by_key(|segment| segment.address);
        if let Some(code) = parts.iter().find(|part| part.segment.access == Access::ReadExecute) {
            image.functions.iter_mut().for_each(|it| it.is_packed = it.address >= code.segment.address);
        }
        let bytes = pack(&parts, space::IMAGE_PACK)?;
        image.segments.push(Segment::new(".funcl.packed", space::IMAGE_PACK.start, Access::Read, bytes));
        Ok(())
    }

    /// Takes out of a runtime what it seldom uses, and returns the pack of that.
    pub fn take_from(self, runtime: &mut Runtime) -> Result<Vec<u8>> {
        let method = match self {
            Packing::Unusual { .. } | Packing::ReadyCompiler => QUICK_AND_WIDE,
            // The library brings no pack for that runtime.
            Packing::SpareCompiler if !runtime.is_dynamic() => DENSE,
            Packing::SpareCompiler | Packing::All => WHOLE,
        };
        let parts = runtime_parts(runtime, method);
        match runtime.ready_pack.and_then(<[u8]>::split_first_chunk) {
            Some((&seal, ready)) if method == WHOLE && seal == seal_of(&parts, ready) => Ok(ready.to_vec()),
            _ => pack(&parts, space::RUNTIME_PACK),
        }
    }
}

/// The dense pack of a runtime takes seconds to make, and is the same for every program. So the library brings it, in
/// this form.
pub fn ready_pack(mut runtime: Runtime) -> Result<Vec<u8>> {
    let parts = runtime_parts(&mut runtime, WHOLE);
    let pack = pack(&parts, space::RUNTIME_PACK)?;
    Ok([&seal_of(&parts, &pack)[..], &pack].concat())
}

/// It tells whether a pack is still that of the runtime, since tools may have changed either.
fn seal_of(parts: &[Part], pack: &[u8]) -> [u8; 8] {
    let mut hasher = Xxh3::new();
    parts.iter().map(|part| &part.segment.bytes[..]).chain([pack]).for_each(|bytes| hasher.update(bytes));
    hasher.digest().to_le_bytes()
}

fn runtime_parts(runtime: &mut Runtime, for_compiler: Method) -> Vec<Part> {
    let part = |segment: Segment| {
        let method = if segment.address == space::SELDOM_CODE.start as u64 { QUICK } else { for_compiler };
        Part { content: content_at(segment.address as usize), segment, method }
    };
    runtime.take_packable().into_iter().map(part).collect()
}

fn content_at(address: usize) -> Content {
    let is_in = |spaces: &[std::ops::Range<usize>]| spaces.iter().any(|space| space.contains(&address));
    if is_in(&[space::COMPILER_CODE, space::SELDOM_CODE]) {
        Content::Instructions
    } else if is_in(&[space::CODE]) {
        Content::Blocks
    } else if is_in(&[space::SYMBOLS, space::SIDE_RECORDS]) {
        Content::Records
    } else if is_in(&[space::CELLS, space::IMAGE]) {
        Content::Words
    } else {
        Content::Bytes
    }
}
