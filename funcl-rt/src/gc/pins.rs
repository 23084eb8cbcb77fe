//! Pinned vectors, whose addresses C may hold.
//!
//! A vector is pinned while a special binding of some thread holds it in a cons after the unbound marker, which no
//! program can make. So a pin costs one binding, and any exit undoes it. Lisp first moves the vector out of the nursery.
//! A static vector is made in the old space, and is pinned for as long as [`Global::StaticVectors`] holds it.

use std::ops::Range;

use super::mark::is_old;
use crate::heap::{Global, Place, word_index};
use crate::{Thread, Value, os};
use funcl_abi::{Kind, slot};

pub(super) const TOLERATED_GAP_BYTES: usize = 64 << 20;

fn pinned_word(binding: Value) -> Option<usize> {
    let is_pin = binding.is_cons() && binding.slot(slot::cons::CAR) == Value::UNBOUND;
    is_pin.then(|| binding.slot(slot::cons::CDR)).and_then(old_word)
}

fn old_word(vector: Value) -> Option<usize> {
    (vector.is_pointer() && is_old(vector)).then(|| word_index(vector.address()))
}

/// Empties the nursery before a vector is pinned, and returns as [`super::collect`] does. If every full collection
/// met a new pin at the top of the old space, the gaps would grow for ever, so it may also collect everything.
pub(crate) fn collect_before_pinning(thread: &mut Thread) -> bool {
    let full = thread.lock_heap().should_close_gaps;
    let has_room = super::collect(thread, full);
    thread.lock_heap_mut().should_close_gaps &= !full;
    has_room
}

/// A vector of zeros that can be pinned at once, or `None` if there is no room. It is a safepoint.
/// The address of its first element is a multiple of `alignment`, which is a multiple of 8.
pub(crate) fn pinnable_vector(thread: &mut Thread, kind: Kind, length: usize, alignment: usize) -> Option<Value> {
    let is_ready = !thread.lock_heap().should_close_gaps || collect_before_pinning(thread);
    if !is_ready || length >> 56 != 0 || !super::make_room_for(thread, kind.vector_words(length) + alignment / 8) {
        return None;
    }
    let data = thread.lock_heap().old_top + 8 * slot::vector::DATA;
    let padding = (data.next_multiple_of(alignment) - data) / 8;
    if padding > 0 {
        Place(thread.allocate_old(padding)).fill_with_dead_object(padding);
    }
    Some(thread.old_vector(kind, length).value())
}

/// The words of the old space at which pinned vectors start, in order. The world must be stopped.
pub(super) fn pinned_words(thread: &mut Thread) -> Vec<usize> {
    let table = Some(thread.lock_heap().global(Global::StaticVectors)).filter(|table| !table.is_nil());
    let statics = table.into_iter().flat_map(|table| table.to_vector().values());
    let mut words: Vec<usize> = statics.filter_map(old_word).collect();
    thread.with_all_threads(|heap, threads| {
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

/// Gives the memory of a gap back, and leaves one dead object there so that the space can still be walked.
pub(super) fn empty_gap(gap: Range<usize>) {
    // SAFETY: No live object lies in a gap.
    unsafe { os::discard(gap.clone()) };
    Place(gap.start).fill_with_dead_object(gap.len() / 8);
}
