//! The code space: installing blocks of machine code, finding the one at an address, and freeing the dead ones.

pub mod activations;
mod arena;
mod block;

use std::cell::OnceCell;
use std::fs::File;
use std::io::Write;
use std::ops::Range;

use funcl_fco::{Arity, Role};

use self::arena::Arena;
pub use self::block::copy::BlockCopy;
pub(crate) use self::block::encode;
pub use self::block::{BLOCK_ALIGNMENT, Block, FrameMap, Function, annex, relocate, split_label};
use crate::bitmap::Bitmap;
use crate::os::Region;
use crate::target::trampolines;
use crate::value::Value;
use funcl_abi::{slot, space};

/// Where the first block is.
pub const FIRST_BLOCK: usize = space::CODE.start + trampolines::BYTES.len();
/// How many bytes of code can be installed between full collections, at least.
const ALLOWANCE: usize = 16 << 20;
/// The same when the space is nearly full.
const LAST_ALLOWANCE: usize = 1 << 20;
/// The space is nearly full with less room than this.
const MARGIN: usize = 32 << 20;
const CACHED_FRAME_MAPS: usize = 512;

/// A block's index in a bitmap over the code space.
fn granule(address: usize) -> usize {
    (address - space::CODE.start) / BLOCK_ALIGNMENT
}

fn block_of_granule(index: usize) -> Block {
    Block(space::CODE.start + index * BLOCK_ALIGNMENT)
}

/// The frame maps that a thread's stack has needed, by return address, with one place for each hash.
#[derive(Default)]
pub(crate) struct FrameMapCache(Vec<(usize, FrameMap)>);

impl FrameMapCache {
    #[inline]
    pub fn get(&mut self, code: &CodeSpace, return_address: usize) -> FrameMap {
        match self.0.get(return_address % CACHED_FRAME_MAPS) {
            Some(&(cached, map)) if cached == return_address => map,
            _ => self.add(code, return_address),
        }
    }

    #[cold]
    fn add(&mut self, code: &CodeSpace, return_address: usize) -> FrameMap {
        let map = code.frame_map(return_address);
        self.0.resize(CACHED_FRAME_MAPS, Default::default());
        self.0[return_address % CACHED_FRAME_MAPS] = (return_address, map);
        map
    }

    /// It must be cleared when code is freed.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

pub struct CodeSpace {
    blocks: Arena,
    cells: Arena,
    /// The addresses of the executable's blocks. Finding those from their headers would read all of its code.
    static_blocks: &'static [u32],
    /// Where blocks start. A program that neither collects nor compiles never needs it.
    starts: OnceCell<Bitmap>,
    /// So many bytes of blocks call for a full collection.
    trigger: usize,
    perf_map: OnceCell<Option<File>>,
}

impl CodeSpace {
    /// The executable has mapped the code space and the cells up to these addresses.
    pub(crate) fn new(code_end: usize, cells_end: usize, static_blocks: &'static [u32]) -> CodeSpace {
        let mut region = Region::code(space::CODE, code_end);
        if code_end == space::CODE.start {
            region.reach(FIRST_BLOCK);
            region.write_code(space::CODE.start, &trampolines::BYTES);
        }
        CodeSpace {
            blocks: Arena::new(region, code_end.max(FIRST_BLOCK)),
            cells: Arena::new(Region::data(space::CELLS, cells_end), cells_end),
            static_blocks,
            starts: OnceCell::new(),
            trigger: ALLOWANCE,
            perf_map: OnceCell::new(),
        }
    }

    /// Makes room for all the blocks that there can be, so that a signal handler may look up addresses at any time.
    pub fn reserve_index(&mut self) {
        self.starts_mut().reserve(granule(space::CODE.end));
    }

    /// Room for so many cells.
    pub(crate) fn allocate_cells(&mut self, count: usize) -> usize {
        self.cells.allocate(8 * count)
    }

    /// Adds blocks that lie end to end and have been relocated. Unless the thread `is_alone`, others may be running
    /// code beside them.
    pub(crate) fn add(&mut self, bytes: &[u8], is_alone: bool) -> Vec<Block> {
        let start = self.blocks.allocate(bytes.len());
        self.write(start, bytes, is_alone);
        let next = |block: &Block| Some(Block(block.0 + block.bytes().len())).filter(|it| it.0 < start + bytes.len());
        let blocks: Vec<Block> = std::iter::successors(Some(Block(start)), next).collect();
        let granules = granule(self.blocks.end);
        let starts = self.starts_mut();
        starts.grow(granules);
        blocks.iter().for_each(|block| starts.set(granule(block.address())));
        blocks
    }

    /// Changes bytes of a block.
    pub(crate) fn write(&mut self, address: usize, bytes: &[u8], is_alone: bool) {
        let write = if is_alone { Region::write_code } else { Region::replace_code };
        write(&mut self.blocks.region, address, bytes);
    }

    pub(crate) fn wants_sweep(&self) -> bool {
        self.blocks.bytes_in_use > self.trigger
    }

    /// Several threads can look up addresses at once after this has been called.
    pub(crate) fn starts(&self) -> &Bitmap {
        self.starts.get_or_init(|| {
            let mut starts = Bitmap::new(granule(self.blocks.static_end));
            self.static_blocks.iter().for_each(|&address| starts.set(granule(address as usize)));
            starts
        })
    }

    fn starts_mut(&mut self) -> &mut Bitmap {
        self.starts();
        self.starts.get_mut().expect("it was just made")
    }

    /// Every block, in address order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.starts().ones().map(block_of_granule)
    }

    /// The block that an address is in. A trampoline is in none.
    pub fn block_at(&self, address: usize) -> Option<Block> {
        if !(FIRST_BLOCK..self.blocks.end).contains(&address) {
            return None;
        }
        let block = block_of_granule(self.starts().last_set_up_to(granule(address))?);
        (address < block.address() + block.bytes().len()).then_some(block)
    }

    pub fn function_at(&self, address: usize) -> Option<Function> {
        self.block_at(address)?.function_at(address)
    }

    /// The name that a function was compiled with. A funcallable instance has none.
    pub fn function_name(&self, function: Value) -> Value {
        match function.entry() {
            trampolines::PRIMITIVE => function.slot(slot::primitive::NAME),
            address => self.function_at(address).map_or(Value::NIL, |code| code.name()),
        }
    }

    /// `None` for a funcallable instance, and where it is not known.
    pub fn function_arity(&self, function: Value) -> Option<Arity> {
        match self.function_at(function.entry())?.role() {
            Role::Callable(arity) => Some(arity),
            Role::Local | Role::Part => None,
        }
    }

    /// What the collector needs to know about the frame with that return address.
    pub(crate) fn frame_map(&self, return_address: usize) -> FrameMap {
        self.function_at(return_address - 1).expect("a frame has code").frame_map(return_address)
    }

    pub(crate) fn bytes_in_use(&self) -> usize {
        self.blocks.bytes_in_use + self.cells.bytes_in_use
    }

    /// The cells of the executable's blocks, which never die.
    pub(crate) fn static_cells(&self) -> Range<usize> {
        space::CELLS.start..self.cells.static_end
    }

    /// A bitmap for [`CodeSpace::mark`].
    pub(crate) fn empty_marks(&self) -> Bitmap {
        Bitmap::new(granule(self.blocks.end))
    }

    /// Marks the block that an address is in. It is returned if it can die and was not marked before.
    #[inline]
    pub(crate) fn mark(&self, marks: &mut Bitmap, address: usize) -> Option<Block> {
        if address < self.blocks.static_end {
            return None;
        }
        let block = self.block_at(address).expect("an entry point or a return address is in a block");
        marks.insert(granule(block.address())).then_some(block)
    }

    /// Frees the blocks that are not marked, and their cells.
    pub(crate) fn sweep(&mut self, marks: &Bitmap) {
        let live = || marks.ones().map(block_of_granule);
        let mut cells: Vec<_> =
            live().map(|block| block.cells_address()..block.cells_address() + size_of_val(block.cells())).collect();
        cells.sort_unstable_by_key(|range| range.start);
        self.cells.keep_only(cells.into_iter());
        self.blocks.keep_only(live().map(|block| block.address()..block.address() + block.bytes().len()));
        if let Some(starts) = self.starts.get_mut() {
            starts.truncate(granule(self.blocks.static_end));
            starts.grow(granule(self.blocks.end));
            marks.ones().for_each(|index| starts.set(index));
        }
        let usual = self.blocks.bytes_in_use.min(self.room() / 2).max(ALLOWANCE);
        self.trigger = self.blocks.bytes_in_use + if self.is_nearly_full() { LAST_ALLOWANCE } else { usual };
    }

    /// The bytes of blocks that still fit. A block is at least as large as its cells.
    fn room(&self) -> usize {
        self.blocks.room(space::CODE.end).min(self.cells.room(space::CELLS.end))
    }

    pub(crate) fn is_nearly_full(&self) -> bool {
        self.room() < MARGIN
    }

    /// Tells `perf` the names of a block's functions, if `FUNCL_PERF_MAP` is set. The first time, it tells all.
    pub(crate) fn report_to_perf(&self, block: Option<Block>) {
        let write = |mut file: &File, block: Block| {
            for function in block.functions() {
                let name = format!("{:?}", function.name()).replace('\n', " ");
                let line = format!("{:x} {:x} {name}\n", function.entry(), function.bytes().len());
                file.write_all(line.as_bytes()).ok();
            }
        };
        let file = self.perf_map.get_or_init(|| {
            std::env::var_os("FUNCL_PERF_MAP")?;
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let file =
                File::create(&path).inspect_err(|error| eprintln!("funcl: cannot write {path}: {error}")).ok()?;
            self.blocks().filter(|&other| Some(other) != block).for_each(|other| write(&file, other));
            Some(file)
        });
        if let (Some(file), Some(block)) = (file, block) {
            write(file, block);
        }
    }

    pub(crate) fn report_static_blocks(&self) {
        self.report_to_perf(None);
    }
}
