//! Handing out and sweeping the records of the symbol space, which hold symbols and layouts.

use funcl_abi::{ObjectType, RECORD_BYTES, space};

use super::Member;
use crate::os::Region;
use crate::value::{Value, record_at};

const CAPACITY: usize = (space::SYMBOLS.end - space::SYMBOLS.start) / RECORD_BYTES;
/// More live records than this are a condition. The rest are for its handlers, and for Rust between safepoints.
const LIMIT: usize = CAPACITY - (1 << 18);
/// How many records can be made between full collections, at least, while the limit is far off.
const ALLOWANCE: usize = 1 << 16;
/// The same at the limit.
const LAST_ALLOWANCE: usize = 1 << 12;

pub(crate) struct Records {
    main: Region,
    side: Region,
    /// The records of the executable come first, and are never swept.
    pub static_count: usize,
    /// The records that have been handed out, including the free ones among them.
    pub count: usize,
    /// So many are known to be mapped.
    mapped_count: usize,
    /// Highest first, so that the lowest is taken next.
    free: Vec<u32>,
    /// The indices among the bindings that swept symbols had.
    pub free_bindings: Vec<u32>,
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
            mapped_count: bytes / RECORD_BYTES,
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
    #[inline(never)]
    fn reach(&mut self, count: usize) -> bool {
        let ends = [space::SYMBOLS.start, space::SIDE_RECORDS.start].map(|start| start + count * RECORD_BYTES);
        let is_granted = self.main.try_reach(ends[0]) && self.side.try_reach(ends[1]);
        self.main.reach(ends[0]);
        self.side.reach(ends[1]);
        let bytes = (self.main.end() - space::SYMBOLS.start).min(self.side.end() - space::SIDE_RECORDS.start);
        self.mapped_count = bytes / RECORD_BYTES;
        is_granted
    }

    /// The record with that number, which may be free.
    #[inline]
    pub fn at(&self, index: usize) -> Value {
        assert!(index < self.count);
        // SAFETY: So many are mapped.
        unsafe { record_at(index) }
    }

    pub fn wants_sweep(&self) -> bool {
        self.in_use() >= self.trigger
    }

    /// A record whose words the caller must set, and whether mapping it drew on the reserve; or `None` if there is
    /// none.
    #[inline]
    pub fn allocate(&mut self) -> Option<(Value, bool)> {
        if let Some(index) = self.free.pop() {
            return Some((self.at(index as usize), false));
        }
        (self.count < CAPACITY).then(|| {
            self.count += 1;
            let was_refused = self.count > self.mapped_count && !self.reach(self.count);
            (self.at(self.count - 1), was_refused)
        })
    }

    /// Frees the records that a full collection did not reach, and returns whether a symbol was among them.
    pub fn sweep(&mut self, threads: &[Member], is_live: impl Fn(usize) -> bool) -> bool {
        let mut lost_a_symbol = false;
        self.free.clear();
        for index in (self.static_count..self.count).rev().filter(|&index| !is_live(index)) {
            let record = self.at(index);
            if record.is(ObjectType::Symbol) {
                lost_a_symbol = true;
                // `progv` can leave a binding in force for a symbol that nothing names.
                let binding = (record.header() >> 32) as usize;
                if binding != 0 && !threads.iter().any(|thread| thread.binds(binding)) {
                    self.free_bindings.push(binding as u32);
                }
            }
            // SAFETY: Nothing refers to the record, and without a header it has no slots.
            unsafe { record.set_word(0, 0) };
            if index + 1 == self.count {
                self.count = index;
            } else {
                self.free.push(index as u32);
            }
        }
        lost_a_symbol
    }

    pub fn give_back_memory(&mut self) {
        self.mapped_count = self.count;
        self.main.shrink(space::SYMBOLS.start + self.count * RECORD_BYTES);
        self.side.shrink(space::SIDE_RECORDS.start + self.count * RECORD_BYTES);
    }

    /// Sets the next trigger after a sweep. New records may take as many bytes as the collection had to read, so that
    /// their cost stays linear, and half of the bytes that the heap has left.
    pub fn plan(&mut self, bytes_read: usize, room: usize) {
        let live = self.in_use();
        let earned = live - self.static_count + bytes_read / (2 * RECORD_BYTES);
        let allowance = earned.max(ALLOWANCE).min(LIMIT.saturating_sub(live)).min(room / 2 / (2 * RECORD_BYTES));
        self.trigger = live + allowance.max(LAST_ALLOWANCE);
    }
}
