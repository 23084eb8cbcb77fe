//! The second half of a full collection: sliding the live objects to the start of the old space, in their order.
//!
//! An object's new address follows from the number of live words below it, so one pass both updates and moves.

use super::Bitmap;
use super::extent::{Extent, Place};
use super::mark::{Marks, is_old, word_index};
use crate::Value;
use crate::layout::space;
use crate::symbols::{record_at, record_slots};

struct Forwarding<'a> {
    live: &'a Bitmap,
    /// Nothing below the first dead word moves.
    first_dead: usize,
    /// For each word of the bitmap from the one with `first_dead` on, the number of dead words before it.
    dead_before: Vec<usize>,
}

impl Forwarding<'_> {
    fn new(live: &Bitmap) -> Forwarding<'_> {
        let first_dead = live.next(0, false).expect("the bit after the last word is clear");
        let count_before =
            |dead: &mut usize, word: &u64| Some(std::mem::replace(dead, *dead + word.count_zeros() as usize));
        let dead_before = live.words()[first_dead / 64..].iter().scan(0, count_before).collect();
        Forwarding { live, first_dead, dead_before }
    }

    /// Stores the new address of `value`, if it is an object that moves.
    #[inline(always)]
    fn update(&self, place: Place, value: Value) {
        if is_old(value) && word_index(value.address()) > self.first_dead {
            let index = word_index(value.address());
            let dead_nearby = (!self.live.words()[index / 64] & ((1 << (index % 64)) - 1)).count_ones() as usize;
            let dead = self.dead_before[index / 64 - self.first_dead / 64] + dead_nearby;
            place.set(Value::from_bits(value.bits() - 8 * dead as u64));
        }
    }
}

/// Compacts the old space, which ends at `top`, and returns where it ends now.
pub(super) fn compact(marks: &Marks, top: usize) -> usize {
    let forwarding = Forwarding::new(&marks.words);
    if marks.words.next(forwarding.first_dead, true).is_none() {
        return space::OLD.start + 8 * forwarding.first_dead;
    }
    marks.outside.iter().for_each(|&(place, value)| forwarding.update(place, value));
    for record in marks.records.ones().map(record_at) {
        for &index in record_slots(record) {
            forwarding.update(Place(record.address()).plus(index), record.slot(index));
        }
    }

    let base = Place(space::OLD.start);
    let (mut target, mut scanned) = (base, 0);
    while let Some(start) = marks.words.next(scanned, true) {
        scanned = marks.words.next(start, false).unwrap_or(word_index(top));
        let mut object = base.plus(start);
        while object.0 < base.plus(scanned).0 {
            let extent = Extent::of(object.0);
            extent.for_each_place(object, |place| forwarding.update(place, place.get()));
            object = object.plus(extent.words);
        }
        if target != base.plus(start) {
            base.plus(start).copy_to(target, scanned - start);
        }
        target = target.plus(scanned - start);
    }
    target.0
}
