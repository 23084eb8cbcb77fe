//! Turns a backquoted template into list operations, innermost backquote first.
//!
//! The forms are those that `stdlib/reader/backquote.lisp` makes. A nested backquote ends up in the expansions
//! of macros, so any difference would make stage 2 differ from stage 3.

use super::datum::Datum;

/// How spliced lists are joined.
#[derive(Clone, Copy, PartialEq)]
pub enum Joining {
    Append,
    /// By `%append-2`, in the first files of the library, which come before `append`.
    Pairwise,
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    List,
    ListStar,
    Append,
}

pub fn expand(template: Datum, joining: Joining) -> Result<Datum, String> {
    let form = expand_template(template, joining)?;
    Ok(if is_splicing(&form) { Datum::call("APPEND", [form]) } else { form })
}

/// Whether an outer backquote may replace `form` with any number of forms.
fn is_splicing(form: &Datum) -> bool {
    matches!(form, Datum::Comma { form, splice } if *splice || is_splicing(form))
}

fn is_constant(template: &Datum) -> bool {
    match template {
        Datum::Comma { .. } => false,
        Datum::List(items, tail) => items.iter().chain(tail.as_deref()).all(is_constant),
        Datum::Vector(items) => items.iter().all(is_constant),
        _ => true,
    }
}

fn expand_template(template: Datum, joining: Joining) -> Result<Datum, String> {
    match template {
        Datum::Comma { splice: true, .. } => Err("found ,@ right after a backquote or a dot".to_owned()),
        Datum::Comma { form, .. } => Ok(*form),
        Datum::List(items, tail) if !is_constant(&template) => {
            expand_list(items, tail.map_or(Datum::NIL, |tail| *tail), joining)
        }
        Datum::Vector(items) if !is_constant(&template) => {
            let list = expand_list(items, Datum::NIL, joining)?;
            Ok(Datum::call("COERCE", [list, Datum::symbol("SIMPLE-VECTOR").quoted()]))
        }
        constant => Ok(constant.quoted()),
    }
}

fn expand_list(mut items: Vec<Datum>, mut tail: Datum, joining: Joining) -> Result<Datum, String> {
    if is_constant(&tail) {
        let constant_start = items.iter().rposition(|item| !is_constant(item)).map_or(0, |last| last + 1);
        tail = Datum::dotted(items.split_off(constant_start), tail);
    }
    // The list is built from its end, so the arguments are in reverse.
    let mut arguments = if tail == Datum::NIL { vec![] } else { vec![expand_template(tail, joining)?] };
    let mut operator = arguments.first().is_some_and(is_splicing).then_some(Operator::Append);
    for item in items.into_iter().rev() {
        let (next, form) = match item {
            Datum::Comma { form, splice: true } => (Operator::Append, *form),
            _ if arguments.is_empty() || operator == Some(Operator::List) => {
                (Operator::List, expand_template(item, joining)?)
            }
            _ => (Operator::ListStar, expand_template(item, joining)?),
        };
        if let Some(previous) = operator.replace(next).filter(|&previous| previous != next) {
            arguments = vec![combine(previous, arguments, joining)];
        }
        arguments.push(form);
    }
    Ok(combine(operator.expect("a list has an item before any comma in its tail"), arguments, joining))
}

fn combine(operator: Operator, reversed: Vec<Datum>, joining: Joining) -> Datum {
    let name = match operator {
        Operator::Append if joining == Joining::Pairwise && !reversed.iter().any(is_splicing) => {
            let joined = reversed.into_iter().reduce(|tail, list| Datum::call("%APPEND-2", [list, tail]));
            return joined.unwrap_or(Datum::NIL);
        }
        Operator::Append => "APPEND",
        Operator::List => "LIST",
        Operator::ListStar => "LIST*",
    };
    Datum::call(name, reversed.into_iter().rev())
}
