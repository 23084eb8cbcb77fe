//! Handing out and sweeping the records of the symbol space, which hold symbols and layouts.

use crate::gc::Heap;
use crate::layout::{ObjectType, RECORD_BYTES, slot, space, tag};
use crate::os::Region;
use crate::{Thread, Value};

const CAPACITY: usize = (space::SYMBOLS.end - space::SYMBOLS.start) / RECORD_BYTES;
/// More live records than this are a condition. The rest are for its handlers, and for Rust between safepoints.
const LIMIT: usize = CAPACITY - (1 << 18);
/// How many records can be made between full collections, at least, while the limit is far off.
const ALLOWANCE: usize = 1 << 18;
/// The same at the limit.
const LAST_ALLOWANCE: usize = 1 << 12;

/// The record with that number, counted from `NIL`'s.
#[inline]
pub fn record_at(index: usize) -> Value {
    Value::from_bits((space::SYMBOLS.start + index * RECORD_BYTES) as u64 | tag::OBJECT)
}

#[inline]
pub fn record_index(record: Value) -> usize {
    (record.address() - space::SYMBOLS.start) / RECORD_BYTES
}

/// The indices of the words of a record that can hold pointers. A free record has none.
#[inline]
pub fn record_slots(record: Value) -> &'static [usize] {
    use slot::{layout, symbol};
    if record.is(ObjectType::Symbol) {
        &[symbol::NAME, symbol::PACKAGE, symbol::VALUE, symbol::FUNCTION, symbol::PLIST, symbol::INFO]
    } else if record.is(ObjectType::Layout) {
        const FIRST: usize = layout::LINEAGE;
        &[layout::NAME, layout::PARENT, layout::DESCRIPTOR, FIRST, FIRST + 1, FIRST + 2, FIRST + 3]
    } else {
        &[]
    }
}

pub(crate) struct Records {
    main: Region,
    side: Region,
    /// The records of the executable come first, and are never swept.
    pub static_count: usize,
    /// The records that have been handed out, including the free ones among them.
    pub count: usize,
    /// Highest first, so that the lowest is taken next.
    free: Vec<u32>,
    /// The indices among the bindings that swept symbols had.
    pub(super) free_bindings: Vec<u32>,
    /// So many records in use call for a full collection.
    trigger: usize,
}

impl Records {
    /// The executable has mapped the symbol space up to `end`, and as many side records.
    pub fn new(end: usize) -> Records {
        let bytes = end - space::SYMBOLS.start;
        Records {
            main: Region::data(space::SYMBOLS, end),
            side: Region::data(space::SIDE_RECORDS, space::SIDE_RECORDS.start + bytes),
            static_count: bytes / RECORD_BYTES,
            count: bytes / RECORD_BYTES,
            free: Vec::new(),
            free_bindings: Vec::new(),
            trigger: bytes / RECORD_BYTES + ALLOWANCE,
        }
    }

    fn in_use(&self) -> usize {
        self.count - self.free.len()
    }

    pub fn bytes_in_use(&self) -> usize {
        2 * RECORD_BYTES * self.in_use()
    }

    pub fn are_too_many(&self) -> bool {
        self.in_use() >= LIMIT
    }

    /// Maps so many records, and returns whether that went without the reserve.
    fn reach(&mut self, count: usize) -> bool {
        let ends = [space::SYMBOLS.start, space::SIDE_RECORDS.start].map(|start| start + count * RECORD_BYTES);
        if self.main.try_reach(ends[0]) && self.side.try_reach(ends[1]) {
            return true;
        }
        self.main.reach(ends[0]);
        self.side.reach(ends[1]);
        false
    }

    pub fn give_back_memory(&mut self) {
        self.main.shrink(space::SYMBOLS.start + self.count * RECORD_BYTES);
        self.side.shrink(space::SIDE_RECORDS.start + self.count * RECORD_BYTES);
    }

    /// Sets the next trigger after a sweep. New records may take half of the bytes that the heap has left.
    pub fn plan(&mut self, room: usize) {
        let live = self.in_use();
        let allowance = live.max(ALLOWANCE).min(LIMIT.saturating_sub(live)).min(room / 2 / (2 * RECORD_BYTES));
        self.trigger = live + allowance.max(LAST_ALLOWANCE);
    }
}

impl Thread {
    /// A record whose words the caller must set.
    pub(super) fn allocate_record(&mut self) -> Value {
        if self.heap.records.in_use() >= self.heap.records.trigger {
            self.request_full_collection();
        }
        let records = &mut self.heap.records;
        if let Some(index) = records.free.pop() {
            return record_at(index as usize);
        }
        let index = records.count;
        if index == CAPACITY {
            self.fatal("there is no room for another symbol");
        }
        records.count += 1;
        self.collection_requested |= !records.reach(index + 1);
        record_at(index)
    }

    /// Frees the records that a full collection did not reach. The live objects must be at their new addresses.
    pub(crate) fn sweep_records(&mut self, is_live: impl Fn(usize) -> bool) {
        let Heap { records, threads, .. } = &mut *self.heap;
        let mut lost_a_symbol = false;
        records.free.clear();
        for index in (records.static_count..records.count).rev().filter(|&index| !is_live(index)) {
            let record = record_at(index);
            if record.is(ObjectType::Symbol) {
                lost_a_symbol = true;
                // `progv` can leave a binding in force for a symbol that nothing names.
                let binding = (record.header() >> 32) as usize;
                if binding != 0 && !threads.iter().any(|thread| thread.binds(binding)) {
                    records.free_bindings.push(binding as u32);
                }
            }
            record.set_slot_raw(0, Value::fixnum(0));
            if index + 1 == records.count {
                records.count = index;
            } else {
                records.free.push(index as u32);
            }
        }
        if lost_a_symbol {
            self.refill_name_pool();
        }
    }
}
