//! The size of an object and the words of it that hold values, for both collectors and the image writer.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ops::Range;

use crate::Value;
use crate::layout::{InstanceShape, Kind, ObjectType, slot};

/// The address of a word that the collector may read and write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(pub usize);

impl Place {
    #[inline]
    pub fn get(self) -> Value {
        // SAFETY: The collectors make places only of roots, and of the words of objects that they have reached.
        unsafe { (self.0 as *const Value).read() }
    }

    #[inline]
    pub fn set(self, value: Value) {
        // SAFETY: As in `get`.
        unsafe { (self.0 as *mut Value).write(value) }
    }

    /// Has the system provide the page, and leaves the word as it is, also if another thread is writing it.
    pub fn touch(self) {
        // SAFETY: The word is mapped, and adding zero in one step changes nothing.
        unsafe { std::arch::asm!("lock add qword ptr [{}], 0", in(reg) self.0, options(nostack)) };
    }

    #[inline]
    pub fn plus(self, words: usize) -> Place {
        Place(self.0 + 8 * words)
    }

    /// Starts to load the memory on both sides. What a program builds together lies together, in either direction.
    #[inline(always)]
    pub fn prefetch_around(self) {
        const DISTANCE: usize = 1024;
        for address in [self.0 - DISTANCE, self.0 + DISTANCE] {
            // SAFETY: A prefetch accepts any address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
        }
    }

    /// Copies the words from here to `target`. The two ranges may overlap.
    #[inline]
    pub fn copy_to(self, target: Place, words: usize) {
        // SAFETY: The collectors copy whole objects, to room that they have set aside.
        unsafe { (self.0 as *const Value).copy_to(target.0 as *mut Value, words) }
    }

    /// Makes so many words, at least one, an object that holds no values, so that the space can still be walked.
    pub fn fill_with_dead_object(self, words: usize) {
        match words.checked_sub(slot::vector::DATA) {
            None => self.set(Value::from_bits(ObjectType::Box.header(0, 0))),
            Some(length) => {
                self.set(Value::from_bits(ObjectType::Vector.header(Kind::U64 as u8, 0)));
                self.plus(slot::vector::LENGTH).set(Value::from_index(length));
            }
        }
    }

    pub fn fill(self, byte: u8, bytes: usize) {
        // SAFETY: The collectors fill only the mapped memory that they have just emptied.
        unsafe { (self.0 as *mut u8).write_bytes(byte, bytes) }
    }
}

/// The shape of a cons, or of an object outside the symbol space.
///
/// Two references are not among its values: an instance's layout, in its header, and a function's entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub words: usize,
    /// The values come in at most two runs, on both sides of an instance's raw doubles.
    pub(super) runs: [Range<usize>; 2],
}

impl Extent {
    /// The extent of what starts at that untagged address.
    #[inline(always)]
    pub fn of(address: usize) -> Extent {
        let header = Place(address).get().bits();
        let counted = 1 + (header >> 32) as usize;
        let values_from = |start, words| Extent { words, runs: [start..words, 0..0] };
        if header as u8 == ObjectType::Instance as u8 {
            let shape = InstanceShape::of_header(header);
            let words = slot::instance::SLOTS + shape.length as usize;
            if shape.raw_count == 0 {
                return values_from(slot::instance::SLOTS, words);
            }
            let raw_start = slot::instance::SLOTS + shape.raw_start as usize;
            let raw_end = raw_start + shape.raw_count as usize;
            return Extent { words, runs: [slot::instance::SLOTS..raw_start, raw_end..words] };
        }
        match ObjectType::of_header(header) {
            None => values_from(0, 2),
            Some(ObjectType::Bignum | ObjectType::BoxedDouble) => values_from(counted, counted),
            Some(ObjectType::Function) => values_from(slot::function::CAPTURED, counted),
            Some(ObjectType::Vector) => {
                let kind = Kind::ALL[usize::from((header >> 8) as u8)];
                let words = kind.vector_words(Place(address).plus(slot::vector::LENGTH).get().to_index());
                values_from(if kind == Kind::T { slot::vector::DATA } else { words }, words)
            }
            Some(_) => values_from(1, counted),
        }
    }

    /// The indices of the words that hold values.
    #[inline]
    pub fn value_slots(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        self.runs[0].clone().chain(self.runs[1].clone())
    }

    /// Visits the indices of the values, last first, so that a stack gives them back in order.
    #[inline(always)]
    pub(super) fn for_each_slot_backwards(&self, mut visit: impl FnMut(usize)) {
        for run in self.runs.iter().rev() {
            for index in run.clone().rev() {
                visit(index);
            }
        }
    }

    /// Visits the words that hold values in an object of this extent.
    #[inline(always)]
    pub(super) fn for_each_place(&self, object: Place, mut visit: impl FnMut(Place)) {
        for index in self.runs[0].clone() {
            visit(object.plus(index));
        }
        for index in self.runs[1].clone() {
            visit(object.plus(index));
        }
    }
}

/// The shape of a short instance that holds only values. The objects that a collector meets in a row are often of one
/// kind, so it remembers the last such header and need not decode the next.
#[derive(Clone, Copy)]
pub(super) struct PlainInstance {
    header: u64,
    pub words: usize,
}

impl PlainInstance {
    /// Its header is that of no instance that exists, and is no value either.
    pub const NONE: PlainInstance = PlainInstance { header: ObjectType::Instance as u64, words: 1 };

    #[inline(always)]
    pub fn of(object: Place) -> Option<PlainInstance> {
        let header = object.get().bits();
        let shape = InstanceShape::of_header(header);
        let words = slot::instance::SLOTS + shape.length as usize;
        (header as u8 == ObjectType::Instance as u8 && shape.raw_count == 0 && words < 64)
            .then_some(PlainInstance { header, words })
    }

    /// Whether the object has this shape and this layout.
    #[inline(always)]
    pub fn is_like(self, object: Place) -> bool {
        object.get().bits() == self.header
    }
}
