//! The one lock on all that the runtime shares.
//!
//! A thread that has taken it keeps it until it next runs Lisp or blocks, so what Rust does between two calls of Lisp
//! is atomic. Both of those need the thread itself, so neither can happen while the heap is borrowed from it.

use std::cell::{OnceCell, UnsafeCell};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Thread;
use crate::heap::Heap;

struct Guarded {
    /// It is there while a thread is.
    heap: UnsafeCell<Option<Box<Heap>>>,
    mutex: Mutex<()>,
    /// Until this is set there can be no second thread, and the first does without the mutex.
    is_shared: AtomicBool,
}

// SAFETY: Only a `HeapLock` reaches the heap, and it holds the mutex if there can be another thread.
unsafe impl Sync for Guarded {}

static GUARDED: Guarded =
    Guarded { heap: UnsafeCell::new(None), mutex: Mutex::new(()), is_shared: AtomicBool::new(false) };

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes it the heap of the process, and lends it to `body` under the lock.
pub(crate) fn install_heap<R>(heap: Heap, body: impl FnOnce(&mut Heap) -> R) -> R {
    body(HeapLock::default().contents_mut().insert(Box::new(heap)))
}

/// The lock, if it has been taken.
#[derive(Default)]
pub(crate) struct HeapLock(OnceCell<MutexGuard<'static, ()>>);

impl HeapLock {
    #[inline(never)]
    fn take_mutex(&self) {
        self.0.get_or_init(|| lock(&GUARDED.mutex));
    }

    #[inline]
    fn contents(&self) -> *mut Option<Box<Heap>> {
        if GUARDED.is_shared.load(Ordering::Relaxed) {
            self.take_mutex();
        }
        GUARDED.heap.get()
    }

    #[inline]
    fn contents_mut(&mut self) -> &mut Option<Box<Heap>> {
        // SAFETY: No other thread can use the heap, and this one borrows it only through its one lock.
        unsafe { &mut *self.contents() }
    }

    #[inline]
    fn take(&self) -> &Heap {
        // SAFETY: As above. A thread has a heap until it leaves the list, which is the last thing that it does.
        unsafe { (*self.contents()).as_ref().unwrap_unchecked() }
    }

    #[inline]
    pub fn take_mut(&mut self) -> &mut Heap {
        // SAFETY: As above.
        unsafe { self.contents_mut().as_mut().unwrap_unchecked() }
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

    /// Takes the lock in earnest from now on. It comes before anything that can bring a second thread about.
    pub(crate) fn expect_other_threads(&mut self) {
        GUARDED.is_shared.store(true, Ordering::SeqCst);
        self.lock.take();
    }

    /// Drops the heap, which this thread must be the last to use.
    pub(super) fn free_heap(&mut self) {
        drop(self.lock.contents_mut().take());
    }
}
