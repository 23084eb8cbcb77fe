//! What the heap knows of those who use it: its threads, and a profiler.

use super::Heap;
use crate::target::Context;
use crate::value::Value;

/// Names a thread. A process gives each of its threads a different one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadId(pub usize);

/// A thread that is in the heap's list. It stays there for as long as the heap is locked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member(pub *mut Context);

// SAFETY: Another thread is reached only through its atomic fields, or under the lock that covers a field.
unsafe impl Send for Member {}

impl Member {
    /// Sets a binding that no code can name yet.
    pub fn clear_binding(self, index: usize) {
        // SAFETY: A thread leaves the list before it is freed, and does not use that word.
        unsafe { (*self.0).bindings[index] = Value::NO_BINDING };
    }

    /// Whether the thread has that binding in force. The world must be stopped.
    pub fn binds(self, index: usize) -> bool {
        // SAFETY: As above.
        unsafe { (*self.0).bindings[index] != Value::NO_BINDING }
    }
}

#[derive(Clone, Copy)]
pub enum Event {
    /// The world has stopped, and code may be freed until the next event.
    Collecting,
    Collected,
    /// The thread is allocating an object that stands for so many bytes.
    Allocating(usize),
}

#[derive(Clone, Copy)]
pub struct Observer {
    pub notify: fn(&Context, &Heap, Event),
    pub samples_allocation: bool,
}

impl Heap {
    pub(crate) fn notify_observer(&self, context: &Context, event: Event) {
        if let Some(observer) = self.observer {
            (observer.notify)(context, self, event);
        }
    }
}
