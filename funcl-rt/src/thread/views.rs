//! The contents of vectors and bignums as slices. Each borrows the thread, so no Lisp can run and move the object, and
//! no second slice can be had while one that writes is in use.

use funcl_abi::Kind;

use super::Thread;
use crate::value::{Value, Vector};

/// The types for which every bit pattern is valid.
pub(crate) trait Bits {}
impl Bits for u8 {}
impl Bits for u16 {}
impl Bits for u32 {}
impl Bits for u64 {}

impl Thread {
    /// The storage of any vector.
    #[inline]
    pub fn bytes(&self, vector: Vector) -> &[u8] {
        // SAFETY: The borrow keeps the vector where it is.
        unsafe { &*vector.storage() }
    }

    /// The elements of any vector whose kind is as wide as `T`.
    #[inline]
    pub(crate) fn items<T: Bits>(&self, vector: Vector) -> &[T] {
        // SAFETY: As above.
        unsafe { &*vector.storage() }
    }

    /// The elements of a vector of a 32-bit kind.
    #[inline]
    pub fn codes(&self, vector: Vector) -> &[u32] {
        // SAFETY: As above.
        unsafe { &*vector.storage() }
    }

    /// The words of any vector. Those of kind `T` are the bits of values.
    #[inline]
    pub fn words(&self, vector: Vector) -> &[u64] {
        let words = vector.kind().data_words(vector.length());
        // SAFETY: As above, and a vector is padded to a whole word.
        unsafe { std::slice::from_raw_parts(vector.storage::<u64>().cast(), words) }
    }

    #[inline]
    pub(crate) fn items_mut<T: Bits>(&mut self, vector: Vector) -> &mut [T] {
        assert!(vector.kind() != Kind::T);
        // SAFETY: As above. The collector does not read such elements, and the callers' types take any bits.
        unsafe { &mut *vector.storage() }
    }

    /// The storage of a vector whose kind is not `T`.
    #[inline]
    pub fn bytes_mut(&mut self, vector: Vector) -> &mut [u8] {
        self.items_mut(vector)
    }

    #[inline]
    pub fn codes_mut(&mut self, vector: Vector) -> &mut [u32] {
        self.items_mut(vector)
    }

    /// The storage of two different vectors, whose kinds are not `T`.
    #[inline]
    pub fn bytes_and_codes(&mut self, narrow: Vector, wide: Vector) -> (&mut [u8], &mut [u32]) {
        assert!(narrow != wide && narrow.kind() != Kind::T && wide.kind() != Kind::T);
        // SAFETY: As in `items_mut`, and the two do not overlap.
        unsafe { (&mut *narrow.storage(), &mut *wide.storage()) }
    }

    /// Whether a bignum is negative, and its magnitude.
    #[inline]
    pub fn bignum(&self, value: Value) -> Option<(bool, &[u64])> {
        // SAFETY: The borrow keeps the bignum where it is.
        unsafe { value.bignum_parts() }
    }
}
