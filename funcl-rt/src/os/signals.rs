//! Setting what signals do, and keeping open the ones that Lisp cannot run without.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// The kernel's set of signals, which is also how the C library's begins.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Signals(u64);

impl Signals {
    pub const NONE: Signals = Signals(0);

    pub const fn of(signals: &[c_int]) -> Signals {
        match signals {
            [] => Signals::NONE,
            [first, rest @ ..] => Signals(1 << (*first - 1) | Signals::of(rest).0),
        }
    }

    pub fn contains(self, signal: c_int) -> bool {
        self.0 & Signals::of(&[signal]).0 != 0
    }

    /// Unblocks these in the calling thread, and returns those of them that were blocked.
    pub fn unblock(self) -> Signals {
        let mut old = Signals::NONE;
        // SAFETY: The set is a local variable.
        unsafe { change_mask(libc::SIG_UNBLOCK, Some(self), &mut old) };
        Signals(old.0 & self.0)
    }

    /// Blocks these in the calling thread.
    pub fn block(self) {
        if self != Signals::NONE {
            // SAFETY: No set is written.
            unsafe { change_mask(libc::SIG_BLOCK, Some(self), std::ptr::null_mut()) };
        }
    }
}

/// Ends another thread's system call. Programs ignore it unless they ask for it.
pub const WAKING_SIGNAL: c_int = libc::SIGURG;

/// A fault whose signal is blocked ends the process, and a thread that blocks the last cannot be interrupted.
const NEEDED: Signals = Signals::of(&[libc::SIGFPE, libc::SIGSEGV, libc::SIGBUS, WAKING_SIGNAL]);
/// The C library keeps these for cancelling threads and for `setuid`, and lets no program block them.
const OF_THE_C_LIBRARY: Signals = Signals::of(&[32, 33]);

thread_local! {
    /// A thread starts with the mask of whoever made it.
    static MAY_BLOCK_NEEDED: Cell<bool> = const { Cell::new(true) };
    static MARK: Cell<*const AtomicBool> = const { Cell::new(std::ptr::null()) };
}

/// Has `mark` set whenever the calling thread blocks a signal that Lisp needs.
///
/// # Safety
/// It must be null, or stay valid until the next call.
pub unsafe fn mark_blocking_in(mark: *const AtomicBool) {
    MARK.set(mark);
}

/// Unblocks the signals that Lisp needs, and returns those that were blocked. It seldom takes a system call.
pub fn admit_needed() -> Signals {
    if MAY_BLOCK_NEEDED.replace(false) { NEEDED.unblock() } else { Signals::NONE }
}

/// sigprocmask(2). A thread that blocks what Lisp needs is marked, so that it can undo that before it runs Lisp.
///
/// # Safety
/// `old` must be null or have room for a set.
pub unsafe fn change_mask(how: c_int, new: Option<Signals>, old: *mut Signals) -> c_int {
    let new = new.map(|set| Signals(set.0 & !OF_THE_C_LIBRARY.0));
    if how != libc::SIG_UNBLOCK && new.is_some_and(|set| set.0 & NEEDED.0 != 0) {
        MAY_BLOCK_NEEDED.set(true);
        // SAFETY: `mark_blocking_in` has the promise.
        unsafe { MARK.get().as_ref() }.inspect(|mark| mark.store(true, Relaxed));
    }
    let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: The kernel reads one set and writes the other.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, new, old, size_of::<Signals>()) as c_int }
}

/// No handler runs in the calling thread until `body` has returned.
pub fn with_all_blocked(body: impl FnOnce()) {
    let set_mask = |new: Signals| {
        let mut old = Signals::NONE;
        // SAFETY: The kernel reads one local set and writes the other.
        unsafe { libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &new, &mut old, size_of::<Signals>()) };
        old
    };
    let old = set_mask(Signals(!OF_THE_C_LIBRARY.0));
    body();
    set_mask(old);
}

#[derive(Clone, Copy)]
pub enum Action {
    Default,
    /// The signal does nothing here, but a program that the process starts does not inherit that.
    Disregard,
    /// It makes a system call fail with `EINTR`.
    Handle(extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t)),
    /// The same, and no other handler runs in the midst of this one.
    HandleAlone(extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t)),
    /// A system call goes on after it.
    Observe(extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t)),
}

pub extern "C" fn do_nothing(_: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {}

/// A signal handler may do this.
pub fn set_action(signal: c_int, action: Action) {
    // SAFETY: A cleared `sigaction` is valid, and a handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut new: libc::sigaction = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = match action {
            Action::Default => (libc::SIG_DFL, 0),
            Action::Disregard => (do_nothing as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART),
            Action::Handle(handler) => (handler as usize, libc::SA_SIGINFO),
            Action::HandleAlone(handler) => {
                libc::sigfillset(&mut new.sa_mask);
                (handler as usize, libc::SA_SIGINFO)
            }
            Action::Observe(handler) => (handler as usize, libc::SA_SIGINFO | libc::SA_RESTART),
        };
        libc::sigaction(signal, &new, std::ptr::null_mut());
    }
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: A cleared `sigaction` is valid, and the system writes only to that.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old);
        old.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process as the signal does where nothing handles it, unless this is process 1. A handler may do this.
pub fn die_of(signal: c_int) {
    set_action(signal, Action::Default);
    Signals::of(&[signal]).unblock();
    // SAFETY: The call touches no memory.
    unsafe { libc::raise(signal) };
}

/// If the parent has left `SIGCHLD` ignored, the system reaps the process's children and forgets how they ended.
pub fn keep_statuses_of_children() {
    if is_ignored(libc::SIGCHLD) {
        set_action(libc::SIGCHLD, Action::Default);
    }
}
