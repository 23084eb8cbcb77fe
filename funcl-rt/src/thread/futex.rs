//! Sleeping until a word changes.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

/// How often a waiter looks before it sleeps. That takes about as long as being woken does.
const SPINS: usize = 2000;

/// Sleeps while the word holds `expected`. A signal ends the sleep too.
pub fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout =
        timeout.map(|time| libc::timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: The kernel only reads the word and the timeout.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, expected, timeout) };
}

pub fn wake_all(word: &AtomicU32) {
    // SAFETY: The kernel uses only the address.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, i32::MAX) };
}

/// Lets threads wait for a condition on atomics, which whoever changes them announces.
pub struct Event {
    announcements: AtomicU32,
    sleepers: AtomicUsize,
}

impl Event {
    pub const fn new() -> Event {
        Event { announcements: AtomicU32::new(0), sleepers: AtomicUsize::new(0) }
    }

    pub fn announce(&self) {
        self.announcements.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            wake_all(&self.announcements);
        }
    }

    /// Asks `is_ready` after each announcement, and whenever `patience` passes without one.
    pub fn wait_until(&self, patience: Option<Duration>, is_ready: &mut dyn FnMut() -> bool) {
        loop {
            let seen = self.announcements.load(SeqCst);
            if is_ready() {
                return;
            }
            let is_quiet = |_| {
                std::hint::spin_loop();
                self.announcements.load(SeqCst) == seen
            };
            if (0..SPINS).all(is_quiet) {
                self.sleepers.fetch_add(1, SeqCst);
                wait(&self.announcements, seen, patience);
                self.sleepers.fetch_sub(1, SeqCst);
            }
        }
    }
}
