//! The minor collection, which copies every live object of the nursery to the end of the old space.
//!
//! It copies depth first, so that a list or a tree ends up in the order in which a program walks it.

use super::extent::{Extent, Place};
use crate::layout::{space, tag};
use crate::{Thread, Value};

/// The nursery is the lowest space, so one comparison is enough.
#[inline(always)]
fn is_young(value: Value) -> bool {
    (value.bits() < space::NURSERY.end as u64) & value.is_pointer()
}

struct Copier {
    /// Where the first copy went. Nothing in the nursery can point there or beyond, except a forwarding address.
    first_copy: u64,
    top: Place,
    /// Words of the copies that still hold young values.
    pending: Vec<Place>,
}

impl Copier {
    #[inline(always)]
    fn visit(&mut self, root: Place) {
        if is_young(root.get()) {
            self.evacuate(root);
        }
    }

    /// Copies all that the young value in `place` leads to.
    fn evacuate(&mut self, mut place: Place) {
        let (first_copy, mut top) = (self.first_copy, self.top);
        loop {
            let value = place.get();
            let original = Place(value.address());
            original.prefetch_around();
            let first = original.get();
            let mut next = None;
            if (first.bits() >= first_copy) & first.is_pointer() {
                place.set(first);
            } else {
                let copy = top;
                let forwarding = Value::from_bits(copy.0 as u64 | value.bits() & tag::MASK);
                let mut note = |word: Place, contents: Value| {
                    if is_young(contents)
                        && let Some(later) = next.replace(word)
                    {
                        self.pending.push(later);
                    }
                };
                if value.is_cons() {
                    let rest = original.plus(1).get();
                    top = top.plus(2);
                    copy.set(first);
                    copy.plus(1).set(rest);
                    note(copy.plus(1), rest);
                    note(copy, first);
                } else {
                    let extent = Extent::of(original.0);
                    top = top.plus(extent.words);
                    copy_words(original, copy, extent.words);
                    extent.value_slots().rev().for_each(|index| note(copy.plus(index), original.plus(index).get()));
                }
                original.set(forwarding);
                place.set(forwarding);
            }
            match next.or_else(|| self.pending.pop()) {
                Some(word) => place = word,
                None => break,
            }
        }
        self.top = top;
    }
}

/// Most objects are so short that a call of `memmove` would cost more than the copy.
#[inline(always)]
fn copy_words(from: Place, to: Place, words: usize) {
    const SHORT: usize = 6;
    if words > SHORT {
        return from.copy_to(to, words);
    }
    for index in 0..SHORT {
        if index < words {
            to.plus(index).set(from.plus(index).get());
        }
    }
}

impl Thread {
    /// Empties the nursery. It returns a measure of the work, in bytes: what it copied and the roots that it read.
    pub(super) fn collect_nursery(&mut self) -> usize {
        const FRAME_COST: usize = 16;
        let start = self.heap.old_top;
        self.heap.old.reach(start + self.nursery_bytes_in_use());
        let mut copier = Copier { first_copy: start as u64, top: Place(start), pending: Vec::new() };

        let frames = self.for_each_root(self.old_roots, |root| copier.visit(root), |_| {});
        self.old_roots = self.roots.len();
        self.flush_remembered();
        self.heap.remembered.iter().for_each(|&word| copier.visit(Place(word)));
        self.heap.forget_remembered();

        self.heap.old_top = copier.top.0;
        copier.top.0 - start + FRAME_COST * frames
    }
}
