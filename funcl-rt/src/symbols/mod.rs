//! The symbol table: records that never move, the pool of their names, and the packages that find them.
//!
//! Making a record never fails and never collects. When there are too many, the next safepoint collects or signals.

mod cells;
mod initial;
mod name;
mod packages;
mod pool;
mod records;
mod table;
#[cfg(test)]
mod tests;

pub use name::Name;
pub use packages::Accessibility;
pub use pool::name_pool_for;
pub(crate) use records::Records;
pub use records::{record_at, record_index, record_slots};
pub use table::{Status, entries};

use crate::layout::slot;
use crate::{Thread, Value};

/// The elements of `Heap::globals`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    T,
    /// The registered packages, oldest first.
    Packages,
    /// The packages that wait for `make_package` to adopt them.
    ReservedPackages,
    KeywordPackage,
    InternalPackage,
    /// A vector of raw record numbers. An image holds what [`name_pool_for`] makes instead.
    NamePool,
    /// The loader's list of the objects that the program is to run.
    LinkedObjects,
    /// `NIL`, or a vector whose elements are pinned.
    StaticVectors,
}

impl Global {
    pub const COUNT: usize = Global::StaticVectors as usize + 1;
}

impl Thread {
    #[inline]
    pub fn global(&self, global: Global) -> Value {
        self.heap.globals.slot(slot::vector::DATA + global as usize)
    }

    pub fn set_global(&mut self, global: Global, value: Value) {
        self.store(self.heap.globals, slot::vector::DATA + global as usize, value);
    }

    #[inline]
    pub fn t(&self) -> Value {
        self.t
    }

    pub fn keyword(&mut self, name: &str) -> Value {
        self.find_or_intern(name, self.global(Global::KeywordPackage))
    }

    /// A new symbol without a home. Above the hash of its name it has a serial number, so that a hash table can tell
    /// many symbols of one name apart.
    pub fn make_symbol<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let name = name.into();
        let symbol = self.symbol_with_pooled_name(name, name.hash());
        self.heap.counters.symbols_made += 1;
        let serial = self.heap.counters.symbols_made as u64 % (1 << (62 - name::HASH_BITS));
        symbol
            .set_slot_raw(slot::symbol::HASH, Value::fixnum((serial << name::HASH_BITS | symbol.symbol_hash()) as i64));
        symbol
    }
}
