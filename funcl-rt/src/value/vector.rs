//! Simple vectors, strings among them.
//!
//! The kind and the length of a vector never change, but another thread can change its elements at any time. So what
//! the heap depends on is decided from a copy of an element, never from a second look at it.

use super::Value;
use funcl_abi::{Kind, ObjectType, slot};

/// A value that is known to be a simple vector. A [`crate::Thread`] lends its elements as slices.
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
        self.0.word(slot::vector::LENGTH) as usize >> 1
    }

    /// The storage, as whole items of a type for which every bit pattern is valid. It may be used until objects move.
    #[inline]
    pub(crate) fn storage<T>(self) -> *mut [T] {
        let count = (self.length() * self.kind().element_bits()).div_ceil(8) / size_of::<T>();
        std::ptr::slice_from_raw_parts_mut(self.0.slot_address(slot::vector::DATA).cast(), count)
    }

    /// An element of a vector of kind `T`.
    #[inline]
    pub fn get(self, index: usize) -> Value {
        assert!(self.0.header() as u16 == ObjectType::Vector.header(Kind::T as u8, 0) as u16 && index < self.length());
        // SAFETY: The vector has that element.
        unsafe { self.0.slot_unchecked(slot::vector::DATA + index) }
    }

    /// The elements of a vector of kind `T`.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value> + Clone {
        (0..self.length()).map(move |index| self.get(index))
    }

    /// The character codes of a string.
    pub fn characters(self) -> impl Iterator<Item = u32> + Clone {
        let (narrow, wide) = (self.storage::<u8>(), self.storage::<u32>());
        let (narrow_count, wide_count) =
            if self.kind() == Kind::BaseChar { (narrow.len(), 0) } else { (0, wide.len()) };
        // SAFETY: Each index is within the storage.
        let narrow = (0..narrow_count).map(move |index| u32::from(unsafe { narrow.cast::<u8>().add(index).read() }));
        // SAFETY: As above.
        narrow.chain((0..wide_count).map(move |index| unsafe { wide.cast::<u32>().add(index).read() }))
    }

    /// A string as Rust text. A surrogate becomes U+FFFD.
    pub fn text(self) -> String {
        self.characters().map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}
