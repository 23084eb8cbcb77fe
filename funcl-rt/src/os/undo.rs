//! Undoing the replacement of a file, also when the process ends without unwinding.
//!
//! The library plans the steps that would put things back. It has them taken when a stream is aborted, and otherwise
//! the end of the process takes them: `exit`, or any signal that can be caught. It changes files and plans only while
//! it *holds* the process, which puts such an end off, whichever thread it comes to.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_int};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Once, PoisonError};

use super::files::{copy_contents, status};
use super::signals::die_of;

pub enum Action {
    Remove,
    /// The file takes the place of `old`, which may still have the name `spare`.
    Restore {
        old: c_int,
        spare: CString,
    },
}

/// It leaves `name` alone once that leads to another file.
struct Step {
    file: c_int,
    name: CString,
    action: Action,
}

static PLAN: Mutex<Vec<Step>> = Mutex::new(Vec::new());

/// The files that the plan would restore. Unlike the plan, this can be read without holding the process.
static RESTORABLE: Mutex<Vec<c_int>> = Mutex::new(Vec::new());

/// How many threads hold the process, or [`UNDOING`] and then [`UNDONE`].
static HOLDERS: AtomicI32 = AtomicI32::new(0);
const UNDOING: i32 = -1;
const UNDONE: i32 = -2;

/// The signal that waits for the holders, [`EXIT`], or 0.
static ENDING: AtomicI32 = AtomicI32::new(0);
const EXIT: i32 = -1;

/// The process that the plan belongs to, once there is one. A forked child leaves it alone.
static PLANNER: AtomicI32 = AtomicI32::new(0);

thread_local! {
    static IS_HOLDING: Cell<bool> = const { Cell::new(false) };
}

/// These end no process, or cannot be caught.
const HARMLESS: [c_int; 9] = [
    libc::SIGCHLD,
    libc::SIGCONT,
    libc::SIGKILL,
    libc::SIGSTOP,
    libc::SIGTSTP,
    libc::SIGTTIN,
    libc::SIGTTOU,
    libc::SIGURG,
    libc::SIGWINCH,
];

fn leads_to(name: &CStr, file: c_int) -> bool {
    // SAFETY: The name ends in a NUL, zero is valid for every field, and the system writes only to `named`.
    unsafe {
        let mut named: libc::stat = std::mem::zeroed();
        libc::lstat(name.as_ptr(), &mut named) == 0
            && status(file).is_ok_and(|open| (open.st_dev, open.st_ino) == (named.st_dev, named.st_ino))
    }
}

impl Step {
    /// Returns false if the old contents could not be put back. A signal handler may call this.
    fn take(&self) -> bool {
        let is_named = leads_to(&self.name, self.file);
        // SAFETY: The names end in a NUL, and the descriptors are the library's until the step is forgotten.
        unsafe {
            let Action::Restore { old, spare } = &self.action else {
                if is_named {
                    libc::unlink(self.name.as_ptr());
                }
                return true;
            };
            if is_named && leads_to(spare, *old) && libc::rename(spare.as_ptr(), self.name.as_ptr()) == 0 {
                return true;
            }
            // The file may have other names, or be what a later replacement would restore.
            status(self.file).is_ok_and(|it| it.st_nlink == 0) || copy_contents(self.file, *old).is_ok()
        }
    }
}

fn process_id() -> i32 {
    std::process::id() as i32
}

fn pause_briefly() {
    std::thread::sleep(std::time::Duration::from_millis(1));
}

/// Takes every step, unless the process is held. Returns whether it may now end.
fn undo_everything() -> bool {
    if PLANNER.load(SeqCst) != process_id() {
        return true;
    }
    if let Err(state) = HOLDERS.compare_exchange(0, UNDOING, SeqCst, SeqCst) {
        return state == UNDONE;
    }
    if let Ok(plan) = PLAN.try_lock() {
        plan.iter().rev().for_each(|step| _ = step.take());
    }
    HOLDERS.store(UNDONE, SeqCst);
    true
}

/// Undoes what is unfinished and lets the signal end the process: now, or when the last holder lets go.
pub fn end_by_signal(signal: c_int) {
    ENDING.store(signal, SeqCst);
    if undo_everything() {
        die_of(signal);
    }
}

/// An instruction that has failed would only fail again, so it waits for no holder.
pub extern "C" fn on_fatal_signal(signal: c_int, info: &libc::siginfo_t) {
    const FAULTS: [c_int; 5] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGTRAP];
    end_by_signal(signal);
    if info.si_code > 0 && FAULTS.contains(&signal) {
        die_of(signal);
    }
}

pub extern "C" fn before_exit() {
    ENDING.compare_exchange(0, EXIT, SeqCst, SeqCst).ok();
    while !(IS_HOLDING.get() || undo_everything()) {
        pause_briefly();
    }
}

/// Catches the signals that would end the process as they are. They do not end process 1.
fn watch_for_the_end() {
    PLANNER.store(process_id(), SeqCst);
    // SAFETY: A cleared `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        libc::atexit(before_exit);
        if process_id() == 1 {
            return;
        }
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        new.sa_sigaction = on_fatal_signal as *const () as usize;
        new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        for signal in (1..=libc::SIGRTMAX()).filter(|signal| !HARMLESS.contains(signal)) {
            if libc::sigaction(signal, std::ptr::null(), &mut old) == 0 && old.sa_sigaction == libc::SIG_DFL {
                libc::sigaction(signal, &new, std::ptr::null_mut());
            }
        }
    }
}

/// It never returns in a process that is ending.
pub fn hold() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch_for_the_end);
    let add_holder = |count| (count >= 0 && ENDING.load(SeqCst) == 0).then_some(count + 1);
    while HOLDERS.fetch_update(SeqCst, SeqCst, add_holder).is_err() {
        pause_briefly();
    }
    IS_HOLDING.set(true);
}

pub fn let_go() {
    IS_HOLDING.set(false);
    HOLDERS.fetch_sub(1, SeqCst);
    let signal = ENDING.load(SeqCst);
    if signal > 0 {
        end_by_signal(signal);
    }
}

fn with_plan<R>(body: impl FnOnce(&mut Vec<Step>) -> R) -> R {
    let mut plan = PLAN.lock().unwrap_or_else(PoisonError::into_inner);
    let result = body(&mut plan);
    let restoring = plan.iter().filter(|step| matches!(step.action, Action::Restore { .. }));
    *RESTORABLE.lock().unwrap_or_else(PoisonError::into_inner) = restoring.map(|step| step.file).collect();
    result
}

/// Holds the process while `write` writes to a file that its end would restore, so that nothing lands afterwards.
pub fn before_any_undoing<R>(file: c_int, write: impl FnOnce() -> R) -> R {
    if IS_HOLDING.get() || !RESTORABLE.lock().unwrap_or_else(PoisonError::into_inner).contains(&file) {
        return write();
    }
    hold();
    let result = write();
    let_go();
    result
}

/// Plans a step for an open file of that name. The caller holds the process.
pub fn plan(file: c_int, name: CString, action: Action) {
    with_plan(|plan| plan.push(Step { file, name, action }));
}

/// Forgets the step that is planned for an open file. What it returns takes the step, and says whether that worked.
pub fn withdraw(file: c_int) -> Option<impl FnOnce() -> bool> {
    let step = with_plan(|plan| plan.iter().rposition(|step| step.file == file).map(|at| plan.remove(at)))?;
    Some(move || step.take())
}
