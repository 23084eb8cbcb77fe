//! The memory of a thread.

use std::io;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};

use super::{HeapLock, Primitive, Thread};
use crate::code::FrameMapCache;
use crate::heap::Remembered;
use crate::os;
use crate::target::stack::STACK_RESERVE;
use crate::target::stubs;

/// The memory of a thread and of its stack.
pub(crate) struct OwnedThread(*mut Thread);

impl OwnedThread {
    pub fn new(primitives: &'static [Primitive], stack_bytes: usize) -> io::Result<OwnedThread> {
        let stack_start = os::map_anywhere(stack_bytes + size_of::<Thread>())?;
        // C that overruns the stack must not reach the thread that lies below it.
        os::guard_page(stack_start);
        let address = (stack_start + stack_bytes) as *mut Thread;
        // SAFETY: The mapping is cleared, which is valid for every field but those written here.
        unsafe {
            (&raw mut (*address).lock).write(HeapLock::default());
            (&raw mut (*address).frame_maps).write(FrameMapCache::default());
            (&raw mut (*address).primitives).write(primitives);
            (&raw mut (*address).roots).write(Vec::new());
            (&raw mut (*address).remembered).write(Remembered::default());
        }
        let mut thread = OwnedThread(address);
        thread.initialize(stack_start..stack_start + stack_bytes, STACK_RESERVE);
        Ok(thread)
    }

    /// Runs `body` on the thread's stack, which must not be in use. A panic cannot cross the change of stacks.
    pub fn on_own_stack<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> std::thread::Result<R> {
        let (mut body, mut result) = (Some(body), None);
        stubs::on_stack(self.stack_end, &mut || {
            result = body.take().map(|body| panic::catch_unwind(AssertUnwindSafe(|| body(self))));
        });
        result.expect("the body ran")
    }
}

impl Deref for OwnedThread {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        // SAFETY: The thread lasts as long as its owner.
        unsafe { &*self.0 }
    }
}

impl DerefMut for OwnedThread {
    fn deref_mut(&mut self) -> &mut Thread {
        // SAFETY: As in `deref`.
        unsafe { &mut *self.0 }
    }
}

impl Drop for OwnedThread {
    fn drop(&mut self) {
        let mapping = self.stack_start..self.stack_end + size_of::<Thread>();
        // SAFETY: Nothing borrows the thread, and so nothing runs on its stack.
        unsafe {
            self.0.drop_in_place();
            os::unmap(mapping);
        }
    }
}
