//! The state of a Lisp thread. Compiled code reaches it through `r14`.

use std::io;
use std::mem::offset_of;
use std::ops::{Deref, DerefMut, Range};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;

use super::float_modes::FloatMode;
use super::stubs::{self, Stub};
use crate::code::FrameMapCache;
use crate::gc::Remembered;
use crate::primitives::Primitive;
use crate::threads::{SharedHeap, Status, ThreadId};
use crate::{Value, os};

/// The bound on arguments and on values.
pub const BUFFER_WORDS: usize = 1 << 18;
/// How many symbols can have dynamic bindings.
pub const BINDING_WORDS: usize = 1 << 20;

/// The end of the stack, kept for Rust and for the handlers of its exhaustion.
pub(crate) const STACK_RESERVE: usize = 4 << 20;
const REMEMBERED_WORDS: usize = 4096;

/// A value that the collector keeps and updates until the enclosing [`Thread::scope`] or primitive ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(u32);

/// A non-local exit is passing through Rust. Pass it on without calling Lisp.
#[derive(Debug)]
pub struct Unwind(pub(super) ());

#[repr(C)]
pub struct Thread {
    pub allocation_limit: usize,
    /// `stack_bound`, or the highest address while a poll is requested.
    pub(crate) stack_limit: AtomicUsize,
    /// The innermost record on the stack: a binding, a catch, a cleanup or a call from Rust.
    pub chain: usize,
    /// The record that the current non-local exit is going to, or 0.
    pub unwind_target: usize,
    pub(super) stubs: [usize; Stub::COUNT],
    /// The source of the tags of non-local `block`s and `tagbody`s.
    pub exit_counter: Value,
    /// `r15`, while Rust runs.
    pub allocation_pointer: usize,
    /// While Rust runs, the address of the innermost return address.
    pub(super) exit_frame: usize,
    pub(super) remembered_top: usize,
    pub(super) remembered_end: usize,
    pub(crate) status: Status,
    pub(crate) lisp_float_mode: FloatMode,
    pub(crate) c_float_mode: FloatMode,
    /// The mode in which C last returned or called back. Compiled code calls Rust if it is not the one above.
    pub(crate) last_float_mode: FloatMode,
    /// The heap's counts of all collections and of full ones, as fixnums.
    pub(crate) collections: [Value; 2],
    /// How many values the last call or the running primitive returns.
    pub value_count: usize,
    /// How many words of the buffer the collector must keep.
    pub live_buffer: usize,
    /// Set by an allocation that wants a collection as soon as the running primitive returns.
    pub collection_requested: bool,
    pub(super) stack_start: usize,
    /// How far down the stack may grow.
    pub(super) stack_bound: usize,
    pub(super) stack_end: usize,
    pub id: ThreadId,
    pub(crate) native: libc::pthread_t,
    pub heap: SharedHeap,
    /// The symbol `T`, which it can use without the heap's lock.
    pub(crate) t: Value,
    /// The piece of the nursery that the thread allocates from. The limit may lie before its end.
    pub(crate) allocation_buffer: Range<usize>,
    /// What it has allocated from earlier pieces since the last collection.
    pub(crate) bytes_in_nursery: usize,
    /// While allocation is sampled, the size of the object for which it took its present piece.
    pub(crate) sampled_bytes: usize,
    /// The object that it waits on.
    pub(crate) awaited: Value,
    pub(crate) frame_maps: FrameMapCache,
    pub primitives: Vec<Primitive>,
    /// The primitive that is being called. Like its arguments, it is not rooted.
    pub callee: Value,
    pub(crate) roots: Vec<Value>,
    /// The roots before this index are not young.
    pub(crate) old_roots: usize,
    pub(crate) remembered: Remembered,
    /// The words that compiled code has noted since they were last moved there.
    newly_remembered: [usize; REMEMBERED_WORDS],
    pub buffer: [Value; BUFFER_WORDS],
    /// The current bindings, by the index in a symbol's header. Those in use, and 0, start as `NO_BINDING`.
    pub bindings: [Value; BINDING_WORDS],
    /// Short-lived memory for C. The library keeps track of how much is in use.
    foreign_stack: [u128; 1 << 16],
}

/// Where compiled code finds the thread's fields.
pub mod field {
    use super::{Status, Thread, offset_of};

    pub const ALLOCATION_LIMIT: i32 = offset_of!(Thread, allocation_limit) as i32;
    pub const STACK_LIMIT: i32 = offset_of!(Thread, stack_limit) as i32;
    pub const CHAIN: i32 = offset_of!(Thread, chain) as i32;
    pub const UNWIND_TARGET: i32 = offset_of!(Thread, unwind_target) as i32;
    pub const EXIT_COUNTER: i32 = offset_of!(Thread, exit_counter) as i32;
    pub const ALLOCATION_POINTER: i32 = offset_of!(Thread, allocation_pointer) as i32;
    pub const EXIT_FRAME: i32 = offset_of!(Thread, exit_frame) as i32;
    /// A byte that holds a [`crate::threads::Activity`].
    pub const ACTIVITY: i32 = (offset_of!(Thread, status) + offset_of!(Status, activity)) as i32;
    /// Four bytes that are not all zero if a return from C has more to do.
    pub const DUTIES: i32 = offset_of!(Thread, status) as i32;
    pub const LISP_FLOAT_MODE: i32 = offset_of!(Thread, lisp_float_mode) as i32;
    pub const C_FLOAT_MODE: i32 = offset_of!(Thread, c_float_mode) as i32;
    pub const LAST_FLOAT_MODE: i32 = offset_of!(Thread, last_float_mode) as i32;
    pub const COLLECTIONS: i32 = offset_of!(Thread, collections) as i32;
    pub const FULL_COLLECTIONS: i32 = COLLECTIONS + 8;
    pub const BUFFER: i32 = offset_of!(Thread, buffer) as i32;
    pub const BINDINGS: i32 = offset_of!(Thread, bindings) as i32;
    pub const FOREIGN_STACK: i32 = offset_of!(Thread, foreign_stack) as i32;
}

/// The memory of a thread and of its stack.
pub(crate) struct OwnedThread(*mut Thread);

impl OwnedThread {
    pub fn new(primitives: Vec<Primitive>, stack_bytes: usize) -> io::Result<OwnedThread> {
        let stack_start = os::map_anywhere(stack_bytes + size_of::<Thread>())?;
        // C that overruns the stack must not reach the thread that lies below it.
        os::guard_page(stack_start);
        let address = (stack_start + stack_bytes) as *mut Thread;
        // SAFETY: The mapping is cleared, which is valid for every field but those written here.
        unsafe {
            (&raw mut (*address).heap).write(SharedHeap::default());
            (&raw mut (*address).frame_maps).write(FrameMapCache::default());
            (&raw mut (*address).primitives).write(primitives);
            (&raw mut (*address).roots).write(Vec::new());
            (&raw mut (*address).remembered).write(Remembered::default());
        }
        let mut thread = OwnedThread(address);
        thread.stubs = stubs::addresses();
        thread.lisp_float_mode = FloatMode::LISP;
        thread.remembered_top = thread.newly_remembered.as_ptr() as usize;
        thread.remembered_end = thread.newly_remembered.as_ptr_range().end as usize;
        (thread.stack_start, thread.stack_end) = (stack_start, stack_start + stack_bytes);
        thread.set_stack_bound(stack_start + STACK_RESERVE);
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

    /// Notes a word outside the nursery that points, or is about to point, into it.
    #[inline]
    pub fn remember(&mut self, slot: *mut Value) {
        self.remembered.add(slot as usize);
    }

    /// Moves the words that compiled code has noted to the thread's set.
    pub fn flush_remembered(&mut self) {
        let start = self.newly_remembered.as_ptr() as usize;
        self.remembered.add_all(&self.newly_remembered[..(self.remembered_top - start) / 8]);
        self.remembered_top = start;
    }
}
