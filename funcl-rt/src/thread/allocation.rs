//! Making and changing objects from Rust. None of this collects.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicU64, Ordering};

use funcl_abi::{InstanceShape, Kind, ObjectType, Tracing, array_header, slot, space, tag};

use super::Thread;
use crate::value::{MOST_NEGATIVE_FIXNUM, MOST_POSITIVE_FIXNUM, Value, Vector, native_codes};

impl Thread {
    /// Room for an object. It may be old, so pointers are stored into it with `store_at`.
    ///
    /// # Safety
    /// The caller must make it a whole object of so many words before it is used.
    #[inline]
    pub(crate) unsafe fn allocate(&mut self, words: usize, tag: u64) -> Value {
        let mut start = self.allocation_pointer;
        if start + 8 * words > self.allocation_limit {
            start = self.allocate_past_limit(words);
        } else {
            self.allocation_pointer += 8 * words;
        }
        // SAFETY: The caller promises that.
        unsafe { Value::from_bits(start as u64 | tag) }
    }

    /// An object of exactly these words.
    ///
    /// # Safety
    /// They must be what the header describes, and none may point into the nursery.
    #[inline]
    pub(crate) unsafe fn raw_object(&mut self, header: u64, words: &[u64]) -> Value {
        // SAFETY: All its words are written here.
        unsafe {
            let object = self.allocate(1 + words.len(), tag::OBJECT);
            object.set_word(0, header);
            object.slot_address(1).cast::<u64>().copy_from_nonoverlapping(words.as_ptr(), words.len());
            object
        }
    }

    /// An object of that header whose other words all hold `contents`, which is no pointer.
    ///
    /// # Safety
    /// The header must describe so many words, for which those bits are valid.
    pub(crate) unsafe fn filled_object(&mut self, header: u64, slots: usize, contents: Value) -> Value {
        // SAFETY: All its words are written here.
        unsafe {
            let object = self.allocate(1 + slots, tag::OBJECT);
            object.set_word(0, header);
            (1..=slots).for_each(|index| object.set_word(index, contents.bits()));
            object
        }
    }

    /// Notes a word outside the nursery that points, or is about to point, into it.
    #[inline]
    pub(crate) fn remember(&mut self, slot: *mut Value) {
        self.remembered.add(slot as usize);
    }

    /// Moves the words that compiled code has noted to the thread's set.
    pub(crate) fn flush_remembered(&mut self) {
        self.remembered.add_all(self.context.take_remembered());
    }

    /// Stores into a cons, an object or a symbol's record, through the write barrier.
    #[inline]
    pub fn store(&mut self, object: Value, index: usize, value: Value) {
        // SAFETY: The place is checked.
        unsafe { self.store_at(object.place(index), value) }
    }

    /// The same at an address.
    ///
    /// # Safety
    /// It must be that of a word of the heap which is meant to hold a value.
    #[inline]
    pub(crate) unsafe fn store_at(&mut self, place: *mut Value, value: Value) {
        if place as usize >= space::NURSERY.end && value.is_young() {
            self.remember(place);
        }
        // SAFETY: The caller promises that.
        unsafe { place.write(value) };
    }

    /// Like `store`, in one step and only if the word holds `old`. It returns whether it did.
    pub fn compare_and_swap(&mut self, object: Value, index: usize, old: Value, new: Value) -> bool {
        if !object.is_young() && new.is_young() {
            self.remember(object.place(index));
        }
        // SAFETY: The place is checked.
        let word = unsafe { AtomicU64::from_ptr(object.place(index).cast()) };
        word.compare_exchange(old.bits(), new.bits(), Ordering::SeqCst, Ordering::SeqCst).is_ok()
    }

    #[inline]
    pub fn cons(&mut self, car: Value, cdr: Value) -> Value {
        // SAFETY: Both its words are written here.
        unsafe {
            let cons = self.allocate(2, tag::CONS);
            self.store_at(cons.slot_address(slot::cons::CAR), car);
            self.store_at(cons.slot_address(slot::cons::CDR), cdr);
            cons
        }
    }

    pub fn list(&mut self, items: &[Value]) -> Value {
        self.dotted_list(items, Value::NIL)
    }

    pub fn dotted_list(&mut self, items: &[Value], tail: Value) -> Value {
        items.iter().rev().fold(tail, |rest, &item| self.cons(item, rest))
    }

    /// An object of a type whose words after the header are all values.
    pub fn object(&mut self, object_type: ObjectType, slots: &[Value]) -> Value {
        assert!(object_type.tracing() == Tracing::From(1) && object_type != ObjectType::ArrayHeader);
        // SAFETY: The header counts the words.
        let object = unsafe { self.filled_object(object_type.header(0, slots.len()), slots.len(), Value::NIL) };
        (1..).zip(slots).for_each(|(index, &value)| self.store(object, index, value));
        object
    }

    /// Every slot holds `NIL`.
    pub fn array_header(&mut self, kind: Kind, rank: u8, is_simple: bool) -> Value {
        let header = array_header(kind, rank, is_simple);
        // SAFETY: The header counts the words.
        unsafe { self.filled_object(header, (header >> 32) as usize, Value::NIL) }
    }

    /// Every slot holds zero.
    pub fn instance(&mut self, layout: Value, shape: InstanceShape) -> Value {
        assert!(layout.is(ObjectType::Layout) && shape == InstanceShape::of_header(shape.bits().into()));
        let header = layout.bits() << 32 | u64::from(shape.bits());
        // SAFETY: The header counts the words.
        unsafe { self.filled_object(header, shape.length as usize, Value::fixnum(0)) }
    }

    /// A vector full of zeros. Ask `has_room` first if the length comes from a program.
    #[inline]
    pub fn vector(&mut self, kind: Kind, length: usize) -> Vector {
        let words = kind.vector_words(length);
        // SAFETY: All its words are written here. Those in the old space come cleared.
        unsafe {
            let vector = self.allocate(words, tag::OBJECT);
            if vector.is_young() {
                vector.slot_address(slot::vector::DATA).write_bytes(0, words - slot::vector::DATA);
            }
            start_vector(vector, kind, length)
        }
    }

    /// The same where no minor collection has to copy it.
    pub fn old_vector(&mut self, kind: Kind, length: usize) -> Vector {
        let start = self.allocate_old(kind.vector_words(length));
        // SAFETY: The room is of that size, and cleared.
        unsafe { start_vector(Value::from_bits(start as u64 | tag::OBJECT), kind, length) }
    }

    fn vector_of_bytes(&mut self, kind: Kind, bytes: &[u8]) -> Value {
        let vector = self.vector(kind, bytes.len());
        self.bytes_mut(vector).copy_from_slice(bytes);
        vector.value()
    }

    pub fn octets(&mut self, bytes: &[u8]) -> Value {
        self.vector_of_bytes(Kind::U8, bytes)
    }

    pub fn base_string(&mut self, ascii: &[u8]) -> Value {
        self.vector_of_bytes(Kind::BaseChar, ascii)
    }

    fn string_of_codes(&mut self, codes: impl Iterator<Item = u32> + Clone) -> Value {
        let string = self.vector(Kind::Character, codes.clone().count());
        self.codes_mut(string).iter_mut().zip(codes).for_each(|(place, code)| *place = code);
        string.value()
    }

    /// A string of kind `Character`.
    pub fn string(&mut self, text: &str) -> Value {
        self.string_of_codes(text.chars().map(u32::from))
    }

    pub fn native_string(&mut self, text: &OsStr) -> Value {
        self.string_of_codes(native_codes(text))
    }

    #[inline]
    pub fn double(&mut self, number: f64) -> Value {
        // SAFETY: The box has one raw word.
        let boxed = || unsafe { self.raw_object(ObjectType::BoxedDouble.header(0, 1), &[number.to_bits()]) };
        Value::immediate_double(number).unwrap_or_else(boxed)
    }

    #[inline]
    pub fn integer(&mut self, number: i128) -> Value {
        if (MOST_NEGATIVE_FIXNUM.into()..=MOST_POSITIVE_FIXNUM.into()).contains(&number) {
            return Value::fixnum(number as i64);
        }
        let magnitude = number.unsigned_abs();
        let (words, header) = ([magnitude as u64, (magnitude >> 64) as u64], ObjectType::Bignum);
        // SAFETY: The header counts the words.
        unsafe {
            match words {
                [low, 0] => self.raw_object(header.header((number < 0).into(), 1), &[low]),
                _ => self.raw_object(header.header((number < 0).into(), 2), &words),
            }
        }
    }

    /// The fixnum or bignum of that sign and magnitude, low word first.
    pub fn integer_from_words(&mut self, negative: bool, words: &[u64]) -> Value {
        let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)];
        match *words {
            [] => return Value::fixnum(0),
            [word] if word <= MOST_POSITIVE_FIXNUM as u64 + u64::from(negative) => {
                return Value::fixnum(if negative { -(word as i64) } else { word as i64 });
            }
            _ => {}
        }
        // SAFETY: The header counts the words.
        unsafe { self.raw_object(ObjectType::Bignum.header(negative.into(), words.len()), words) }
    }
}

/// Writes the header and the length of a vector.
///
/// # Safety
/// The object must be room of that size, whose elements are zeros.
#[inline]
unsafe fn start_vector(object: Value, kind: Kind, length: usize) -> Vector {
    // SAFETY: The caller promises that.
    unsafe {
        object.set_word(0, ObjectType::Vector.header(kind as u8, 0));
        object.set_word(slot::vector::LENGTH, Value::from_index(length).bits());
    }
    object.to_vector()
}
