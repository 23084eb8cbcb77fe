//! Giving everything its address in the image, and making the bytes of the segments.

use funcl_abi::{Kind, NIL_RECORD, ObjectType, RECORD_BYTES, SYMBOL_HEADER, slot, space, tag};
use funcl_rt::code::{BLOCK_ALIGNMENT, Block, BlockCopy, CodeSpace, annex};
use funcl_rt::heap::Global;
use funcl_rt::heap::{Counters, Mapped, append_page_index};
use funcl_rt::image::{Header, PrimitivesDigest};
use funcl_rt::os::PAGE_BYTES;
use funcl_rt::os::packed::Access;
use funcl_rt::symbols::name_pool_for;
use funcl_rt::target::trampolines;
use funcl_rt::value::record_slots;
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashMap;

use super::trace::{Live, copied_value, extent_at, is_record};
use super::{Demand, Image, Purpose, Usage};
use crate::address_map::AddressMap;
use crate::debug;
use crate::elf::Segment;
use crate::pool::sort_records;

const RECORD_WORDS: usize = RECORD_BYTES / 8;
/// An image's counts of collections start at the next multiple of this. So they differ from every count that a hash
/// table in it has noted, and do not show how often the saving process collected.
const COLLECTIONS_PER_IMAGE: usize = 1 << 32;

/// The new address of everything that is live.
struct Addresses<'a> {
    code: &'a CodeSpace,
    objects: AddressMap,
    records: FxHashMap<Value, u64>,
    blocks: FxHashMap<Block, usize>,
}

/// The indices among a thread's bindings. Only the symbols that code binds keep one.
type Bindings = FxHashMap<Value, usize>;

struct PlacedCode {
    code: Vec<u8>,
    cells: Vec<u64>,
    /// The address of each block's cells.
    cell_starts: Vec<usize>,
    annex_start: usize,
}

pub(super) fn place(
    thread: &Thread,
    live: Live,
    usage: &Usage,
    primitives: PrimitivesDigest,
    purpose: Purpose,
) -> Image {
    let Live { mut words, mut forwarding, mut records, mut blocks, occasional_start, rare_start, .. } = live;
    blocks.sort_by_key(|&block| usage.of_block(block));
    sort_records(thread, &mut records[1..]);
    let (pool, pooled_names) = name_pool_for(&records);
    // A collection that reads the tables would otherwise unpack the object before them.
    let filler_words = (words.len() + slot::vector::DATA).wrapping_neg() % (PAGE_BYTES / 8);
    append_vector(&mut words, &vec![0; 2 * filler_words]);
    let tables_start = words.len();
    forwarding.set(thread.lock_heap().global(Global::NamePool).address(), words.len() as u32);
    append_vector(&mut words, &pool);

    let mut addresses = Addresses {
        code: &thread.lock_heap().code,
        objects: forwarding,
        records: records.iter().copied().zip((NIL_RECORD..).step_by(RECORD_BYTES)).collect(),
        blocks: FxHashMap::default(),
    };
    let mut bindings = Bindings::default();
    // The code of an object that has yet to run is patched if one of its names comes to mean another symbol.
    let has_objects = !thread.lock_heap().global(Global::LinkedObjects).is_nil();
    let is_settled = |block: Block| block.is_library() || !has_objects;
    let copy = |block: Block| {
        let mut copy = BlockCopy::of(block);
        if purpose == Purpose::Final {
            copy.drop_details();
        }
        match purpose {
            Purpose::Library => copy.mark_as_library(),
            Purpose::Final if is_settled(block) => copy.seal(),
            Purpose::Final | Purpose::Program | Purpose::Open => {}
        }
        (block, copy)
    };
    let has_annex = |block| purpose == Purpose::Program && is_settled(block);
    let PlacedCode { code, cells, cell_starts, annex_start } =
        addresses.place_code(blocks.iter().copied().map(copy), has_annex, &mut bindings);
    let (symbols, side_records) = addresses.record_words(&records, &bindings);
    addresses.update_objects(&mut words);
    append_vector(&mut words, &blocks.iter().map(|block| addresses.blocks[block] as u32).collect::<Vec<_>>());

    let running = thread.lock_heap().counters;
    let collections = (running.collections + 1).next_multiple_of(COLLECTIONS_PER_IMAGE);
    let counters = Counters {
        binding_count: 1 + bindings.len(),
        pooled_names,
        // The symbols that have died leave no trace.
        symbols_made: records
            .iter()
            .filter(|record| record.is(ObjectType::Symbol))
            .map(|symbol| symbol.symbol_serial())
            .max()
            .unwrap_or(0),
        collections,
        full_collections: collections,
        ..running
    };
    // The walk needs the header's size before its contents are known.
    words[..Header::WORDS].copy_from_slice(&Header::new(primitives, 0, counters, Mapped::default()).to_words());
    let mapped = Mapped {
        page_index: append_page_index(&mut words),
        code_end: space::CODE.start + code.len(),
        cells_end: space::CELLS.start + 8 * cells.len(),
        symbols_end: space::SYMBOLS.start + 8 * symbols.len(),
        image_end: space::IMAGE.start + 8 * words.len(),
        block_count: blocks.len(),
    };
    let header = Header::new(primitives, addresses.value(thread.lock_heap().globals()), counters, mapped);
    words[..Header::WORDS].copy_from_slice(&header.to_words());

    let segments = vec![
        Segment::new(".funcl.code", space::CODE.start, Access::ReadExecute, code),
        data_segment(".funcl.symbols", space::SYMBOLS.start, symbols),
        data_segment(".funcl.side", space::SIDE_RECORDS.start, side_records),
        data_segment(".funcl.cells", space::CELLS.start, cells),
        data_segment(".funcl.heap", space::IMAGE.start, words),
    ];
    let in_heap = |index: usize| space::IMAGE.start + 8 * index;
    let mut demands = vec![(space::CODE.start, Demand::Own), (space::CELLS.start, Demand::Own)];
    demands.extend([space::SYMBOLS, space::SIDE_RECORDS, space::IMAGE].map(|space| (space.start, Demand::Usual)));
    for demand in [Demand::Usual, Demand::Occasional, Demand::Rare] {
        if let Some(index) = blocks.iter().position(|&block| usage.of_block(block) == demand) {
            demands.extend([(addresses.blocks[&blocks[index]], demand), (cell_starts[index], demand)]);
        }
    }
    demands.extend([
        (annex_start, Demand::Rare),
        (in_heap(occasional_start), Demand::Occasional),
        (in_heap(rare_start), Demand::Rare),
        (in_heap(tables_start), Demand::Occasional),
    ]);
    demands.sort_by_key(|&(address, _)| address);
    Image { segments, functions: addresses.functions(&blocks), demands }
}

fn append_vector(words: &mut Vec<u64>, elements: &[u32]) {
    words.extend([ObjectType::Vector.header(Kind::U32 as u8, 0), Value::from_index(elements.len()).bits()]);
    words.extend(elements.chunks(2).map(|pair| pair.iter().rfold(0, |word, &half| word << 32 | u64::from(half))));
}

fn data_segment(name: &'static str, address: usize, words: Vec<u64>) -> Segment {
    let bytes = words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened();
    Segment::new(name, address, Access::ReadWrite, bytes)
}

impl Addresses<'_> {
    /// The bits that a value has in the image.
    fn value(&self, value: Value) -> u64 {
        if is_record(value) {
            self.records[&value]
        } else if value.is_pointer() {
            let index = self.objects.get(value.address()).expect("the trace reached every object");
            (space::IMAGE.start + 8 * index) as u64 | value.bits() & tag::MASK
        } else {
            value.bits()
        }
    }

    fn word(&self, word: u64) -> u64 {
        self.value(copied_value(word))
    }

    /// A trampoline stays where it is.
    fn entry(&self, entry: u64) -> u64 {
        let block = self.code.block_at(entry as usize);
        block.map_or(entry, |block| (self.blocks[&block] + (entry as usize - block.address())) as u64)
    }

    fn update_objects(&self, words: &mut [u64]) {
        let mut start = Header::WORDS;
        while start < words.len() {
            let extent = extent_at(words, start);
            let object = &mut words[start..start + extent.words];
            match ObjectType::of_header(object[0]) {
                Some(ObjectType::Instance) => object[0] = self.word(object[0] >> 32) << 32 | object[0] & 0xFFFF_FFFF,
                Some(ObjectType::Function) => object[slot::function::ENTRY] = self.entry(object[slot::function::ENTRY]),
                _ => {}
            }
            extent.value_slots().for_each(|index| object[index] = self.word(object[index]));
            start += extent.words;
        }
    }

    fn place_code(
        &mut self,
        blocks: impl Iterator<Item = (Block, BlockCopy)>,
        has_annex: impl Fn(Block) -> bool,
        bindings: &mut Bindings,
    ) -> PlacedCode {
        let (mut code, mut cells, mut annexes) = (trampolines::BYTES.to_vec(), Vec::new(), Vec::new());
        let mut cell_starts = Vec::new();
        for (block, copy) in blocks {
            cell_starts.push(space::CELLS.start + 8 * cells.len());
            let binding_index = |symbol: Value| {
                let next = 1 + bindings.len();
                if symbol == Value::UNBOUND { 0 } else { *bindings.entry(symbol.record()).or_insert(next) }
            };
            self.blocks.insert(block, space::CODE.start + code.len());
            let (mut bytes, values) =
                copy.relocated(space::CELLS.start + 8 * cells.len(), |value| self.value(value), binding_index);
            annexes.extend(has_annex(block).then(|| (code.len(), annex::split(&mut bytes))));
            code.extend(bytes);
            cells.extend(values);
        }
        let annex_start = space::CODE.start + code.len();
        for (start, bytes) in annexes {
            let distance = code.len() - start;
            annex::set_distance(&mut code[start..], distance);
            code.extend(bytes);
        }
        code.resize(code.len().next_multiple_of(BLOCK_ALIGNMENT), 0);
        PlacedCode { code, cells, cell_starts, annex_start }
    }

    /// The words of the records, and those of their side records.
    fn record_words(&self, records: &[Value], bindings: &Bindings) -> (Vec<u64>, Vec<u64>) {
        let (mut main, mut side) = (Vec::new(), Vec::new());
        for &record in records {
            let word = |index: usize| {
                let value = record.slot(index);
                if record_slots(record).contains(&index) { self.value(value) } else { value.bits() }
            };
            if record.is(ObjectType::Symbol) {
                main.push((bindings.get(&record).copied().unwrap_or(0) as u64) << 32 | SYMBOL_HEADER);
                side.push(self.entry(record.entry() as u64));
            } else {
                main.push(record.header());
                side.push(0);
            }
            side.extend((1..RECORD_WORDS).map(|index| word(slot::symbol::ENTRY + index)));
            main.extend((1..RECORD_WORDS).map(word));
        }
        (main, side)
    }

    fn functions(&self, blocks: &[Block]) -> Vec<debug::Function<'static>> {
        blocks.iter().flat_map(|&block| debug::functions(block, self.entry(block.code_address() as u64))).collect()
    }
}
