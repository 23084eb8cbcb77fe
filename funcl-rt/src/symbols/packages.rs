//! Finding and making packages, and finding and interning symbols in them.

use super::table::{PACKAGE_SLOTS, Table};
use super::{Name, Status};
use crate::heap::{Global, Heap};
use crate::{Locked, Thread, Value};
use funcl_abi::{ObjectType, slot, symbol_flag};

/// How a package sees a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessibility {
    Internal,
    External,
    Inherited,
}

fn present(name: Name, hash: u64, package: Value) -> Option<(Value, Accessibility)> {
    let table = Table::of(package);
    match table.find(name, hash)? {
        (place, Status::Internal) => Some((table.symbol(place), Accessibility::Internal)),
        (place, Status::External) => Some((table.symbol(place), Accessibility::External)),
        (_, Status::Reserved) => None,
    }
}

fn accessible(name: Name, hash: u64, package: Value) -> Option<(Value, Accessibility)> {
    present(name, hash, package).or_else(|| {
        package.slot(slot::package::USE_LIST).items().find_map(|used| match present(name, hash, used)? {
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
        if let Some((place, _)) = table.find(name, hash) {
            let reserved = table.symbol(place);
            table.set(place, reserved, status);
            return (reserved, None);
        }
        let symbol = self.symbol_with_pooled_name(name, hash);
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
        let Some((place, old_status)) = table.find(symbol.symbol_name().into(), symbol.symbol_hash()) else {
            return self.enter_symbol(package, symbol, status);
        };
        if old_status == Status::Reserved && table.symbol(place) != symbol {
            table.symbol(place).set_slot(slot::symbol::PACKAGE, Value::NIL);
        }
        table.set(place, symbol, status);
    }

    /// Takes a symbol out of a package's table, and returns whether it was there.
    pub fn remove_symbol(&mut self, symbol: Value, package: Value) -> bool {
        let mut table = Table::of(package);
        let found = table.find(symbol.symbol_name().into(), symbol.symbol_hash());
        let place = found.map(|(place, _)| place).filter(|&place| table.symbol(place) == symbol);
        place.inspect(|&place| table.remove(place)).is_some()
    }

    /// Registers a package under a name that none has: the reserved one of that name, or a new one.
    pub fn make_package<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let name = name.into();
        let package =
            self.lock_heap().package_among(Global::ReservedPackages, name).unwrap_or_else(|| self.new_package(name));
        self.delist_package(Global::ReservedPackages, package);
        self.enlist_package(Global::Packages, package);
        package
    }

    /// The package that the name means now, or else the invisible one that making it will adopt.
    pub fn reserve_package<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let name = name.into();
        self.lock_heap()
            .find_package(name)
            .or_else(|| self.lock_heap().package_among(Global::ReservedPackages, name))
            .unwrap_or_else(|| {
                let package = self.new_package(name);
                self.enlist_package(Global::ReservedPackages, package);
                package
            })
    }

    /// Takes a package out of the registry. The records that it still reserves lose their home.
    pub fn unregister_package(&mut self, package: Value) {
        self.delist_package(Global::Packages, package);
        for (symbol, _) in super::entries(package).filter(|&(_, status)| status == Status::Reserved) {
            symbol.set_slot(slot::symbol::PACKAGE, Value::NIL);
        }
    }

    fn new_package(&mut self, name: Name) -> Value {
        let package = self.object(ObjectType::Package, &[Value::NIL; PACKAGE_SLOTS]);
        let name = name.to_string(self, Thread::vector);
        self.store(package, slot::package::NAME, name.value());
        self.give_empty_table(package);
        package
    }

    fn enlist_package(&mut self, list: Global, package: Value) {
        let packages: Vec<Value> = self.lock_heap().global(list).items().chain([package]).collect();
        let packages = self.list(&packages);
        self.set_global(list, packages);
    }

    fn delist_package(&mut self, list: Global, package: Value) {
        let packages: Vec<Value> = self.lock_heap().global(list).items().filter(|&other| other != package).collect();
        let packages = self.list(&packages);
        self.set_global(list, packages);
    }
}

impl Heap {
    pub fn find_symbol<'a>(&self, name: impl Into<Name<'a>>, package: Value) -> Option<(Value, Accessibility)> {
        let name = name.into();
        accessible(name, name.hash(), package)
    }

    /// Like [`Thread::find_symbol`], but it leaves out inherited symbols.
    pub fn find_present<'a>(&self, name: impl Into<Name<'a>>, package: Value) -> Option<(Value, Accessibility)> {
        let name = name.into();
        present(name, name.hash(), package)
    }

    /// The registered package with that name or global nickname.
    pub fn find_package<'a>(&self, name: impl Into<Name<'a>>) -> Option<Value> {
        self.package_among(Global::Packages, name.into())
    }

    fn package_among(&self, list: Global, name: Name) -> Option<Value> {
        let is_name = |string: Value| string.as_vector().is_some_and(|string| name.matches(string));
        self.global(list).items().find(|package| {
            is_name(package.slot(slot::package::NAME)) || package.slot(slot::package::NICKNAMES).items().any(is_name)
        })
    }
}
