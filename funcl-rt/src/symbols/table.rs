//! The symbols that are present in a package: an open-addressed table in the Lisp heap.
//!
//! Beside the vector of symbols is a vector of marks. A mark is 0 for an empty place, and otherwise holds a [`Status`]
//! and six bits of the name's hash, so that a search seldom reads a symbol that it does not want.
//!
//! Each package, at each size of its table, spreads the hashes in a way of its own. Otherwise symbols that are entered
//! in the order in which another table lists them would pile up in one run.

use std::sync::atomic::{AtomicU8, Ordering, fence};

use super::Name;
use super::name::{HASH_BITS, MULTIPLIER};
use crate::value::Vector;
use crate::{Locked, Value};
use funcl_abi::{Kind, ObjectType, slot};

const SYMBOLS: usize = slot::package::PRIVATE;
const MARKS: usize = slot::package::PRIVATE + 1;
/// The hash of the name that the package was made with.
const SALT: usize = slot::package::PRIVATE + 2;
const COUNT: usize = slot::package::PRIVATE + 3;
/// The words of a package after its header.
pub(super) const PACKAGE_SLOTS: usize = COUNT;
const FIRST_CAPACITY: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Internal = 1,
    External = 2,
    /// The linker has made the record, which stays invisible until it is interned.
    Reserved = 3,
}

impl Status {
    fn of_mark(mark: u8) -> Option<Status> {
        match mark & 3 {
            0 => None,
            1 => Some(Status::Internal),
            2 => Some(Status::External),
            _ => Some(Status::Reserved),
        }
    }

    fn mark(self, hash: u64) -> u8 {
        ((hash >> (HASH_BITS - 6)) as u8) << 2 | self as u8
    }
}

/// A view of a package's table, valid until the table grows or Lisp runs. Another thread may be changing it.
#[derive(Clone, Copy)]
pub(super) struct Table {
    package: Value,
    symbols: Vector,
    marks: Vector,
    /// A power of two, which neither vector is shorter than.
    capacity: usize,
    multiplier: u64,
}

impl Table {
    #[inline]
    pub fn of(package: Value) -> Self {
        assert!(package.is(ObjectType::Package));
        // SAFETY: A package has those slots, and only this module sets them.
        let (symbols, marks, salt) = unsafe {
            let vector = |index| package.slot_unchecked(index).as_vector().unwrap_unchecked();
            (vector(SYMBOLS), vector(MARKS), package.slot_unchecked(SALT))
        };
        let capacity = symbols.length().min(marks.length());
        let multiplier = (salt.bits() ^ capacity as u64).wrapping_mul(MULTIPLIER) | 1;
        Table { package, symbols, marks, capacity, multiplier }
    }

    /// Where the search for a name starts.
    #[inline]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash.wrapping_mul(self.multiplier)) * self.capacity as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        (place + 1) & (self.capacity - 1)
    }

    #[inline]
    fn mark_cell(&self, place: usize) -> &AtomicU8 {
        assert!(place < self.capacity);
        // SAFETY: The vector has that element.
        unsafe { AtomicU8::from_ptr(self.marks.value().slot_address(slot::vector::DATA).cast::<u8>().add(place)) }
    }

    #[inline]
    fn mark(&self, place: usize) -> u8 {
        self.mark_cell(place).load(Ordering::Acquire)
    }

    /// The symbol of that name, its status, and where it is.
    #[inline(always)]
    pub fn find(&self, name: Name, hash: u64) -> Option<(Value, Status, usize)> {
        let (mut place, wanted) = (self.home(hash), Status::Reserved.mark(hash));
        // The marks of a larger table can fill this much of it.
        for _ in 0..self.capacity {
            let mark = self.mark(place);
            if mark == 0 {
                break;
            }
            if mark | Status::Reserved as u8 == wanted
                && let symbol = self.symbols.get(place)
                && symbol.is_symbol()
                && name.matches(symbol.symbol_name())
            {
                return Some((symbol, Status::of_mark(mark)?, place));
            }
            place = self.after(place);
        }
        None
    }

    /// The same, for where speed matters less than size.
    #[inline(never)]
    pub fn locate(&self, name: Name, hash: u64) -> Option<(Value, Status, usize)> {
        self.find(name, hash)
    }

    pub fn set(&mut self, place: usize, symbol: Value, status: Status) {
        self.put(place, symbol, status.mark(symbol.symbol_hash()));
    }

    /// The mark comes last, and so publishes a new entry.
    fn put(&mut self, place: usize, symbol: Value, mark: u8) {
        assert!(place < self.capacity && !symbol.is_young());
        // SAFETY: The vector has that element.
        unsafe { self.symbols.value().set_word(slot::vector::DATA + place, symbol.bits()) };
        self.mark_cell(place).store(mark, Ordering::Release);
    }

    fn insert(&mut self, symbol: Value, status: Status) {
        let mut place = self.home(symbol.symbol_hash());
        while self.mark(place) != 0 {
            place = self.after(place);
        }
        self.set(place, symbol, status);
    }

    /// Empties a place, and moves back the entries that had probed past it.
    pub fn remove(&mut self, mut hole: usize) {
        let (mask, mut place) = (self.capacity - 1, self.after(hole));
        while self.mark(place) != 0 {
            let symbol = self.symbols.get(place);
            if place.wrapping_sub(self.home(symbol.symbol_hash())) & mask >= place.wrapping_sub(hole) & mask {
                self.put(hole, symbol, self.mark(place));
                hole = place;
            }
            place = self.after(place);
        }
        self.put(hole, Value::fixnum(0), 0);
        self.package.set_slot(COUNT, Value::from_index(self.package.slot(COUNT).to_index() - 1));
    }
}

/// The symbols of a package's table, the reserved ones too.
pub fn entries(package: Value) -> impl Iterator<Item = (Value, Status)> {
    let table = Table::of(package);
    (0..table.capacity)
        .filter_map(move |place| Status::of_mark(table.mark(place)).map(|status| (table.symbols.get(place), status)))
}

impl Locked<'_> {
    pub(super) fn give_first_table(&mut self, package: Value, name: Name) {
        package.set_slot(SALT, Value::fixnum(name.hash() as i64));
        self.give_empty_table(package);
    }

    fn give_empty_table(&mut self, package: Value) {
        package.set_slot(COUNT, Value::fixnum(0));
        self.replace_vectors(package, FIRST_CAPACITY);
    }

    fn replace_vectors(&mut self, package: Value, capacity: usize) {
        for (index, kind) in [(SYMBOLS, Kind::T), (MARKS, Kind::U8)] {
            let vector = self.vector(kind, capacity);
            fence(Ordering::Release);
            self.store(package, index, vector.value());
        }
    }

    /// Leaves in a package's table only the symbols that `keep` accepts, in as little room as they need.
    pub fn retain_symbols(&mut self, package: Value, keep: impl Fn(Value) -> bool) {
        let kept = entries(package).filter(|&(symbol, _)| keep(symbol));
        self.give_empty_table(package);
        kept.for_each(|(symbol, status)| self.enter_symbol(package, symbol, status));
    }

    /// Enters a symbol whose name the package's table does not have.
    pub(super) fn enter_symbol(&mut self, package: Value, symbol: Value, status: Status) {
        let (count, capacity) = (package.slot(COUNT).to_index() + 1, Table::of(package).capacity);
        if count * 4 > capacity * 3 {
            self.rearranging(|thread| {
                let old_entries = entries(package);
                thread.replace_vectors(package, 2 * capacity);
                let mut table = Table::of(package);
                old_entries.for_each(|(symbol, status)| table.insert(symbol, status));
            });
        }
        Table::of(package).insert(symbol, status);
        package.set_slot(COUNT, Value::from_index(count));
    }
}
