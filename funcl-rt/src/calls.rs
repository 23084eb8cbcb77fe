//! Calls from Rust into Lisp, and the conditions that Rust signals.

use std::ops::Range;

use funcl_abi::{Hook, slot};

use crate::target::stack::STACK_RESERVE;
use crate::target::stubs;
use crate::thread::{Thread, Unwind};
use crate::value::{Value, Vector};

pub(crate) const TOO_MANY_VALUES: &str = "There are more arguments or values than CALL-ARGUMENTS-LIMIT allows.";

impl Thread {
    /// What Rust does last before compiled code runs.
    #[inline]
    pub(crate) fn return_to_lisp(&mut self) {
        self.unlock();
        self.restore_float_traps();
    }

    /// Calls a function or a symbol, and returns its first value. [`Thread::nth_value`] has the others.
    pub fn call(&mut self, function: Value, arguments: &[Value]) -> Result<Value, Unwind> {
        let Some(places) = self.buffer.get_mut(..arguments.len()) else {
            let message = self.string(TOO_MANY_VALUES);
            return Err(self.signal(Hook::ProgramError, &[message]));
        };
        places.copy_from_slice(arguments);
        self.return_to_lisp();
        // SAFETY: This is the whole thread.
        let first = unsafe { stubs::enter(self.member().0, function, arguments.len()) };
        if self.unwind_target == 0 { Ok(first) } else { Err(Unwind(())) }
    }

    /// Signals that a primitive failed.
    pub fn error(&mut self, message: &str) -> Unwind {
        let message = self.string(message);
        self.signal(Hook::RuntimeError, &[message])
    }

    /// Signals that the `STACK`, the `HEAP` or what a `Shortage` names has run out.
    pub fn exhausted(&mut self, resource: &str) -> Unwind {
        let resource = self.lock().keyword(resource);
        self.signal(Hook::ExhaustedError, &[resource])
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
        if self.has_stack_room(0) { Ok(()) } else { Err(self.stack_exhausted()) }
    }

    /// Lends the handlers half of what is left of the reserve.
    #[cold]
    fn stack_exhausted(&mut self) -> Unwind {
        let limit = self.stack_bound;
        let reserve = limit - self.stack_start;
        if reserve < STACK_RESERVE / 8 {
            self.fatal("the stack is exhausted, also for the handlers of that");
        }
        self.set_stack_bound(limit - reserve / 2);
        let unwind = self.exhausted("STACK");
        self.set_stack_bound(limit);
        unwind
    }

    pub fn call_hook(&mut self, hook: Hook, arguments: &[Value]) -> Result<Value, Unwind> {
        let symbol = self.lock().hook(hook);
        self.call_required(symbol, arguments)
    }

    /// Calls a function of the library, without which no error could be signalled either.
    pub fn call_required(&mut self, symbol: Value, arguments: &[Value]) -> Result<Value, Unwind> {
        if symbol.slot(slot::symbol::FUNCTION) == Value::UNBOUND {
            self.fatal(&format!("{symbol:?} is not defined; its arguments are {arguments:?}"));
        }
        self.call(symbol, arguments)
    }

    /// Calls one of the hooks that never return.
    pub fn signal(&mut self, hook: Hook, arguments: &[Value]) -> Unwind {
        match self.call_hook(hook, arguments) {
            Ok(_) => self.fatal(&format!("{} returned", hook.name())),
            Err(unwind) => unwind,
        }
    }

    /// The vector, and the range of `count` of its elements from `start` on. The library has measured that, but perhaps
    /// in another vector: a thread can adjust an array, or use a stream, between another's look and its call.
    #[inline]
    pub fn elements(&mut self, vector: Value, start: Value, count: usize) -> Result<(Vector, Range<usize>), Unwind> {
        let start = start.as_fixnum().unwrap_or(-1) as usize;
        match (vector.as_vector(), start.checked_add(count)) {
            (Some(vector), Some(end)) if end <= vector.length() => Ok((vector, start..end)),
            _ => Err(self.changed_in_use()),
        }
    }

    /// The same for the elements from `start` below `end`.
    #[inline]
    pub fn elements_between(
        &mut self,
        vector: Value,
        start: Value,
        end: Value,
    ) -> Result<(Vector, Range<usize>), Unwind> {
        self.elements(vector, start, end.to_index().wrapping_sub(start.to_index()))
    }

    #[cold]
    pub fn changed_in_use(&mut self) -> Unwind {
        self.error("An array was changed while it was in use, as by another thread.")
    }
}
