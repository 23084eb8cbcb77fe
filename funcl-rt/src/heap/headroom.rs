//! Noticing that the system has no more memory to give, while there is still room to collect and to say so.
//!
//! The heap holds a [`reserve`] for its next collection. What is left of it beyond the collector's tables is the spare
//! room. When the system refuses memory, the heap draws on the reserve, and the spare room shrinks: first the nursery
//! gets smaller, then a full collection is due, and if that does not help the heap is exhausted.

use super::Heap;
use crate::os::reserve;
use funcl_abi::space;

/// The heap is exhausted if a full collection leaves less spare room than this.
pub(crate) const AMPLE_BYTES: usize = 24 << 20;
/// This little calls for a full collection. The handlers of exhaustion can use half of it.
pub(crate) const SCANT_BYTES: usize = 16 << 20;
const SMALLEST_BUDGET: usize = 64 << 10;

impl Heap {
    /// Tops the reserve up for an old space that is `coming_bytes` larger, and returns the spare room.
    fn spare_bytes(&self, coming_bytes: usize) -> usize {
        // Marking and a remembered set each take two bits for a word. A table of symbols may double, too.
        let tables = (self.old_top - space::OLD.start + coming_bytes) / 16 + self.records.bytes_in_use() / 2;
        reserve::hold(tables + AMPLE_BYTES + 2 * self.nursery.wanted_budget).saturating_sub(tables)
    }

    /// Whether a full collection is due for want of memory, if the old space grows by so much.
    pub(crate) fn lacks_headroom(&self, coming_bytes: usize) -> bool {
        self.spare_bytes(coming_bytes) <= self.scant_bytes
    }

    /// After a full collection, returns whether the spare room is ample. If not, the handlers get half of it.
    pub(crate) fn regain_headroom(&mut self) -> bool {
        if self.spare_bytes(0) < AMPLE_BYTES {
            self.give_back_memory(true);
            self.nursery.give_back_memory();
        }
        let spare = self.spare_bytes(0);
        self.scant_bytes = if spare < AMPLE_BYTES { spare / 2 } else { SCANT_BYTES };
        spare >= AMPLE_BYTES
    }

    /// The largest nursery for which there is spare room, and as much again for its survivors.
    pub(crate) fn affordable_budget(&self) -> usize {
        let spare = self.spare_bytes(0);
        (spare.saturating_sub(AMPLE_BYTES) / 2).max(spare / 16).max(SMALLEST_BUDGET) / SMALLEST_BUDGET * SMALLEST_BUDGET
    }
}
