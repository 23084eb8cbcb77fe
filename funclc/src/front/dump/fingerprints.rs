//! The fingerprints of an object, from the library's lists of them.

use funcl_abi::slot;
use funcl_fco::{Fingerprint, Fingerprints, Namespace, Subject};
use funcl_rt::Value;
use rustc_hash::FxHashSet;

use super::constants::{package_name, symbol_name};

/// Each list has elements of the form `(key symbol . hash)`.
pub fn of_lists(defined: Value, assumed: Value) -> Fingerprints {
    let defined: Vec<_> = defined.items().filter_map(fingerprint).collect();
    let own: FxHashSet<_> = defined.iter().map(|it| &it.subject).collect();
    let assumed = assumed.items().filter_map(fingerprint).filter(|it| !own.contains(&it.subject)).collect();
    Fingerprints { defined, assumed }
}

/// `None` for an uninterned symbol, which no other file can name.
fn fingerprint(entry: Value) -> Option<Fingerprint> {
    let (key, (symbol, hash)) = (entry.car().symbol_name().text(), entry.cdr().as_cons()?);
    let namespace = Namespace::ALL.into_iter().find(|namespace| namespace.key() == key)?;
    let package = package_name(symbol.record().slot(slot::symbol::PACKAGE))?;
    Some(Fingerprint { subject: Subject { namespace, package, name: symbol_name(symbol) }, hash: hash.as_fixnum()? })
}
