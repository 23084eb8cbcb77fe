//! What lets threads share the heap.
//!
//! Compiled code runs in parallel, and so does Rust that only allocates and works on its arguments. All else that the
//! runtime keeps is in the [`Heap`], behind one lock. A thread takes the lock when it first touches `thread.heap`, and
//! keeps it until it runs Lisp or blocks. So what Rust does between two calls of Lisp is atomic.
//!
//! Objects move only while the world is stopped: every other thread is then at a safepoint, in C or blocked.

mod futex;
mod lifetime;
mod stopping;
mod waiting;

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use lifetime::stack_limit;
pub use stopping::Activity;
pub(crate) use stopping::{in_parallel, rejoin};

use crate::Thread;
use crate::gc::Heap;

/// It is there while a thread is.
static HEAP: Mutex<Option<Box<Heap>>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread's way to the heap, which locks it on demand.
#[derive(Default)]
pub struct SharedHeap(OnceCell<MutexGuard<'static, Option<Box<Heap>>>>);

impl SharedHeap {
    /// Takes the lock, to read Lisp objects that other threads change under it.
    #[inline]
    pub fn hold(&self) -> &Heap {
        self.0.get_or_init(|| lock(&HEAP)).as_deref().expect("a thread has a heap")
    }

    #[inline]
    pub(crate) fn release(&mut self) {
        if self.0.get().is_some() {
            self.0.take();
        }
    }
}

impl Deref for SharedHeap {
    type Target = Heap;

    #[inline]
    fn deref(&self) -> &Heap {
        self.hold()
    }
}

impl DerefMut for SharedHeap {
    #[inline]
    fn deref_mut(&mut self) -> &mut Heap {
        self.hold();
        self.0.get_mut().and_then(|heap| heap.as_deref_mut()).expect("the lock is held")
    }
}

/// Names a thread. A process gives each of its threads a different one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadId(pub usize);

/// The part of a thread that others read and write while it runs. On the way from C to Lisp, one instruction tests the
/// first four fields, and [`rejoin`] is called if any is set.
#[repr(C, align(4))]
pub(crate) struct Status {
    /// Whether another thread is stopping the world.
    pub must_stop: AtomicBool,
    /// Whether the thread has to order its own accesses, because the kernel will not. See [`stopping`].
    must_fence: AtomicBool,
    /// Whether C has blocked signals that Lisp needs.
    pub blocks_signals: AtomicBool,
    /// Whether Lisp's float mode has to be put in force again.
    pub traps_masked: AtomicBool,
    /// An [`Activity`].
    pub activity: AtomicU8,
    /// Whether the thread's next poll is to run its interrupts.
    interrupted: AtomicBool,
    in_system_call: AtomicBool,
    /// The futex that the thread sleeps on. It is 1 once the thread is to wake.
    wakeup: AtomicU32,
}

/// A thread that is in the heap's list. It stays there for as long as the heap is locked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member(*mut Thread);

// SAFETY: Another thread is reached only through its atomic fields, or under the lock that covers a field.
unsafe impl Send for Member {}

impl Member {
    /// The thread, for its atomic fields and for those that never change.
    fn get<'a>(self) -> &'a Thread {
        // SAFETY: A thread leaves every list before it is freed.
        unsafe { &*self.0 }
    }

    /// Sets a binding that no code can name yet.
    pub(crate) fn clear_binding(self, index: usize) {
        // SAFETY: The thread is alive, and does not use that word.
        unsafe { (*self.0).bindings[index] = crate::Value::NO_BINDING };
    }

    /// Whether the thread has that binding in force. The world must be stopped.
    pub(crate) fn binds(self, index: usize) -> bool {
        self.get().bindings[index] != crate::Value::NO_BINDING
    }
}

impl Thread {
    fn member(&mut self) -> Member {
        Member(std::ptr::from_mut(self))
    }

    /// Whether there is no other thread. That holds until the heap is released.
    pub fn is_alone(&self) -> bool {
        self.heap.threads.len() == 1
    }
}
