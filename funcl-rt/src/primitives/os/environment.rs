//! What a process passes on to its children: the environment variables and the working directory.
//!
//! Setting a variable can free the array that another thread is searching. So whatever uses them holds the heap's lock.

use std::io;

use super::{c_string, failure, lisp_string, lisp_strings, outcome};
use crate::Value;

fn change_variable(name: Value, value: Value) -> io::Result<Value> {
    let (name, value) = (c_string(name)?, (!value.is_nil()).then(|| c_string(value)).transpose()?);
    // SAFETY: Both strings end in a NUL, and C copies them.
    let result = unsafe {
        match &value {
            Some(value) => libc::setenv(name.as_ptr(), value.as_ptr(), 1),
            None => libc::unsetenv(name.as_ptr()),
        }
    };
    Ok(outcome(result.into()))
}

crate::primitives! {
    /// setenv(3), or unsetenv(3) if `value` is `nil`. Returns 0.
    "%SETENV" fn setenv(thread, name, value) {
        thread.lock_heap();
        Ok(change_variable(name, value).unwrap_or_else(failure))
    }

    /// The list of the names and values of the environment variables, by turns.
    "%ENVIRONMENT" fn environment(thread) {
        thread.lock_heap();
        Ok(lisp_strings(thread, std::env::vars_os().flat_map(<[_; 2]>::from)))
    }

    /// The name by which the program was started.
    "%PROGRAM-NAME" fn program_name(thread) {
        Ok(lisp_string(thread, std::env::args_os().next().unwrap_or_default()))
    }

    /// chdir(2). Returns 0.
    "%OS-CHANGE-DIRECTORY" fn change_directory(_thread, name) {
        Ok(std::env::set_current_dir(name.to_vector().native_text()).map_or_else(failure, |()| Value::fixnum(0)))
    }
}
