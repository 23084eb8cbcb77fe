//! The pool that stores each symbol name once.
//!
//! It is an open-addressed vector of raw words. Each is 0, or holds eight bits of a name's hash and the number of one
//! record that bears the name, plus one. So it keeps nothing alive, and a sweep of the records fills it afresh.

use super::name::HASH_BITS;
use super::{Global, Name, record_at, record_index};
use crate::layout::{Kind, ObjectType, SYMBOL_HEADER, slot};
use crate::machine::trampolines;
use crate::{Thread, Value};

const INDEX_BITS: u32 = 24;

fn entry(hash: u64, index: usize) -> u32 {
    ((hash >> (HASH_BITS - 8)) as u32) << INDEX_BITS | (index as u32 + 1)
}

/// The number of the record that `accept` chooses among those of that hash, or else the empty place for one.
#[inline]
fn probe(pool: &[u32], hash: u64, accept: impl Fn(usize) -> bool) -> Result<usize, usize> {
    let mask = pool.len() - 1;
    let mut place = hash as usize & mask;
    while pool[place] != 0 {
        let index = (pool[place] & ((1 << INDEX_BITS) - 1)) as usize - 1;
        if pool[place] == entry(hash, index) && accept(index) {
            return Ok(index);
        }
        place = (place + 1) & mask;
    }
    Err(place)
}

/// Enters the names of `count` records into an empty pool, and returns how many different ones there are.
fn fill(pool: &mut [u32], count: usize, record: impl Fn(usize) -> Value) -> usize {
    let mut names = 0;
    for index in (0..count).filter(|&index| record(index).is(ObjectType::Symbol)) {
        let (name, hash) = (record(index).slot(slot::symbol::NAME), record(index).symbol_hash());
        if let Err(place) = probe(pool, hash, |other| record(other).slot(slot::symbol::NAME) == name) {
            pool[place] = entry(hash, index);
            names += 1;
        }
    }
    names
}

/// The elements of the name pool, a vector of kind `U32`, and `Counters::pooled_names`, for an image whose symbol
/// space is to hold these records in this order.
pub fn name_pool_for(records: &[Value]) -> (Vec<u32>, usize) {
    let with_room_for = |names: usize| {
        let mut pool = vec![0; (names * 7 / 5 + 2).next_power_of_two()];
        let names = fill(&mut pool, records.len(), |index| records[index].record());
        (pool, names)
    };
    with_room_for(with_room_for(records.len()).1)
}

impl Value {
    /// The number that `make_symbol` gave it, or 0.
    pub fn symbol_serial(self) -> usize {
        self.record().slot(slot::symbol::HASH).to_index() >> HASH_BITS
    }

    #[inline]
    pub fn symbol_hash(self) -> u64 {
        self.record().slot(slot::symbol::HASH).to_fixnum() as u64 & ((1 << HASH_BITS) - 1)
    }
}

impl Thread {
    fn name_pool<'a>(&self) -> &'a mut [u32] {
        self.global(Global::NamePool).to_vector().codes()
    }

    pub(super) fn replace_name_pool(&mut self, capacity: usize) {
        let pool = self.old_vector(Kind::U32, capacity);
        self.set_global(Global::NamePool, pool.value());
        self.heap.counters.pooled_names = fill(pool.codes(), self.heap.records.count, record_at);
    }

    pub(super) fn refill_name_pool(&mut self) {
        self.name_pool().fill(0);
        self.heap.counters.pooled_names = fill(self.name_pool(), self.heap.records.count, record_at);
    }

    pub(super) fn symbol_with_pooled_name(&mut self, name: Name, hash: u64) -> Value {
        let pool = self.name_pool();
        let place = match probe(pool, hash, |index| name.matches(record_at(index).symbol_name())) {
            Ok(index) => return self.symbol_record(record_at(index).slot(slot::symbol::NAME), hash),
            Err(place) => place,
        };
        // Only a full collection can free the symbol, so its name would never die young.
        let string = name.to_string(|kind, length| self.old_vector(kind, length));
        let symbol = self.symbol_record(string.value(), hash);
        pool[place] = entry(hash, record_index(symbol));
        self.heap.counters.pooled_names += 1;
        if self.heap.counters.pooled_names * 4 > pool.len() * 3 {
            self.replace_name_pool(2 * pool.len());
        }
        symbol
    }

    fn symbol_record(&mut self, pooled_name: Value, hash: u64) -> Value {
        use slot::symbol::{ENTRY, FLAGS, FUNCTION, HASH, INFO, NAME, PACKAGE, PLIST, VALUE};
        let record = self.allocate_record();
        record.set_slot_raw(0, Value::from_bits(SYMBOL_HEADER));
        record.set_slot_raw(PACKAGE, Value::NIL);
        record.set_slot_raw(VALUE, Value::UNBOUND);
        record.set_slot_raw(FUNCTION, Value::UNBOUND);
        record.set_slot_raw(ENTRY, Value::from_bits(trampolines::PRIMITIVE as u64));
        record.set_slot_raw(PLIST, Value::NIL);
        record.set_slot_raw(INFO, Value::NIL);
        record.set_slot_raw(HASH, Value::fixnum(hash as i64));
        record.set_slot_raw(FLAGS, Value::fixnum(0));
        record.set_slot_raw(NAME, pooled_name);
        record
    }
}
