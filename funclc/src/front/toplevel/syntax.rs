//! Recognises the well-formed forms that need no code. The rest go to the expander, which reports what is wrong.

use funcl_abi::{slot, symbol_flag};
use funcl_ld::LibraryNames;
use funcl_rt::{Handle, Thread, Value};
use smallvec::SmallVec;

use crate::front::expand::Vocabulary;

/// The operands of a form.
pub type Forms = SmallVec<[Handle; 6]>;

/// A special operator whose operands have been checked. The comments say which of them come with it.
#[derive(Clone, Copy)]
pub enum Operator {
    /// The object.
    Quote,
    /// The name or the lambda expression.
    Function,
    /// Two or three forms.
    If,
    /// Pairs of a symbol and a form.
    Setq,
    /// The body.
    Progn,
    /// The body.
    EvalWhen(Situations),
    /// `locally`, `macrolet` or `symbol-macrolet`, whose operands are left to the expander.
    Binder,
    /// One that only compiled code can perform.
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct Situations {
    pub compile: bool,
    pub load: bool,
    pub execute: bool,
}

/// The operator and the operands of a special form.
pub fn special_form(thread: &mut Thread, form: Handle) -> Option<(Operator, Forms)> {
    let (head, operands) = thread.get(form).as_cons()?;
    if !head.is_symbol() || has_function(head) {
        return None;
    }
    let name = *Vocabulary::get(thread).special_names.get(&head)?;
    let operator = match (name, operands.proper_length()) {
        ("QUOTE", Some(1)) => Operator::Quote,
        ("FUNCTION", Some(1)) => Operator::Function,
        ("IF", Some(2 | 3)) => Operator::If,
        ("SETQ", Some(count)) if count % 2 == 0 && operands.items().step_by(2).all(Value::is_symbol) => Operator::Setq,
        ("PROGN", Some(_)) => Operator::Progn,
        ("EVAL-WHEN", Some(1..)) => situations(thread, operands.car()).map_or(Operator::Other, Operator::EvalWhen),
        ("LOCALLY", Some(_)) | ("MACROLET" | "SYMBOL-MACROLET", Some(1..)) => Operator::Binder,
        // The library's own operators are macros too.
        _ if name.starts_with('%') => return None,
        _ => Operator::Other,
    };
    let kept = match operator {
        Operator::Binder | Operator::Other => Value::NIL,
        Operator::EvalWhen(_) => operands.cdr(),
        _ => operands,
    };
    Some((operator, root_items(thread, kept)))
}

fn situations(thread: &mut Thread, list: Value) -> Option<Situations> {
    list.proper_length()?;
    let mut situations = Situations::default();
    for item in list.items() {
        let mut is =
            |keyword, old_name| item == thread.lock().keyword(keyword) || item == thread.internal_symbol(old_name);
        if is("COMPILE-TOPLEVEL", "COMPILE") {
            situations.compile = true;
        } else if is("LOAD-TOPLEVEL", "LOAD") {
            situations.load = true;
        } else if is("EXECUTE", "EVAL") {
            situations.execute = true;
        } else {
            return None;
        }
    }
    Some(situations)
}

/// The operator and the arguments of a form that is neither special nor a macro form, if it calls a name.
pub fn call(thread: &mut Thread, form: Handle) -> Option<(Value, Forms)> {
    let (head, arguments) = thread.get(form).as_cons()?;
    // The writer of an open-coded place exists only as the first argument of `funcall`.
    let first = arguments.car();
    let words = &Vocabulary::get(thread).words;
    let names_writer = first.car() == words.function && first.cdr().car().car() == words.setf;
    (head.is_symbol() && arguments.proper_length().is_some() && !names_writer)
        .then(|| (head, root_items(thread, arguments)))
}

pub fn is_lambda_expression(thread: &mut Thread, object: Value) -> bool {
    starts_with(thread, object, "LAMBDA") || starts_with(thread, object, "%NAMED-LAMBDA")
}

/// Whether `object` is a list whose first element is the library's symbol of that name.
pub fn starts_with(thread: &mut Thread, object: Value, name: &str) -> bool {
    object.is_cons() && object.car() == thread.internal_symbol(name)
}

/// Whether a form is an atom whose value is itself.
pub fn is_self_evaluating(form: Value) -> bool {
    if form.is_symbol() {
        form.is_nil() || has_flag(form, symbol_flag::CONSTANT) && form.slot(slot::symbol::VALUE) == form
    } else {
        !form.is_cons()
    }
}

pub fn has_function(symbol: Value) -> bool {
    symbol.record().slot(slot::symbol::FUNCTION) != Value::UNBOUND
}

pub fn has_flag(symbol: Value, flag: i64) -> bool {
    symbol.record().slot(slot::symbol::FLAGS).to_fixnum() & flag != 0
}

pub fn root_items(thread: &mut Thread, list: Value) -> Forms {
    list.items().map(|item| thread.root(item)).collect()
}
