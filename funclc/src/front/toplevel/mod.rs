//! Top-level forms: what `eval` and `compile-file` share, and evaluation itself.

pub mod batch;
mod eval;
pub mod inlining;
pub mod install;
pub mod syntax;

pub use eval::{Evaluator, is_straight_line};
use funcl_rt::{Handle, Thread, Unwind, Value};
use syntax::{Operator, Situations};

use crate::front::expand::{Environment, Options, Vocabulary};

/// How the expander treats the forms of this process.
pub fn options(thread: &mut Thread) -> Options {
    let booting = Vocabulary::get(thread).words.booting;
    Options { minimal: !thread.symbol_value(booting).is_nil(), runs_once: false, load: install::compile }
}

/// The surroundings of a top-level form. They hold no lexical variable and no local function.
#[derive(Clone, Default)]
pub struct Scope {
    pub environment: Environment,
    /// The enclosing `locally`, `macrolet` and `symbol-macrolet` forms, outermost first.
    pub binders: Vec<Handle>,
}

impl Scope {
    /// The same scope, whose diagnostics name `form` as the innermost enclosing one.
    pub fn within(&self, thread: &mut Thread, form: Handle) -> Scope {
        Scope { environment: self.environment.within(thread, form), binders: self.binders.clone() }
    }

    /// The scope and the forms of the body of a `locally`, `macrolet` or `symbol-macrolet` form.
    pub fn enter(&self, thread: &mut Thread, form: Handle, options: Options) -> Result<(Scope, Vec<Handle>), Unwind> {
        let (environment, body) = self.environment.enter(thread, form, options)?;
        Ok((Scope { environment, binders: [&self.binders[..], &[form]].concat() }, body))
    }
}

/// Calls `compile` on each form, within `form`, that an object file must run, and evaluates those that are to run at
/// compile time (section 3.2.3.1 of the standard).
pub fn process_for_file(
    thread: &mut Thread,
    form: Handle,
    scope: &Scope,
    compile_time_too: bool,
    compile: &mut impl FnMut(&mut Thread, Handle, &Scope) -> Result<(), Unwind>,
) -> Result<(), Unwind> {
    thread.check_stack()?;
    let options = options(thread);
    // What is defined at compile time is usually replaced as soon as the object is loaded.
    let evaluator = Evaluator::new(Options { runs_once: true, ..options });
    let (inner, body, compile_time_too) = match syntax::special_form(thread, form) {
        Some((Operator::Progn, body)) => (scope.within(thread, form), body, compile_time_too),
        Some((Operator::Binder, _)) => {
            let (inner, body) = scope.enter(thread, form, options)?;
            (inner, body.into(), compile_time_too)
        }
        Some((Operator::EvalWhen(Situations { compile, load, execute }), body)) => {
            let (inner, now) = (scope.within(thread, form), compile || execute && compile_time_too);
            if !load {
                return if now { evaluator.progn(thread, &body, &inner).map(drop) } else { Ok(()) };
            }
            (inner, body, now)
        }
        _ => match scope.environment.macroexpand_1(thread, form, true, options)? {
            Some(expansion) => (scope.within(thread, form), smallvec::smallvec![expansion], compile_time_too),
            None => {
                if compile_time_too {
                    evaluator.eval(thread, form, scope)?;
                }
                return compile(thread, form, scope);
            }
        },
    };
    body.into_iter()
        .try_for_each(|form| thread.scope(|thread| process_for_file(thread, form, &inner, compile_time_too, compile)))
}

/// Evaluates a form in the null environment. Like a primitive, it may return [`Value::ALL_VALUES`].
pub fn eval(thread: &mut Thread, form: Value) -> Result<Value, Unwind> {
    let evaluator = Evaluator::new(options(thread));
    thread.scope(|thread| {
        let form = thread.root(form);
        evaluator.eval(thread, form, &Scope::default())
    })
}
