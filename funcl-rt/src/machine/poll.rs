//! Polls. Compiled code compares `rsp` with the thread's limit on entering a function and on going round a loop. The
//! test fails when the stack runs out, or when the limit has been raised to ask for the thread's attention.

use std::sync::atomic::Ordering;

use crate::{Thread, Unwind};

impl Thread {
    /// Makes the thread call [`Thread::poll`] soon. A signal handler or another thread may do this.
    pub fn request_poll(&self) {
        self.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }

    /// Does what the thread has been asked to. It runs at a safepoint, so it may collect and call Lisp.
    fn poll(&mut self) -> Result<(), Unwind> {
        // The limit is lowered before any request is read, so that none is missed.
        self.stack_limit.store(self.stack_bound, Ordering::SeqCst);
        self.obey_other_threads()?;
        self.check_stack()?;
        if self.heap.stresses_polls() && self.is_alone() {
            self.collect(false);
        }
        Ok(())
    }

    /// Sets how far the stack may grow, and keeps any request for a poll.
    pub(super) fn set_stack_bound(&mut self, bound: usize) {
        let old = std::mem::replace(&mut self.stack_bound, bound);
        self.stack_limit.compare_exchange(old, bound, Ordering::SeqCst, Ordering::SeqCst).ok();
    }
}

/// An exit shows in the thread, where the stub looks for it.
pub(super) extern "C" fn enter_poll(thread: &mut Thread) {
    super::foreign::keeping_errno(|| thread.poll().ok());
    thread.return_to_lisp();
}
