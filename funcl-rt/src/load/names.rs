//! The constants that stand for names, and what they mean in a heap.

use funcl_fco::{Constant, ConstantId, Object};

use crate::{Thread, Value};

/// What to do about a name that has no meaning yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absent {
    /// A symbol is interned. A package must exist.
    Intern,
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
    Ok(match (&object[id], absent) {
        (Constant::Symbol { package, name }, Absent::Intern) => {
            let missing = || format!("names the symbol {}, but there is no package {package}.", object.symbol_text(id));
            let package = thread.lock_heap().find_package(package.0.as_slice()).ok_or_else(missing)?;
            thread.lock().find_or_intern(name.0.as_slice(), package)
        }
        (Constant::Symbol { package, name }, Absent::Reserve) => {
            let package = thread.lock().reserve_package(package.0.as_slice());
            thread.lock().reserve_symbol(name.0.as_slice(), package)
        }
        (Constant::Package(name), Absent::Intern) => {
            let missing = || format!("names the package {name}, which does not exist.");
            thread.lock_heap().find_package(name.0.as_slice()).ok_or_else(missing)?
        }
        (Constant::Package(name), Absent::Reserve) => thread.lock().reserve_package(name.0.as_slice()),
        (Constant::SetfRecord(_), _) => thread.lock().setf_record(symbol),
        (&Constant::Layout { fingerprint, .. }, _) => thread.lock().find_layout(symbol, fingerprint),
        _ => unreachable!("the constant is a name"),
    })
}
