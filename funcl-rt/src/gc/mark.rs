//! The first half of a full collection: finding the live objects, records and code. The nursery is empty.

use super::Bitmap;
use super::extent::{Extent, Place};
use super::weak::{self, Weakness};
use crate::code::CodeSpace;
use crate::layout::{ObjectType, slot, space};
use crate::symbols::{record_at, record_index, record_slots};
use crate::{Thread, Value};

/// A longer vector is traced in pieces, to keep the stack of the marker short.
const PIECE_WORDS: usize = 1024;

/// The number of a word of the old space.
#[inline(always)]
pub(super) fn word_index(address: usize) -> usize {
    (address - space::OLD.start) / 8
}

#[inline(always)]
pub(super) fn is_old(value: Value) -> bool {
    (value.bits() >= space::OLD.start as u64) & value.is_pointer()
}

pub(super) struct Marks {
    /// A bit for every word of every live object of the old space.
    pub words: Bitmap,
    /// The live records, apart from the executable's.
    pub records: Bitmap,
    pub blocks: Bitmap,
    /// The words that point into the old space from outside it and outside those records, with what they hold.
    pub outside: Vec<(Place, Value)>,
    pub has_weak_pointers: bool,
}

struct Marker<'a> {
    marks: Marks,
    code: &'a CodeSpace,
    /// The records from this address on can die.
    mortal_records: usize,
    /// Objects that may not have been traced.
    pending: Vec<Value>,
    pending_records: Vec<u32>,
    /// The untraced rest of long vectors, with their lengths.
    pieces: Vec<(Place, usize)>,
    /// The live weak vectors, whose elements wait until all else is traced.
    weak_vectors: Vec<Place>,
}

impl Marker<'_> {
    #[inline(always)]
    fn visit(&mut self, value: Value) {
        if !value.is_pointer() {
            return;
        }
        let address = value.address();
        if address >= space::OLD.start {
            if !self.marks.words.contains(word_index(address)) {
                self.pending.push(value);
            }
        } else if (self.mortal_records..space::SYMBOLS.end).contains(&address)
            && self.marks.records.insert(record_index(value))
        {
            self.pending_records.push(record_index(value) as u32);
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
            self.visit(Value::from_bits(header >> 32));
        } else if header as u8 == ObjectType::Function as u8 {
            self.visit_code(object.plus(slot::function::ENTRY).get().bits() as usize);
        }
    }

    /// Marks a list along its spine, and leaves the rest of it pending while an element is traced.
    #[inline(always)]
    fn trace_list(&mut self, mut list: Value) {
        while self.marks.words.insert(word_index(list.address())) {
            self.marks.words.set(word_index(list.address()) + 1);
            Place(list.address()).prefetch_around();
            let (first, rest) = (list.slot(slot::cons::CAR), list.slot(slot::cons::CDR));
            list = if first.is_pointer() {
                self.visit(rest);
                first
            } else {
                rest
            };
            if !(list.is_cons() && is_old(list)) {
                return self.visit(list);
            }
        }
    }

    #[inline(always)]
    fn trace_object(&mut self, object: Place) {
        let index = word_index(object.0);
        if self.marks.words.contains(index) {
            return;
        }
        let extent = Extent::of(object.0);
        self.marks.words.set_range(index..index + extent.words);
        self.visit_header(object);
        match &extent.runs {
            _ if Weakness::of_header(object.get().bits()).is_some() => self.weak_vectors.push(object),
            [run, second] if run.len() > PIECE_WORDS && second.is_empty() => {
                self.pieces.push((object.plus(run.start), run.len()));
            }
            _ => extent.value_slots().rev().for_each(|index| self.visit(object.plus(index).get())),
        }
    }

    /// Packages yield their symbols in the order of their hashes, so records wait, to be read in address order.
    fn drain(&mut self) {
        self.drain_objects();
        while !self.pending_records.is_empty() {
            let mut records = std::mem::take(&mut self.pending_records);
            records.sort_unstable();
            for record in records.into_iter().map(|index| record_at(index as usize)) {
                record_slots(record).iter().for_each(|&index| self.visit(record.slot(index)));
                self.drain_objects();
            }
        }
    }

    fn drain_objects(&mut self) {
        loop {
            while let Some(value) = self.pending.pop() {
                if value.is_cons() {
                    self.trace_list(value);
                } else {
                    self.trace_object(Place(value.address()));
                }
            }
            let Some((start, words)) = self.pieces.pop() else { return };
            if words > PIECE_WORDS {
                self.pieces.push((start.plus(PIECE_WORDS), words - PIECE_WORDS));
            }
            (0..words.min(PIECE_WORDS)).rev().for_each(|index| self.visit(start.plus(index).get()));
        }
    }

    /// Visits all that the executable holds, since none of it dies.
    fn visit_image(&mut self, static_records: usize, image_end: usize) {
        for record in (0..static_records).map(record_at) {
            record_slots(record).iter().for_each(|&index| self.visit_outside(Place(record.address()).plus(index)));
        }
        self.code.static_cells().step_by(8).for_each(|cell| self.visit_outside(Place(cell)));
        let mut object = Place(space::IMAGE.start);
        while object.0 < image_end {
            let extent = Extent::of(object.0);
            self.visit_header(object);
            match Weakness::of_header(object.get().bits()) {
                Some(_) => self.weak_vectors.push(object),
                None => extent.for_each_place(object, |place| self.visit_outside(place)),
            }
            object = object.plus(extent.words);
        }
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

impl Thread {
    pub(super) fn mark(&mut self) -> Marks {
        let (mut roots, mut return_addresses) = (Vec::new(), Vec::new());
        self.with_all_threads(|heap, threads| {
            roots.push(heap.own_root());
            for thread in threads {
                thread.for_each_root(
                    heap,
                    0,
                    |root| roots.extend(root.get().is_pointer().then_some(root)),
                    |address| {
                        if return_addresses.last() != Some(&address) {
                            return_addresses.push(address);
                        }
                    },
                );
            }
        });
        let heap = &*self.heap;
        let mut marker = Marker {
            marks: Marks {
                words: Bitmap::new(word_index(heap.old_top)),
                records: Bitmap::new(heap.records.count),
                blocks: heap.code.empty_marks(),
                outside: Vec::new(),
                has_weak_pointers: false,
            },
            code: &heap.code,
            mortal_records: record_at(heap.records.static_count).address(),
            pending: Vec::new(),
            pending_records: Vec::new(),
            pieces: Vec::new(),
            weak_vectors: Vec::new(),
        };
        marker.visit(Value::NIL.record());
        marker.visit_image(heap.records.static_count, heap.image_end);
        roots.into_iter().for_each(|root| marker.visit_outside(root));
        return_addresses.into_iter().for_each(|address| marker.visit_code(address - 1));
        marker.drain();
        marker.marks.has_weak_pointers = weak::settle(&mut marker);
        marker.marks
    }
}
