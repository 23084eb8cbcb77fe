//! Finding and interning symbols in packages.

use super::table::Table;
use super::{Name, Status};
use crate::heap::{Global, Heap};
use crate::{Locked, Thread, Value};
use funcl_abi::{slot, symbol_flag};

/// How a package sees a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessibility {
    Internal,
    External,
    Inherited,
}

#[inline(never)]
fn present(name: Name, hash: u64, package: Value) -> Option<(Value, Accessibility)> {
    match Table::of(package).find(name, hash)? {
        (symbol, Status::Internal, _) => Some((symbol, Accessibility::Internal)),
        (symbol, Status::External, _) => Some((symbol, Accessibility::External)),
        (_, Status::Reserved, _) => None,
    }
}

fn accessible(name: Name, hash: u64, package: Value) -> Option<(Value, Accessibility)> {
    present(name, hash, package).or_else(|| {
        // SAFETY: `present` has seen that it is a package.
        let used = unsafe { package.slot_unchecked(slot::package::USE_LIST) };
        used.items().find_map(|used| match present(name, hash, used)? {
            (symbol, Accessibility::External) => Some((symbol, Accessibility::Inherited)),
            _ => None,
        })
    })
}

impl Locked<'_> {
    /// The one symbol that the name means in the package. It is made, or adopted from the linker, if there is none.
    pub fn find_or_intern<'a>(&mut self, name: impl Into<Name<'a>>, package: Value) -> Value {
        self.intern(name.into(), package).0
    }

    /// The same, with how the symbol was accessible before.
    pub fn intern(&mut self, name: Name, package: Value) -> (Value, Option<Accessibility>) {
        self.find_or_enter(name, package, self.first_status(package), accessible)
    }

    /// Like [`Thread::intern`], as if the package used no other.
    pub fn intern_present(&mut self, name: Name, package: Value) -> (Value, Option<Accessibility>) {
        self.find_or_enter(name, package, self.first_status(package), present)
    }

    fn first_status(&self, package: Value) -> Status {
        if package == self.lock_heap().global(Global::KeywordPackage) { Status::External } else { Status::Internal }
    }

    /// The symbol that the name means now, or else the invisible record that interning it will adopt.
    pub fn reserve_symbol<'a>(&mut self, name: impl Into<Name<'a>>, package: Value) -> Value {
        self.find_or_enter(name.into(), package, Status::Reserved, accessible).0
    }

    fn find_or_enter(
        &mut self,
        name: Name,
        package: Value,
        status: Status,
        find: impl Fn(Name, u64, Value) -> Option<(Value, Accessibility)>,
    ) -> (Value, Option<Accessibility>) {
        let hash = name.hash();
        if let Some((symbol, accessibility)) = find(name, hash, package) {
            return (symbol, Some(accessibility));
        }
        let mut table = Table::of(package);
        if let Some((reserved, _, place)) = table.locate(name, hash) {
            table.set(place, reserved, status);
            return (reserved, None);
        }
        let symbol = self.symbol_with_pooled_name(name, hash, 0);
        self.store(symbol, slot::symbol::PACKAGE, package);
        if package == self.lock_heap().global(Global::KeywordPackage) {
            self.define_variable(symbol, symbol_flag::CONSTANT, symbol);
        }
        self.enter_symbol(package, symbol, status);
        (symbol, None)
    }

    /// Makes a symbol present or changes its status. A reserved record of its name can no longer be adopted.
    pub fn add_symbol(&mut self, symbol: Value, package: Value, status: Status) {
        let mut table = Table::of(package);
        let Some((old, old_status, place)) = table.locate(symbol.symbol_name().into(), symbol.symbol_hash()) else {
            return self.enter_symbol(package, symbol, status);
        };
        if old_status == Status::Reserved && old != symbol {
            old.set_slot(slot::symbol::PACKAGE, Value::NIL);
        }
        self.rearranging(|_| table.set(place, symbol, status));
    }

    /// Takes a symbol out of a package's table, and returns whether it was there.
    pub fn remove_symbol(&mut self, symbol: Value, package: Value) -> bool {
        let mut table = Table::of(package);
        let found = table.locate(symbol.symbol_name().into(), symbol.symbol_hash());
        let found = found.filter(|&(found, ..)| found == symbol);
        found.inspect(|&(.., place)| self.rearranging(|_| table.remove(place))).is_some()
    }
}

impl Thread {
    /// It takes no lock.
    #[inline]
    pub fn find_symbol(&self, name: Name, package: Value) -> Option<(Value, Accessibility)> {
        let hash = name.hash();
        self.searching(|| accessible(name, hash, package))
    }

    /// The same, but it leaves out inherited symbols.
    pub fn find_present(&self, name: Name, package: Value) -> Option<(Value, Accessibility)> {
        self.searching(|| present(name, name.hash(), package))
    }
}

impl Heap {
    pub fn find_symbol<'a>(&self, name: impl Into<Name<'a>>, package: Value) -> Option<(Value, Accessibility)> {
        let name = name.into();
        accessible(name, name.hash(), package)
    }

    /// Like [`Heap::find_symbol`], but it leaves out inherited symbols.
    pub fn find_present<'a>(&self, name: impl Into<Name<'a>>, package: Value) -> Option<(Value, Accessibility)> {
        let name = name.into();
        present(name, name.hash(), package)
    }
}
