//! The collectors' access to memory, which knows no types and checks nothing.

use funcl_abi::{InstanceShape, Kind, ObjectType, slot};

use crate::target::instructions;
use crate::value::{Extent, Value};

/// The address of a word that the collector may read and write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(pub usize);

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
        // SAFETY: The word is mapped.
        unsafe { instructions::touch(self.0) };
    }

    /// Sets the word to a header, a forwarding address or a new address.
    #[inline]
    pub fn set_bits(self, bits: u64) {
        // SAFETY: As in `get`.
        unsafe { (self.0 as *mut u64).write(bits) }
    }

    /// The extent of the object that starts here.
    #[inline(always)]
    pub fn extent(self) -> Extent {
        // SAFETY: As in `get`.
        unsafe { Extent::at(self.0) }
    }

    /// The object that starts here.
    #[inline(always)]
    pub fn tagged(self, tag: u64) -> Value {
        // SAFETY: As in `get`.
        unsafe { Value::from_bits(self.0 as u64 | tag) }
    }

    /// Visits the words that hold values in the object of that extent which starts here.
    #[inline(always)]
    pub fn for_each_value(self, extent: &Extent, mut visit: impl FnMut(Place)) {
        for index in extent.runs[0].clone() {
            visit(self.plus(index));
        }
        for index in extent.runs[1].clone() {
            visit(self.plus(index));
        }
    }

    #[inline]
    pub fn plus(self, words: usize) -> Place {
        Place(self.0 + 8 * words)
    }

    /// Starts to load the memory on both sides. What a program builds together lies together, in either direction.
    #[inline(always)]
    pub fn prefetch_around(self) {
        const DISTANCE: usize = 1024;
        [self.0 - DISTANCE, self.0 + DISTANCE].into_iter().for_each(instructions::prefetch);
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
            None => self.set_bits(ObjectType::Box.header(0, 0)),
            Some(length) => {
                self.set_bits(ObjectType::Vector.header(Kind::U64 as u8, 0));
                self.plus(slot::vector::LENGTH).set(Value::from_index(length));
            }
        }
    }

    pub fn fill(self, byte: u8, bytes: usize) {
        // SAFETY: The collectors fill only the mapped memory that they have just emptied.
        unsafe { (self.0 as *mut u8).write_bytes(byte, bytes) }
    }
}

/// The shape of a short instance that holds only values. The objects that a collector meets in a row are often of one
/// kind, so it remembers the last such header and need not decode the next.
#[derive(Clone, Copy)]
pub(crate) struct PlainInstance {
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
