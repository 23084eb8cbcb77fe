//! A Lisp thread, as Rust uses it: its roots, its share of the nursery, and its way to the heap.
//!
//! Compiled code runs in parallel, and so does Rust that only allocates and works on its arguments. Objects move only
//! while the world is stopped: every other thread is then at a safepoint, in C or blocked.

mod allocation;
mod buffers;
mod futex;
mod lock;
mod owned;
mod stopping;
mod views;
mod waiting;

use std::ops::{Deref, DerefMut, Range};

pub use self::lock::Locked;
pub(crate) use self::lock::{HeapLock, install_heap};
pub(crate) use self::owned::OwnedThread;
pub(crate) use self::stopping::{Rest, in_parallel, prepare_to_stop};
use crate::code::FrameMapCache;
use crate::code::activations::Activation;
use crate::heap::{Global, Member, Remembered, ThreadId};
use crate::target::Context;
use crate::value::Value;

/// A value that the collector keeps and updates until the enclosing [`Thread::scope`] or primitive ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(u32);

/// A non-local exit is passing through Rust. Pass it on without calling Lisp.
#[derive(Debug)]
pub struct Unwind(pub(crate) ());

/// A function that Lisp calls and Rust implements.
/// Its arguments are not rooted. It returns one value, or what `values` or `tail_call` does.
#[derive(Clone, Copy)]
pub struct Primitive {
    /// The name of its symbol in `FUNCL-INTERNALS`.
    pub name: &'static str,
    /// `None` if it takes any number of arguments.
    pub arity: Option<usize>,
    pub function: fn(&mut Thread, &[Value]) -> Result<Value, Unwind>,
}

#[repr(C)]
pub struct Thread {
    /// First, since compiled code has only its address.
    pub(crate) context: Context,
    /// Set by an allocation that wants a collection as soon as the running primitive returns.
    pub(crate) collection_requested: bool,
    pub id: ThreadId,
    pub(crate) native: libc::pthread_t,
    lock: HeapLock,
    /// The symbol `T`, which it can use without the heap's lock.
    pub(crate) t: Value,
    /// The same for the heap's vector of globals. Each collection renews it.
    pub(crate) globals: Value,
    pub(crate) rest: Rest,
    /// The piece of the nursery that the thread allocates from. The limit may lie before its end.
    allocation_buffer: Range<usize>,
    /// What it has allocated from earlier pieces since the last collection.
    pub(crate) bytes_in_nursery: usize,
    /// While allocation is sampled, the size of the object for which it took its present piece.
    sampled_bytes: usize,
    /// The object that it waits on.
    pub(crate) awaited: Value,
    pub(crate) frame_maps: FrameMapCache,
    pub primitives: &'static [Primitive],
    /// The primitive that is being called. Like its arguments, it is not rooted.
    pub callee: Value,
    pub(crate) roots: Vec<Value>,
    /// The roots before this index are not young.
    pub(crate) old_roots: usize,
    pub(crate) remembered: Remembered,
}

impl Deref for Thread {
    type Target = Context;

    #[inline(always)]
    fn deref(&self) -> &Context {
        &self.context
    }
}

impl DerefMut for Thread {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.context
    }
}

impl Member {
    /// The thread, for its atomic fields and for those that never change.
    pub(crate) fn get<'a>(self) -> &'a Thread {
        // SAFETY: Every context starts a thread, which leaves every list before it is freed.
        unsafe { &*self.0.cast() }
    }
}

impl Thread {
    #[inline]
    pub fn root(&mut self, value: Value) -> Handle {
        self.roots.push(value);
        Handle(self.roots.len() as u32 - 1)
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Value {
        self.roots[handle.0 as usize]
    }

    pub fn set(&mut self, handle: Handle, value: Value) {
        self.old_roots = self.old_roots.min(handle.0 as usize);
        self.roots[handle.0 as usize] = value;
    }

    /// Runs `body`, and then drops the handles that it made.
    #[inline(always)]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let count = self.roots.len();
        let result = body(self);
        if self.roots.len() > count {
            self.roots.truncate(count);
            self.old_roots = self.old_roots.min(count);
        }
        result
    }

    pub(crate) fn member(&mut self) -> Member {
        Member(std::ptr::from_mut(self).cast())
    }

    #[inline]
    pub fn t(&self) -> Value {
        self.t
    }

    /// It takes no lock.
    #[inline]
    pub fn global(&self, global: Global) -> Value {
        self.globals.to_vector().get(global as usize)
    }

    /// The innermost calls. They are valid until Lisp runs again.
    pub fn activations(&self, limit: usize) -> Vec<Activation> {
        self.lock_heap().code.activations(self.walk_stack(), limit)
    }

    /// The names of the running functions, innermost first.
    pub fn backtrace(&self, limit: usize) -> Vec<Value> {
        self.activations(limit).into_iter().map(|activation| activation.name).collect()
    }

    /// Ends the process with a backtrace, where no handler can run.
    pub fn fatal(&mut self, message: &str) -> ! {
        eprintln!("funcl: fatal error: {message}");
        for (depth, name) in self.backtrace(40).into_iter().enumerate() {
            eprintln!("  {depth}: {name:?}");
        }
        std::process::exit(1)
    }

    /// Whether so many more bytes of stack can be used before it counts as exhausted.
    pub fn has_stack_room(&self, bytes: usize) -> bool {
        let marker = 0u8;
        &raw const marker as usize - bytes >= self.stack_bound
    }

    /// `T` or `NIL`.
    pub fn boolean(&self, truth: bool) -> Value {
        if truth { self.t() } else { Value::NIL }
    }
}
