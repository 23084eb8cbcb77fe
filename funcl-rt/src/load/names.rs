//! The constants that stand for names, and what they mean in a heap.

use funcl_fco::{Constant, ConstantId, Object, PackageId};

use crate::{Thread, Value};

/// What to do about a name that has no meaning yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absent {
    /// A symbol is interned. A package must exist.
    Intern,
    /// A symbol is made, and stays invisible until it is interned. A package must exist.
    ReserveSymbol,
    /// A symbol or a package is made, and stays invisible until the program makes one of that name.
    Reserve,
}

/// Whether every step that reaches the constant looks it up again.
pub(super) fn is_name(constant: &Constant) -> bool {
    matches!(
        constant,
        Constant::Symbol { .. } | Constant::Package(_) | Constant::SetfRecord(_) | Constant::Layout { .. }
    )
}

/// What a symbol, a package, a `setf` record or a layout means now. `symbol` is the value of the constant's one
/// part, if it has one. The error reads on from the name of the object.
pub(super) fn look_up(
    thread: &mut Thread,
    object: &Object,
    id: ConstantId,
    symbol: Value,
    absent: Absent,
) -> Result<Value, String> {
    let find = |thread: &mut Thread, package: PackageId| match absent {
        Absent::Reserve => Some(thread.lock().reserve_package(object[package].0.as_slice())),
        Absent::Intern | Absent::ReserveSymbol => thread.lock_heap().find_package(object[package].0.as_slice()),
    };
    Ok(match object[id] {
        Constant::Symbol { package, ref name } => {
            let package = find(thread, package).ok_or_else(|| {
                format!("names the symbol {}, but there is no package {}.", object.symbol_text(id), object[package])
            })?;
            match absent {
                Absent::Intern => thread.lock().find_or_intern(name.0.as_slice(), package),
                Absent::Reserve | Absent::ReserveSymbol => thread.lock().reserve_symbol(name.0.as_slice(), package),
            }
        }
        Constant::Package(package) => find(thread, package)
            .ok_or_else(|| format!("names the package {}, which does not exist.", object[package]))?,
        Constant::SetfRecord(_) => thread.lock().setf_record(symbol),
        Constant::Layout { fingerprint, .. } => thread.lock().find_layout(symbol, fingerprint),
        _ => unreachable!("the constant is a name"),
    })
}
