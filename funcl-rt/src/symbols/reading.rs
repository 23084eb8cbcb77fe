//! Looking names up without the heap's lock.
//!
//! Nothing moves or dies while a thread is in a primitive, so a search beside a change is harmless, but its answer may
//! be wrong. A change that takes more than one store therefore counts itself, and a search that overlaps one is
//! repeated under the lock.

use std::sync::atomic::{AtomicUsize, Ordering, fence};

use crate::{Locked, Thread};

/// It is odd while a change is under way.
static CHANGES: AtomicUsize = AtomicUsize::new(0);

impl Locked<'_> {
    /// Runs a change that could mislead a search. Such changes do not nest.
    pub(super) fn rearranging(&mut self, change: impl FnOnce(&mut Self)) {
        let before = CHANGES.load(Ordering::Relaxed);
        CHANGES.store(before + 1, Ordering::Relaxed);
        fence(Ordering::Release);
        change(self);
        CHANGES.store(before + 2, Ordering::Release);
    }
}

impl Thread {
    /// What the search would have found under the lock, at some moment during the call.
    #[inline(always)]
    pub(super) fn searching<R>(&self, search: impl Fn() -> R) -> R {
        loop {
            let before = CHANGES.load(Ordering::Acquire);
            let found = search();
            fence(Ordering::Acquire);
            if before.is_multiple_of(2) && CHANGES.load(Ordering::Relaxed) == before {
                return found;
            }
            self.lock_heap();
        }
    }
}
