//! Waiting on a slot of an object, waiting in the kernel, and interrupting a thread that does either.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Once};
use std::time::Duration;

use super::lock::lock;
use super::{Thread, futex};
use crate::heap::{Member, ThreadId};
use crate::os::signals::{self, Action, WAKING_SIGNAL};
use crate::value::Value;

/// The threads that wait on an object, earliest first. The lock also covers their `awaited`.
static WAITERS: Mutex<Vec<Member>> = Mutex::new(Vec::new());

impl Thread {
    fn wake_up(&self) {
        self.status.wakeup.store(1, SeqCst);
        futex::wake_all(&self.status.wakeup);
    }

    /// Sleeps, unless it has been woken since `wakeup` was cleared.
    fn sleep(&mut self, timeout: Option<Duration>) {
        let status = &self.member().get().status;
        if !status.interrupted.load(SeqCst) {
            self.blocking(|| futex::wait(&status.wakeup, 0, timeout));
        }
    }

    /// Sleeps until the time has passed or the thread is interrupted. It may end sooner.
    pub fn pause(&mut self, time: Duration) {
        self.status.wakeup.store(0, SeqCst);
        self.sleep(Some(time));
    }

    /// If that word of the object holds `expected`, sleeps until [`Thread::wake`] names the object. It ends sooner
    /// as `pause` does.
    pub fn wait(&mut self, object: Value, index: usize, expected: Value, timeout: Option<Duration>) {
        let (member, mut waiters) = (self.member(), lock(&WAITERS));
        if object.slot(index) != expected {
            return;
        }
        self.awaited = object;
        self.status.wakeup.store(0, SeqCst);
        waiters.push(member);
        drop(waiters);
        self.sleep(timeout);
        let mut waiters = lock(&WAITERS);
        waiters.retain(|&waiter| waiter != member);
        self.awaited = Value::NIL;
    }

    /// Wakes at most `count` of the threads that wait on the object, earliest first.
    pub fn wake(&mut self, object: Value, mut count: usize) {
        lock(&WAITERS).retain(|waiter| {
            let is_chosen = count > 0 && waiter.get().awaited == object;
            if is_chosen {
                count -= 1;
                waiter.get().wake_up();
            }
            !is_chosen
        });
    }

    /// [`Thread::blocking`] for a C function that returns a negative number and sets `errno` when it fails. It fails
    /// with `EINTR` if the thread is interrupted, and Lisp then has to poll before it tries again.
    pub fn system_call(&mut self, call: impl FnOnce() -> isize) -> io::Result<usize> {
        let status = &self.member().get().status;
        self.blocking(|| {
            status.in_system_call.store(true, SeqCst);
            let result = if status.interrupted.load(SeqCst) {
                Err(io::Error::from_raw_os_error(libc::EINTR))
            } else {
                usize::try_from(call()).map_err(|_| io::Error::last_os_error())
            };
            status.in_system_call.store(false, SeqCst);
            result
        })
    }

    /// Makes the thread call `%run-interrupts` at its next poll, and ends any `pause` or `wait` that it is in.
    /// Another thread may do this, and so may a signal handler.
    pub fn interrupt(&self) {
        self.status.interrupted.store(true, SeqCst);
        self.request_poll();
        self.wake_up();
    }

    /// The thread of that name, unless it has ended.
    pub fn find_thread(&self, id: ThreadId) -> Option<&Thread> {
        self.lock_heap().threads.iter().map(|member| member.get()).find(|thread| thread.id == id)
    }

    /// Sends a signal if the thread has been interrupted and is in a system call, and returns whether it did. A signal
    /// can arrive just before the call starts, so the interrupter repeats this until it returns false.
    pub fn end_system_call(&self) -> bool {
        static HANDLER: Once = Once::new();

        if !(self.status.in_system_call.load(SeqCst) && self.status.interrupted.load(SeqCst)) {
            return false;
        }
        HANDLER.call_once(|| signals::set_action(WAKING_SIGNAL, Action::Handle(signals::do_nothing)));
        // SAFETY: A thread that is in a system call has its native name.
        unsafe { libc::pthread_kill(self.native, WAKING_SIGNAL) == 0 }
    }
}
