//! Calls from Rust into Lisp, and from the stubs into Rust.

use super::thread::{Handle, Thread, Unwind};
use super::{stubs, traps};
use crate::Hook;
use crate::Value;
use crate::gc::Shortage;
use crate::layout::{ObjectType, slot};

impl Thread {
    /// What Rust does last before compiled code runs.
    #[inline]
    pub(crate) fn return_to_lisp(&mut self) {
        self.heap.release();
        self.restore_float_traps();
    }

    /// Calls a function or a symbol, and returns its first value. [`Thread::nth_value`] has the others.
    pub fn call(&mut self, function: Value, arguments: &[Value]) -> Result<Value, Unwind> {
        let Some(places) = self.buffer.get_mut(..arguments.len()) else {
            let message = self.string(traps::TOO_MANY_VALUES);
            return Err(self.signal(Hook::ProgramError, &[message]));
        };
        places.copy_from_slice(arguments);
        self.return_to_lisp();
        let first = stubs::enter(self, function, arguments.len());
        if self.unwind_target == 0 { Ok(first) } else { Err(Unwind(())) }
    }

    /// Signals that a primitive failed.
    pub fn error(&mut self, message: &str) -> Unwind {
        let message = self.string(message);
        self.signal(Hook::RuntimeError, &[message])
    }

    /// Signals that the `STACK`, the `HEAP` or what a [`crate::gc::Shortage`] names has run out.
    pub fn exhausted(&mut self, resource: &str) -> Unwind {
        let resource = self.keyword(resource);
        self.signal(Hook::ExhaustedError, &[resource])
    }

    /// Ends the process with a backtrace, where no handler can run.
    pub fn fatal(&mut self, message: &str) -> ! {
        eprintln!("funcl: fatal error: {message}");
        for (depth, name) in self.backtrace(40).into_iter().enumerate() {
            eprintln!("  {depth}: {name:?}");
        }
        std::process::exit(1)
    }

    /// One of the values of the call that has just returned.
    pub fn nth_value(&self, index: usize) -> Value {
        if index < self.value_count { self.buffer[index] } else { Value::NIL }
    }

    /// What a primitive ends with to return several values.
    #[inline(always)]
    pub fn values(&mut self, values: &[Value]) -> Result<Value, Unwind> {
        self.buffer[..values.len()].copy_from_slice(values);
        self.value_count = values.len();
        Ok(Value::ALL_VALUES)
    }

    /// What a primitive ends with to return all the values of a call.
    pub fn tail_call(&mut self, function: Value, arguments: &[Value]) -> Result<Value, Unwind> {
        self.call(function, arguments).map(|_| Value::ALL_VALUES)
    }

    /// Signals exhaustion unless Rust can recurse further.
    pub fn check_stack(&mut self) -> Result<(), Unwind> {
        if self.has_stack_room(0) { Ok(()) } else { Err(traps::stack_exhausted(self)) }
    }

    /// Whether so many more bytes of stack can be used before it counts as exhausted.
    pub fn has_stack_room(&self, bytes: usize) -> bool {
        let marker = 0u8;
        &raw const marker as usize - bytes >= self.stack_bound
    }

    /// `T` or `NIL`.
    pub fn boolean(&mut self, truth: bool) -> Value {
        if truth { self.t() } else { Value::NIL }
    }
}

impl Value {
    /// A primitive returns this to say that its values are `value_count` words of the buffer.
    pub const ALL_VALUES: Value = Value::NO_BINDING;
}

#[inline(always)]
fn run_primitive(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value, Unwind> {
    if !callee.is(ObjectType::Function) {
        return call_undefined(thread, callee, arguments);
    }
    let primitive = &thread.primitives[callee.slot(slot::primitive::INDEX).to_index()];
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
        let expected = [Hook::Or, Hook::Function, Hook::Symbol].map(|name| thread.hook(name));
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
pub(super) extern "C" fn enter_primitive(
    thread: &mut Thread,
    callee: Value,
    count: usize,
    registers: &[Value; 6],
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

fn make_room(thread: &mut Thread, bytes: usize) -> Result<(), Unwind> {
    let has_room = super::foreign::keeping_errno(|| thread.collect_for(bytes));
    thread.live_buffer = 0;
    if thread.heap.stresses_polls() {
        thread.request_poll();
    }
    if let Some(shortage) = thread.heap.shortage.take() {
        return Err(thread.exhausted(shortage.name()));
    }
    if has_room { Ok(()) } else { Err(thread.exhausted("HEAP")) }
}

/// An exit shows in the thread, where the stub looks for it.
pub(super) extern "C" fn collect_for_allocation(thread: &mut Thread, bytes: usize) {
    make_room(thread, bytes).ok();
    thread.return_to_lisp();
}

pub(super) extern "C" fn flush_remembered(thread: &mut Thread) {
    thread.flush_remembered();
}

/// An exit shows in the thread, where the stub looks for it. As after a trap, the caller does not go on.
pub(super) extern "C" fn assign_binding_index(thread: &mut Thread, record: Value) -> usize {
    let index = if thread.has_binding_index_left() {
        thread.binding_index(record)
    } else {
        let _: Unwind = thread.exhausted(Shortage::Bindings.name());
        0
    };
    thread.return_to_lisp();
    index
}

pub(super) extern "C" fn numbers_are_eql(_: &mut Thread, left: Value, right: Value) -> bool {
    left.eql(right)
}

impl Value {
    pub fn eql(self, other: Value) -> bool {
        self == other
            || self.is_object()
                && other.is_object()
                && self.header() == other.header()
                && match self.object_type() {
                    Some(ObjectType::Bignum) => self.as_bignum() == other.as_bignum(),
                    Some(ObjectType::BoxedDouble) => self.slot(1) == other.slot(1),
                    Some(ObjectType::Ratio | ObjectType::Complex) => (1..=2).all(|i| self.slot(i).eql(other.slot(i))),
                    _ => false,
                }
    }
}
