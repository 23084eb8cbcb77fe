//! The nursery, and the buffers of it from which threads allocate.
//!
//! A thread that is alone gets all of it at once. Otherwise a thread's buffers grow with what it has allocated since
//! the last collection, so that a busy one seldom comes back and an idle one wastes little.

use std::ops::Range;

use super::Heap;
use super::extent::Place;
use crate::layout::space;
use crate::machine::sampling::Event;
use crate::os::{HUGE_PAGE_BYTES, Region};
use crate::threads::ThreadId;
use crate::{Thread, Value};

/// A buffer starts at a multiple of this.
const GRANULE: usize = 32 << 10;
/// A thread's buffers grow to this part of its share of the budget.
const BUFFERS_PER_SHARE: usize = 4;
const LARGEST_BUDGET: usize = 128 << 20;
/// How far Rust can allocate past the budget before it turns to the old space.
const SLACK: usize = 1 << 20;
/// An object of this size that does not fit in a thread's buffer goes to the old space.
pub(super) const LARGE_BYTES: usize = 256 << 10;
/// What stress leaves in an emptied nursery: a pointer that faults, so that a stale reference shows at once.
const POISON: u8 = 0xDB;

pub(super) struct Nursery {
    region: Region,
    /// Who has each of the granules that are handed out.
    owners: Vec<ThreadId>,
    /// A collection is due when the buffers reach this address.
    budget_end: usize,
    /// The budget that the policy asks for, which the system may have no room for.
    pub wanted_budget: usize,
    /// How many threads the budget is meant for.
    pub shares: usize,
    /// The bytes of objects in the buffers that threads have given up.
    pub bytes_in_use: usize,
}

impl Nursery {
    pub fn new(budget: usize) -> Nursery {
        let region = Region::data(space::NURSERY, space::NURSERY.start);
        let budget_end = space::NURSERY.start + budget;
        Nursery { region, owners: Vec::new(), budget_end, wanted_budget: budget, shares: 1, bytes_in_use: 0 }
    }

    /// It must be empty.
    pub fn give_back_memory(&mut self) {
        self.region.shrink(space::NURSERY.start);
    }

    pub fn top(&self) -> usize {
        space::NURSERY.start + GRANULE * self.owners.len()
    }

    /// Whether the value points into one of that thread's buffers.
    #[inline(always)]
    pub fn belongs_to(&self, value: Value, owner: ThreadId) -> bool {
        self.owners.get((value.bits() as usize - space::NURSERY.start) / GRANULE) == Some(&owner)
    }

    /// Overwrites the buffers. One that is alone is full only as far as its objects go.
    pub fn poison(&self) {
        let bytes = if self.owners.len() == 1 { self.bytes_in_use } else { self.top() - space::NURSERY.start };
        Place(space::NURSERY.start).fill(POISON, bytes);
    }

    /// The size of the next buffer for a thread that has allocated so much since the last collection. A large one ends
    /// with a huge page, because threads that touch a new page together both wait for it to be cleared.
    fn shared_buffer_bytes(&self, allocated: usize) -> usize {
        let bytes = allocated.min((self.budget_end - space::NURSERY.start) / self.shares / BUFFERS_PER_SHARE);
        if bytes < HUGE_PAGE_BYTES / 2 { bytes } else { HUGE_PAGE_BYTES - self.top() % HUGE_PAGE_BYTES }
    }

    fn hand_out(&mut self, owner: ThreadId, bytes: usize) -> Range<usize> {
        let start = self.top();
        self.owners.resize(self.owners.len() + bytes.div_ceil(GRANULE), owner);
        self.region.reach(self.top());
        start..self.top()
    }
}

impl Heap {
    /// Empties the nursery, whose buffers have been given up. It then has room for at least `bytes`.
    pub(super) fn reset_nursery(&mut self, busy_threads: usize, bytes: usize) {
        let idle_bytes = if self.policy.stress.is_some() { 0 } else { GRANULE * (self.threads.len() - 1) };
        self.nursery.wanted_budget = (self.policy.budget_for(busy_threads) + idle_bytes).min(LARGEST_BUDGET);
        let budget = self.nursery.wanted_budget.min(self.affordable_budget());
        let nursery = &mut self.nursery;
        nursery.owners.clear();
        (nursery.shares, nursery.bytes_in_use) = (busy_threads, 0);
        nursery.budget_end = space::NURSERY.start + budget.max(bytes);
    }
}

impl Thread {
    /// The part of its present buffer that the thread has filled.
    pub(super) fn filled_buffer(&self) -> Range<usize> {
        self.allocation_buffer.start..self.allocation_pointer
    }

    /// Leaves the thread without a buffer, and returns how many bytes of it were in use.
    pub(super) fn give_up_buffer(&mut self) -> usize {
        let bytes = self.filled_buffer().len();
        self.allocation_buffer = space::NURSERY.start..space::NURSERY.start;
        (self.allocation_pointer, self.allocation_limit) = (space::NURSERY.start, space::NURSERY.start);
        bytes
    }

    fn take_buffer(&mut self, bytes: usize) {
        let (filled, id) = (self.give_up_buffer(), self.id);
        self.bytes_in_nursery += filled;
        self.heap.nursery.bytes_in_use += filled;
        self.allocation_buffer = self.heap.nursery.hand_out(id, bytes);
        self.allocation_pointer = self.allocation_buffer.start;
        self.allocation_limit = self.allocation_pointer + bytes;
    }

    /// Takes a buffer with room for `bytes`, unless a collection is due.
    pub(super) fn refill_buffer(&mut self, bytes: usize) -> bool {
        let left = self.heap.nursery.budget_end.saturating_sub(self.heap.nursery.top());
        let wanted = if self.is_alone() { left } else { self.heap.nursery.shared_buffer_bytes(self.bytes_in_nursery) };
        if bytes <= left && self.heap.observer.is_some_and(|observer| observer.samples_allocation) {
            self.take_sampled_buffer(bytes, left);
        } else if bytes <= left {
            self.take_buffer(wanted.max(bytes).max(1).next_multiple_of(GRANULE).min(left));
        }
        bytes <= left
    }

    /// The object that ends a small buffer stands for all in it. Sizes vary, so that no loop keeps step with them.
    fn take_sampled_buffer(&mut self, bytes: usize, left: usize) {
        let between = self.filled_buffer().len().saturating_sub(std::mem::replace(&mut self.sampled_bytes, bytes));
        self.notify_observer(Event::Allocating(between + bytes));
        let scatter = (self.heap.nursery.top() / GRANULE).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54;
        self.take_buffer((bytes + GRANULE - 16 * scatter).min(left));
    }

    /// The address of room that does not fit below the limit. If it is in the old space, it is cleared.
    #[cold]
    pub fn allocate_past_limit(&mut self, words: usize) -> usize {
        let bytes = 8 * words;
        if bytes >= LARGE_BYTES {
            return self.allocate_old(words);
        }
        if self.collection_requested || !self.refill_buffer(bytes) {
            self.collection_requested = true;
            if self.allocation_pointer + bytes > self.allocation_buffer.end {
                if self.heap.nursery.top() + bytes > self.heap.nursery.budget_end + SLACK {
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
        self.heap.hold();
        self.flush_remembered();
        let filled = self.give_up_buffer();
        self.heap.nursery.bytes_in_use += filled;
        let heap = &mut *self.heap;
        self.remembered.words().for_each(|word| heap.remembered.add(word));
    }
}
