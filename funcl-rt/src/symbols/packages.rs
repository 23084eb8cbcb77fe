//! The registry of packages: making, naming and finding them.

use funcl_abi::{Kind, ObjectType, slot};

use super::table::PACKAGE_SLOTS;
use super::{Name, Status};
use crate::heap::{Global, Heap};
use crate::value::Vector;
use crate::{Locked, Thread, Value};

/// The name of a package, and the list of its global nicknames.
#[inline]
fn name_and_nicknames(package: Value) -> [Value; 2] {
    assert!(package.is(ObjectType::Package));
    // SAFETY: A package has those slots.
    [slot::package::NAME, slot::package::NICKNAMES].map(|index| unsafe { package.slot_unchecked(index) })
}

fn names(package: Value) -> impl Iterator<Item = Vector> {
    let [name, nicknames] = name_and_nicknames(package);
    std::iter::once(name).chain(nicknames.items()).filter_map(Value::as_vector)
}

fn package_among(packages: Value, name: Name) -> Option<Value> {
    let is_name = |string: Value| string.as_vector().is_some_and(|string| name.matches(string));
    packages.items().find(|&package| {
        let [own, nicknames] = name_and_nicknames(package);
        is_name(own) || nicknames.items().any(is_name)
    })
}

fn bucket(index: Vector, name: Name) -> usize {
    name.hash() as usize & (index.length() - 1)
}

fn registered(index: Value, name: Name) -> Option<Value> {
    let index = index.as_vector()?;
    package_among(index.get(bucket(index, name)), name)
}

impl Thread {
    /// The registered package with that name or global nickname. It takes no lock.
    pub fn find_package(&self, name: Name) -> Option<Value> {
        self.searching(|| registered(self.global(Global::PackageIndex), name))
    }
}

impl Heap {
    pub fn find_package<'a>(&self, name: impl Into<Name<'a>>) -> Option<Value> {
        registered(self.global(Global::PackageIndex), name.into())
    }

    /// The registered packages and then the reserved ones, each oldest first.
    pub fn packages(&self) -> Vec<Value> {
        let mut packages: Vec<Value> = self.global(Global::Packages).items().collect();
        packages.reverse();
        packages.extend(self.global(Global::ReservedPackages).items());
        packages
    }
}

impl Locked<'_> {
    /// Registers a package under a name that none has: the reserved one of that name, or a new one.
    pub fn make_package<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let (name, reserved) = (name.into(), self.global(Global::ReservedPackages));
        let package = package_among(reserved, name).unwrap_or_else(|| self.new_package(name));
        let reserved = self.without(reserved, package);
        self.set_global(Global::ReservedPackages, reserved);
        let packages = self.global(Global::Packages);
        let packages = self.cons(package, packages);
        self.set_global(Global::Packages, packages);
        self.rearranging(|thread| thread.index_package(package));
        package
    }

    /// The package that the name means now, or else the invisible one that making it will adopt.
    pub fn reserve_package<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let (name, reserved) = (name.into(), self.global(Global::ReservedPackages));
        self.find_package(name).or_else(|| package_among(reserved, name)).unwrap_or_else(|| {
            let package = self.new_package(name);
            let reserved: Vec<Value> = reserved.items().chain([package]).collect();
            let reserved = self.list(&reserved);
            self.set_global(Global::ReservedPackages, reserved);
            package
        })
    }

    /// Gives a registered package a name and a list of nicknames, which are simple strings that no other has.
    pub fn rename_package(&mut self, package: Value, name: Value, nicknames: Value) {
        self.rearranging(|thread| {
            thread.unindex_package(package);
            thread.store(package, slot::package::NAME, name);
            thread.store(package, slot::package::NICKNAMES, nicknames);
            thread.index_package(package);
        });
    }

    /// Takes a package out of the registry, and its names from it. The records that it still reserves lose their home.
    pub fn unregister_package(&mut self, package: Value) {
        self.rename_package(package, Value::NIL, Value::NIL);
        let packages = self.without(self.global(Global::Packages), package);
        self.set_global(Global::Packages, packages);
        for (symbol, _) in super::entries(package).filter(|&(_, status)| status == Status::Reserved) {
            symbol.set_slot(slot::symbol::PACKAGE, Value::NIL);
        }
    }

    fn new_package(&mut self, name: Name) -> Value {
        let package = self.object(ObjectType::Package, &[Value::NIL; PACKAGE_SLOTS]);
        let string = name.to_string(self, Thread::vector);
        self.store(package, slot::package::NAME, string.value());
        self.give_first_table(package, name);
        package
    }

    /// Enters the names of a package that is among the registered ones.
    fn index_package(&mut self, package: Value) {
        self.heap().counters.package_names += names(package).count();
        let count = self.heap().counters.package_names;
        match self.global(Global::PackageIndex).as_vector() {
            Some(index) if count <= index.length() => self.change_buckets(index, package, true),
            _ => {
                let index = self.vector(Kind::T, count.next_power_of_two());
                (0..index.length()).for_each(|at| index.value().set_slot(slot::vector::DATA + at, Value::NIL));
                self.global(Global::Packages).items().for_each(|package| self.change_buckets(index, package, true));
                self.set_global(Global::PackageIndex, index.value());
            }
        }
    }

    fn unindex_package(&mut self, package: Value) {
        self.heap().counters.package_names -= names(package).count();
        self.change_buckets(self.global(Global::PackageIndex).to_vector(), package, false);
    }

    fn change_buckets(&mut self, index: Vector, package: Value, is_added: bool) {
        for place in names(package).map(|name| bucket(index, name.into())) {
            let others = index.get(place);
            let packages = if is_added { self.cons(package, others) } else { self.without(others, package) };
            self.store(index.value(), slot::vector::DATA + place, packages);
        }
    }

    /// A list without its first such item. It shares what comes after that.
    fn without(&mut self, list: Value, item: Value) -> Value {
        let before: Vec<Value> = list.items().take_while(|&other| other != item).collect();
        let rest = before.iter().fold(list, |rest, _| rest.cdr());
        if rest.is_nil() { list } else { self.dotted_list(&before, rest.cdr()) }
    }
}
