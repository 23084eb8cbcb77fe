//! Recognises the well-formed forms that need no code. The rest go to the expander, which reports what is wrong.

use funcl_abi::{slot, symbol_flag};
use funcl_ld::LibraryNames;
use funcl_rt::{Handle, Thread, Value};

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
pub fn special_form(thread: &mut Thread, form: Handle) -> Option<(Operator, Vec<Handle>)> {
    let (head, operands) = thread.get(form).as_cons()?;
    if !head.is_symbol() || has_function(head) {
        return None;
    }
    let name = head.symbol_name().text();
    let operator = match (name.as_str(), operands.proper_length()) {
        ("QUOTE", Some(1)) => Operator::Quote,
        ("FUNCTION", Some(1)) => Operator::Function,
        ("IF", Some(2 | 3)) => Operator::If,
        ("SETQ", Some(count)) if count % 2 == 0 && operands.items().step_by(2).all(Value::is_symbol) => Operator::Setq,
        ("PROGN", Some(_)) => Operator::Progn,
        ("EVAL-WHEN", Some(1..)) => situations(thread, operands.car()).map_or(Operator::Other, Operator::EvalWhen),
        ("LOCALLY", Some(_)) | ("MACROLET" | "SYMBOL-MACROLET", Some(1..)) => Operator::Binder,
        (
            "QUOTE"
            | "FUNCTION"
            | "IF"
            | "SETQ"
            | "PROGN"
            | "EVAL-WHEN"
            | "LOCALLY"
            | "MACROLET"
            | "SYMBOL-MACROLET"
            | "BLOCK"
            | "CATCH"
            | "FLET"
            | "GO"
            | "LABELS"
            | "LET"
            | "LET*"
            | "LOAD-TIME-VALUE"
            | "PROGV"
            | "MULTIPLE-VALUE-CALL"
            | "MULTIPLE-VALUE-PROG1"
            | "RETURN-FROM"
            | "TAGBODY"
            | "THE"
            | "THROW"
            | "UNWIND-PROTECT"
            | "DECLARE",
            _,
        ) => Operator::Other,
        _ => return None,
    };
    if head != thread.internal_symbol(&name) {
        return None;
    }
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
pub fn call(thread: &mut Thread, form: Handle) -> Option<(Value, Vec<Handle>)> {
    let (head, arguments) = thread.get(form).as_cons()?;
    // The writer of an open-coded place exists only as the first argument of `funcall`.
    let first = arguments.car();
    let names_writer = starts_with(thread, first, "FUNCTION") && starts_with(thread, first.cdr().car(), "SETF");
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

pub fn root_items(thread: &mut Thread, list: Value) -> Vec<Handle> {
    list.items().map(|item| thread.root(item)).collect()
}
