//! Where a thread's objects go: its buffer of the nursery, or the old space.
//!
//! Allocating from Rust never collects: it sets `collection_requested`, which the next safepoint honours.

use std::ops::Range;

use funcl_abi::space;

use super::Thread;
use crate::heap::{Event, GRANULE, Heap, LARGE_BYTES, Place, SLACK, Usage};
use crate::value::Value;

impl Thread {
    /// The part of its present buffer that the thread has filled.
    fn filled_buffer(&self) -> Range<usize> {
        self.allocation_buffer.start..self.allocation_pointer
    }

    /// Leaves the thread without a buffer, and returns how many bytes of it were in use.
    pub(crate) fn give_up_buffer(&mut self) -> usize {
        let bytes = self.filled_buffer().len();
        self.allocation_buffer = space::NURSERY.start..space::NURSERY.start;
        (self.allocation_pointer, self.allocation_limit) = (space::NURSERY.start, space::NURSERY.start);
        bytes
    }

    fn take_buffer(&mut self, bytes: usize) {
        let (filled, id) = (self.give_up_buffer(), self.id);
        self.bytes_in_nursery += filled;
        self.lock_heap_mut().nursery.bytes_in_use += filled;
        self.allocation_buffer = self.lock_heap_mut().nursery.hand_out(id, bytes);
        self.allocation_pointer = self.allocation_buffer.start;
        self.allocation_limit = self.allocation_pointer + bytes;
    }

    /// Takes a buffer with room for `bytes`, unless a collection is due.
    pub(crate) fn refill_buffer(&mut self, bytes: usize) -> bool {
        let left = self.lock_heap().nursery.budget_end.saturating_sub(self.lock_heap().nursery.top());
        let wanted =
            if self.is_alone() { left } else { self.lock_heap().nursery.shared_buffer_bytes(self.bytes_in_nursery) };
        if bytes <= left && self.lock_heap().observer.is_some_and(|observer| observer.samples_allocation) {
            self.take_sampled_buffer(bytes, left);
        } else if bytes <= left {
            self.take_buffer(wanted.max(bytes).max(1).next_multiple_of(GRANULE).min(left));
        }
        bytes <= left
    }

    /// The object that ends a small buffer stands for all in it. Sizes vary, so that no loop keeps step with them.
    fn take_sampled_buffer(&mut self, bytes: usize, left: usize) {
        let between = self.filled_buffer().len().saturating_sub(std::mem::replace(&mut self.sampled_bytes, bytes));
        self.lock_heap().notify_observer(self, Event::Allocating(between + bytes));
        let scatter = (self.lock_heap().nursery.top() / GRANULE).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54;
        self.take_buffer((bytes + GRANULE - 16 * scatter).min(left));
    }

    /// The address of room that does not fit below the limit. If it is in the old space, it is cleared.
    #[cold]
    pub(super) fn allocate_past_limit(&mut self, words: usize) -> usize {
        let bytes = 8 * words;
        if bytes >= LARGE_BYTES {
            return self.allocate_old(words);
        }
        if self.collection_requested || !self.refill_buffer(bytes) {
            self.collection_requested = true;
            if self.allocation_pointer + bytes > self.allocation_buffer.end {
                if self.lock_heap().nursery.top() + bytes > self.lock_heap().nursery.budget_end + SLACK {
                    return self.allocate_old(words);
                }
                self.take_buffer(bytes);
            }
        }
        self.allocation_pointer += bytes;
        self.allocation_pointer - bytes
    }

    /// Leaves to the heap what the collector must still know when the thread has ended.
    pub(crate) fn hand_over_to_heap(&mut self) {
        self.lock_heap();
        self.flush_remembered();
        let filled = self.give_up_buffer();
        self.lock_heap_mut().nursery.bytes_in_use += filled;
        let heap = self.lock.take_mut();
        self.remembered.words().for_each(|word| heap.remembered.add(word));
    }

    /// Renews what the thread knows of the heap without its lock.
    pub(crate) fn copy_from(&mut self, heap: &Heap) {
        self.globals = heap.globals;
        self.collections = [heap.counters.collections, heap.counters.full_collections].map(Value::from_index);
    }

    pub fn request_full_collection(&mut self) {
        self.lock_heap_mut().full_collection_requested = true;
        self.collection_requested = true;
    }

    pub(crate) fn allocate_old(&mut self, words: usize) -> usize {
        self.lock_heap().notify_observer(self, Event::Allocating(8 * words));
        let heap = self.lock.take_mut();
        let start = heap.old_top;
        heap.old_top += 8 * words;
        heap.bytes_allocated += 8 * words;
        let was_refused = !heap.old.try_reach(heap.old_top);
        heap.old.reach(heap.old_top);
        Place(start).fill(0, heap.old_top.min(heap.dirty_end).saturating_sub(start));
        self.collection_requested |= was_refused || heap.policy.is_over_trigger(heap.old_bytes());
        start
    }

    /// Whether an object of that size can be allocated without a collection.
    #[inline]
    pub fn has_room(&mut self, words: usize) -> bool {
        let bytes = words.saturating_mul(8);
        bytes < LARGE_BYTES || {
            let heap = self.lock.take_mut();
            bytes <= heap.room() && heap.old.try_reach(heap.old_top + bytes) && !heap.lacks_headroom(bytes)
        }
    }

    /// It leaves out what other threads have in their present buffers.
    pub fn heap_usage(&self) -> Usage {
        let (heap, young) = (self.lock_heap(), self.lock_heap().nursery.bytes_in_use + self.filled_buffer().len());
        Usage {
            bytes_in_use: young + heap.old_bytes() + heap.other_bytes(),
            bytes_allocated: young + heap.bytes_allocated,
            collection_time: heap.collection_time,
            longest_pause: heap.longest_pause,
        }
    }
}
