//! Other programs: starting them, waiting for them, and the descriptors that lead to them.

use std::ffi::{CString, c_char, c_int};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd};

use super::{c_string, failure, outcome};
use crate::Value;

unsafe extern "C" {
    static environ: *const *mut c_char;
}

fn c_strings(list: Value) -> io::Result<Vec<CString>> {
    list.items().map(c_string).collect()
}

/// The null-terminated array that C takes. It is valid as long as `strings` are.
fn pointers(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

/// `std::process::Command` would do this too, but adds much more to every program.
fn start(command: Value, environment: Value, directory: Value, descriptors: Value) -> io::Result<libc::pid_t> {
    let command = c_strings(command)?;
    let environment = (environment.is_cons() || environment.is_nil()).then(|| c_strings(environment)).transpose()?;
    let directory = (!directory.is_nil()).then(|| c_string(directory)).transpose()?;
    // Copies lie above 2, so that putting one in its place cannot overwrite another.
    let mut copies = Vec::new();
    for (place, descriptor) in (0..).zip(descriptors.items().map(|descriptor| descriptor.to_fixnum() as c_int)) {
        if descriptor != place {
            // SAFETY: The library passes open descriptors.
            copies.push((place, unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?));
        }
    }
    let (arguments, variables) = (pointers(&command), environment.as_deref().map(pointers));
    let mut child = 0;
    // SAFETY: Each structure is initialised before it is used, and every string and array outlives the calls.
    let error = unsafe {
        let (mut actions, mut attributes, mut signals) = (zeroed(), zeroed(), zeroed());
        libc::posix_spawn_file_actions_init(&mut actions);
        for (place, copy) in &copies {
            libc::posix_spawn_file_actions_adddup2(&mut actions, copy.as_raw_fd(), *place);
        }
        if let Some(directory) = &directory {
            libc::posix_spawn_file_actions_addchdir_np(&mut actions, directory.as_ptr());
        }
        libc::posix_spawnattr_init(&mut attributes);
        libc::sigemptyset(&mut signals);
        libc::posix_spawnattr_setsigmask(&mut attributes, &signals);
        libc::sigaddset(&mut signals, libc::SIGPIPE);
        libc::sigaddset(&mut signals, libc::SIGXFSZ);
        libc::posix_spawnattr_setsigdefault(&mut attributes, &signals);
        libc::posix_spawnattr_setflags(
            &mut attributes,
            (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF) as _,
        );
        let variables = variables.as_ref().map_or(environ, |variables| variables.as_ptr());
        let error = libc::posix_spawnp(&mut child, arguments[0], &actions, &attributes, arguments.as_ptr(), variables);
        libc::posix_spawnattr_destroy(&mut attributes);
        libc::posix_spawn_file_actions_destroy(&mut actions);
        error
    };
    if error == 0 { Ok(child) } else { Err(io::Error::from_raw_os_error(error)) }
}

crate::primitives! {
    /// Starts the program that the first string of `command` names, by way of `PATH`, and returns its process id.
    /// `environment` is a list of `NAME=VALUE`, or `t` for ours. `directory` is a name or `nil`. `descriptors` lists
    /// what become its 0, 1 and 2.
    "%OS-SPAWN" fn spawn(thread, command, environment, directory, descriptors) {
        // It reads the environment.
        thread.lock_heap();
        Ok(start(command, environment, directory, descriptors).map_or_else(failure, |child| Value::fixnum(child.into())))
    }

    /// waitpid(2). Returns the status of a child that has ended, whose id is then free again, or `nil` if it runs.
    "%OS-REAP" fn reap(_thread, child) {
        let mut status = 0;
        // SAFETY: The system writes only to `status`.
        Ok(match unsafe { libc::waitpid(child.to_fixnum() as libc::pid_t, &mut status, libc::WNOHANG) } {
            0 => Value::NIL,
            result => outcome(if result < 0 { result } else { status }.into()),
        })
    }

    /// waitid(2). Waits until a child has ended, and leaves it to be reaped, so any number of threads can. Returns 0.
    "%OS-AWAIT-CHILD" fn await_child(thread, child) {
        let (child, options) = (child.to_fixnum() as libc::id_t, libc::WEXITED | libc::WNOWAIT);
        // SAFETY: The system writes only to the record, for which zeros are valid.
        let result = thread.system_call(|| unsafe { libc::waitid(libc::P_PID, child, &mut zeroed(), options) } as isize);
        Ok(result.map_or_else(failure, Value::from_index))
    }

    /// kill(2). Returns 0.
    "%OS-KILL" fn kill(_thread, child, signal) {
        // SAFETY: The call touches no memory.
        Ok(outcome(unsafe { libc::kill(child.to_fixnum() as libc::pid_t, signal.to_fixnum() as c_int) }.into()))
    }

    /// pipe(2). Returns a list of the reading and the writing descriptor, which other programs do not inherit.
    "%OS-PIPE" fn pipe(thread) {
        let mut ends = [0; 2];
        // SAFETY: The system writes two descriptors.
        if unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC) } < 0 {
            return Ok(outcome(-1));
        }
        Ok(thread.list(&ends.map(|end| Value::fixnum(end.into()))))
    }

    /// memfd_create(2). Returns a descriptor of an empty file that has no name.
    "%OS-MEMORY-FILE" fn memory_file(_thread) {
        // SAFETY: The name ends in a NUL.
        Ok(outcome(unsafe { libc::memfd_create(c"funcl".as_ptr(), libc::MFD_CLOEXEC) }.into()))
    }
}
