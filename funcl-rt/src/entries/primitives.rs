//! Calls from compiled code of a primitive, or of what is no function.

use funcl_abi::target::REGISTER_ARGUMENTS;
use funcl_abi::{Hook, ObjectType, slot};

use super::safepoints::make_room;
use crate::{Handle, Thread, Unwind, Value};

#[inline(always)]
fn run_primitive(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value, Unwind> {
    if !callee.is(ObjectType::Function) {
        return call_undefined(thread, callee, arguments);
    }
    // SAFETY: A function that comes here is a primitive.
    let primitive = &thread.primitives[unsafe { callee.slot_unchecked(slot::primitive::INDEX) }.to_index()];
    if primitive.arity.is_some_and(|arity| arity != arguments.len()) {
        std::hint::cold_path();
        let name = callee.slot(slot::primitive::NAME);
        return Err(thread.signal(Hook::ArgumentCountError, &[name, Value::from_index(arguments.len())]));
    }
    let function = primitive.function;
    thread.callee = callee;
    function(thread, arguments)
}

#[cold]
fn call_undefined(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value, Unwind> {
    if !callee.is_symbol() {
        let expected = [Hook::Or, Hook::Function, Hook::Symbol].map(|name| thread.lock().hook(name));
        let expected = thread.list(&expected);
        return Err(thread.signal(Hook::TypeError, &[callee, expected]));
    }
    let name = if callee == Value::NIL.record() { Value::NIL } else { callee };
    let handles: Vec<Handle> = arguments.iter().map(|&argument| thread.root(argument)).collect();
    let function = thread.call_hook(Hook::UndefinedFunctionError, &[name])?;
    let arguments: Vec<Value> = handles.into_iter().map(|handle| thread.get(handle)).collect();
    thread.tail_call(function, &arguments)
}

/// Returns the first value, and leaves any others in the buffer.
#[unsafe(export_name = "funcl_rust_primitive")]
extern "C" fn enter_primitive(
    thread: &mut Thread,
    callee: Value,
    count: usize,
    registers: &[Value; REGISTER_ARGUMENTS],
) -> Value {
    let first = match registers.get(..count) {
        Some(arguments) => finish_primitive(thread, callee, arguments),
        None => finish_with_many_arguments(thread, callee, count, registers),
    };
    thread.return_to_lisp();
    first.unwrap_or(Value::NIL)
}

#[cold]
#[inline(never)]
fn finish_with_many_arguments(
    thread: &mut Thread,
    callee: Value,
    count: usize,
    registers: &[Value],
) -> Result<Value, Unwind> {
    let arguments = [registers, &thread.buffer[registers.len()..count]].concat();
    finish_primitive(thread, callee, &arguments)
}

#[inline(always)]
fn finish_primitive(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value, Unwind> {
    let first = thread.scope(
        #[inline(always)]
        |thread| run_primitive(thread, callee, arguments),
    )?;
    if first != Value::ALL_VALUES {
        thread.value_count = 1;
        if !thread.collection_requested {
            return Ok(first);
        }
        thread.buffer[0] = first;
    }
    if thread.collection_requested {
        std::hint::cold_path();
        let count = thread.value_count;
        thread.live_buffer = count;
        make_room(thread, 0)?;
        thread.value_count = count;
    }
    Ok(thread.nth_value(0))
}
