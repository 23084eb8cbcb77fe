//! From Lisp forms to a [`Unit`]. Expansion calls Lisp, so it holds forms by [`Handle`]. The handles that it makes
//! last until the caller's [`Thread::scope`] ends, and so do the [`Environment`]s and [`Expanded`]s that hold them.
//!
//! Symbols are held as plain values: they never move, and the rooted forms that mention them keep them alive.

mod bindings;
mod calls;
mod control;
mod declarations;
mod diagnostics;
mod expander;
mod folding;
mod foreign;
mod forms;
mod known;
mod lambda;
mod lambda_list;
mod literals;
mod local_operators;
mod nodes;
mod notes;
mod open_coded;
mod positions;
mod scope;
mod types;
mod usage;
mod variables;
mod vocabulary;

use cranelift_entity::PrimaryMap;
use funcl_rt::{Handle, Thread, Unwind, Value};

use self::expander::Expander;
use self::scope::{Chain, FunctionName, Scope};
use self::vocabulary::Operator;
pub(super) use self::vocabulary::Vocabulary;
use crate::middle::ast::{LiteralId, Unit};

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
    Layout {
        name: Handle,
        fingerprint: i64,
    },
    /// A form to evaluate in the null environment.
    LoadTimeValue(Handle),
}

/// The unit may have functions, variables and literals that its root does not reach.
pub struct Expanded {
    pub unit: Unit,
    pub literals: PrimaryMap<LiteralId, LiteralSource>,
    /// The symbols that the code calls, and that had no function when it was expanded.
    pub undefined: Vec<Handle>,
}

/// A lexical environment. The default is the null one.
#[derive(Clone, Default)]
pub struct Environment {
    scope: Scope,
    enclosing: Chain<Handle>,
    /// How many of those forms are calls of macros.
    macro_depth: usize,
}

impl Environment {
    /// The same environment, whose diagnostics name `form` as the innermost enclosing one.
    pub fn within(&self, thread: &mut Thread, form: Handle) -> Environment {
        let (head, words) = (thread.get(form).car(), &Vocabulary::get(thread).words);
        let is_macro = head.is_symbol()
            && (self.scope.operators.find(FunctionName::plain(head)).is_some()
                || [words.macro_key, words.compiler_macro]
                    .iter()
                    .any(|&key| !thread.lock_heap().info(head, key).is_nil()));
        let macro_depth = self.macro_depth + usize::from(is_macro);
        Environment { scope: self.scope.clone(), enclosing: self.enclosing.with(form), macro_depth }
    }

    /// A list of those forms, innermost first.
    pub fn enclosing_forms(&self, thread: &mut Thread) -> Value {
        let forms: Vec<Value> = self.enclosing.iter().map(|&form| thread.get(form)).collect();
        thread.list(&forms)
    }

    /// The expansion of a macro form or a symbol macro, or `None`. If the expander fails, it is a form that signals.
    pub fn macroexpand_1(
        &self,
        thread: &mut Thread,
        form: Handle,
        compiler_macros: bool,
        options: Options,
    ) -> Result<Option<Handle>, Unwind> {
        let mut expander = Expander::new(thread, self.enclosing.with(form), options);
        expander.macro_depth = self.macro_depth;
        expander.macroexpand_1(form, compiler_macros, &self.scope).or_else(|failure| expander.report(failure).map(Some))
    }

    /// The environment and the forms of the body of a `locally`, `macrolet` or `symbol-macrolet` form.
    /// If it is malformed, the body is a form that signals.
    pub fn enter(
        &self,
        thread: &mut Thread,
        form: Handle,
        options: Options,
    ) -> Result<(Environment, Vec<Handle>), Unwind> {
        let enclosing = self.enclosing.with(form);
        let mut expander = Expander::new(thread, enclosing.clone(), options);
        let (scope, body) = match expander.enter(form, &self.scope) {
            Ok(entered) => entered,
            Err(failure) => (Scope::default(), vec![expander.report(failure)?]),
        };
        Ok((Environment { scope, enclosing, macro_depth: self.macro_depth }, body))
    }
}

/// Expands `(lambda ...)` or `(%named-lambda ...)`. One that is named `(%routine name)` becomes a routine.
pub fn expand_lambda(
    thread: &mut Thread,
    lambda: Handle,
    environment: &Environment,
    options: Options,
) -> Result<Expanded, Unwind> {
    let mut expanded = Expander::run(thread, &environment.enclosing.with(lambda), options, |expander, root| {
        let lambda = expander.parse_lambda(lambda)?;
        expander.define_function(root, &lambda, &environment.scope)
    })?;
    let (words, lambda) = (&Vocabulary::get(thread).words, thread.get(lambda));
    expanded.unit.is_routine = lambda.car() == words.named_lambda && lambda.cdr().car().car() == words.routine;
    Ok(expanded)
}

/// Expands a function of no arguments that returns the values of `form`.
pub fn expand_thunk(
    thread: &mut Thread,
    form: Handle,
    environment: &Environment,
    options: Options,
) -> Result<Expanded, Unwind> {
    Expander::run(thread, &environment.enclosing, options, |expander, root| {
        expander.functions[root].body = expander.expand(form, &environment.scope)?;
        Ok(())
    })
}

/// Whether calls of the symbol's function are open-coded, so that they work before it is defined.
pub fn is_open_coded(thread: &mut Thread, symbol: Value) -> bool {
    let operator = Vocabulary::get(thread).operator(symbol);
    operator.is_some_and(|operator| !matches!(operator, Operator::Returns(_)))
}
