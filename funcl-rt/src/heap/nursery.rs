//! The nursery, and the buffers of it from which threads allocate.
//!
//! A thread that is alone gets all of it at once. Otherwise a thread's buffers grow with what it has allocated since
//! the last collection, so that a busy one seldom comes back and an idle one wastes little.

use std::ops::Range;

use super::{Heap, Place, ThreadId};
use crate::os::{HUGE_PAGE_BYTES, Region};
use crate::value::Value;
use funcl_abi::space;

/// A buffer starts at a multiple of this.
pub(crate) const GRANULE: usize = 32 << 10;
/// A thread's buffers grow to this part of its share of the budget.
const BUFFERS_PER_SHARE: usize = 4;
const LARGEST_BUDGET: usize = 128 << 20;
/// So much stays mapped when the nursery shrinks.
const KEPT_BYTES: usize = 8 << 20;
/// How far Rust can allocate past the budget before it turns to the old space.
pub(crate) const SLACK: usize = 1 << 20;
/// An object of this size that does not fit in a thread's buffer goes to the old space.
pub(crate) const LARGE_BYTES: usize = 256 << 10;
/// What stress leaves in an emptied nursery: a pointer that faults, so that a stale reference shows at once.
const POISON: u8 = 0xDB;

pub(crate) struct Nursery {
    region: Region,
    /// Who has each of the granules that are handed out.
    owners: Vec<ThreadId>,
    /// A collection is due when the buffers reach this address.
    pub budget_end: usize,
    /// The budget that the policy asks for, which the system may have no room for.
    pub wanted_budget: usize,
    /// How many threads the budget is meant for.
    pub shares: usize,
    /// What the policy last asked for each of them.
    share_bytes: usize,
    /// The bytes of objects in the buffers that threads have given up.
    pub bytes_in_use: usize,
}

impl Nursery {
    pub fn new(budget: usize) -> Nursery {
        let region = Region::data(space::NURSERY, space::NURSERY.start);
        let budget_end = space::NURSERY.start + budget;
        Nursery {
            region,
            owners: Vec::new(),
            budget_end,
            wanted_budget: budget,
            shares: 1,
            share_bytes: budget,
            bytes_in_use: 0,
        }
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
    pub fn shared_buffer_bytes(&self, allocated: usize) -> usize {
        let bytes = allocated.min((self.budget_end - space::NURSERY.start) / self.shares / BUFFERS_PER_SHARE);
        if bytes < HUGE_PAGE_BYTES / 2 { bytes } else { HUGE_PAGE_BYTES - self.top() % HUGE_PAGE_BYTES }
    }

    pub fn hand_out(&mut self, owner: ThreadId, bytes: usize) -> Range<usize> {
        let start = self.top();
        self.owners.resize(self.owners.len() + bytes.div_ceil(GRANULE), owner);
        self.region.reach(self.top());
        start..self.top()
    }
}

impl Heap {
    /// Empties the nursery, whose buffers have been given up. It then has room for at least `bytes`.
    pub(crate) fn reset_nursery(&mut self, busy_threads: usize, bytes: usize) {
        let idle_bytes = if self.policy.stress.is_some() { 0 } else { GRANULE * (self.threads.len() - 1) };
        self.nursery.wanted_budget = (self.policy.budget_for(busy_threads) + idle_bytes).min(LARGEST_BUDGET);
        let budget = self.nursery.wanted_budget.min(self.affordable_budget());
        let nursery = &mut self.nursery;
        nursery.owners.clear();
        (nursery.shares, nursery.bytes_in_use) = (busy_threads, 0);
        nursery.budget_end = space::NURSERY.start + budget.max(bytes);
        // The policy is slow to shrink it, whereas the number of busy threads can change at every collection.
        if self.policy.nursery_bytes() < std::mem::replace(&mut nursery.share_bytes, self.policy.nursery_bytes()) {
            nursery.region.shrink(nursery.budget_end.max(space::NURSERY.start + KEPT_BYTES));
        }
    }
}
