//! The minor collection, which copies every live object of the nursery to the end of the old space.
//!
//! It copies depth first, so that a list or a tree ends up in the order in which a program walks it.
//!
//! When several threads are busy, each copies what its own roots reach within its own buffers. No two of them meet at
//! an object, so they need no atomic instructions. One thread then follows the references that they left.

use std::sync::atomic::{AtomicUsize, Ordering};

use funcl_abi::{slot, space, tag};

use super::roots::for_each_root;
use super::warming::for_each_warmed;
use crate::heap::{Heap, Nursery, Place, PlainInstance, ThreadId};
use crate::os::HUGE_PAGE_BYTES;
use crate::thread::{Thread, in_parallel};
use crate::value::Value;

/// The nursery is the lowest space, so one comparison is enough.
#[inline(always)]
fn is_young(value: Value) -> bool {
    (value.bits() < space::NURSERY.end as u64) & value.is_pointer()
}

/// What a copier may copy, and where the copies go.
trait Territory {
    /// Whether to copy the young value in `place`.
    fn admits(&mut self, place: Place, value: Value) -> bool;

    /// Where a copy of that size goes, given where the last one ended.
    fn room(&mut self, top: Place, words: usize) -> Place;
}

/// For a copier that works alone.
struct Everything;

impl Territory for Everything {
    #[inline(always)]
    fn admits(&mut self, _: Place, _: Value) -> bool {
        true
    }

    #[inline(always)]
    fn room(&mut self, top: Place, _: usize) -> Place {
        top
    }
}

/// One thread's buffers. The copies go to pieces of the old space, which grow so that little of the last is wasted.
struct Share<'a> {
    owner: ThreadId,
    nursery: &'a Nursery,
    /// The words that lead to other threads' objects.
    left: Vec<Place>,
    old_top: &'a AtomicUsize,
    /// How far the old space is mapped, at least.
    old_end: usize,
    piece_end: usize,
    bytes_taken: usize,
}

impl Share<'_> {
    const SMALLEST_PIECE: usize = 1 << 10;

    /// Makes the rest of the piece a dead object.
    fn close_piece(&self, top: Place) {
        if top.0 < self.piece_end {
            top.fill_with_dead_object((self.piece_end - top.0) / 8);
        }
    }

    #[cold]
    fn next_piece(&mut self, top: Place, words: usize) -> Place {
        self.close_piece(top);
        let bytes = (self.bytes_taken / 16).max(8 * words).next_multiple_of(Self::SMALLEST_PIECE);
        let start = self.old_top.fetch_add(bytes, Ordering::Relaxed);
        self.piece_end = start + bytes;
        self.bytes_taken += bytes;
        // Copiers that reached a new page together would both wait for it to be cleared.
        let next_page = self.piece_end.next_multiple_of(HUGE_PAGE_BYTES);
        if next_page - start > HUGE_PAGE_BYTES && next_page < self.old_end {
            Place(next_page).touch();
        }
        Place(start)
    }
}

impl Territory for Share<'_> {
    /// Another copier that has `place` in its remembered set may just have made the value old.
    #[inline(always)]
    fn admits(&mut self, place: Place, value: Value) -> bool {
        let is_own = self.nursery.belongs_to(value, self.owner);
        if !is_own {
            self.left.push(place);
        }
        is_own
    }

    #[inline(always)]
    fn room(&mut self, top: Place, words: usize) -> Place {
        if top.plus(words).0 <= self.piece_end { top } else { self.next_piece(top, words) }
    }
}

struct Copier<T> {
    territory: T,
    /// Where the first copy went. Nothing in the nursery can point there or beyond, except a forwarding address.
    first_copy: u64,
    top: Place,
    /// Words of the copies that still hold young values.
    pending: Vec<Place>,
}

impl<T: Territory> Copier<T> {
    #[inline(always)]
    fn visit(&mut self, root: Place) {
        if is_young(root.get()) {
            self.evacuate(root);
        }
    }

    /// Copies all that the young value in `place` leads to.
    fn evacuate(&mut self, mut place: Place) {
        let (first_copy, mut top, mut plain) = (self.first_copy, self.top, PlainInstance::NONE);
        loop {
            let value = place.get();
            let mut next = None;
            if self.territory.admits(place, value) {
                let original = Place(value.address());
                original.prefetch_around();
                let mut forwarding = original.get();
                if !((forwarding.bits() >= first_copy) & forwarding.is_pointer()) {
                    let first = forwarding;
                    let mut note = |word: Place, contents: Value| {
                        if is_young(contents)
                            && let Some(later) = next.replace(word)
                        {
                            self.pending.push(later);
                        }
                    };
                    let copy;
                    if value.is_cons() {
                        let rest = original.plus(1).get();
                        copy = self.territory.room(top, 2);
                        top = copy.plus(2);
                        copy.set(first);
                        copy.plus(1).set(rest);
                        note(copy.plus(1), rest);
                        note(copy, first);
                    } else if plain.is_like(original) {
                        copy = self.territory.room(top, plain.words);
                        top = copy.plus(plain.words);
                        copy.set(first);
                        for index in (slot::instance::SLOTS..plain.words).rev() {
                            let contents = original.plus(index).get();
                            copy.plus(index).set(contents);
                            note(copy.plus(index), contents);
                        }
                    } else {
                        plain = PlainInstance::of(original).unwrap_or(plain);
                        let extent = original.extent();
                        copy = self.territory.room(top, extent.words);
                        top = copy.plus(extent.words);
                        copy_words(original, copy, extent.words);
                        extent.for_each_slot_backwards(|index| note(copy.plus(index), original.plus(index).get()));
                    }
                    forwarding = copy.tagged(value.bits() & tag::MASK);
                    original.set(forwarding);
                }
                place.set(forwarding);
            }
            match next.or_else(|| self.pending.pop()) {
                Some(word) => place = word,
                None => break,
            }
        }
        self.top = top;
    }

    /// Visits a thread's roots and its remembered set, and returns how many frames it has.
    fn visit_thread(&mut self, heap: &Heap, thread: &mut Thread) -> usize {
        let frames = for_each_root(thread, heap, thread.old_roots, |root| self.visit(root), |_| {});
        thread.old_roots = thread.roots.len();
        thread.flush_remembered();
        for_each_warmed(thread.remembered.words(), |word| self.visit(word));
        thread.remembered.clear();
        frames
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

impl Heap {
    /// Copies what is alive in the nursery. It returns a measure of the work, in bytes: what it copied and the roots
    /// that it read.
    pub(super) fn copy_survivors(&mut self, threads: &mut [&mut Thread]) -> usize {
        const FRAME_COST: usize = 16;
        let (start, young_bytes) = (self.old_top, self.nursery.bytes_in_use);
        let busy_threads = threads.iter().filter(|thread| thread.is_busy()).count();
        // A piece is left only for a copy that is larger than the rest of it.
        let bytes_of_pieces = young_bytes * 9 / 4 + 2 * Share::SMALLEST_PIECE * threads.len();
        let (mut left, mut frames, mut serial_threads) = (vec![self.own_root()], 0, threads);
        if busy_threads > 1 && self.old.try_reach(start + bytes_of_pieces) {
            frames = self.copy_shares(std::mem::take(&mut serial_threads), start + bytes_of_pieces, &mut left);
        } else {
            self.old.reach(start + young_bytes);
        }

        let (first_copy, top) = (start as u64, Place(self.old_top));
        let mut copier = Copier { territory: Everything, first_copy, top, pending: Vec::new() };
        left.into_iter().chain(self.remembered.words().map(Place)).for_each(|word| copier.visit(word));
        self.remembered.clear();
        frames += serial_threads.iter_mut().map(|thread| copier.visit_thread(self, thread)).sum::<usize>();
        self.old_top = copier.top.0;
        copier.top.0 - start + FRAME_COST * frames
    }

    /// Copies each thread's share, adds to the words that are `left` to visit, and returns the number of frames.
    fn copy_shares(&mut self, threads: &mut [&mut Thread], old_end: usize, left: &mut Vec<Place>) -> usize {
        let (start, old_top, mut tasks) = (self.old_top, AtomicUsize::new(self.old_top), Vec::new());
        tasks.extend(threads.iter_mut().map(|thread| (thread.id, (thread, Vec::new(), 0))));
        self.code.starts();
        // SAFETY: A task writes only to its thread, to that thread's objects and their copies, and to words that hold
        // those objects. It only reads the heap.
        unsafe {
            in_parallel(&mut tasks, |(thread, left, frames)| {
                let (owner, nursery, old_top) = (thread.id, &self.nursery, &old_top);
                let territory =
                    Share { owner, nursery, left: Vec::new(), old_top, old_end, piece_end: start, bytes_taken: 0 };
                let mut copier = Copier { territory, first_copy: start as u64, top: Place(start), pending: Vec::new() };
                *frames = copier.visit_thread(self, thread);
                copier.territory.close_piece(copier.top);
                *left = copier.territory.left;
            });
        }
        self.old_top = old_top.into_inner();
        left.extend(tasks.iter().flat_map(|(_, (_, left, _))| left));
        tasks.iter().map(|(_, (_, _, frames))| frames).sum()
    }
}
