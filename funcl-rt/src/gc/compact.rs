//! The second half of a full collection: sliding the live objects to the start of the old space, in their order.
//!
//! An object's new address follows from the number of live words below it, so one pass both updates and moves. A pinned
//! vector stays, and what follows it slides only as far as that. Threads that have marked in parallel share
//! out this pass too.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use funcl_abi::{slot, space};

use super::mark::{Marks, record_at};
use crate::bitmap::Bitmap;
use crate::heap::{Place, PlainInstance, ThreadId, word_index};
use crate::target::instructions::counting_bits_quickly;
use crate::thread::in_parallel;
use crate::value::{Value, record_slots};

/// Into how many tasks the updating is divided, at most.
const PARTS: usize = 64;
/// How much of the start of the space may stay dead: so many words, and then one in so many.
const TOLERATED_WORDS: usize = 1 << 15;
const TOLERATED_PART: usize = 16;

struct Forwarding<'a> {
    live: &'a Bitmap,
    /// Nothing below the first dead word moves.
    first_dead: usize,
    /// For each word of the bitmap from the one with `first_dead` on, the number of dead words before it.
    dead_before: Vec<usize>,
    /// Where each pinned vector above `first_dead` starts, with the number of dead words before it.
    pins: Vec<(usize, usize)>,
}

impl Forwarding<'_> {
    fn new<'a>(live: &'a Bitmap, pins: &[usize]) -> Forwarding<'a> {
        let first_dead = live.next(0, false).expect("the bit after the last word is clear");
        let count_before =
            |dead: &mut usize, word: &u64| Some(std::mem::replace(dead, *dead + word.count_zeros() as usize));
        let dead_before = live.words()[first_dead / 64..].iter().scan(0, count_before).collect();
        let mut it = Forwarding { live, first_dead, dead_before, pins: Vec::new() };
        it.pins = pins.iter().filter(|&&pin| pin > first_dead).map(|&pin| (pin, it.dead_below(pin))).collect();
        it
    }

    #[inline(always)]
    fn dead_below(&self, index: usize) -> usize {
        let dead_nearby = (!self.live.words()[index / 64] & ((1 << (index % 64)) - 1)).count_ones() as usize;
        self.dead_before[index / 64 - self.first_dead / 64] + dead_nearby
    }

    /// How many of the dead words below that one stay in gaps.
    #[cold]
    fn unused_below(&self, index: usize) -> usize {
        self.pins[..self.pins.partition_point(|&(pin, _)| pin <= index)].last().map_or(0, |&(_, dead)| dead)
    }

    /// Stores the new address of `value`, if it is an object that moves.
    #[inline(always)]
    fn update(&self, place: Place, value: Value) {
        if value.bits() as usize >= space::OLD.start + 8 * self.first_dead && value.is_pointer() {
            let index = word_index(value.address());
            let dead = self.dead_below(index) - if self.pins.is_empty() { 0 } else { self.unused_below(index) };
            place.set_bits(value.bits() - 8 * dead as u64);
        }
    }

    /// Updates the objects that fill a run of words. Counting the dead words is most of the work.
    fn update_run(&self, words: Range<usize>) {
        counting_bits_quickly(
            #[inline(always)]
            || self.update_objects(words),
        );
    }

    #[inline(always)]
    fn update_objects(&self, words: Range<usize>) {
        let [mut object, end] = [words.start, words.end].map(|index| Place(space::OLD.start).plus(index));
        let (update, mut plain) = (|place: Place| self.update(place, place.get()), PlainInstance::NONE);
        while object.0 < end.0 {
            if plain.is_like(object) {
                (slot::instance::SLOTS..plain.words).for_each(|index| update(object.plus(index)));
                object = object.plus(plain.words);
                continue;
            }
            plain = PlainInstance::of(object).unwrap_or(plain);
            let extent = object.extent();
            object.for_each_value(&extent, update);
            object = object.plus(extent.words);
        }
    }

    /// The runs of live words within a range.
    fn runs(&self, mut words: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.live.next_below(words.start, true, words.end)?;
            words.start = self.live.next_below(start, false, words.end).unwrap_or(words.end);
            Some(start..words.start)
        })
    }

    /// Updates the live objects below the word `end`, in parts that start at landmarks. With `moving`, which needs
    /// there to be no pins, each part then moves as soon as those before it have made room.
    fn update_in_parallel(&self, landmarks: &[usize], end: usize, moving: bool) {
        let starts = landmarks.iter().copied().step_by(landmarks.len().div_ceil(PARTS));
        let bounds: Vec<_> = [0].into_iter().chain(starts).chain([end]).collect();
        let (taken, moved, base) = (AtomicUsize::new(0), AtomicUsize::new(0), Place(space::OLD.start));
        let do_next_part = |(): &mut ()| {
            let number = taken.fetch_add(1, Ordering::Relaxed);
            let runs = || self.runs(bounds[number]..bounds[number + 1]);
            runs().for_each(|run| self.update_run(run));
            if moving {
                while moved.load(Ordering::Acquire) != number {
                    std::thread::yield_now();
                }
                for run in runs().filter(|run| run.start > self.first_dead) {
                    base.plus(run.start).copy_to(base.plus(run.start - self.dead_below(run.start)), run.len());
                }
                moved.store(number + 1, Ordering::Release);
            }
        };
        // SAFETY: A task writes only to its own part, and to earlier ones that are finished.
        unsafe { in_parallel(&mut vec![(ThreadId::default(), ()); bounds.len() - 1], do_next_part) };
    }
}

/// Copiers that work in parallel leave small holes, and to close those would move everything. This fills the holes with
/// dead objects that count as live, for as long as they are a small part of the space so far.
fn keep_dense_start(live: &mut Bitmap) {
    let (mut scanned, mut dead) = (0, 0);
    while let Some(start) = live.next(scanned, false)
        && let Some(end) = live.next(start, true)
        && dead + end - start <= TOLERATED_WORDS + end / TOLERATED_PART
    {
        Place(space::OLD.start).plus(start).fill_with_dead_object(end - start);
        live.set_range(start..end);
        (scanned, dead) = (end, dead + end - start);
    }
}

/// Compacts the old space, which ends at `top`, around the objects that start at the ascending words `pins`. It
/// returns where the space ends now, and the gaps that are left in it.
pub(super) fn compact(marks: &mut Marks, pins: &[usize], top: usize) -> (usize, Vec<Range<usize>>) {
    if !marks.landmarks.is_empty() {
        keep_dense_start(&mut marks.words);
    }
    let forwarding = Forwarding::new(&marks.words, pins);
    if marks.words.next(forwarding.first_dead, true).is_none() {
        return (space::OLD.start + 8 * forwarding.first_dead, Vec::new());
    }
    marks.outside.iter().for_each(|&(place, value)| forwarding.update(place, value));
    for record in marks.records.ones().map(record_at) {
        for &index in record_slots(record) {
            let place = Place(record.address()).plus(index);
            forwarding.update(place, place.get());
        }
    }

    let is_updated = !marks.landmarks.is_empty();
    if is_updated {
        forwarding.update_in_parallel(&marks.landmarks, word_index(top), pins.is_empty());
        if pins.is_empty() {
            return (top - 8 * forwarding.dead_below(word_index(top)), Vec::new());
        }
    }

    let base = Place(space::OLD.start);
    let (mut target, mut scanned) = (base, 0);
    let (mut pins, mut gaps, mut run_end) = (pins.iter().copied().peekable(), Vec::new(), 0);
    while let Some(start) = marks.words.next(scanned, true) {
        if pins.next_if_eq(&start).is_some() && target != base.plus(start) {
            gaps.push(target.0..base.plus(start).0);
            target = base.plus(start);
        }
        if run_end <= start {
            run_end = marks.words.next(start, false).unwrap_or(word_index(top));
        }
        scanned = pins.peek().map_or(run_end, |&pin| pin.min(run_end));
        if !is_updated {
            forwarding.update_run(start..scanned);
        }
        if target != base.plus(start) {
            base.plus(start).copy_to(target, scanned - start);
        }
        target = target.plus(scanned - start);
    }
    (target.0, gaps)
}
