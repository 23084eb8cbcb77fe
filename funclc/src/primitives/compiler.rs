//! The library's way in to the compiler.

use std::hash::Hasher;

use funcl_rt::Value;
use rustc_hash::FxHasher;

use crate::front::dump;
use crate::front::toplevel::{self, Scope, install};
use crate::target::disassemble;

funcl_rt::primitives! {
    /// Returns the values of a form, evaluated in the null environment.
    "%EVAL" fn eval(thread, form) {
        toplevel::eval(thread, form)
    }

    /// Returns the function of a `lambda` or `%named-lambda` expression.
    "%COMPILE" fn compile(thread, lambda) {
        let (lambda, options) = (thread.root(lambda), toplevel::options(thread));
        install::compile_lambda(thread, lambda, &Scope::default(), options)
    }

    /// Calls a function that evaluates the forms of the source with that hash, which may then inline one another.
    "%CALL-LOADING-SOURCE" fn call_loading_source(thread, hash, function) {
        toplevel::inlining::call_loading(thread, funcl_fco::SourceHash(hash.to_fixnum()), function)
    }

    /// Returns the octets of the object for the forms that `next_form` returns.
    "%COMPILE-OBJECT" fn compile_object(thread, next_form, describe) {
        let (next_form, describe) = (thread.root(next_form), thread.root(describe));
        let bytes = dump::compile_object(thread, next_form, describe)?;
        Ok(thread.octets(&bytes))
    }

    /// Returns the version of the toolchain.
    "%VERSION" fn version(thread) {
        Ok(thread.string(env!("CARGO_PKG_VERSION")))
    }

    /// Returns the machine code of a function, as a string.
    "%DISASSEMBLE" fn disassemble(thread, function) {
        let text = disassemble::function(thread, function);
        Ok(thread.string(&text))
    }

    /// Returns a fixnum, not negative, that depends only on the octets.
    "%SOURCE-HASH" fn source_hash(thread, octets) {
        let mut hasher = FxHasher::default();
        hasher.write(thread.bytes(octets.to_vector()));
        Ok(Value::fixnum((hasher.finish() >> 2) as i64))
    }
}
