//! The records of the symbol space, which hold symbols and layouts.

use funcl_abi::{ObjectType, RECORD_BYTES, Tracing, slot, space, tag};

use super::Value;

/// The record with that number, counted from `NIL`'s.
///
/// # Safety
/// The symbol space must be mapped that far before the record is read.
#[inline]
pub unsafe fn record_at(index: usize) -> Value {
    Value((space::SYMBOLS.start + index * RECORD_BYTES) as u64 | tag::OBJECT)
}

#[inline]
pub fn record_index(record: Value) -> usize {
    (record.address() - space::SYMBOLS.start) / RECORD_BYTES
}

/// The indices of the words of a record that can hold pointers. A free record has none.
#[inline]
pub fn record_slots(record: Value) -> &'static [usize] {
    match [ObjectType::Symbol, ObjectType::Layout].into_iter().find(|&it| record.is(it)).map(ObjectType::tracing) {
        Some(Tracing::Record(slots)) => slots,
        _ => &[],
    }
}

/// Whether that word of a symbol's record holds a value.
#[inline]
pub(super) fn holds_value(record: Value, index: usize) -> bool {
    use slot::symbol::{FLAGS, FUNCTION, NAME, PLIST};
    matches!(index, NAME..=FUNCTION | PLIST..=FLAGS) && record.is(ObjectType::Symbol)
}
