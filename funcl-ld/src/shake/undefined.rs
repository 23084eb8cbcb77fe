//! The functions that a program calls and that nothing defines.

use std::collections::{BTreeMap, BTreeSet};

use funcl_abi::{ObjectType, slot};
use funcl_fco::{Constant, ConstantId, Object, Target};
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashSet;

use super::objects::Linked;
use crate::pool::name_text;

/// So many callers of one function are named.
const MOST_CALLERS: usize = 8;

/// A program can define any name that it has as data, as with `(setf fdefinition)`, so those are left alone.
pub fn warnings(thread: &Thread, objects: &[Linked]) -> Vec<String> {
    let mut definable = defined_symbols(objects);
    definable.extend(objects.iter().flat_map(quoted_symbols));
    // A preloaded program's code is in the heap.
    let installed = || thread.lock_heap().code.blocks().filter(|block| !block.is_library());
    let sites = || installed().flat_map(|block| block.relocations().map(move |site| (block, site.target)));
    definable.extend(
        sites().filter(|site| matches!(site.1, Target::Symbol(_))).map(|(block, target)| block.target_value(target)),
    );
    let is_defined =
        |record: Value| record.slot(slot::symbol::FUNCTION) != Value::UNBOUND || definable.contains(&record);
    let mut callers = BTreeMap::<String, BTreeSet<String>>::new();
    for linked in objects {
        for (callee, caller) in calls(&linked.object) {
            let record = linked.value(callee);
            if record.is(ObjectType::Symbol)
                && !is_defined(record)
                && crate::pool::setf_name(record).is_none_or(|name| !has_quoted_setf_name(objects, name))
            {
                callers.entry(name_text(record)).or_default().insert(caller_text(linked, caller));
            }
        }
    }
    for (block, target) in sites().filter(|site| matches!(site.1, Target::Callee(_))) {
        let record = block.target_value(target).record();
        if !is_defined(record)
            && let Some(caller) = block.functions().next()
        {
            let file = block.lines().and_then(|lines| lines.file).map(|file| format!(" in {file}")).unwrap_or_default();
            callers.entry(name_text(record)).or_default().insert(name_text(caller.name()) + &file);
        }
    }
    callers.iter().map(|(name, callers)| warning(name, callers)).collect()
}

fn warning(name: &str, callers: &BTreeSet<String>) -> String {
    let mut named: Vec<String> = callers.iter().take(MOST_CALLERS).cloned().collect();
    if callers.len() > MOST_CALLERS {
        named.push(format!("and {} more", callers.len() - MOST_CALLERS));
    }
    format!("nothing defines the function {name}. It is called by {}", named.join(", "))
}

fn caller_text(linked: &Linked, caller: Option<ConstantId>) -> String {
    match caller.and_then(|name| constant_text(linked, name)) {
        Some(name) => format!("{name} in {}", linked.name),
        None => format!("a top-level form in {}", linked.name),
    }
}

/// The name of a function: a symbol, or the first symbols of a list.
fn constant_text(linked: &Linked, id: ConstantId) -> Option<String> {
    let symbol = |id| Some(linked.value(id)).filter(|symbol| symbol.is(ObjectType::Symbol)).map(name_text);
    let Constant::Cons { car, cdr } = linked.object[id] else { return symbol(id) };
    let Constant::Cons { car: second, .. } = linked.object[cdr] else { return None };
    Some(format!("({} {})", symbol(car)?, symbol(second)?))
}

/// The symbols that are arguments of steps, operands in code, or elements of lists and vectors.
fn quoted_symbols(linked: &Linked) -> impl Iterator<Item = Value> {
    let object = &linked.object;
    let arguments = object.steps.iter().flat_map(|step| step.arguments.iter().copied());
    let operands = object.blocks.iter().flat_map(|block| {
        block.code.relocations.iter().filter_map(|site| match site.target {
            Target::Symbol(reference) => Some(block.references[reference.0 as usize]),
            _ => None,
        })
    });
    let is_container = |&id: &ConstantId| {
        matches!(
            object[id],
            Constant::Cons { .. } | Constant::Vector(_) | Constant::Structure { .. } | Constant::Tree { .. }
        )
    };
    let elements =
        (0..object.constants.len() as u32).map(ConstantId).filter(is_container).flat_map(|id| object.parts(id));
    arguments.chain(operands).chain(elements).map(|id| linked.value(id))
}

/// Whether some object has the list `(setf name)`, or a tree with both symbols.
fn has_quoted_setf_name(objects: &[Linked], name: Value) -> bool {
    objects.iter().any(|linked| {
        let is_setf =
            |&id: &ConstantId| matches!(&linked.object[id], Constant::Symbol { name, .. } if *name == "SETF".into());
        linked.object.constants.iter().any(|constant| match constant {
            Constant::Cons { car, cdr } => {
                is_setf(car) && matches!(linked.object[*cdr], Constant::Cons { car, .. } if linked.value(car) == name)
            }
            Constant::Tree { parts, .. } => {
                parts.iter().any(|&it| linked.value(it) == name) && parts.iter().any(is_setf)
            }
            _ => false,
        })
    })
}

/// The symbols that the objects define as functions or variables.
fn defined_symbols(objects: &[Linked]) -> FxHashSet<Value> {
    let defined = objects.iter().flat_map(|linked| {
        let definitions = &linked.object.definitions;
        definitions.functions.iter().chain(&definitions.variables).map(|&id| linked.value(id))
    });
    defined.collect()
}

/// Each call of a function by name in an object: the constant that names it, and the name of the caller.
fn calls(object: &Object) -> impl Iterator<Item = (ConstantId, Option<ConstantId>)> {
    let in_code = object.blocks.iter().flat_map(|block| {
        let (_, caller) = object.split_label(block.references[block.code.functions[0].name.0 as usize]);
        block.code.relocations.iter().filter_map(move |site| match site.target {
            Target::Callee(callee) => Some((block.references[callee.0 as usize], Some(caller))),
            _ => None,
        })
    });
    in_code.chain(object.steps.iter().map(|step| (step.function, None)))
}
