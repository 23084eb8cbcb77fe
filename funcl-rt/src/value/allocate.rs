//! Making and changing objects from Rust. None of this collects.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{MOST_NEGATIVE_FIXNUM, MOST_POSITIVE_FIXNUM, Value, Vector};
use crate::Thread;
use crate::layout::{Kind, ObjectType, slot, space, tag};

impl Thread {
    /// Room for an object, not initialised. It may be old, so pointers are stored into it with `store`.
    #[inline]
    pub fn allocate(&mut self, words: usize, tag: u64) -> Value {
        let start = self.allocation_pointer;
        let end = start + 8 * words;
        if end > self.allocation_limit {
            return Value::from_bits(self.allocate_past_limit(words) as u64 | tag);
        }
        self.allocation_pointer = end;
        Value::from_bits(start as u64 | tag)
    }

    /// Stores into a cons, an object or a symbol's record, through the write barrier.
    #[inline]
    pub fn store(&mut self, object: Value, index: usize, value: Value) {
        if object.address() >= space::NURSERY.end && value.is_young() {
            self.remember(object.slot_address(index));
        }
        object.set_slot_raw(index, value);
    }

    /// Like `store`, in one step and only if the word holds `old`. It returns whether it did.
    pub fn compare_and_swap(&mut self, object: Value, index: usize, old: Value, new: Value) -> bool {
        if !object.is_young() && new.is_young() {
            self.remember(object.slot_address(index));
        }
        // SAFETY: As in `Value::slot`.
        let word = unsafe { AtomicU64::from_ptr(object.slot_address(index).cast()) };
        word.compare_exchange(old.bits(), new.bits(), Ordering::SeqCst, Ordering::SeqCst).is_ok()
    }

    #[inline]
    pub fn cons(&mut self, car: Value, cdr: Value) -> Value {
        let cons = self.allocate(2, tag::CONS);
        self.store(cons, slot::cons::CAR, car);
        self.store(cons, slot::cons::CDR, cdr);
        cons
    }

    pub fn list(&mut self, items: &[Value]) -> Value {
        self.dotted_list(items, Value::NIL)
    }

    pub fn dotted_list(&mut self, items: &[Value], tail: Value) -> Value {
        items.iter().rev().fold(tail, |rest, &item| self.cons(item, rest))
    }

    /// An object of that header, all of whose other words are values.
    pub fn object(&mut self, header: u64, slots: &[Value]) -> Value {
        let object = self.allocate(1 + slots.len(), tag::OBJECT);
        object.set_slot_raw(0, Value::from_bits(header));
        for (index, &value) in slots.iter().enumerate() {
            self.store(object, 1 + index, value);
        }
        object
    }

    /// A vector full of zeros. Ask `has_room` first if the length comes from a program.
    #[inline]
    pub fn vector(&mut self, kind: Kind, length: usize) -> Vector {
        let words = kind.vector_words(length);
        let vector = self.allocate(words, tag::OBJECT);
        vector.set_slot_raw(0, Value::from_bits(ObjectType::Vector.header(kind as u8, 0)));
        vector.set_slot_raw(slot::vector::LENGTH, Value::from_index(length));
        if vector.is_young() {
            // SAFETY: The words were just allocated. Those in the old space come cleared.
            unsafe { vector.slot_address(slot::vector::DATA).write_bytes(0, words - slot::vector::DATA) };
        }
        vector.to_vector()
    }

    pub fn octets(&mut self, bytes: &[u8]) -> Value {
        let vector = self.vector(Kind::U8, bytes.len());
        vector.bytes_mut().copy_from_slice(bytes);
        vector.value()
    }

    /// A string of kind `Character`.
    pub fn string(&mut self, text: &str) -> Value {
        let string = self.vector(Kind::Character, text.chars().count());
        string.codes().iter_mut().zip(text.chars()).for_each(|(code, character)| *code = character.into());
        string.value()
    }

    pub fn base_string(&mut self, ascii: &[u8]) -> Value {
        let string = self.vector(Kind::BaseChar, ascii.len());
        string.bytes_mut().copy_from_slice(ascii);
        string.value()
    }

    #[inline]
    pub fn double(&mut self, number: f64) -> Value {
        Value::immediate_double(number).unwrap_or_else(|| {
            let boxed = self.allocate(2, tag::OBJECT);
            boxed.set_slot_raw(0, Value::from_bits(ObjectType::BoxedDouble.header(0, 1)));
            boxed.set_slot_raw(1, Value::from_bits(number.to_bits()));
            boxed
        })
    }

    #[inline]
    pub fn integer(&mut self, number: i128) -> Value {
        if (MOST_NEGATIVE_FIXNUM.into()..=MOST_POSITIVE_FIXNUM.into()).contains(&number) {
            return Value::fixnum(number as i64);
        }
        let magnitude = number.unsigned_abs();
        let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
        let length = 1 + usize::from(high != 0);
        let bignum = self.allocate(1 + length, tag::OBJECT);
        bignum.set_slot_raw(0, Value::from_bits(ObjectType::Bignum.header((number < 0).into(), length)));
        bignum.set_slot_raw(length, Value::from_bits(high));
        bignum.set_slot_raw(1, Value::from_bits(low));
        bignum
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
        let bignum = self.allocate(1 + words.len(), tag::OBJECT);
        bignum.set_slot_raw(0, Value::from_bits(ObjectType::Bignum.header(negative.into(), words.len())));
        // SAFETY: The bignum was just allocated with room for the words.
        unsafe { bignum.slot_address(1).cast::<u64>().copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        bignum
    }
}
