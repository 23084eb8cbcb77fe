//! Lisp values, and typed views of them.
//!
//! Safe code can make a value only from an immediate or from an object, and each access checks that the object has such
//! a word. What the types do not enforce is that a value is stale once Lisp has run, unless it is rooted.

mod debug;
mod extent;
mod list;
mod native;
mod records;
mod vector;

pub use extent::Extent;
pub use list::ListItems;
pub use native::native_codes;
pub use records::{record_at, record_index, record_slots};
pub use vector::Vector;

use funcl_abi::{NIL_RECORD, ObjectType, immediate, slot, space, tag};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

pub const MOST_POSITIVE_FIXNUM: i64 = i64::MAX >> 1;
pub const MOST_NEGATIVE_FIXNUM: i64 = i64::MIN >> 1;

impl Value {
    pub const NIL: Value = Value(immediate::NIL);
    pub const UNBOUND: Value = Value(immediate::UNBOUND);
    pub const NO_BINDING: Value = Value(immediate::NO_BINDING);

    /// A primitive returns this to say that its values are `value_count` words of the buffer.
    pub const ALL_VALUES: Value = Value::NO_BINDING;

    /// The value with that representation.
    ///
    /// # Safety
    /// If the bits have the tag of a pointer, they must name a live object of that sort.
    #[inline]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Value(bits)
    }

    /// The same for bits that are neither a pointer nor a header.
    pub fn immediate(bits: u64) -> Option<Self> {
        Some(Value(bits)).filter(|value| !value.is_pointer() && ObjectType::of_header(bits).is_none())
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
            self.is(ObjectType::BoxedDouble).then(|| f64::from_bits(self.word(slot::boxed_double::BITS)))
        }
    }

    /// Whether a bignum is negative, and its magnitude.
    ///
    /// # Safety
    /// The words may be used only until objects next move.
    #[inline]
    pub(crate) unsafe fn bignum_parts<'a>(self) -> Option<(bool, &'a [u64])> {
        self.is(ObjectType::Bignum).then(|| {
            let header = self.header();
            // SAFETY: The header counts the words that follow it.
            let words = unsafe { std::slice::from_raw_parts(self.slot_address(1).cast(), (header >> 32) as usize) };
            (header >> 8 & 1 == 1, words)
        })
    }

    /// `None` if it is no bignum.
    pub fn is_negative_bignum(self) -> Option<bool> {
        self.is(ObjectType::Bignum).then(|| self.header() >> 8 & 1 == 1)
    }

    /// The number in an integer that fits.
    pub fn as_i128(self) -> Option<i128> {
        // SAFETY: No Lisp runs here.
        let Some((negative, words)) = (unsafe { self.bignum_parts() }) else { return self.as_fixnum().map(i128::from) };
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

    /// The header of an object, or 0 for any other value.
    #[inline]
    pub fn header(self) -> u64 {
        // SAFETY: Every object has a header.
        if self.is_object() { unsafe { self.slot_address(0).cast::<u64>().read() } } else { 0 }
    }

    #[inline]
    pub(crate) fn slot_address(self, index: usize) -> *mut Value {
        (self.address() + 8 * index) as *mut Value
    }

    /// The address of a word that holds a value. It panics if the object has no such word.
    #[inline(never)]
    pub(crate) fn place(self, index: usize) -> *mut Value {
        let holds_value = match self.object_type() {
            Some(ObjectType::Symbol) => records::holds_value(self, index),
            Some(ObjectType::Layout) => index == slot::layout::HASH || record_slots(self).contains(&index),
            _ => self.is_pointer() && self.extent().runs.iter().any(|run| run.contains(&index)),
        };
        assert!(holds_value, "the object has no such slot");
        self.slot_address(index)
    }

    /// A value in a cons or an object, by its index in [`slot`].
    #[inline]
    pub fn slot(self, index: usize) -> Value {
        // SAFETY: The place is checked.
        unsafe { self.place(index).read() }
    }

    /// The same without the check.
    ///
    /// # Safety
    /// The object must have a value in that word.
    #[inline]
    pub(crate) unsafe fn slot_unchecked(self, index: usize) -> Value {
        // SAFETY: The caller promises that.
        unsafe { self.slot_address(index).read() }
    }

    /// Stores a value that needs no write barrier, such as an immediate or a symbol. `Thread::store` takes any.
    #[inline]
    pub fn set_slot(self, index: usize, value: Value) {
        assert!(!value.is_young());
        // SAFETY: The place is checked.
        unsafe { self.place(index).write(value) }
    }

    /// The bits of a word of an object that is no record, whatever the word holds.
    #[inline]
    fn word(self, index: usize) -> u64 {
        debug_assert!(index < self.extent().words);
        // SAFETY: This module asks only for words that the object's type has.
        unsafe { self.slot_address(index).cast::<u64>().read() }
    }

    /// Sets a word to any bits.
    ///
    /// # Safety
    /// The object must have that word, and be whole again before it is used or objects move.
    #[inline]
    pub(crate) unsafe fn set_word(self, index: usize, bits: u64) {
        // SAFETY: The caller promises that.
        unsafe { self.slot_address(index).cast::<u64>().write(bits) }
    }

    /// A copy of all the words of a cons, or of an object that is no record.
    pub fn words(self) -> impl Iterator<Item = u64> {
        (0..self.extent().words).map(move |index| self.word(index))
    }

    /// The shape of a cons, or of an object that is no record.
    #[inline]
    pub fn extent(self) -> Extent {
        assert!(self.is_pointer() && !space::SYMBOLS.contains(&self.address()));
        // SAFETY: It points to a whole object.
        unsafe { Extent::at(self.address()) }
    }

    fn entry_slot(self) -> usize {
        match self.object_type() {
            Some(ObjectType::Function) => slot::function::ENTRY,
            Some(ObjectType::Symbol) => slot::symbol::ENTRY,
            _ => panic!("the object has no entry point"),
        }
    }

    /// Where a call of a function goes, or one through a symbol's record.
    #[inline]
    pub fn entry(self) -> usize {
        // SAFETY: The object has that word.
        unsafe { self.slot_address(self.entry_slot()).cast::<usize>().read() }
    }

    /// Aims the calls of a function, or those through a symbol's record, at that address.
    ///
    /// # Safety
    /// It must be code that can be called with that object.
    pub unsafe fn set_entry(self, address: usize) {
        // SAFETY: The object has that word.
        unsafe { self.set_word(self.entry_slot(), address as u64) }
    }

    /// The layout of an instance.
    pub fn layout(self) -> Option<Value> {
        self.is(ObjectType::Instance).then(|| Value(self.header() >> 32))
    }

    #[inline]
    pub fn symbol_name(self) -> Vector {
        assert!(self.is_symbol());
        // SAFETY: A symbol has a name.
        unsafe { self.record().slot_unchecked(slot::symbol::NAME) }.to_vector()
    }

    pub fn eql(self, other: Value) -> bool {
        self == other
            || self.header() == other.header()
                && match self.object_type() {
                    Some(ObjectType::Bignum | ObjectType::BoxedDouble) => self.words().eq(other.words()),
                    Some(ObjectType::Ratio | ObjectType::Complex) => (1..=2).all(|i| self.slot(i).eql(other.slot(i))),
                    _ => false,
                }
    }
}
