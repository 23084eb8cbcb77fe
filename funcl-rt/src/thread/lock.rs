//! The one lock on all that the runtime shares.
//!
//! A thread that has taken it keeps it until it next runs Lisp or blocks, so what Rust does between two calls of Lisp
//! is atomic. Both of those need the thread itself, so neither can happen while the heap is borrowed from it.

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Thread;
use crate::heap::Heap;

/// It is there while a thread is.
static HEAP: Mutex<Option<Box<Heap>>> = Mutex::new(None);

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes it the heap of the process, and lends it to `body` under the lock.
pub(crate) fn install_heap<R>(heap: Heap, body: impl FnOnce(&mut Heap) -> R) -> R {
    body(lock(&HEAP).insert(Box::new(heap)))
}

/// The lock, if it has been taken.
#[derive(Default)]
pub(crate) struct HeapLock(OnceCell<MutexGuard<'static, Option<Box<Heap>>>>);

impl HeapLock {
    #[inline]
    fn take(&self) -> &Heap {
        self.0.get_or_init(|| lock(&HEAP)).as_deref().expect("a thread has a heap")
    }

    #[inline]
    pub fn take_mut(&mut self) -> &mut Heap {
        self.take();
        self.0.get_mut().and_then(|heap| heap.as_deref_mut()).expect("the lock is held")
    }
}

/// A thread that has taken the lock. What changes the symbol table or the code space is a method of this.
pub struct Locked<'t>(&'t mut Thread);

impl Locked<'_> {
    #[inline]
    pub fn heap(&mut self) -> &mut Heap {
        self.0.lock_heap_mut()
    }
}

impl Deref for Locked<'_> {
    type Target = Thread;

    #[inline(always)]
    fn deref(&self) -> &Thread {
        self.0
    }
}

impl DerefMut for Locked<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Thread {
        self.0
    }
}

impl Thread {
    #[inline]
    pub fn lock(&mut self) -> Locked<'_> {
        self.lock.take();
        Locked(self)
    }

    /// Takes the lock, to read the heap or the objects that other threads change under it.
    #[inline]
    pub fn lock_heap(&self) -> &Heap {
        self.lock.take()
    }

    #[inline]
    pub fn lock_heap_mut(&mut self) -> &mut Heap {
        self.lock.take_mut()
    }

    #[inline]
    pub(crate) fn unlock(&mut self) {
        if self.lock.0.get().is_some() {
            self.lock.0.take();
        }
    }

    /// Whether there is no other thread. That holds until the heap is released.
    pub fn is_alone(&self) -> bool {
        self.lock_heap().threads.len() == 1
    }

    /// Drops the heap, which this thread must be the last to use.
    pub(super) fn free_heap(&mut self) {
        self.lock.take();
        **self.lock.0.get_mut().expect("the lock is held") = None;
    }
}
