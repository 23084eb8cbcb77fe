//! Looking at functions and the stack, and reporting without the Lisp printer.

use crate::Value;
use crate::code::Function;

crate::primitives! {
    /// The name that backtraces show.
    "%FUNCTION-NAME" fn function_name(thread, function) {
        Ok(thread.lock_heap().code.function_name(function))
    }

    /// The text in which its code has its documentation string and its lambda list, or `NIL`.
    "%FUNCTION-NOTES" fn function_notes(thread, function) {
        Ok(thread.lock_heap().code.function_at(function.entry()).and_then(Function::documentation).unwrap_or(Value::NIL))
    }

    /// Whether it is compiled code with captured variables.
    "%CLOSURE-P" fn is_closure(thread, function) {
        let captures = function.header() >> 32 > 1 && thread.lock_heap().code.block_at(function.entry()).is_some();
        Ok(thread.boolean(captures))
    }

    /// The names of the running functions, innermost first.
    "%BACKTRACE" fn backtrace(thread, limit) {
        let names = thread.backtrace(limit.as_fixnum().map_or(usize::MAX, |limit| limit as usize));
        Ok(thread.list(&names))
    }

    /// The same with `(name file line)` for each, or `(name)` where the source is not known.
    "%SOURCE-BACKTRACE" fn source_backtrace(thread, limit) {
        let mut frames = Vec::new();
        for activation in thread.activations(limit.to_index()) {
            let mut frame = vec![activation.name];
            if let Some((file, line)) = activation.file_and_line() {
                frame.extend([thread.string(file), Value::fixnum(line.into())]);
            }
            frames.push(thread.list(&frame));
        }
        Ok(thread.list(&frames))
    }

    /// The least count of arguments that it takes and the greatest, each `NIL` if none is known.
    "%FUNCTION-ARITY" fn function_arity(thread, function) {
        let counts = thread.lock_heap().code.function_arity(function).map_or([None; 2], |arity| [Some(arity.least), arity.most]);
        thread.values(&counts.map(|count| count.map_or(Value::NIL, |count| Value::fixnum(count.into()))))
    }

    /// False if it is known to refuse `count` or more arguments, of which the first `count` are no keywords.
    "%TAKES-PLAIN-ARGUMENTS-P" fn takes_plain_arguments(thread, function, count) {
        let takes = thread.lock_heap().code.function_arity(function).is_none_or(|arity| arity.takes_plain_arguments(count.to_index()));
        Ok(thread.boolean(takes))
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
