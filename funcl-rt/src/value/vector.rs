//! Simple vectors, strings among them.
//!
//! The kind and the length of a vector never change, but another thread can change its elements at any time. So what
//! the heap depends on is decided from a copy of an element, never from a second look at it.

use std::ops::Range;

use super::Value;
use crate::layout::{Kind, ObjectType, slot};
use crate::{Thread, Unwind};

/// A value that is known to be a simple vector. The slices that it lends are valid as long as the value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Vector(Value);

impl Value {
    #[inline]
    pub fn as_vector(self) -> Option<Vector> {
        self.is(ObjectType::Vector).then_some(Vector(self))
    }

    #[inline]
    pub fn to_vector(self) -> Vector {
        self.as_vector().expect("the library passes a simple vector")
    }

    pub fn as_string(self) -> Option<Vector> {
        self.as_vector().filter(|vector| matches!(vector.kind(), Kind::BaseChar | Kind::Character))
    }
}

impl Thread {
    /// The vector, and the range of `count` of its elements from `start` on. The library has measured that, but perhaps
    /// in another vector: a thread can adjust an array, or use a stream, between another's look and its call.
    #[inline]
    pub fn elements(&mut self, vector: Value, start: Value, count: usize) -> Result<(Vector, Range<usize>), Unwind> {
        let start = start.as_fixnum().unwrap_or(-1) as usize;
        match (vector.as_vector(), start.checked_add(count)) {
            (Some(vector), Some(end)) if end <= vector.length() => Ok((vector, start..end)),
            _ => Err(self.changed_in_use()),
        }
    }

    /// The same for the elements from `start` below `end`.
    #[inline]
    pub fn elements_between(
        &mut self,
        vector: Value,
        start: Value,
        end: Value,
    ) -> Result<(Vector, Range<usize>), Unwind> {
        self.elements(vector, start, end.to_index().wrapping_sub(start.to_index()))
    }

    #[cold]
    pub fn changed_in_use(&mut self) -> Unwind {
        self.error("An array was changed while it was in use, as by another thread.")
    }
}

impl Vector {
    #[inline]
    pub fn value(self) -> Value {
        self.0
    }

    #[inline]
    pub fn kind(self) -> Kind {
        Kind::ALL[usize::from((self.0.header() >> 8) as u8)]
    }

    #[inline]
    pub fn length(self) -> usize {
        self.0.slot(slot::vector::LENGTH).to_index()
    }

    /// The storage, as whole items of a type for which every bit pattern is valid.
    #[inline]
    fn storage<'a, T>(self) -> &'a mut [T] {
        let count = (self.length() * self.kind().element_bits()).div_ceil(8) / size_of::<T>();
        // SAFETY: The elements follow the length and are aligned to a word.
        unsafe { std::slice::from_raw_parts_mut(self.0.slot_address(slot::vector::DATA).cast(), count) }
    }

    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        self.storage()
    }

    /// The storage of a vector whose kind is not `T`.
    #[inline]
    pub fn bytes_mut<'a>(self) -> &'a mut [u8] {
        self.storage()
    }

    /// The elements of a vector of a 32-bit kind.
    #[inline]
    pub fn codes<'a>(self) -> &'a mut [u32] {
        self.storage()
    }

    /// The elements of a vector of kind `T`.
    #[inline]
    pub fn values<'a>(self) -> &'a [Value] {
        self.storage()
    }

    /// The character codes of a string.
    pub fn characters(self) -> impl Iterator<Item = u32> + Clone {
        let (narrow, wide): (&[u8], &[u32]) =
            if self.kind() == Kind::BaseChar { (self.bytes(), &[]) } else { (&[], self.codes()) };
        narrow.iter().map(|&byte| u32::from(byte)).chain(wide.iter().copied())
    }

    /// A string as Rust text. A surrogate becomes U+FFFD.
    pub fn text(self) -> String {
        self.characters().map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}
