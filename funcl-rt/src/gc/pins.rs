//! Pinned vectors, whose addresses C may hold.
//!
//! A vector is pinned while a special binding of some thread holds it in a cons after the unbound marker, which no
//! program can make. So a pin costs one binding, and any exit undoes it. Lisp first moves the vector out of the nursery.
//! A static vector is made in the old space, and is pinned for as long as [`Global::StaticVectors`] holds it.

use std::ops::Range;

use super::extent::Place;
use super::mark::{is_old, word_index};
use crate::layout::{Kind, slot};
use crate::symbols::Global;
use crate::{Thread, Value, os};

pub(super) const TOLERATED_GAP_BYTES: usize = 64 << 20;

fn pinned_word(binding: Value) -> Option<usize> {
    let is_pin = binding.is_cons() && binding.slot(slot::cons::CAR) == Value::UNBOUND;
    is_pin.then(|| binding.slot(slot::cons::CDR)).and_then(old_word)
}

fn old_word(vector: Value) -> Option<usize> {
    (vector.is_pointer() && is_old(vector)).then(|| word_index(vector.address()))
}

impl Thread {
    /// Empties the nursery before a vector is pinned, and returns as [`Thread::collect`] does. If every full collection
    /// met a new pin at the top of the old space, the gaps would grow for ever, so it may also collect everything.
    pub fn collect_before_pinning(&mut self) -> bool {
        let full = self.heap.should_close_gaps;
        let has_room = self.collect(full);
        self.heap.should_close_gaps &= !full;
        has_room
    }

    /// A vector of zeros that can be pinned at once, or `None` if there is no room. It is a safepoint.
    /// The address of its first element is a multiple of `alignment`, which is a multiple of 8.
    pub fn pinnable_vector(&mut self, kind: Kind, length: usize, alignment: usize) -> Option<Value> {
        let is_ready = !self.heap.should_close_gaps || self.collect_before_pinning();
        if !is_ready || length >> 56 != 0 || !self.make_room_for(kind.vector_words(length) + alignment / 8) {
            return None;
        }
        let data = self.heap.old_top + 8 * slot::vector::DATA;
        let padding = (data.next_multiple_of(alignment) - data) / 8;
        if padding > 0 {
            Place(self.allocate_old(padding)).fill_with_dead_object(padding);
        }
        Some(self.old_vector(kind, length).value())
    }

    /// The words of the old space at which pinned vectors start, in order. The world must be stopped.
    pub(super) fn pinned_words(&mut self) -> Vec<usize> {
        let table = Some(self.global(Global::StaticVectors)).filter(|table| !table.is_nil());
        let statics = table.into_iter().flat_map(|table| table.to_vector().values().iter().copied());
        let mut words: Vec<usize> = statics.filter_map(old_word).collect();
        self.with_all_threads(|heap, threads| {
            for thread in threads {
                let shadowed = thread.chain_slots().map(|slot| Place(slot as usize).get());
                let current = thread.bindings[..heap.counters.binding_count].iter().copied();
                words.extend(current.chain(shadowed).filter_map(pinned_word));
            }
        });
        words.sort_unstable();
        words.dedup();
        words
    }
}

/// Gives the memory of a gap back, and leaves one dead object there so that the space can still be walked.
pub(super) fn empty_gap(gap: Range<usize>) {
    // SAFETY: No live object lies in a gap.
    unsafe { os::discard(gap.clone()) };
    Place(gap.start).fill_with_dead_object(gap.len() / 8);
}
