//! Simple vectors, strings among them.

use super::Value;
use crate::layout::{Kind, ObjectType, slot};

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
        // SAFETY: The elements follow the length and are aligned to a word. Only this thread touches the heap.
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
