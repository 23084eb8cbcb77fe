//! The process, its environment and the clocks.

use std::ffi::c_char;
use std::hash::BuildHasher;
use std::time::Duration;

use rustc_hash::FxBuildHasher;

use super::{lisp_string, lisp_strings};
use crate::{Thread, Value};

/// The text that a C function has left in a buffer.
fn buffer_string(thread: &mut Thread, buffer: &[c_char]) -> Value {
    let bytes: Vec<u8> = buffer.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
    thread.string(&String::from_utf8_lossy(&bytes))
}

crate::primitives! {
    /// The list of the command-line arguments after the program's name.
    "%PROCESS-ARGUMENTS" fn process_arguments(thread) {
        Ok(lisp_strings(thread, std::env::args_os().skip(1)))
    }

    /// The value of an environment variable, or `nil`.
    "%GETENV" fn getenv(thread, name) {
        thread.lock_heap();
        Ok(std::env::var_os(name.to_vector().native_text()).map_or(Value::NIL, |value| lisp_string(thread, value)))
    }

    /// Ends the process at once with that status.
    "%EXIT-PROCESS" fn exit_process(thread, code) {
        thread.blocking(|| crate::os::undo::before_exit());
        std::process::exit(code.to_fixnum() as i32)
    }

    /// getuid(2).
    "%OS-USER-ID" fn user_id(_thread) {
        // SAFETY: The call touches no memory.
        Ok(Value::fixnum(unsafe { libc::getuid() }.into()))
    }

    /// The system's description of a positive error number.
    "%OS-ERROR-MESSAGE" fn error_message(thread, number) {
        let mut buffer = [0; 128];
        // SAFETY: The function writes only within the buffer.
        unsafe { libc::strerror_r(number.to_fixnum() as i32, buffer.as_mut_ptr(), buffer.len()) };
        Ok(buffer_string(thread, &buffer))
    }

    /// A field of uname(2): 0 is the system, 1 the node, 2 the release, 3 the version and 4 the machine.
    "%OS-UNAME" fn uname(thread, field) {
        // SAFETY: The structure is all bytes, and the system writes only within it.
        let names = unsafe {
            let mut names: libc::utsname = std::mem::zeroed();
            libc::uname(&mut names);
            names
        };
        let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
        Ok(buffer_string(thread, &fields[field.to_index()]))
    }

    /// Microseconds on a clock: 0 is real time since 1970, 1 is monotonic and 2 is the process's run time.
    "%OS-CLOCK" fn clock(_thread, which) {
        let clock = [libc::CLOCK_REALTIME, libc::CLOCK_MONOTONIC, libc::CLOCK_PROCESS_CPUTIME_ID][which.to_index()];
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: The system writes only to `time`.
        unsafe { libc::clock_gettime(clock, &mut time) };
        Ok(Value::fixnum(time.tv_sec * 1_000_000 + time.tv_nsec / 1000))
    }

    /// Waits for a fixnum of microseconds, or less if the thread is interrupted.
    "%OS-SLEEP" fn sleep(thread, microseconds) {
        thread.pause(Duration::from_micros(microseconds.to_index() as u64));
        Ok(Value::NIL)
    }

    /// The local zone's offset at a Unix time, in seconds east of UTC, and whether that includes daylight saving.
    /// A time beyond the system's calendar is in UTC.
    "%OS-TIME-ZONE" fn time_zone(thread, unix_seconds) {
        // It reads the environment.
        thread.lock_heap();
        let (offset, daylight) = unix_seconds
            .as_fixnum()
            .and_then(|seconds| {
                // SAFETY: Zero is valid for every field, and the function writes only to `local`.
                unsafe {
                    let mut local: libc::tm = std::mem::zeroed();
                    libc::localtime_r(&seconds, &mut local).as_ref().map(|local| (local.tm_gmtoff, local.tm_isdst > 0))
                }
            })
            .unwrap_or((0, false));
        let daylight = thread.boolean(daylight);
        thread.values(&[Value::fixnum(offset), daylight])
    }

    /// 32 bits that differ from call to call and from process to process.
    "%ENTROPY" fn entropy(_thread) {
        // SAFETY: The system writes only to `bits`.
        let bits = unsafe {
            // These stand if the system refuses.
            let mut bits = FxBuildHasher.hash_one((crate::target::instructions::cycles(), std::process::id())) as u32;
            libc::getrandom((&raw mut bits).cast(), size_of_val(&bits), libc::GRND_NONBLOCK);
            bits
        };
        Ok(Value::fixnum(bits.into()))
    }
}
