//! The symbols of a heap by name, the reserved ones too.

use funcl_abi::{ObjectType, slot};
use funcl_rt::heap::Global;
use funcl_rt::symbols::{Name, Status, entries};
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A symbol as it is present in one package.
#[derive(Clone, Copy)]
pub struct Presence {
    pub record: Value,
    pub package: Value,
    pub status: Status,
}

pub struct Symbols {
    pub packages: Vec<Value>,
    /// In the order of the packages' tables.
    pub all: Vec<Presence>,
    by_hash: FxHashMap<u64, Vec<Presence>>,
    library_packages: FxHashSet<Value>,
    keyword_package: Value,
}

impl Symbols {
    pub fn of(thread: &Thread) -> Symbols {
        let packages = thread.lock_heap().packages();
        let present = |&package: &Value| {
            entries(package).map(move |(symbol, status)| Presence { record: symbol.record(), package, status })
        };
        let all: Vec<Presence> = packages.iter().flat_map(present).collect();
        let mut by_hash = FxHashMap::<u64, Vec<Presence>>::default();
        for &presence in &all {
            by_hash.entry(presence.record.symbol_hash()).or_default().push(presence);
        }
        // The library makes its packages first, and the user's package last of them.
        let user = thread.lock_heap().find_package("COMMON-LISP-USER");
        let library_packages: FxHashSet<Value> =
            packages.iter().copied().take_while(|&package| Some(package) != user).collect();
        Symbols {
            packages,
            all,
            by_hash,
            library_packages,
            keyword_package: thread.lock_heap().global(Global::KeywordPackage),
        }
    }

    /// The symbols of that name, in any package.
    pub fn named<'a>(&'a self, name: Name<'a>) -> impl Iterator<Item = Presence> + 'a {
        let candidates = self.by_hash.get(&name.hash()).into_iter().flatten().copied();
        candidates.filter(move |presence| name.matches(presence.record.symbol_name()))
    }

    /// The same for the name of a symbol, which is among them if it is in a package.
    pub fn namesakes(&self, record: Value) -> impl Iterator<Item = Presence> {
        self.named(record.symbol_name().into())
    }

    pub fn is_library_package(&self, package: Value) -> bool {
        self.library_packages.contains(&package)
    }

    pub fn is_keyword(&self, record: Value) -> bool {
        record.slot(slot::symbol::PACKAGE) == self.keyword_package
    }

    /// Whether its home is one of the program's packages.
    pub fn is_programs(&self, record: Value) -> bool {
        let home = record.slot(slot::symbol::PACKAGE);
        home.is(ObjectType::Package) && !self.is_library_package(home)
    }

    /// The package of that name or nickname, which may be one that is only reserved.
    pub fn package(&self, name: &str) -> Option<Value> {
        let is_name = |string: Value| string.as_string().is_some_and(|string| Name::from(name).matches(string));
        self.packages.iter().copied().find(|package| {
            is_name(package.slot(slot::package::NAME)) || package.slot(slot::package::NICKNAMES).items().any(is_name)
        })
    }

    /// What `PACKAGE::NAME` may mean when the program runs. The program has yet to give its packages their nicknames
    /// and imports, so without a symbol that is present there, it is any of that name.
    pub fn meanings(&self, package: &str, name: &str) -> Vec<Value> {
        let package = self.package(package);
        let namesakes: Vec<Presence> = self.named(name.into()).filter(|it| !self.is_keyword(it.record)).collect();
        let chosen = |accept: &dyn Fn(&Presence) -> bool| {
            Some(namesakes.iter().filter(|it| accept(it)).map(|it| it.record).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        chosen(&|it| Some(it.package) == package)
            .or_else(|| chosen(&|it| self.is_programs(it.record) || it.status == Status::External))
            .unwrap_or_default()
    }
}
