//! Looking at functions and the stack, and reporting without the Lisp printer.

use crate::layout::slot;
use crate::machine::trampolines;
use crate::{Thread, Value};

fn entry(function: Value) -> usize {
    function.slot(slot::function::ENTRY).bits() as usize
}

impl Thread {
    /// The name that a function was compiled with. A funcallable instance has none.
    pub fn function_name(&self, function: Value) -> Value {
        match entry(function) {
            trampolines::PRIMITIVE => function.slot(slot::primitive::NAME),
            address => self.heap.code.function_at(address).map_or(Value::NIL, |code| code.name()),
        }
    }
}

crate::primitives! {
    "%FUNCTION-NAME" fn function_name(thread, function) {
        Ok(thread.function_name(function))
    }

    /// Whether it is compiled code with captured variables.
    "%CLOSURE-P" fn is_closure(thread, function) {
        let captures = function.header() >> 32 > 1 && thread.heap.code.block_at(entry(function)).is_some();
        Ok(thread.boolean(captures))
    }

    /// The names of the running functions, innermost first.
    "%BACKTRACE" fn backtrace(thread, limit) {
        let names = thread.backtrace(limit.as_fixnum().map_or(usize::MAX, |limit| limit as usize));
        Ok(thread.list(&names))
    }

    /// Ends the process with the arguments of `error` and a backtrace.
    "%FATAL" fn fatal(thread, datum, format_arguments) {
        thread.fatal(&format!("{datum:?} {format_arguments:?}"))
    }

    /// Prints to standard error, and returns the object.
    "%DEBUG-PRINT" fn debug_print(_thread, object) {
        eprintln!("{object:?}");
        Ok(object)
    }
}
