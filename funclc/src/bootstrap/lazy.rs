//! The top-level functions of stage 1, which are expanded and compiled at their first call.
//!
//! A lazy function is a primitive with words of its own. Compiling it aims its entry point at the real function's,
//! which captures nothing, so it keeps its identity however often it is compiled.

use std::cell::OnceCell;

use funcl_abi::slot;
use funcl_rt::primitives::Primitive;
use funcl_rt::target::trampolines;
use funcl_rt::{Handle, Thread, Unwind, Value};

use super::{activity, library};
use crate::backend;
use crate::front::expand::{self, Expanded, Options};
use crate::front::toplevel::{self, Scope, batch, install, syntax};

/// The real function; `NIL` if there is none, and `T` while it is being made.
const FUNCTION: usize = slot::primitive::DATA;
const LAMBDA: usize = FUNCTION + 1;
/// A list of the forms that make up its scope.
const BINDERS: usize = FUNCTION + 2;
const POLICY: usize = FUNCTION + 3;
/// The file and the line, as a string.
const PLACE: usize = FUNCTION + 4;

pub const PRIMITIVES: &[Primitive] = &[Primitive { name: "%LAZY-FUNCTION", arity: None, function: first_call }];

#[derive(Clone, Copy)]
struct Registry {
    /// A list of every lazy function, latest first.
    functions: Handle,
    /// A list of `(symbol . function)`, where the function was compiled to call a symbol that was undefined.
    guesses: Handle,
    /// The place of the form that is being evaluated.
    place: Handle,
}

thread_local! {
    static REGISTRY: OnceCell<Registry> = const { OnceCell::new() };
}

fn registry() -> Registry {
    REGISTRY.with(|registry| *registry.get().expect("lazy functions exist only in stage 1"))
}

/// Lazy functions can be made and compiled until the current scope of handles ends.
pub(super) fn start(thread: &mut Thread) {
    let [functions, guesses, place] = [Value::NIL; 3].map(|value| thread.root(value));
    REGISTRY.with(|registry| *registry.get_or_init(|| Registry { functions, guesses, place }));
}

pub(super) fn set_place(thread: &mut Thread, place: &str) {
    let place = thread.string(place);
    thread.set(registry().place, place);
}

pub(super) fn make(thread: &mut Thread, lambda: Handle, scope: &Scope, _: Options) -> Result<Value, Unwind> {
    let lambda = thread.get(lambda);
    let name = if syntax::starts_with(thread, lambda, "LAMBDA") { lambda.car() } else { lambda.cdr().car() };
    let binders: Vec<Value> = scope.binders.iter().map(|&binder| thread.get(binder)).collect();
    let data = [Value::NIL, lambda, thread.list(&binders), library::policy(thread), thread.get(registry().place)];
    let index = thread.primitives.iter().rposition(|primitive| primitive.name == PRIMITIVES[0].name);
    let lazy = thread.lock().make_primitive(index.expect("the compiler's table has it"), name, &data);
    push(thread, registry().functions, lazy);
    Ok(lazy)
}

fn first_call(thread: &mut Thread, arguments: &[Value]) -> Result<Value, Unwind> {
    let lazy = thread.root(thread.callee);
    let arguments: Vec<Handle> = arguments.iter().map(|&argument| thread.root(argument)).collect();
    let description = describe(thread.get(lazy));
    if thread.get(lazy).slot(FUNCTION) == thread.t() {
        thread.fatal(&format!("{description} is needed to compile itself"));
    }
    thread.store(thread.get(lazy), FUNCTION, thread.t());
    let compiled =
        activity::during(format!("compiling {description}"), || thread.scope(|thread| compile(thread, lazy)));
    aim(thread, thread.get(lazy), compiled.as_ref().map_or(Value::NIL, |&function| function));
    let arguments: Vec<Value> = arguments.into_iter().map(|argument| thread.get(argument)).collect();
    thread.tail_call(compiled?, &arguments)
}

fn compile(thread: &mut Thread, lazy: Handle) -> Result<Value, Unwind> {
    let options = toplevel::options(thread);
    let expanded = expand(thread, lazy, options)?;
    for &symbol in &expanded.undefined {
        let guess = thread.cons(thread.get(symbol), thread.get(lazy));
        push(thread, registry().guesses, guess);
    }
    install::compile(thread, expanded)
}

fn expand(thread: &mut Thread, lazy: Handle, options: Options) -> Result<Expanded, Unwind> {
    let lambda = thread.root(thread.get(lazy).slot(LAMBDA));
    let binders = syntax::root_items(thread, thread.get(lazy).slot(BINDERS));
    library::with_policy(thread, thread.get(lazy).slot(POLICY), |thread| {
        let mut scope = Scope::default();
        for binder in binders {
            scope = scope.enter(thread, binder, options)?.0;
        }
        expand::expand_lambda(thread, lambda, &scope.environment, options)
    })
}

/// Makes the calls of a lazy function go to `function`, or to the compiler if that is `NIL`.
fn aim(thread: &mut Thread, lazy: Value, function: Value) {
    let entry = match function {
        Value::NIL => trampolines::PRIMITIVE,
        _ => function.entry(),
    };
    thread.store(lazy, FUNCTION, function);
    // SAFETY: It is a primitive, and the function captures nothing.
    unsafe { lazy.set_entry(entry) };
}

/// Forgets the code that calls, as a function, what has since become a macro.
pub(super) fn reset_callers_of_macros(thread: &mut Thread) {
    let key = thread.lock().keyword("MACRO");
    let guesses = thread.get(registry().guesses).items();
    if guesses.clone().any(|guess| !thread.lock_heap().info(guess.car(), key).is_nil()) {
        let (wrong, open): (Vec<_>, Vec<_>) =
            guesses.partition(|guess| !thread.lock_heap().info(guess.car(), key).is_nil());
        wrong.into_iter().for_each(|guess| aim(thread, guess.cdr(), Value::NIL));
        let open = thread.list(&open);
        thread.set(registry().guesses, open);
    }
}

/// Compiles every lazy function with all transforms, and drops its source.
pub(super) fn compile_all(thread: &mut Thread) -> Result<(), Unwind> {
    let options = Options { minimal: false, ..toplevel::options(thread) };
    let mut functions = syntax::root_items(thread, thread.get(registry().functions));
    functions.reverse();
    let (mut units, mut literals) = (Vec::new(), Vec::new());
    for &lazy in &functions {
        activity::during(format!("expanding {} in full", describe(thread.get(lazy))), || {
            let expanded = expand(thread, lazy, options)?;
            literals.push(install::resolve_literals(thread, &expanded)?);
            units.push(expanded.unit);
            Ok(())
        })?;
    }
    let mut batch = batch::Batch::default();
    for (unit, &lazy) in units.into_iter().zip(&functions) {
        let activity = format!("compiling {} in full", describe(thread.get(lazy)));
        batch.add(1, || activity::during(activity, || backend::compile(unit, false)));
    }
    let compiled = batch.finish();
    for ((lazy, compiled), literals) in functions.into_iter().zip(compiled).zip(literals) {
        let function = install::install(thread, &compiled, &literals);
        let lazy = thread.get(lazy);
        aim(thread, lazy, function);
        [LAMBDA, BINDERS, POLICY, PLACE].into_iter().for_each(|index| lazy.set_slot(index, Value::NIL));
        bypass_trampoline(thread, lazy);
    }
    Ok(())
}

/// Lets the calls through the name of a function whose code is final go straight to that code.
fn bypass_trampoline(thread: &mut Thread, lazy: Value) {
    let mut name = lazy.slot(slot::primitive::NAME);
    if syntax::starts_with(thread, name, "SETF") && name.cdr().car().is_symbol() {
        name = thread.lock().setf_record(name.cdr().car());
    }
    if name.is_symbol() && name.record().slot(slot::symbol::FUNCTION) == lazy {
        // SAFETY: As in `aim`.
        unsafe { name.record().set_entry(lazy.entry()) };
    }
}

fn describe(lazy: Value) -> String {
    format!("{:?} ({})", lazy.slot(slot::primitive::NAME), lazy.slot(PLACE).to_vector().text())
}

fn push(thread: &mut Thread, list: Handle, item: Value) {
    let longer = thread.cons(item, thread.get(list));
    thread.set(list, longer);
}
