//! The heap and its collectors. Objects start in a nursery, and those that survive move to a compacted old space.
//!
//! Allocating from Rust never collects: it sets `collection_requested`, which the next safepoint honours.
//! Every word outside the nursery that points into it is a root of a thread, or is in the remembered set.

mod bitmap;
mod compact;
mod extent;
mod mark;
mod minor;
mod policy;
mod roots;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use bitmap::Bitmap;
pub use extent::Extent;

use self::extent::Place;
use self::policy::Policy;
use crate::code::CodeSpace;
use crate::layout::{Kind, ObjectType, slot, space, tag};
use crate::os::Region;
use crate::symbols::Records;
use crate::value::Vector;
use crate::{Thread, Value};

/// How far Rust can allocate past the limit before it turns to the old space.
const NURSERY_SLACK: usize = 1 << 20;
/// An object of this size that does not fit below the limit goes to the old space.
const LARGE_BYTES: usize = 256 << 10;
/// The remembered set is searched for duplicates from this length on.
const LONG_REMEMBERED: usize = 1 << 18;
/// What stress leaves in an emptied nursery: a pointer that faults, so that a stale reference shows at once.
const POISON: u8 = 0xDB;

/// The spaces have fixed addresses, so a process has one heap at a time.
static SPACES: Mutex<()> = Mutex::new(());

/// What an image holds besides its spaces and `globals`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counters {
    /// The indices among the bindings that have been handed out, counting 0.
    pub binding_count: usize,
    pub pooled_names: usize,
    pub layouts_made: usize,
    pub symbols_made: usize,
    pub collections: usize,
    pub full_collections: usize,
}

/// Where the contents of the executable's spaces end. It maps whole pages, and as many side records as symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Mapped {
    pub code_end: usize,
    pub cells_end: usize,
    pub symbols_end: usize,
    pub image_end: usize,
}

/// What `room` and `time` report.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub bytes_in_use: usize,
    pub bytes_allocated: usize,
    pub collection_time: Duration,
}

pub struct Heap {
    /// A simple vector of all that the runtime itself keeps alive. See [`crate::symbols::Global`].
    pub globals: Value,
    pub counters: Counters,
    /// The addresses of words that may point into the nursery.
    pub remembered: Vec<usize>,
    pub code: CodeSpace,
    pub(crate) records: Records,
    nursery: Region,
    old: Region,
    /// The mapped words from here on are zero.
    old_top: usize,
    image_end: usize,
    policy: Policy,
    remembered_bound: usize,
    full_collection_requested: bool,
    /// Not counting what is in the nursery now.
    bytes_allocated: usize,
    collection_time: Duration,
    /// Last, so that it is released after the regions.
    _spaces: MutexGuard<'static, ()>,
}

impl Default for Heap {
    fn default() -> Heap {
        Heap::new()
    }
}

impl Heap {
    /// A heap without objects. [`Thread::initialize_empty_heap`] comes next.
    pub fn new() -> Heap {
        let mapped = Mapped {
            code_end: space::CODE.start,
            cells_end: space::CELLS.start,
            symbols_end: space::SYMBOLS.start,
            image_end: space::IMAGE.start,
        };
        Heap::over(Value::NIL, Counters { binding_count: 1, ..Counters::default() }, mapped)
    }

    /// The heap of an image that is mapped. It counts as a full collection, since every address has changed.
    pub fn restored(globals: Value, mut counters: Counters, mapped: Mapped) -> Heap {
        counters.collections += 1;
        counters.full_collections += 1;
        let heap = Heap::over(globals, counters, mapped);
        heap.code.report_static_blocks();
        heap
    }

    fn over(globals: Value, counters: Counters, mapped: Mapped) -> Heap {
        let spaces = SPACES.lock().unwrap_or_else(PoisonError::into_inner);
        Heap {
            globals,
            counters,
            remembered: Vec::new(),
            code: CodeSpace::new(mapped.code_end, mapped.cells_end),
            records: Records::new(mapped.symbols_end),
            nursery: Region::data(space::NURSERY, space::NURSERY.start),
            old: Region::data(space::OLD, space::OLD.start),
            old_top: space::OLD.start,
            image_end: mapped.image_end,
            policy: Policy::new(),
            remembered_bound: LONG_REMEMBERED,
            full_collection_requested: false,
            bytes_allocated: 0,
            collection_time: Duration::ZERO,
            _spaces: spaces,
        }
    }

    /// Keeps the remembered set in proportion to the heap while a program stores without allocating.
    pub fn bound_remembered(&mut self) {
        if self.remembered.len() >= self.remembered_bound {
            self.remembered.sort_unstable();
            self.remembered.dedup();
            self.remembered_bound = LONG_REMEMBERED.max(2 * self.remembered.len());
        }
    }

    fn forget_remembered(&mut self) {
        self.remembered.clear();
        self.remembered_bound = LONG_REMEMBERED;
    }

    fn old_bytes(&self) -> usize {
        self.old_top - space::OLD.start
    }

    /// The bytes of everything but the nursery and the old space.
    fn other_bytes(&self) -> usize {
        self.image_end - space::IMAGE.start + self.records.bytes_in_use() + self.code.bytes_in_use()
    }

    /// How far it is from the limit, not counting the nursery.
    fn room(&self) -> usize {
        self.policy.limit().saturating_sub(self.old_bytes() + self.other_bytes())
    }

    /// Whether the last full collection left too many symbols. It is true once for each such collection.
    pub fn take_symbol_exhaustion(&mut self) -> bool {
        std::mem::take(&mut self.records.exhausted)
    }
}

impl Thread {
    fn nursery_bytes_in_use(&self) -> usize {
        self.allocation_pointer - space::NURSERY.start
    }

    /// Starts allocating in an empty nursery, with room for at least `bytes`.
    pub(crate) fn reset_nursery(&mut self, bytes: usize) {
        self.allocation_pointer = space::NURSERY.start;
        self.allocation_limit = space::NURSERY.start + self.heap.policy.nursery_bytes().max(bytes);
        self.heap.nursery.reach(self.allocation_limit + NURSERY_SLACK);
    }

    pub fn request_full_collection(&mut self) {
        self.heap.full_collection_requested = true;
        self.collection_requested = true;
    }

    /// The address of room that does not fit below the limit. If it is in the old space, it is cleared.
    #[cold]
    pub fn allocate_past_limit(&mut self, words: usize) -> usize {
        let (start, bytes) = (self.allocation_pointer, 8 * words);
        if bytes >= LARGE_BYTES {
            return self.allocate_old(words);
        }
        self.collection_requested = true;
        if start + bytes > self.allocation_limit + NURSERY_SLACK {
            return self.allocate_old(words);
        }
        self.allocation_pointer += bytes;
        start
    }

    fn allocate_old(&mut self, words: usize) -> usize {
        let heap = &mut *self.heap;
        let start = heap.old_top;
        heap.old_top += 8 * words;
        heap.bytes_allocated += 8 * words;
        heap.old.reach(heap.old_top);
        self.collection_requested |= heap.policy.is_over_trigger(heap.old_bytes());
        start
    }

    /// A vector full of zeros that no minor collection has to copy.
    pub fn old_vector(&mut self, kind: Kind, length: usize) -> Vector {
        let vector = Value::from_bits(self.allocate_old(kind.vector_words(length)) as u64 | tag::OBJECT);
        vector.set_slot_raw(0, Value::from_bits(ObjectType::Vector.header(kind as u8, 0)));
        vector.set_slot_raw(slot::vector::LENGTH, Value::from_index(length));
        vector.to_vector()
    }

    /// Whether an object of that size can be allocated without a collection.
    #[inline]
    pub fn has_room(&mut self, words: usize) -> bool {
        let bytes = words.saturating_mul(8);
        bytes < LARGE_BYTES || bytes <= self.heap.room() && self.heap.old.try_reach(self.heap.old_top + bytes)
    }

    /// The same at a safepoint. It collects first if a large object would bring that about, which lowers the peak.
    #[inline]
    pub fn make_room_for(&mut self, words: usize) -> bool {
        let bytes = words.saturating_mul(8);
        if bytes >= LARGE_BYTES
            && (self.heap.policy.is_over_trigger(self.heap.old_bytes().saturating_add(bytes)) || !self.has_room(words))
        {
            self.collect_with(true, 0, bytes);
        }
        self.has_room(words)
    }

    /// Collects so that `bytes` fit below the limit. It returns false if the heap is exhausted.
    pub fn collect_for(&mut self, bytes: usize) -> bool {
        self.collect_with(false, bytes, 0)
    }

    /// Collects the nursery, and everything if `full` is set or that is due. It returns as `collect_for` does.
    pub fn collect(&mut self, full: bool) -> bool {
        self.collect_with(full, 0, 0)
    }

    /// Afterwards `young_bytes` fit in the nursery, and a large object of `old_bytes` starts no collection.
    fn collect_with(&mut self, full: bool, young_bytes: usize, old_bytes: usize) -> bool {
        let started = Instant::now();
        let allocated = self.nursery_bytes_in_use();
        let work = self.collect_nursery();
        let heap = &mut *self.heap;
        heap.counters.collections += 1;
        heap.bytes_allocated += allocated;
        heap.policy.note_minor_collection(allocated, work);
        if heap.policy.stress.is_some() {
            Place(space::NURSERY.start).fill(POISON, allocated);
        }
        let full = full
            || heap.full_collection_requested
            || heap.policy.is_over_trigger(heap.old_bytes())
            || heap.policy.stress_wants_full(heap.counters.collections);
        let has_room = !full || self.collect_everything(old_bytes);
        self.reset_nursery(young_bytes);
        self.collection_requested = self.heap.records.exhausted;
        self.heap.collection_time += started.elapsed();
        has_room
    }

    fn collect_everything(&mut self, coming_bytes: usize) -> bool {
        let marks = self.mark();
        let heap = &mut *self.heap;
        let (old_top, new_top) = (heap.old_top, compact::compact(&marks, heap.old_top));
        let mapped_end = heap.old.shrink(new_top);
        Place(new_top).fill(0, old_top.min(mapped_end) - new_top);
        heap.old_top = new_top;
        heap.code.sweep(&marks.blocks);
        self.sweep_records(|index| marks.records.contains(index));

        let heap = &mut *self.heap;
        heap.counters.full_collections += 1;
        heap.full_collection_requested = false;
        let room = heap.room();
        let coming_bytes = if coming_bytes <= room { coming_bytes } else { 0 };
        heap.policy.note_full_collection(heap.old_bytes() + coming_bytes, heap.other_bytes());
        heap.records.plan(room);
        room > 0
    }

    pub fn heap_usage(&self) -> Usage {
        let (heap, young) = (&self.heap, self.nursery_bytes_in_use());
        Usage {
            bytes_in_use: young + heap.old_bytes() + heap.other_bytes(),
            bytes_allocated: young + heap.bytes_allocated,
            collection_time: heap.collection_time,
        }
    }
}
