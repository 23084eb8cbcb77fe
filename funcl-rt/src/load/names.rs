//! The constants that stand for names, and what they mean in a heap.

use funcl_fco::{Constant, ConstantId, Object, PackageId};
use smallvec::SmallVec;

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

/// Looks up the names of an object. It remembers the packages that it finds, so it must be made afresh after Lisp runs.
pub(super) struct Names<'a> {
    object: &'a Object,
    packages: SmallVec<[(PackageId, Value); 8]>,
}

impl<'a> Names<'a> {
    pub fn new(object: &'a Object) -> Self {
        Names { object, packages: SmallVec::new() }
    }

    fn package(&mut self, thread: &mut Thread, id: PackageId, absent: Absent) -> Option<Value> {
        if let Some(&(_, package)) = self.packages.iter().find(|known| known.0 == id) {
            return Some(package);
        }
        let name = self.object[id].0.as_slice();
        let package = match absent {
            Absent::Reserve => thread.lock().reserve_package(name),
            Absent::Intern | Absent::ReserveSymbol => thread.lock_heap().find_package(name)?,
        };
        if self.packages.len() < self.packages.inline_size() {
            self.packages.push((id, package));
        }
        Some(package)
    }

    /// What a symbol, a package, a `setf` record or a layout means now. `symbol` is the value of the constant's one
    /// part, if it has one. The error reads on from the name of the object.
    pub fn look_up(
        &mut self,
        thread: &mut Thread,
        id: ConstantId,
        symbol: Value,
        absent: Absent,
    ) -> Result<Value, String> {
        let object = self.object;
        Ok(match object[id] {
            Constant::Symbol { package, ref name } => {
                let package = self.package(thread, package, absent).ok_or_else(|| {
                    format!("names the symbol {}, but there is no package {}.", object.symbol_text(id), object[package])
                })?;
                match absent {
                    Absent::Intern => thread.lock().find_or_intern(name.0.as_slice(), package),
                    Absent::Reserve | Absent::ReserveSymbol => thread.lock().reserve_symbol(name.0.as_slice(), package),
                }
            }
            Constant::Package(package) => self
                .package(thread, package, absent)
                .ok_or_else(|| format!("names the package {}, which does not exist.", object[package]))?,
            Constant::SetfRecord(_) => thread.lock().setf_record(symbol),
            Constant::Layout { fingerprint, .. } => thread.lock().find_layout(symbol, fingerprint),
            _ => unreachable!("the constant is a name"),
        })
    }
}
