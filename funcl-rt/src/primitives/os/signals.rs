//! The signals that ask a program to stop, and those that it takes itself. The handler only notes one, and Lisp takes it at its next poll.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicPtr, AtomicU64};

use crate::os::signals::{Action, Signals, die_of, is_ignored, set_action};
use crate::os::undo;
use crate::{Thread, Value};

const CAUGHT: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
/// If Lisp has not taken a signal after so many milliseconds, it is stuck in C or Rust, and another one ends it.
const PATIENCE: i64 = 1000;

/// The first thread, which lasts as long as the process.
static RECEIVER: AtomicPtr<Thread> = AtomicPtr::new(std::ptr::null_mut());
/// The signals that Lisp has yet to take. Bit 0 is signal 1.
static PENDING: AtomicU64 = AtomicU64::new(0);
static PENDING_SINCE: AtomicI64 = AtomicI64::new(0);

fn milliseconds() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: The system writes only to `time`. A signal handler may call this.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec * 1000 + time.tv_nsec / 1_000_000
}

extern "C" fn on_signal(signal: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    // SAFETY: The receiver is set before this handler is, and only its atomic and fixed fields are used.
    // `errno` is this thread's, and is put back for the code that was interrupted.
    let (receiver, errno, own) =
        unsafe { (&*RECEIVER.load(SeqCst), &mut *libc::__errno_location(), libc::pthread_self()) };
    let kept = *errno;
    if own != receiver.native {
        // SAFETY: That thread is alive. Only a signal that goes to it ends its system call.
        unsafe { libc::pthread_kill(receiver.native, signal) };
    } else {
        if PENDING.fetch_or(1 << (signal - 1), SeqCst) == 0 {
            PENDING_SINCE.store(milliseconds(), SeqCst);
        } else if CAUGHT.contains(&signal) && milliseconds() - PENDING_SINCE.load(SeqCst) > PATIENCE {
            undo::end_by_signal(signal);
        }
        receiver.interrupt();
    }
    *errno = kept;
}

crate::primitives! {
    /// Has SIGHUP, SIGINT and SIGTERM interrupt the first thread, or else end the process at once.
    /// One that the process was told to ignore stays so, but none stays blocked.
    "%CATCH-SIGNALS" fn catch_signals(_thread, catching) {
        let action = if catching.is_nil() { Action::Default } else { Action::Handle(on_signal) };
        CAUGHT.into_iter().filter(|&signal| !is_ignored(signal)).for_each(|signal| set_action(signal, action));
        Signals::of(&CAUGHT).unblock();
        Ok(Value::NIL)
    }

    /// The first thread calls this before any other primitive of this file. It also makes a write to a closed pipe,
    /// or beyond the limit on a file's size, fail rather than end the process.
    "%PREPARE-SIGNALS" fn prepare_signals(thread) {
        RECEIVER.store(thread, SeqCst);
        set_action(libc::SIGPIPE, Action::Disregard);
        set_action(libc::SIGXFSZ, Action::Disregard);
        Ok(Value::NIL)
    }

    /// Gives a signal the system's default for 0, no effect for 1, and for 2 has it interrupt the first thread.
    "%SET-SIGNAL-ACTION" fn set_signal_action(_thread, signal, action) {
        let signal = signal.to_fixnum() as c_int;
        crate::entries::packed::before_changing_signal(signal);
        set_action(signal, [Action::Default, Action::Disregard, Action::Handle(on_signal)][action.to_index()]);
        Signals::of(&[signal]).unblock();
        Ok(Value::NIL)
    }

    /// The number of a signal that has come since it was last taken, or `nil`.
    "%TAKE-SIGNAL" fn take_signal(_thread) {
        let taken = PENDING.fetch_update(SeqCst, SeqCst, |all| (all != 0).then(|| all & (all - 1)));
        Ok(taken.map_or(Value::NIL, |all| Value::fixnum(i64::from(all.trailing_zeros()) + 1)))
    }

    /// Ends the process as that signal would have, so that its parent can tell.
    "%DIE-OF-SIGNAL" fn die_of_signal(thread, signal) {
        thread.blocking(|| undo::before_exit());
        die_of(signal.to_fixnum() as c_int);
        // This is process 1.
        std::process::exit(128 + signal.to_fixnum() as i32)
    }
}
