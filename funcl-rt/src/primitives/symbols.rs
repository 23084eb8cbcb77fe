//! Symbols, the symbol table and packages.

use crate::layout::slot;
use crate::machine::trampolines;
use crate::symbols::{self, Accessibility, Global, Name, Status};
use crate::{Thread, Unwind, Value};

fn name_prefix<'a>(string: Value, length: Value) -> Name<'a> {
    Name::prefix(string.to_vector(), length.to_index())
}

fn present_status(external: Value) -> Status {
    if external.is_nil() { Status::Internal } else { Status::External }
}

/// The two values of `intern` and `find-symbol`.
fn symbol_and_status(thread: &mut Thread, symbol: Value, found: Option<Accessibility>) -> Result<Value, Unwind> {
    let status = match found {
        Some(Accessibility::Internal) => thread.keyword("INTERNAL"),
        Some(Accessibility::External) => thread.keyword("EXTERNAL"),
        Some(Accessibility::Inherited) => thread.keyword("INHERITED"),
        None => Value::NIL,
    };
    thread.values(&[symbol, status])
}

crate::primitives! {
    "%MAKE-SYMBOL" fn make_symbol(thread, name) {
        Ok(thread.make_symbol(name.to_vector()))
    }

    /// The hidden symbol that stands for `(setf symbol)`.
    "%SETF-RECORD" fn setf_record(thread, symbol) {
        Ok(thread.setf_record(symbol))
    }

    /// Returns the function, which may be the unbound marker.
    "%SET-FUNCTION" fn set_function(thread, symbol, function) {
        if function == Value::UNBOUND && symbol.record().slot(slot::symbol::ENTRY).bits() == trampolines::CLOSURE as u64 {
            // Another thread may be between the entry and the function cell, which it trusts to hold a function.
            thread.root(symbol);
            while thread.with_world_stopped(|thread| thread.set_function(symbol, function)).is_none() {}
        } else {
            thread.set_function(symbol, function);
        }
        Ok(function)
    }

    "%FIND-SYMBOL" fn find_symbol(thread, name, length, package) {
        let (symbol, found) = thread.find_symbol(name_prefix(name, length), package).unzip();
        symbol_and_status(thread, symbol.unwrap_or(Value::NIL), found)
    }

    "%FIND-PRESENT" fn find_present(thread, name, length, package) {
        let (symbol, found) = thread.find_present(name_prefix(name, length), package).unzip();
        symbol_and_status(thread, symbol.unwrap_or(Value::NIL), found)
    }

    "%INTERN" fn intern(thread, name, length, package) {
        let (symbol, found) = thread.intern(name_prefix(name, length), package);
        symbol_and_status(thread, symbol, found)
    }

    /// Leaves out inherited symbols, as `shadow` must.
    "%INTERN-PRESENT" fn intern_present(thread, name, length, package) {
        let (symbol, found) = thread.intern_present(name_prefix(name, length), package);
        symbol_and_status(thread, symbol, found)
    }

    "%ADD-SYMBOL" fn add_symbol(thread, symbol, package, external) {
        thread.add_symbol(symbol, package, present_status(external));
        Ok(symbol)
    }

    /// Returns whether the symbol was present.
    "%REMOVE-SYMBOL" fn remove_symbol(thread, symbol, package) {
        let was_present = thread.remove_symbol(symbol, package);
        Ok(thread.boolean(was_present))
    }

    /// A fresh list of either the external or the internal symbols.
    "%PRESENT-SYMBOLS" fn present_symbols(thread, package, external) {
        thread.heap.hold();
        let chosen = symbols::entries(package).filter(|&(_, status)| status == present_status(external));
        Ok(chosen.fold(Value::NIL, |list, (symbol, _)| thread.cons(symbol, list)))
    }

    "%FIND-PACKAGE" fn find_package(thread, name) {
        Ok(thread.find_package(name.to_vector()).unwrap_or(Value::NIL))
    }

    "%MAKE-PACKAGE" fn make_package(thread, name) {
        Ok(thread.make_package(name.to_vector()))
    }

    "%UNREGISTER-PACKAGE" fn unregister_package(thread, package) {
        thread.unregister_package(package);
        Ok(package)
    }

    /// A fresh list, oldest first.
    "%ALL-PACKAGES" fn all_packages(thread) {
        let packages: Vec<Value> = thread.global(Global::Packages).items().collect();
        Ok(thread.list(&packages))
    }
}
