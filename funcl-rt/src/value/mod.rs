//! Lisp values, and typed views of them. A value is valid only until Lisp code next runs, unless it is rooted.

mod allocate;
mod debug;
mod list;
mod native;
mod vector;

pub use list::ListItems;
pub use vector::Vector;

use crate::layout::{NIL_RECORD, ObjectType, immediate, slot, space, tag};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

pub const MOST_POSITIVE_FIXNUM: i64 = i64::MAX >> 1;
pub const MOST_NEGATIVE_FIXNUM: i64 = i64::MIN >> 1;

impl Value {
    pub const NIL: Value = Value(immediate::NIL);
    pub const UNBOUND: Value = Value(immediate::UNBOUND);
    pub const NO_BINDING: Value = Value(immediate::NO_BINDING);

    /// The value with that representation. A pointer must name a live object, as every accessor assumes.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Value(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub const fn fixnum(number: i64) -> Self {
        Value((number << 1) as u64)
    }

    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Value::fixnum(index as i64)
    }

    pub const fn character(code: u32) -> Self {
        Value((code as u64) << 8 | immediate::CHARACTER)
    }

    pub const fn single(number: f32) -> Self {
        Value((number.to_bits() as u64) << 32 | immediate::SINGLE)
    }

    /// The double as an immediate, if it needs no box.
    #[inline]
    pub const fn immediate_double(number: f64) -> Option<Self> {
        let bits = number.to_bits().wrapping_add(tag::DOUBLE_BIAS).rotate_left(tag::DOUBLE_ROTATION);
        if bits & tag::MASK == tag::DOUBLE { Some(Value(bits)) } else { None }
    }

    #[inline]
    pub fn is_nil(self) -> bool {
        self == Value::NIL
    }

    #[inline]
    pub fn is_cons(self) -> bool {
        self.0 & tag::MASK == tag::CONS
    }

    /// Whether it points to an object with a header.
    #[inline]
    pub fn is_object(self) -> bool {
        self.0 & tag::MASK == tag::OBJECT
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.0 & 5 == 1
    }

    #[inline]
    pub fn is_young(self) -> bool {
        self.is_pointer() && space::NURSERY.contains(&(self.0 as usize))
    }

    #[inline]
    pub fn is(self, object_type: ObjectType) -> bool {
        self.is_object() && self.header() as u8 == object_type as u8
    }

    #[inline]
    pub fn is_symbol(self) -> bool {
        self.is_nil() || self.is(ObjectType::Symbol)
    }

    pub fn object_type(self) -> Option<ObjectType> {
        self.is_object().then(|| ObjectType::of_header(self.header()).unwrap_or(ObjectType::Symbol))
    }

    #[inline]
    pub fn as_fixnum(self) -> Option<i64> {
        (self.0 & 1 == 0).then_some(self.0 as i64 >> 1)
    }

    /// The number in a value that is known to be a fixnum.
    #[inline]
    pub fn to_fixnum(self) -> i64 {
        debug_assert!(self.0 & 1 == 0);
        self.0 as i64 >> 1
    }

    /// The number in a value that is known to be a fixnum and not negative.
    #[inline]
    pub fn to_index(self) -> usize {
        self.to_fixnum() as usize
    }

    pub fn as_character(self) -> Option<u32> {
        (self.0 & 0xFF == immediate::CHARACTER).then_some((self.0 >> 8) as u32)
    }

    pub fn as_single(self) -> Option<f32> {
        (self.0 & 0xFF == immediate::SINGLE).then_some(f32::from_bits((self.0 >> 32) as u32))
    }

    #[inline]
    pub fn as_double(self) -> Option<f64> {
        if self.0 & tag::MASK == tag::DOUBLE {
            Some(f64::from_bits(self.0.rotate_right(tag::DOUBLE_ROTATION).wrapping_sub(tag::DOUBLE_BIAS)))
        } else {
            self.is(ObjectType::BoxedDouble).then(|| f64::from_bits(self.slot(1).0))
        }
    }

    /// Whether a bignum is negative, and its magnitude.
    #[inline]
    pub fn as_bignum<'a>(self) -> Option<(bool, &'a [u64])> {
        self.is(ObjectType::Bignum).then(|| {
            let header = self.header();
            // SAFETY: The header counts the words that follow it.
            let words = unsafe { std::slice::from_raw_parts(self.slot_address(1).cast(), (header >> 32) as usize) };
            (header >> 8 & 1 == 1, words)
        })
    }

    /// The number in an integer that fits.
    pub fn as_i128(self) -> Option<i128> {
        let Some((negative, words)) = self.as_bignum() else { return self.as_fixnum().map(i128::from) };
        let magnitude = match *words {
            [low] => i128::from(low),
            [low, high] => i128::try_from(u128::from(high) << 64 | u128::from(low)).ok()?,
            _ => return None,
        };
        Some(if negative { -magnitude } else { magnitude })
    }

    /// The record that holds the cells of a symbol, which differs from the symbol only for `NIL`.
    #[inline]
    pub fn record(self) -> Value {
        if self.is_nil() { Value(NIL_RECORD) } else { self }
    }

    /// The address of the cons or object that it points to.
    #[inline]
    pub fn address(self) -> usize {
        (self.0 & !tag::MASK) as usize
    }

    #[inline]
    pub fn header(self) -> u64 {
        self.slot(0).0
    }

    #[inline]
    pub fn slot_address(self, index: usize) -> *mut Value {
        debug_assert!(self.is_pointer());
        (self.address() + 8 * index) as *mut Value
    }

    /// A word of a cons or an object, by its index in [`slot`].
    #[inline]
    pub fn slot(self, index: usize) -> Value {
        // SAFETY: Callers take the index from the layout of an object whose type they know.
        unsafe { self.slot_address(index).read() }
    }

    /// Stores without the write barrier: for an immediate, a symbol or a raw word. Otherwise use `Thread::store`.
    #[inline]
    pub fn set_slot_raw(self, index: usize, value: Value) {
        // SAFETY: As in `slot`.
        unsafe { self.slot_address(index).write(value) }
    }

    pub fn symbol_name(self) -> Vector {
        self.record().slot(slot::symbol::NAME).to_vector()
    }
}
