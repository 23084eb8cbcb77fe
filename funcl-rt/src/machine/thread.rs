//! The state of a Lisp thread. Compiled code reaches it through `r14`.

use std::mem::offset_of;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;

use super::stubs::{self, Stub};
use super::traps;
use crate::gc::Heap;
use crate::primitives::Primitive;
use crate::{Value, os};

/// The bound on arguments and on values.
pub const BUFFER_WORDS: usize = 1 << 18;
/// How many symbols can have dynamic bindings.
pub const BINDING_WORDS: usize = 1 << 20;

const STACK_BYTES: usize = 64 << 20;
/// The end of the stack, kept for Rust and for the handlers of its exhaustion.
pub(super) const STACK_RESERVE: usize = 4 << 20;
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
    pub(super) stack_limit: AtomicUsize,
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
    /// How many values the last call or the running primitive returns.
    pub value_count: usize,
    /// How many words of the buffer the collector must keep.
    pub live_buffer: usize,
    /// Set by an allocation that wants a collection as soon as the running primitive returns.
    pub collection_requested: bool,
    pub(super) stack_start: usize,
    /// How far down the stack may grow.
    pub(super) stack_bound: usize,
    pub heap: Box<Heap>,
    pub primitives: Vec<Primitive>,
    /// The primitive that is being called. Like its arguments, it is not rooted.
    pub callee: Value,
    pub(crate) roots: Vec<Value>,
    /// The roots before this index are not young.
    pub(crate) old_roots: usize,
    remembered: [usize; REMEMBERED_WORDS],
    pub buffer: [Value; BUFFER_WORDS],
    /// The current bindings, by the index in a symbol's header. Those in use, and 0, start as `NO_BINDING`.
    pub bindings: [Value; BINDING_WORDS],
}

/// Where compiled code finds the thread's fields.
pub mod field {
    use super::{Thread, offset_of};

    pub const ALLOCATION_LIMIT: i32 = offset_of!(Thread, allocation_limit) as i32;
    pub const STACK_LIMIT: i32 = offset_of!(Thread, stack_limit) as i32;
    pub const CHAIN: i32 = offset_of!(Thread, chain) as i32;
    pub const UNWIND_TARGET: i32 = offset_of!(Thread, unwind_target) as i32;
    pub const EXIT_COUNTER: i32 = offset_of!(Thread, exit_counter) as i32;
    pub const BUFFER: i32 = offset_of!(Thread, buffer) as i32;
    pub const BINDINGS: i32 = offset_of!(Thread, bindings) as i32;
}

impl Thread {
    /// Runs `body` on the Lisp stack with the process's one thread, and then frees the thread and the heap.
    pub fn run<R>(heap: Heap, primitives: Vec<Primitive>, body: impl FnOnce(&mut Thread) -> R) -> R {
        let address = os::map_anywhere(size_of::<Thread>()).cast::<Thread>();
        // SAFETY: The mapping is cleared, which is valid for every field but those written here.
        let thread = unsafe {
            (&raw mut (*address).heap).write(Box::new(heap));
            (&raw mut (*address).primitives).write(primitives);
            (&raw mut (*address).roots).write(Vec::new());
            &mut *address
        };
        thread.stubs = stubs::addresses();
        thread.bindings[..thread.heap.counters.binding_count].fill(Value::NO_BINDING);
        thread.reset_nursery(0);
        thread.remembered_top = thread.remembered.as_ptr() as usize;
        thread.remembered_end = thread.remembered.as_ptr_range().end as usize;
        thread.stack_start = os::map_anywhere(STACK_BYTES) as usize;
        thread.set_stack_bound(thread.stack_start + STACK_RESERVE);
        traps::install_float_handler();
        let (mut body, mut result) = (Some(body), None);
        let stack = thread.stack_start..thread.stack_start + STACK_BYTES;
        // A panic cannot cross the change of stacks.
        stubs::on_stack(stack.end, &mut || {
            result = body.take().map(|body| panic::catch_unwind(AssertUnwindSafe(|| body(thread))));
        });
        // SAFETY: The body's borrow of the thread has ended, and so has its use of the stack.
        unsafe {
            address.drop_in_place();
            os::unmap(address as usize..address as usize + size_of::<Thread>());
            os::unmap(stack);
        }
        result.expect("the body ran").unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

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
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let count = self.roots.len();
        let result = body(self);
        self.roots.truncate(count);
        self.old_roots = self.old_roots.min(count);
        result
    }

    /// Notes a word outside the nursery that points, or is about to point, into it.
    #[inline]
    pub fn remember(&mut self, slot: *mut Value) {
        self.heap.remembered.push(slot as usize);
    }

    /// Moves the words that compiled code has noted to the heap's list.
    pub fn flush_remembered(&mut self) {
        let start = self.remembered.as_ptr() as usize;
        self.heap.remembered.extend_from_slice(&self.remembered[..(self.remembered_top - start) / 8]);
        self.remembered_top = start;
    }
}
