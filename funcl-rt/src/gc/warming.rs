//! Brings young lists into the cache before they are copied.
//!
//! A program that pushes onto many lists by turns, as onto the entries of a table, scatters their conses over the
//! nursery. Copying follows one list at a time, and would wait for each cons. Following several at once overlaps the
//! waits.

use funcl_abi::slot;

use crate::heap::Place;
use crate::value::Value;

/// About as many loads as a processor can wait for at once.
const LISTS_AT_ONCE: usize = 16;
/// So many conses of each list still fit in the second-level cache.
const MOST_STEPS: usize = 64;

/// Visits each of the remembered words, soon after reading the young list that it holds.
#[inline(always)]
pub(super) fn for_each_warmed(words: impl Iterator<Item = usize>, mut visit: impl FnMut(Place)) {
    let mut words = words.map(Place).fuse();
    let mut batch = Vec::with_capacity(LISTS_AT_ONCE);
    loop {
        batch.extend(words.by_ref().take(LISTS_AT_ONCE));
        if batch.is_empty() {
            return;
        }
        warm(&batch);
        batch.drain(..).for_each(&mut visit);
    }
}

fn warm(batch: &[Place]) {
    let mut tails = [Value::NIL; LISTS_AT_ONCE];
    tails.iter_mut().zip(batch).for_each(|(tail, place)| *tail = place.get());
    for _ in 0..MOST_STEPS {
        let mut unfinished = 0;
        for tail in tails.iter_mut().filter(|tail| tail.is_cons() && tail.is_young()) {
            *tail = Place(tail.address()).plus(slot::cons::CDR).get();
            unfinished += 1;
        }
        if unfinished < 2 {
            break;
        }
    }
    std::hint::black_box(tails);
}
