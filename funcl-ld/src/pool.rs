//! The static symbols of an executable.

use std::cmp::Ordering;
use std::fmt;
use std::path::Path;

use anyhow::{Error, Result};
use funcl_abi::{Kind, ObjectType, slot, symbol_flag};
use funcl_fco::Name;
use funcl_rt::value::Vector;
use funcl_rt::{Thread, Value};

/// The names of a symbol and of its home package, in the heap.
#[derive(Clone, Copy)]
pub(crate) struct QualifiedName {
    pub package: Vector,
    pub name: Vector,
}

/// Returns `None` for a layout, and for a symbol whose home is missing or deleted.
pub(crate) fn qualified_name(record: Value) -> Option<QualifiedName> {
    let home = record.is(ObjectType::Symbol).then(|| record.slot(slot::symbol::PACKAGE))?;
    let package = home.is(ObjectType::Package).then(|| home.slot(slot::package::NAME))?.as_string()?;
    Some(QualifiedName { package, name: record.symbol_name() })
}

/// Puts the symbols that have a home first, by package and name. The other records keep their order.
pub(crate) fn sort_records(thread: &Thread, records: &mut [Value]) {
    let compare = |left: Vector, right: Vector| match (left.kind(), right.kind()) {
        _ if left == right => Ordering::Equal,
        (Kind::BaseChar, Kind::BaseChar) => thread.bytes(left).cmp(thread.bytes(right)),
        _ => left.characters().cmp(right.characters()),
    };
    records.sort_by(|&left, &right| match (qualified_name(left), qualified_name(right)) {
        (Some(left), Some(right)) => compare(left.package, right.package).then_with(|| compare(left.name, right.name)),
        (left, right) => left.is_none().cmp(&right.is_none()),
    });
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [package, name] = [self.package, self.name].map(|string| string.characters().collect::<Name>().to_string());
        write!(out, "{}::{name}", package.replace(':', "\\:"))
    }
}

/// A symbol, a `setf` record or a function's name, as text that holds no address. Anything else is `#`.
pub(crate) fn name_text(name: Value) -> String {
    /// How many levels and elements of a list are shown.
    const DEPTH: usize = 4;

    fn text(name: Value, depth: usize) -> String {
        if name.is_symbol() {
            match (qualified_name(name.record()), setf_name(name.record())) {
                (Some(name), _) => name.to_string(),
                (None, Some(symbol)) => format!("(COMMON-LISP::SETF {})", text(symbol, depth)),
                (None, None) => format!("#:{}", name.symbol_name().text()),
            }
        } else if name.is_cons() && depth > 0 {
            let parts: Vec<_> = name.items().take(DEPTH).map(|part| text(part, depth - 1)).collect();
            format!("({})", parts.join(" "))
        } else {
            "#".to_owned()
        }
    }
    text(name, DEPTH)
}

/// The symbol whose `setf` function a record holds.
pub(crate) fn setf_name(record: Value) -> Option<Value> {
    let is_setf = record.slot(slot::symbol::FLAGS).to_fixnum() & symbol_flag::SETF_RECORD != 0;
    is_setf.then(|| record.slot(slot::symbol::VALUE))
}

/// It prints as a line of `--dump-static-symbol-pool`.
pub struct StaticSymbol {
    pub address: usize,
    /// `PACKAGE::NAME`, escaped to one line.
    pub name: String,
}

impl fmt::Display for StaticSymbol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:x} {}", self.address, self.name)
    }
}

/// The symbols of an executable that have a home package, in address order. This process must have no heap.
pub fn static_symbols(executable: &Path) -> Result<Vec<StaticSymbol>> {
    let symbols = funcl_rt::image::edit(executable, |thread, _| {
        let records = thread.lock_heap().records();
        let symbol =
            |record: Value| Some(StaticSymbol { address: record.address(), name: qualified_name(record)?.to_string() });
        records.filter_map(symbol).collect()
    });
    symbols.map_err(Error::msg)
}
