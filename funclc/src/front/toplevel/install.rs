//! Turns an expanded unit into a function of this process.

use cranelift_entity::PrimaryMap;
use funcl_ld::LibraryNames;
use funcl_rt::os::allocator::recycling;
use funcl_rt::{Handle, Thread, Unwind, Value};

use super::{Evaluator, Scope, inlining};
use crate::backend::{self, Compiled};
use crate::front::expand::{self, Expanded, LiteralSource, Options};
use crate::middle::ast::{Conflict, Constant, LiteralId};
use crate::target::Reference;

pub type Literals = PrimaryMap<LiteralId, Handle>;

pub fn compile_lambda(thread: &mut Thread, lambda: Handle, scope: &Scope, options: Options) -> Result<Value, Unwind> {
    thread.scope(|thread| {
        let expanded = expand::expand_lambda(thread, lambda, &scope.environment, options)?;
        compile(thread, expanded)
    })
}

pub fn compile(thread: &mut Thread, mut expanded: Expanded) -> Result<Value, Unwind> {
    let mut literals = resolve_literals(thread, &expanded)?;
    let offer = inlining::inline(thread, &mut expanded.unit, &mut literals);
    let compiled = thread.blocking(|| recycling(|| backend::compile(expanded.unit, false)));
    report_mismatches(thread, &compiled)?;
    let function = install(thread, &compiled, &literals);
    offer.into_iter().for_each(|offer| offer.fulfil(thread, function));
    Ok(function)
}

pub fn report_mismatches(thread: &mut Thread, compiled: &Compiled) -> Result<(), Unwind> {
    for Conflict { position, message, is_certain } in &compiled.mismatches {
        let [start, end] = [position.start, position.end].map(|index| Value::fixnum(index.into()));
        let (message, is_certain) = (thread.string(message), thread.boolean(*is_certain));
        thread.call_library("%NOTE-CONFLICT", &[start, end, message, is_certain])?;
    }
    Ok(())
}

/// Finds the objects of the literals, which runs the forms of `load-time-value`.
pub fn resolve_literals(thread: &mut Thread, expanded: &Expanded) -> Result<Literals, Unwind> {
    expanded.literals.values().map(|&source| resolve_literal(thread, source)).collect()
}

fn resolve_literal(thread: &mut Thread, source: LiteralSource) -> Result<Handle, Unwind> {
    let value = match source {
        LiteralSource::Object(object) => return Ok(object),
        LiteralSource::SetfRecord(name) => {
            let name = thread.get(name);
            thread.lock().setf_record(name)
        }
        LiteralSource::Layout { name, fingerprint } => {
            let name = thread.get(name);
            thread.lock().find_layout(name, fingerprint)
        }
        LiteralSource::LoadTimeValue(form) => {
            Evaluator::new(super::options(thread)).first_value(thread, form, &Scope::default())?
        }
    };
    Ok(thread.root(value))
}

pub fn install(thread: &mut Thread, compiled: &Compiled, literals: &Literals) -> Value {
    let resolve = |&reference| referent(thread, reference).unwrap_or_else(|literal| thread.get(literals[literal]));
    let values: Vec<Value> = compiled.references.iter().map(resolve).collect();
    thread.lock().install_code(&compiled.code, &values)
}

/// The object that a reference stands for, or the literal that says which it is.
pub fn referent(thread: &mut Thread, reference: Reference) -> Result<Value, LiteralId> {
    match reference {
        Reference::Library(name) => Ok(thread.internal_symbol(name)),
        Reference::Constant(Constant::Immediate(bits)) => Ok(Value::immediate(bits).expect("it is no pointer")),
        Reference::Constant(Constant::True) => Ok(thread.t()),
        Reference::Constant(Constant::Integer(number)) => Ok(thread.integer(number)),
        Reference::Constant(Constant::Double(bits)) => Ok(thread.double(f64::from_bits(bits))),
        Reference::Constant(Constant::Literal(literal)) => Err(literal),
    }
}
