//! The heap and its collectors. Objects start in a nursery, and those that survive move to a compacted old space.
//!
//! Allocating from Rust never collects: it sets `collection_requested`, which the next safepoint honours.
//! Every word outside the nursery that points into it is a root of a thread, or is in a remembered set.

mod bitmap;
mod compact;
mod extent;
mod headroom;
mod mark;
mod minor;
mod nursery;
mod pins;
mod policy;
mod remembered;
mod roots;
#[cfg(test)]
mod tests;
mod verify;
pub mod weak;
mod worklist;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use bitmap::Bitmap;
pub use extent::Extent;
pub(crate) use headroom::AMPLE_BYTES;
pub(crate) use remembered::Remembered;

use self::extent::Place;
use self::nursery::{LARGE_BYTES, Nursery};
use self::policy::Policy;
use crate::code::CodeSpace;
use crate::layout::{Kind, ObjectType, slot, space, tag};
use crate::machine::sampling::{Event, Observer};
use crate::os::{self, Region};
use crate::symbols::Records;
use crate::threads::Member;
use crate::value::Vector;
use crate::{Thread, Value};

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
    pub longest_pause: Duration,
}

/// A table of a fixed size that is nearly full. Its last part is for the handlers, and for Rust between safepoints.
#[derive(Clone, Copy)]
pub(crate) enum Shortage {
    Symbols,
    Bindings,
    Code,
}

impl Shortage {
    /// What [`Thread::exhausted`] calls it.
    pub fn name(self) -> &'static str {
        ["SYMBOLS", "BINDINGS", "CODE"][self as usize]
    }
}

pub struct Heap {
    /// A simple vector of all that the runtime itself keeps alive. See [`crate::symbols::Global`].
    pub globals: Value,
    pub counters: Counters,
    /// The remembered sets of the threads that have ended.
    remembered: Remembered,
    /// Oldest first.
    pub(crate) threads: Vec<Member>,
    pub(crate) threads_made: usize,
    /// Whether a thread has asked the others to stop.
    pub(crate) is_stopping: bool,
    pub code: CodeSpace,
    pub observer: Option<Observer>,
    pub(crate) records: Records,
    nursery: Nursery,
    old: Region,
    old_top: usize,
    /// The mapped words beyond both this and `old_top` are zero.
    dirty_end: usize,
    /// The bytes below it that the last compaction had to leave empty, in front of pinned vectors.
    gap_bytes: usize,
    /// Whether the next vector to be pinned should first have the gaps closed.
    should_close_gaps: bool,
    image_end: usize,
    policy: Policy,
    /// So little spare room calls for a full collection. See [`headroom`].
    scant_bytes: usize,
    /// What the next safepoint is to signal.
    pub(crate) shortage: Option<Shortage>,
    full_collection_requested: bool,
    /// Not counting what is in the nursery now.
    bytes_allocated: usize,
    collection_time: Duration,
    longest_pause: Duration,
    /// Last, so that it is released after the regions.
    _spaces: MutexGuard<'static, ()>,
}

// SAFETY: On Linux any thread can release the guard of a mutex.
unsafe impl Send for Heap {}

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
        crate::os::free_gaps_between_segments();
        let policy = Policy::new();
        Heap {
            globals,
            counters,
            remembered: Remembered::default(),
            threads: Vec::new(),
            threads_made: 0,
            is_stopping: false,
            code: CodeSpace::new(mapped.code_end, mapped.cells_end),
            observer: None,
            records: Records::new(mapped.symbols_end),
            nursery: Nursery::new(policy.nursery_bytes()),
            old: Region::data(space::OLD, space::OLD.start),
            old_top: space::OLD.start,
            dirty_end: space::OLD.start,
            gap_bytes: 0,
            should_close_gaps: false,
            image_end: mapped.image_end,
            policy,
            scant_bytes: headroom::SCANT_BYTES,
            shortage: None,
            full_collection_requested: false,
            bytes_allocated: 0,
            collection_time: Duration::ZERO,
            longest_pause: Duration::ZERO,
            _spaces: spaces,
        }
    }

    /// Runs a minor collection, and returns how many of the threads can be busy at once.
    fn empty_nursery(&mut self, threads: &mut [&mut Thread]) -> usize {
        for thread in threads.iter_mut() {
            self.nursery.bytes_in_use += thread.give_up_buffer();
            (thread.bytes_in_nursery, thread.collection_requested) = (0, false);
        }
        let (allocated, work) = (self.nursery.bytes_in_use, self.copy_survivors(threads));
        self.counters.collections += 1;
        self.bytes_allocated += allocated;
        self.policy.note_minor_collection(allocated / self.nursery.shares, work / self.nursery.shares);
        if self.policy.stress.is_some() {
            self.nursery.poison();
        }
        match threads.iter().filter(|thread| thread.is_busy()).count() {
            1 => 1,
            busy => busy.min(os::processor_count()),
        }
    }

    /// Shrinks the old space after a full collection. What it will fill again before the next one is cheaper to keep
    /// than to have the system clear, unless the program wants `all` of it given back.
    fn give_back_memory(&mut self, all: bool) {
        let reused = if all { 0 } else { self.policy.bytes_before_trigger(self.old_bytes()) };
        self.dirty_end = self.dirty_end.min(self.old.shrink(self.old_top + reused));
        if all {
            self.records.give_back_memory();
        }
    }

    fn old_bytes(&self) -> usize {
        self.old_top - space::OLD.start - self.gap_bytes
    }

    /// The bytes of everything but the nursery and the old space.
    fn other_bytes(&self) -> usize {
        self.image_end - space::IMAGE.start + self.records.bytes_in_use() + self.code.bytes_in_use()
    }

    /// How far it is from the limit, not counting the nursery.
    fn room(&self) -> usize {
        self.policy.limit().saturating_sub(self.old_bytes() + self.other_bytes())
    }

    /// Whether the first poll after each allocation is to collect. Otherwise only other threads test their frame maps.
    pub(crate) fn stresses_polls(&self) -> bool {
        self.policy.stresses_polls()
    }
}

impl Thread {
    pub(crate) fn copy_counts(&mut self, heap: &Heap) {
        self.collections = [heap.counters.collections, heap.counters.full_collections].map(Value::from_index);
    }

    pub fn request_full_collection(&mut self) {
        self.heap.full_collection_requested = true;
        self.collection_requested = true;
    }

    fn allocate_old(&mut self, words: usize) -> usize {
        self.notify_observer(Event::Allocating(8 * words));
        let heap = &mut *self.heap;
        let start = heap.old_top;
        heap.old_top += 8 * words;
        heap.bytes_allocated += 8 * words;
        let was_refused = !heap.old.try_reach(heap.old_top);
        heap.old.reach(heap.old_top);
        Place(start).fill(0, heap.old_top.min(heap.dirty_end).saturating_sub(start));
        self.collection_requested |= was_refused || heap.policy.is_over_trigger(heap.old_bytes());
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
        bytes < LARGE_BYTES || {
            let heap = &mut *self.heap;
            bytes <= heap.room() && heap.old.try_reach(heap.old_top + bytes) && !heap.lacks_headroom(bytes)
        }
    }

    /// The same at a safepoint. It collects first if a large object would bring that about, which lowers the peak.
    #[inline]
    pub fn make_room_for(&mut self, words: usize) -> bool {
        let bytes = words.saturating_mul(8);
        // After another thread's collection, there may be no need for one.
        while bytes >= LARGE_BYTES
            && (self.heap.policy.is_over_trigger(self.heap.old_bytes().saturating_add(bytes)) || !self.has_room(words))
            && self.try_collect(true, 0, bytes).is_none()
        {}
        self.has_room(words)
    }

    /// Makes `bytes` fit below the limit, and collects if that is due. It returns false if the heap is exhausted.
    pub fn collect_for(&mut self, bytes: usize) -> bool {
        loop {
            if !self.collection_requested && self.refill_buffer(bytes) {
                return true;
            }
            if let Some(has_room) = self.try_collect(false, bytes, 0) {
                return has_room;
            }
        }
    }

    /// Collects the nursery, and everything if `full` is set or that is due. It returns as `collect_for` does.
    pub fn collect(&mut self, full: bool) -> bool {
        loop {
            if let Some(has_room) = self.try_collect(full, 0, 0) {
                return has_room;
            }
        }
    }

    /// Afterwards `young_bytes` fit below the limit, and a large object of `old_bytes` starts no collection. It
    /// returns `None` if another thread has collected instead.
    fn try_collect(&mut self, full: bool, young_bytes: usize, old_bytes: usize) -> Option<bool> {
        let started = Instant::now();
        self.with_world_stopped(|thread| {
            thread.notify_observer(Event::Collecting);
            let is_verified = thread.heap.policy.wants_verifying(thread.heap.counters.collections + 1);
            if is_verified {
                thread.verify_heap("before");
            }
            let busy_threads = thread.with_all_threads(Heap::empty_nursery);
            let heap = &*thread.heap;
            let is_asked_for = full && old_bytes == 0;
            let full = full
                || heap.full_collection_requested
                || heap.policy.is_over_trigger(heap.old_bytes())
                || heap.policy.weak_pointers_want_full(heap.old_bytes() + heap.other_bytes())
                || heap.policy.stress_wants_full(heap.counters.collections)
                || heap.lacks_headroom(0);
            let mut has_room = !full || thread.collect_everything(old_bytes);
            if full {
                thread.heap.give_back_memory(is_asked_for);
                has_room &= thread.heap.regain_headroom();
            }
            thread.with_all_threads(|heap, all| all.iter_mut().for_each(|thread| thread.copy_counts(heap)));
            thread.heap.reset_nursery(busy_threads, young_bytes);
            if is_verified {
                thread.verify_heap("after");
            }
            thread.notify_observer(Event::Collected);
            thread.refill_buffer(young_bytes);
            thread.collection_requested = thread.heap.shortage.is_some();
            let pause = started.elapsed();
            thread.heap.collection_time += pause;
            thread.heap.longest_pause = thread.heap.longest_pause.max(pause);
            has_room
        })
    }

    #[cold]
    fn collect_everything(&mut self, coming_bytes: usize) -> bool {
        let mut marks = self.with_all_threads(Heap::mark);
        let pins = self.pinned_words();
        let heap = &mut *self.heap;
        let old_top = heap.old_top;
        let (new_top, gaps) = compact::compact(&mut marks, &pins, old_top);
        heap.gap_bytes = gaps.iter().map(|gap| gap.len()).sum();
        heap.should_close_gaps = heap.gap_bytes > pins::TOLERATED_GAP_BYTES;
        gaps.into_iter().for_each(pins::empty_gap);
        (heap.old_top, heap.dirty_end) = (new_top, heap.dirty_end.max(old_top));
        heap.code.sweep(&marks.blocks);
        self.with_all_threads(|_, threads| threads.iter_mut().for_each(|thread| thread.frame_maps.clear()));
        self.sweep_records(|index| marks.records.contains(index));
        self.heap.policy.has_weak_pointers = marks.weak.has_weak_pointers;
        if marks.weak.has_weak_pointers || marks.weak.has_dropped_keys {
            // The library runs the finalizers that are due, and closes the streams that were dropped.
            self.interrupt();
        }

        let heap = &mut *self.heap;
        heap.counters.full_collections += 1;
        heap.full_collection_requested = false;
        let room = heap.room();
        let coming_bytes = if coming_bytes <= room { coming_bytes } else { 0 };
        heap.policy.note_full_collection(heap.old_bytes() + coming_bytes, heap.other_bytes(), heap.nursery.shares);
        heap.records.plan(room);
        if heap.records.are_too_many() {
            heap.shortage = Some(Shortage::Symbols);
        } else if heap.code.is_nearly_full() {
            heap.shortage = Some(Shortage::Code);
        }
        room > 0
    }

    pub fn heap_limit(&self) -> usize {
        self.heap.policy.limit()
    }

    /// It leaves out what other threads have in their present buffers.
    pub fn heap_usage(&self) -> Usage {
        let (heap, young) = (&self.heap, self.heap.nursery.bytes_in_use + self.filled_buffer().len());
        Usage {
            bytes_in_use: young + heap.old_bytes() + heap.other_bytes(),
            bytes_allocated: young + heap.bytes_allocated,
            collection_time: heap.collection_time,
            longest_pause: heap.longest_pause,
        }
    }
}
