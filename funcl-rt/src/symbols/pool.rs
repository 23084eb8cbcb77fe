//! The pool that stores each symbol name once.
//!
//! It is an open-addressed vector of raw words. Each is 0, or holds eight bits of a name's hash and the number of one
//! record that bears the name, plus one. So it keeps nothing alive. The records of the executable are entered first,
//! so a sweep can take all the others out, and enter those that are left.

use std::ops::Range;

use super::Name;
use super::name::HASH_BITS;
use crate::heap::Global;
use crate::target::trampolines;
use crate::value::{record_at, record_index};
use crate::{Locked, Thread, Value};
use funcl_abi::{Kind, ObjectType, RECORD_BYTES, SYMBOL_HEADER, slot, space};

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

/// Enters the names of those records, and returns how many were new.
fn fill(pool: &mut [u32], records: Range<usize>, record: impl Fn(usize) -> Value) -> usize {
    let mut names = 0;
    for index in records.filter(|&index| record(index).is(ObjectType::Symbol)) {
        let (name, hash) = (record(index).symbol_name(), record(index).symbol_hash());
        if let Err(place) = probe(pool, hash, |other| record(other).symbol_name() == name) {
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
        let names = fill(&mut pool, 0..records.len(), |index| records[index].record());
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
        assert!(self.is_symbol());
        // SAFETY: A symbol has that slot.
        let hash = unsafe { self.record().slot_unchecked(slot::symbol::HASH) };
        hash.to_fixnum() as u64 & ((1 << HASH_BITS) - 1)
    }
}

impl Locked<'_> {
    /// It must not be kept across a change of the pool.
    #[inline(always)]
    fn name_pool<'a>(&mut self) -> &'a mut [u32] {
        // SAFETY: The global is a vector of that kind, which is used only under the lock and only here.
        unsafe {
            let pool = self.heap().globals.slot_unchecked(slot::vector::DATA + Global::NamePool as usize);
            let length = pool.slot_unchecked(slot::vector::LENGTH).to_index();
            std::slice::from_raw_parts_mut(pool.slot_address(slot::vector::DATA).cast(), length)
        }
    }

    pub(super) fn replace_name_pool(&mut self, capacity: usize) {
        let pool = self.old_vector(Kind::U32, capacity);
        self.set_global(Global::NamePool, pool.value());
        self.heap().counters.pooled_names = self.pool_names_from(0);
    }

    /// Forgets the names of the records that have been swept.
    pub(crate) fn refill_name_pool(&mut self) {
        let (static_count, mut kept) = (self.heap().records.static_count, 0u32);
        for entry in self.name_pool() {
            let is_static = (*entry & ((1 << INDEX_BITS) - 1)).wrapping_sub(1) < static_count as u32;
            *entry = if is_static { *entry } else { 0 };
            kept += u32::from(is_static);
        }
        self.heap().counters.pooled_names = kept as usize + self.pool_names_from(static_count);
    }

    fn pool_names_from(&mut self, first: usize) -> usize {
        // SAFETY: So many records are mapped.
        fill(self.name_pool(), first..self.heap().records.count, |index| unsafe { record_at(index) })
    }

    /// A new symbol without a home, with `serial` above its hash.
    #[inline]
    pub(super) fn symbol_with_pooled_name(&mut self, name: Name, hash: u64, serial: u64) -> Value {
        // SAFETY: The pool has only the numbers of symbols.
        let name_of = |index| unsafe { record_at(index).slot_unchecked(slot::symbol::NAME) };
        match probe(self.name_pool(), hash, |index| name.matches(name_of(index).to_vector())) {
            Ok(index) => self.symbol_record(name_of(index), serial << HASH_BITS | hash),
            Err(place) => self.symbol_with_new_name(name, hash, serial, place),
        }
    }

    #[inline(never)]
    fn symbol_with_new_name(&mut self, name: Name, hash: u64, serial: u64, place: usize) -> Value {
        // Only a full collection can free the symbol, so its name would never die young.
        let string = name.to_string(self, Thread::old_vector);
        let (symbol, pool) = (self.symbol_record(string.value(), serial << HASH_BITS | hash), self.name_pool());
        pool[place] = entry(hash, record_index(symbol));
        self.heap().counters.pooled_names += 1;
        // An image's pool starts nearly three quarters full, and a few more names are not worth a larger one.
        let eighths = if space::IMAGE.contains(&pool.as_ptr().addr()) { 6 } else { 5 };
        if self.heap().counters.pooled_names * 8 > pool.len() * eighths {
            self.replace_name_pool(2 * pool.len());
        }
        symbol
    }

    /// A record with that header and that entry point, whose other words are `NIL`.
    #[inline(always)]
    pub(super) fn allocate_record(&mut self, header: u64, entry: usize) -> Value {
        if self.heap().records.wants_sweep() {
            self.request_full_collection();
        }
        let Some((record, was_refused)) = self.heap().records.allocate() else {
            self.fatal("there is no room for another symbol");
        };
        self.collection_requested |= was_refused;
        // SAFETY: These are all the words of the record and of its side record.
        unsafe {
            for (start, first) in [(0, header), (slot::symbol::ENTRY, entry as u64)] {
                record.set_word(start, first);
                (1..RECORD_BYTES / 8).for_each(|index| record.set_word(start + index, Value::NIL.bits()));
            }
        }
        record
    }

    #[inline(never)]
    fn symbol_record(&mut self, pooled_name: Value, hash: u64) -> Value {
        use slot::symbol::{FLAGS, FUNCTION, HASH, NAME, VALUE};
        let record = self.allocate_record(SYMBOL_HEADER, trampolines::PRIMITIVE);
        let slots = [
            (VALUE, Value::UNBOUND),
            (FUNCTION, Value::UNBOUND),
            (HASH, Value::fixnum(hash as i64)),
            (FLAGS, Value::fixnum(0)),
            (NAME, pooled_name),
        ];
        // SAFETY: A symbol has those slots, and a pooled name is old.
        slots.into_iter().for_each(|(index, value)| unsafe { record.set_word(index, value.bits()) });
        record
    }
}
