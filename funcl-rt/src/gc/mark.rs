//! The first half of a full collection: finding the live objects, records and code. The nursery is empty.
//!
//! When several threads are busy, each marks objects from its own roots in a bitmap of its own, and passes over those
//! that it sees in another's. Two may mark the same object, which does no harm, so they need no atomic instructions.

use funcl_abi::{ObjectType, RECORD_BYTES, Weakness, slot, space, tag};

use super::image::{self, Part};
use super::roots::for_each_root;
use super::weak;
use super::worklist::Worklist;
use crate::bitmap::{Bitmap, Glimpse};
use crate::code::CodeSpace;
use crate::heap::{Heap, Place, PlainInstance, word_index};
use crate::os::{can_map, processor_count};
use crate::thread::{Thread, in_parallel};
use crate::value::{Value, record_index, record_slots};

/// A longer vector is traced in pieces, to keep the stack of the marker short.
const PIECE_WORDS: usize = 1024;
/// Each marker looks at the bitmap of every other, so more would gain little.
const MOST_MARKERS: usize = 4;
/// A look at a bitmap that is being written slows both markers. So each looks once in so many objects, until it meets
/// one.
const GLIMPSE_PERIOD: usize = 64;
/// One in so many of the objects that are marked in parallel becomes a landmark.
const LANDMARK_PERIOD: usize = 1 << 14;

#[inline(always)]
pub(super) fn is_old(value: Value) -> bool {
    (value.bits() >= space::OLD.start as u64) & value.is_pointer()
}

/// The record of a number that the collector has met.
#[inline(always)]
pub(super) fn record_at(index: usize) -> Value {
    Place(space::SYMBOLS.start + index * RECORD_BYTES).tagged(tag::OBJECT)
}

pub(super) struct Marks {
    /// A bit for every word of every live object of the old space.
    pub words: Bitmap,
    /// The live records, apart from the executable's.
    pub records: Bitmap,
    pub blocks: Bitmap,
    /// The words that point into the old space from outside it and outside those records, with what they hold.
    pub outside: Vec<(Place, Value)>,
    pub weak: weak::Findings,
    /// If threads have marked in parallel, the first words of some live objects, where work on them can be divided.
    pub landmarks: Vec<usize>,
    /// How much of the executable had to be read.
    pub image_bytes: usize,
}

/// Markers lie side by side, and must not share a line of the cache.
#[repr(align(128))]
struct Marker<'a> {
    marks: Marks,
    code: &'a CodeSpace,
    /// The records from this address on can die.
    mortal_records: usize,
    /// Objects that may not have been traced.
    pending: Worklist,
    pending_records: Vec<usize>,
    /// The untraced rest of long vectors, with their lengths.
    pieces: Vec<(Place, usize)>,
    /// The live weak vectors, whose elements wait until all else is traced.
    weak_vectors: Vec<Place>,
    /// The words that the markers beside this one have marked.
    partners: Vec<Glimpse>,
    claims: usize,
    /// Until so many claims, it looks at the partners' bitmaps for every object.
    wary_until: usize,
    /// How many more words it may mark. It has given up once this is negative.
    allowance: isize,
}

impl<'a> Marker<'a> {
    fn new(heap: &'a Heap) -> Marker<'a> {
        Marker {
            marks: Marks {
                words: Bitmap::new(word_index(heap.old_top)),
                records: Bitmap::new(heap.records.count),
                blocks: heap.code.empty_marks(),
                outside: Vec::new(),
                weak: weak::Findings::default(),
                landmarks: Vec::new(),
                image_bytes: 0,
            },
            code: &heap.code,
            mortal_records: record_at(heap.records.static_count).address(),
            pending: Worklist::new(word_index(heap.old_top)),
            pending_records: Vec::new(),
            pieces: Vec::new(),
            weak_vectors: Vec::new(),
            partners: Vec::new(),
            claims: 0,
            wary_until: 0,
            allowance: isize::MAX,
        }
    }

    /// Whether this marker is to mark and trace the object that starts at that word.
    #[inline(always)]
    fn claims(&mut self, index: usize) -> bool {
        if self.marks.words.contains(index) {
            return false;
        }
        if self.partners.is_empty() {
            return true;
        }
        self.claims += 1;
        if (self.claims < self.wary_until || self.claims.is_multiple_of(GLIMPSE_PERIOD))
            // SAFETY: The markers' bitmaps have one bound, and none is dropped while a marker has partners.
            && self.partners.iter().any(|partner| unsafe { partner.contains(index) })
        {
            self.wary_until = self.claims + LANDMARK_PERIOD;
            return false;
        }
        if self.claims.is_multiple_of(LANDMARK_PERIOD) {
            self.marks.landmarks.push(index);
        }
        true
    }

    /// Takes over what a partner has marked, and the records that it has left.
    fn absorb(&mut self, partner: Marker) {
        self.marks.words.merge(&partner.marks.words);
        self.marks.blocks.merge(&partner.marks.blocks);
        self.marks.outside.extend(partner.marks.outside);
        self.marks.landmarks.extend(partner.marks.landmarks);
        self.weak_vectors.extend(partner.weak_vectors);
        partner.pending_records.into_iter().for_each(|index| self.visit(record_at(index)));
    }

    fn visit_thread(&mut self, heap: &Heap, thread: &mut Thread) {
        let mut return_addresses = Vec::new();
        let note_code = |address| {
            if return_addresses.last() != Some(&address) {
                return_addresses.push(address);
            }
        };
        for_each_root(thread, heap, 0, |root| self.visit_outside(root), note_code);
        return_addresses.into_iter().for_each(|address| self.visit_code(address - 1));
    }

    #[inline(always)]
    fn visit(&mut self, value: Value) {
        if !is_old(value) {
            self.visit_record(value);
        } else if !self.marks.words.contains(word_index(value.address())) {
            self.pending.push(value);
        }
    }

    /// Visits a value that is not in the old space.
    #[inline(always)]
    fn visit_record(&mut self, value: Value) {
        if (self.mortal_records..space::SYMBOLS.end).contains(&(value.bits() as usize))
            && value.is_pointer()
            && self.marks.records.insert(record_index(value))
        {
            self.pending_records.push(record_index(value));
        }
    }

    #[inline]
    fn visit_outside(&mut self, place: Place) {
        let value = place.get();
        if is_old(value) {
            self.marks.outside.push((place, value));
        }
        self.visit(value);
    }

    fn visit_code(&mut self, address: usize) {
        if let Some(block) = self.code.mark(&mut self.marks.blocks, address) {
            (0..block.cells().len()).for_each(|index| self.visit_outside(Place(block.cells_address()).plus(index)));
        }
    }

    /// Visits the layout of an instance, or the code of a function.
    #[inline(always)]
    fn visit_header(&mut self, object: Place) {
        let header = object.get().bits();
        if header as u8 == ObjectType::Instance as u8 {
            self.visit(Place((header >> 32) as usize).tagged(0));
        } else if header as u8 == ObjectType::Function as u8 {
            self.visit_code(object.plus(slot::function::ENTRY).get().bits() as usize);
        }
    }

    /// Marks and traces all that is pending. It goes on with an object's first value at once, and the rest wait.
    fn trace_pending(&mut self) {
        let (mut next, mut plain) = (None, PlainInstance::NONE);
        while self.allowance >= 0
            && let Some(value) = next.take().or_else(|| self.pending.pop())
        {
            let (object, index) = (Place(value.address()), word_index(value.address()));
            if !self.claims(index) {
                continue;
            }
            object.prefetch_around();
            let mut note = |marker: &mut Self, index: usize| match object.plus(index).get() {
                value if is_old(value) => next.replace(value).into_iter().for_each(|it| marker.pending.push(it)),
                value => marker.visit_record(value),
            };
            if value.is_cons() {
                self.marks.words.set_short_range(index, 2);
                self.allowance -= 2;
                note(self, slot::cons::CDR);
                note(self, slot::cons::CAR);
            } else if plain.is_like(object) {
                self.marks.words.set_short_range(index, plain.words);
                self.allowance -= plain.words as isize;
                (slot::instance::SLOTS..plain.words).rev().for_each(|index| note(self, index));
            } else {
                plain = PlainInstance::of(object).unwrap_or(plain);
                self.trace_object(object);
            }
        }
    }

    #[inline(never)]
    fn trace_object(&mut self, object: Place) {
        let (index, extent) = (word_index(object.0), object.extent());
        self.marks.words.set_range(index..index + extent.words);
        self.allowance -= extent.words as isize;
        self.visit_header(object);
        match &extent.runs {
            _ if Weakness::of_header(object.get().bits()).is_some() => self.weak_vectors.push(object),
            [run, second] if run.len() > PIECE_WORDS && second.is_empty() => {
                self.pieces.push((object.plus(run.start), run.len()));
            }
            _ => extent.for_each_slot_backwards(|index| self.visit(object.plus(index).get())),
        }
    }

    /// Packages yield their symbols in the order of their hashes, so records wait, to be read in address order.
    fn drain(&mut self) {
        self.drain_objects();
        while self.allowance >= 0 && !self.pending_records.is_empty() {
            let mut records = std::mem::take(&mut self.pending_records);
            records.sort_unstable();
            for record in records.into_iter().map(record_at) {
                record_slots(record).iter().for_each(|&index| self.visit(Place(record.address()).plus(index).get()));
                self.drain_objects();
            }
        }
    }

    fn drain_objects(&mut self) {
        loop {
            self.trace_pending();
            if self.allowance < 0 {
                return;
            }
            if self.pending.restore_spilled() {
                continue;
            }
            let Some((start, words)) = self.pieces.pop() else { return };
            if words > PIECE_WORDS {
                self.pieces.push((start.plus(PIECE_WORDS), words - PIECE_WORDS));
            }
            (0..words.min(PIECE_WORDS)).rev().for_each(|index| self.visit(start.plus(index).get()));
        }
    }

    /// Visits what the executable holds, since none of it dies.
    fn visit_image(&mut self, heap: &Heap) {
        self.marks.image_bytes = image::for_each_changed_part(heap, |part| match part {
            Part::Word(place) => self.visit_outside(place),
            Part::Header(object) => self.visit_header(object),
            Part::WeakVector(vector) => self.weak_vectors.push(vector),
        });
    }
}

impl weak::Tracer for Marker<'_> {
    fn is_live(&self, value: Value) -> bool {
        if is_old(value) {
            return self.marks.words.contains(word_index(value.address()));
        }
        let is_mortal = value.is_pointer() && (self.mortal_records..space::SYMBOLS.end).contains(&value.address());
        !is_mortal || self.marks.records.contains(record_index(value))
    }

    fn keep(&mut self, word: Place) {
        if word.0 < space::OLD.start {
            self.visit_outside(word);
        } else {
            self.visit(word.get());
        }
        self.drain();
    }

    fn take_weak_vectors(&mut self) -> Vec<Place> {
        std::mem::take(&mut self.weak_vectors)
    }
}

impl Heap {
    /// It gives up, and has changed nothing, if more than `most_bytes` of the old space are alive.
    pub(super) fn mark(&mut self, threads: &mut [&mut Thread], most_bytes: Option<usize>) -> Option<Marks> {
        let (own_root, heap) = (self.own_root(), &*self);
        let busy_threads = threads.iter().filter(|thread| thread.is_busy()).count();
        // The reserve covers the two bitmaps of one marker.
        let can_share = busy_threads > 1
            && most_bytes.is_none()
            && can_map((self.old_top - space::OLD.start) / 32 * MOST_MARKERS + 1);
        let markers = if can_share { busy_threads.min(MOST_MARKERS).min(processor_count()) } else { 1 };
        let mut marker = Marker::new(heap);
        marker.allowance = most_bytes.map_or(isize::MAX, |bytes| bytes as isize / 8);
        marker.visit(Value::NIL.record());
        marker.visit_outside(own_root);
        if markers > 1 {
            marker = heap.mark_in_parallel(marker, markers, threads);
        } else {
            marker.visit_image(heap);
            threads.iter_mut().for_each(|thread| marker.visit_thread(heap, thread));
        }
        marker.drain();
        if std::mem::replace(&mut marker.allowance, isize::MAX) < 0 {
            return None;
        }
        marker.marks.weak = weak::settle(&mut marker);
        Some(marker.marks)
    }

    /// Deals the threads out to so many markers, the busy ones first. The first marker also has the image and the
    /// records, and is returned with all the marks.
    fn mark_in_parallel<'a>(&'a self, first: Marker<'a>, count: usize, threads: &mut [&mut Thread]) -> Marker<'a> {
        let markers = std::iter::once(first).chain((1..count).map(|_| Marker::new(self)));
        let names = threads.iter().filter(|thread| thread.is_busy()).map(|thread| thread.id);
        let mut tasks: Vec<_> = names.zip(markers.enumerate().map(|(number, it)| (number, it, Vec::new()))).collect();
        let (busy, idle): (Vec<_>, Vec<_>) = threads.iter_mut().partition(|thread| thread.is_busy());
        for (number, thread) in busy.into_iter().chain(idle).enumerate() {
            let (_, (_, _, hand)) = &mut tasks[number % count];
            hand.push(thread);
        }
        let glimpses: Vec<_> = tasks.iter().map(|(_, (_, marker, _))| marker.marks.words.glimpse()).collect();
        self.code.starts();
        // SAFETY: A task writes only to its marker and to its threads.
        unsafe {
            in_parallel(&mut tasks, |(number, marker, hand)| {
                marker.partners = [&glimpses[..*number], &glimpses[*number + 1..]].concat();
                hand.iter_mut().for_each(|thread| marker.visit_thread(self, thread));
                marker.drain_objects();
                if *number == 0 {
                    marker.visit_image(self);
                    marker.drain();
                }
                marker.partners.clear();
            });
        }
        let mut markers = tasks.into_iter().map(|(_, (_, marker, _))| marker);
        let mut first = markers.next().expect("there are several");
        markers.for_each(|partner| first.absorb(partner));
        first.marks.landmarks.sort_unstable();
        first
    }
}
