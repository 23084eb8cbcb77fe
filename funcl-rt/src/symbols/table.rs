//! The symbols that are present in a package: an open-addressed table in the Lisp heap.
//!
//! Beside the vector of symbols is a vector of marks. A mark is 0 for an empty place, and otherwise holds a [`Status`]
//! and six bits of the name's hash, so that a search seldom reads a symbol that it does not want.

use super::Name;
use super::name::HASH_BITS;
use crate::value::Vector;
use crate::{Locked, Value};
use funcl_abi::{Kind, ObjectType, slot};

const SYMBOLS: usize = slot::package::PRIVATE;
const MARKS: usize = slot::package::PRIVATE + 1;
const COUNT: usize = slot::package::PRIVATE + 2;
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
        [None, Some(Status::Internal), Some(Status::External), Some(Status::Reserved)][usize::from(mark & 3)]
    }

    fn mark(self, hash: u64) -> u8 {
        ((hash >> (HASH_BITS - 6)) as u8) << 2 | self as u8
    }
}

/// A view of a package's table, valid until the table grows or Lisp runs.
#[derive(Clone, Copy)]
pub(super) struct Table {
    package: Value,
    symbols: Vector,
    marks: *mut [u8],
}

impl Table {
    #[inline]
    pub fn of(package: Value) -> Self {
        assert!(package.is(ObjectType::Package));
        // SAFETY: A package has both slots.
        let [symbols, marks] = [SYMBOLS, MARKS].map(|index| unsafe { package.slot_unchecked(index) }.to_vector());
        Table { package, symbols, marks: marks.storage() }
    }

    #[inline]
    pub fn symbol(&self, place: usize) -> Value {
        self.symbols.get(place)
    }

    #[inline]
    fn mark(&self, place: usize) -> u8 {
        assert!(place < self.marks.len());
        // SAFETY: The vector has that element.
        unsafe { self.marks.cast::<u8>().add(place).read() }
    }

    /// Where the symbol of that name is, and its status.
    #[inline]
    pub fn find(&self, name: Name, hash: u64) -> Option<(usize, Status)> {
        let (mask, wanted) = (self.marks.len() - 1, Status::Reserved.mark(hash));
        let mut place = hash as usize & mask;
        loop {
            let status = Status::of_mark(self.mark(place))?;
            if self.mark(place) | Status::Reserved as u8 == wanted && name.matches(self.symbol(place).symbol_name()) {
                return Some((place, status));
            }
            place = (place + 1) & mask;
        }
    }

    pub fn set(&mut self, place: usize, symbol: Value, status: Status) {
        self.put(place, symbol, status.mark(symbol.symbol_hash()));
    }

    fn put(&mut self, place: usize, symbol: Value, mark: u8) {
        assert!(place < self.marks.len() && !symbol.is_young());
        // SAFETY: Both vectors have that element.
        unsafe {
            self.marks.cast::<u8>().add(place).write(mark);
            self.symbols.value().set_word(slot::vector::DATA + place, symbol.bits());
        }
    }

    fn insert(&mut self, symbol: Value, status: Status) {
        let mask = self.marks.len() - 1;
        let mut place = symbol.symbol_hash() as usize & mask;
        while self.mark(place) != 0 {
            place = (place + 1) & mask;
        }
        self.set(place, symbol, status);
    }

    /// Empties a place, and moves back the entries that had probed past it.
    pub fn remove(&mut self, mut hole: usize) {
        let mask = self.marks.len() - 1;
        let mut place = (hole + 1) & mask;
        while self.mark(place) != 0 {
            let displacement = place.wrapping_sub(self.symbol(place).symbol_hash() as usize) & mask;
            if displacement >= place.wrapping_sub(hole) & mask {
                self.put(hole, self.symbol(place), self.mark(place));
                hole = place;
            }
            place = (place + 1) & mask;
        }
        self.put(hole, Value::fixnum(0), 0);
        self.package.set_slot(COUNT, Value::from_index(self.package.slot(COUNT).to_index() - 1));
    }
}

/// The symbols of a package's table, the reserved ones too.
pub fn entries(package: Value) -> impl Iterator<Item = (Value, Status)> {
    let table = Table::of(package);
    (0..table.marks.len())
        .filter_map(move |place| Status::of_mark(table.mark(place)).map(|status| (table.symbol(place), status)))
}

impl Locked<'_> {
    pub(super) fn give_empty_table(&mut self, package: Value) {
        package.set_slot(COUNT, Value::fixnum(0));
        self.replace_vectors(package, FIRST_CAPACITY);
    }

    fn replace_vectors(&mut self, package: Value, capacity: usize) {
        for (index, kind) in [(SYMBOLS, Kind::T), (MARKS, Kind::U8)] {
            let vector = self.vector(kind, capacity);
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
        let (count, capacity) = (package.slot(COUNT).to_index() + 1, Table::of(package).marks.len());
        if count * 4 > capacity * 3 {
            let old_entries = entries(package);
            self.replace_vectors(package, 2 * capacity);
            let mut table = Table::of(package);
            old_entries.for_each(|(symbol, status)| table.insert(symbol, status));
        }
        Table::of(package).insert(symbol, status);
        package.set_slot(COUNT, Value::from_index(count));
    }
}
