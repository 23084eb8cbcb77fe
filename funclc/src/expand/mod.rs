//! From Lisp forms to a [`Unit`]. Expansion calls Lisp, so it holds forms by [`Handle`]. The handles that it makes
//! last until the caller's [`Thread::scope`] ends, and so do the [`Environment`]s and [`Expanded`]s that hold them.

use cranelift_entity::PrimaryMap;
use funcl_rt::{Handle, Thread, Unwind, Value};

use crate::ast::{LiteralId, Unit};

#[derive(Clone, Copy)]
pub struct Options {
    /// For stage 1 while it boots: no inline definitions, source transforms or compiler macros; unknown types are
    /// skipped; macros are called directly; an error ends the process.
    pub minimal: bool,
    pub runs_once: bool,
    /// Compiles the expander of a `macrolet` into a function of this process.
    pub load: fn(&mut Thread, Expanded) -> Result<Value, Unwind>,
}

/// Where the object of a literal comes from.
#[derive(Clone, Copy, Debug)]
pub enum LiteralSource {
    Object(Handle),
    /// The record of `(setf name)`, by the symbol in the name.
    SetfRecord(Handle),
    Layout { name: Handle, fingerprint: i64 },
    /// A form to evaluate in the null environment.
    LoadTimeValue(Handle),
}

pub struct Expanded {
    pub unit: Unit,
    pub literals: PrimaryMap<LiteralId, LiteralSource>,
    /// The symbols that the code calls, and that had no function when it was expanded.
    pub undefined: Vec<Handle>,
}

/// A lexical environment. The default is the null one.
#[derive(Clone, Default)]
pub struct Environment {}

impl Environment {
    /// The same environment, whose diagnostics name `form` as the innermost enclosing one.
    pub fn within(&self, _thread: &mut Thread, _form: Handle) -> Environment {
        unimplemented!()
    }

    /// The expansion of a macro form or a symbol macro, or `None`. If the expander fails, it is a form that signals.
    pub fn macroexpand_1(
        &self,
        _thread: &mut Thread,
        _form: Handle,
        _compiler_macros: bool,
        _options: Options,
    ) -> Result<Option<Handle>, Unwind> {
        unimplemented!()
    }

    /// The environment and the forms of the body of a `locally`, `macrolet` or `symbol-macrolet` form.
    /// If it is malformed, the body is a form that signals.
    pub fn enter(
        &self,
        _thread: &mut Thread,
        _form: Handle,
        _options: Options,
    ) -> Result<(Environment, Vec<Handle>), Unwind> {
        unimplemented!()
    }
}

/// Expands `(lambda ...)` or `(%named-lambda ...)`.
pub fn expand_lambda(
    _thread: &mut Thread,
    _lambda: Handle,
    _environment: &Environment,
    _options: Options,
) -> Result<Expanded, Unwind> {
    unimplemented!()
}

/// Expands a function of no arguments that returns the values of `form`.
pub fn expand_thunk(
    _thread: &mut Thread,
    _form: Handle,
    _environment: &Environment,
    _options: Options,
) -> Result<Expanded, Unwind> {
    unimplemented!()
}
