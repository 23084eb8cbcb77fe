//! When to collect: the size of the nursery, the growth of the old space, and the limit on both.

use std::cell::OnceCell;

use crate::os::{self, setting};

/// The nursery starts near the size of the second-level cache.
const SMALLEST_NURSERY: usize = 1 << 20;
/// Up to this size it need not find out how much memory there is.
const HARMLESS_NURSERY: usize = 4 << 20;
/// It grows past this only in step with the live data, or with a stack that takes long to read.
const MODEST_NURSERY: usize = 8 << 20;
const LARGEST_NURSERY: usize = 32 << 20;
/// The nursery shrinks after so many cheap collections in a row.
const PATIENCE: u32 = 16;
/// How much the old space can grow between full collections for each busy thread, at least.
const ALLOWANCE: usize = 16 << 20;
/// The same at the limit, where it is the room for the handlers of exhaustion.
const LAST_ALLOWANCE: usize = 8 << 20;
/// The address space that the stack, the nursery, the code and Rust need.
const OTHER_MAPPINGS: usize = 256 << 20;
/// While there are weak pointers, a full collection comes after at most so many times the live bytes.
const WEAK_POINTER_PERIOD: usize = 64;
/// Under stress, one collection in so many is full.
const STRESS_PERIOD: usize = 101;

pub(crate) struct Policy {
    nursery_bytes: usize,
    cheap_collections: u32,
    /// So many bytes in the old space call for a full collection.
    old_trigger: usize,
    /// The bytes between collections that `FUNCL_GC_STRESS` asks for.
    pub stress: Option<usize>,
    /// `FUNCL_GC_VERIFY` asks for one collection in so many to be verified.
    verify: Option<usize>,
    limit: OnceCell<usize>,
    pub has_weak_pointers: bool,
    /// The bytes that the nursery has taken since the last full collection.
    young_bytes: usize,
}

impl Policy {
    pub fn new() -> Policy {
        Policy {
            nursery_bytes: SMALLEST_NURSERY,
            cheap_collections: 0,
            old_trigger: ALLOWANCE,
            has_weak_pointers: false,
            young_bytes: 0,
            stress: setting("FUNCL_GC_STRESS", 1 << 10).map(|bytes| bytes.min(LARGEST_NURSERY)),
            verify: setting("FUNCL_GC_VERIFY", 1),
            limit: setting("FUNCL_HEAP_LIMIT", 1 << 20).map_or_else(OnceCell::new, OnceCell::from),
        }
    }

    pub fn nursery_bytes(&self) -> usize {
        self.stress.unwrap_or(self.nursery_bytes)
    }

    /// The size of the nursery for so many threads. It and its survivors must fit in the memory beyond the limit.
    pub fn budget_for(&self, busy_threads: usize) -> usize {
        match self.nursery_bytes() * busy_threads {
            bytes if bytes <= HARMLESS_NURSERY => bytes,
            bytes => bytes.min((self.limit() / 4).max(1).next_multiple_of(HARMLESS_NURSERY)),
        }
    }

    /// More live bytes than this are a condition.
    pub fn limit(&self) -> usize {
        *self.limit.get_or_init(|| {
            let stack = os::stack_limit().unwrap_or(0);
            let address_space = os::address_space_limit().saturating_sub(OTHER_MAPPINGS.saturating_add(stack)) / 4 * 3;
            (os::physical_memory() / 2).min(address_space).max(ALLOWANCE)
        })
    }

    pub fn is_over_trigger(&self, old_bytes: usize) -> bool {
        old_bytes > self.old_trigger
    }

    pub fn bytes_before_trigger(&self, old_bytes: usize) -> usize {
        self.old_trigger.saturating_sub(old_bytes)
    }

    /// Only a full collection breaks a weak pointer, and garbage that dies young would never bring one about.
    pub fn weak_pointers_want_full(&self, live_bytes: usize) -> bool {
        self.has_weak_pointers && self.young_bytes / WEAK_POINTER_PERIOD > live_bytes
    }

    pub fn wants_verifying(&self, collections: usize) -> bool {
        self.verify.is_some_and(|period| collections.is_multiple_of(period))
    }

    pub fn stresses_polls(&self) -> bool {
        self.stress == Some(0) && self.verify.is_some()
    }

    pub fn stress_wants_full(&self, collections: usize) -> bool {
        self.stress.is_some() && collections.is_multiple_of(STRESS_PERIOD)
    }

    /// A larger nursery gives objects longer to die, and a smaller one stays in the cache.
    pub fn note_minor_collection(&mut self, allocated: usize, work: usize) {
        self.young_bytes += allocated;
        if allocated < self.nursery_bytes / 2 {
            return;
        }
        self.cheap_collections = if work < allocated / 512 { self.cheap_collections + 1 } else { 0 };
        if work > allocated / 32 {
            let ceiling =
                (self.old_trigger / 8).max(work).max(self.nursery_bytes).clamp(MODEST_NURSERY, LARGEST_NURSERY);
            self.nursery_bytes = (2 * self.nursery_bytes).min(ceiling);
        } else if self.cheap_collections == PATIENCE {
            self.cheap_collections = 0;
            self.nursery_bytes = (self.nursery_bytes / 2).max(SMALLEST_NURSERY);
        }
    }

    /// The next full collection comes after three quarters of the bytes that this one had to read, so that their cost
    /// stays linear.
    pub fn note_full_collection(&mut self, old_bytes: usize, other_bytes: usize, busy_threads: usize) {
        let live = old_bytes + other_bytes;
        self.young_bytes = 0;
        let allowance = (live / 4 * 3).max(ALLOWANCE * busy_threads).min(self.limit().saturating_sub(live));
        self.old_trigger = old_bytes + allowance.max(LAST_ALLOWANCE);
    }
}
