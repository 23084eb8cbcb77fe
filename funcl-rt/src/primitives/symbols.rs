//! Symbols, the symbol table and packages.

use crate::heap::Global;
use crate::symbols::{self, Accessibility, Name, Status};
use crate::value::Vector;
use crate::{Thread, Unwind, Value};
use funcl_abi::{Kind, slot};

/// A name that no other thread can change. A new name is hashed, measured and stored in separate passes, and a symbol
/// whose hash was that of another name could be interned a second time.
#[inline(always)]
fn steady_name<'a>(thread: &mut Thread, string: Value, length: usize) -> Result<Name<'a>, Unwind> {
    const SHORT: usize = 1 << 10;
    let mut string = thread.elements(string, Value::fixnum(0), length)?.0;
    if length >= SHORT || !thread.is_alone() {
        string = copy_name(thread, string, length)?;
    }
    Ok(Name::prefix(string, length))
}

#[inline(never)]
fn copy_name(thread: &mut Thread, string: Vector, length: usize) -> Result<Vector, Unwind> {
    if !thread.has_room(2 * Kind::Character.vector_words(length)) {
        return Err(thread.exhausted("HEAP"));
    }
    let copy = thread.vector(Kind::Character, length);
    thread.codes_mut(copy).iter_mut().zip(string.characters()).for_each(|(place, code)| *place = code);
    Ok(copy)
}

#[inline(always)]
fn name_prefix<'a>(thread: &mut Thread, string: Value, length: usize) -> Result<Name<'a>, Unwind> {
    Ok(Name::prefix(thread.elements(string, Value::fixnum(0), length)?.0, length))
}

fn present_status(external: Value) -> Status {
    if external.is_nil() { Status::Internal } else { Status::External }
}

/// The two values of `intern` and `find-symbol`.
#[inline]
fn symbol_and_status(thread: &mut Thread, symbol: Value, found: Option<Accessibility>) -> Result<Value, Unwind> {
    let keyword = |found| thread.global([Global::Internal, Global::External, Global::Inherited][found as usize]);
    thread.values(&[symbol, found.map_or(Value::NIL, keyword)])
}

crate::primitives! {
    /// An uninterned symbol with a copy of the name.
    "%MAKE-SYMBOL" fn make_symbol(thread, name) {
        let name = steady_name(thread, name, name.to_vector().length())?;
        Ok(thread.lock().make_symbol(name))
    }

    /// The hidden symbol that stands for `(setf symbol)`.
    "%SETF-RECORD" fn setf_record(thread, symbol) {
        Ok(thread.lock().setf_record(symbol))
    }

    /// Returns the function, which may be the unbound marker.
    "%SET-FUNCTION" fn set_function(thread, symbol, function) {
        if function != Value::UNBOUND {
            thread.lock().set_function(symbol, function);
        } else if symbol.record().slot(slot::symbol::FUNCTION) != Value::UNBOUND {
            // Another thread may be between the entry of any earlier definition and the function cell, which it then
            // trusts to hold a function.
            thread.root(symbol);
            while thread.with_world_stopped(|thread| thread.lock().set_function(symbol, function)).is_none() {}
        }
        Ok(function)
    }

    /// `find-symbol` of the first `length` characters of a simple string.
    "%FIND-SYMBOL" fn find_symbol(thread, name, length, package) {
        let name = name_prefix(thread, name, length.to_index())?;
        let (symbol, found) = thread.find_symbol(name, package).unzip();
        symbol_and_status(thread, symbol.unwrap_or(Value::NIL), found)
    }

    /// The same, leaving out inherited symbols.
    "%FIND-PRESENT" fn find_present(thread, name, length, package) {
        let name = name_prefix(thread, name, length.to_index())?;
        let (symbol, found) = thread.find_present(name, package).unzip();
        symbol_and_status(thread, symbol.unwrap_or(Value::NIL), found)
    }

    /// `intern` of the first `length` characters of a simple string.
    "%INTERN" fn intern(thread, name, length, package) {
        let sought = name_prefix(thread, name, length.to_index())?;
        if let Some((symbol, found)) = thread.find_symbol(sought, package) {
            return symbol_and_status(thread, symbol, Some(found));
        }
        let name = steady_name(thread, name, length.to_index())?;
        let (symbol, found) = thread.lock().intern(name, package);
        symbol_and_status(thread, symbol, found)
    }

    /// Leaves out inherited symbols, as `shadow` must.
    "%INTERN-PRESENT" fn intern_present(thread, name, length, package) {
        let name = steady_name(thread, name, length.to_index())?;
        let (symbol, found) = thread.lock().intern_present(name, package);
        symbol_and_status(thread, symbol, found)
    }

    /// Makes the symbol present in the package, or changes its status there. It sets no home.
    "%ADD-SYMBOL" fn add_symbol(thread, symbol, package, external) {
        thread.lock().add_symbol(symbol, package, present_status(external));
        Ok(symbol)
    }

    /// Returns whether the symbol was present.
    "%REMOVE-SYMBOL" fn remove_symbol(thread, symbol, package) {
        let was_present = thread.lock().remove_symbol(symbol, package);
        Ok(thread.boolean(was_present))
    }

    /// A fresh list of either the external or the internal symbols.
    "%PRESENT-SYMBOLS" fn present_symbols(thread, package, external) {
        thread.lock_heap();
        let chosen = symbols::entries(package).filter(|&(_, status)| status == present_status(external));
        Ok(chosen.fold(Value::NIL, |list, (symbol, _)| thread.cons(symbol, list)))
    }

    /// The package with that name or nickname, or `NIL`.
    "%FIND-PACKAGE" fn find_package(thread, name) {
        Ok(thread.find_package(name.to_vector().into()).unwrap_or(Value::NIL))
    }

    /// An empty package.
    "%MAKE-PACKAGE" fn make_package(thread, name) {
        let name = steady_name(thread, name, name.to_vector().length())?;
        Ok(thread.lock().make_package(name))
    }

    /// Replaces the name and the list of nicknames.
    "%RENAME-PACKAGE" fn rename_package(thread, package, name, nicknames) {
        thread.lock().rename_package(package, name, nicknames);
        Ok(package)
    }

    /// Takes the package out of the table of names.
    "%UNREGISTER-PACKAGE" fn unregister_package(thread, package) {
        thread.lock().unregister_package(package);
        Ok(package)
    }

    /// A fresh list, oldest first.
    "%ALL-PACKAGES" fn all_packages(thread) {
        let packages = thread.lock_heap().global(Global::Packages);
        Ok(packages.items().fold(Value::NIL, |list, package| thread.cons(package, list)))
    }
}
