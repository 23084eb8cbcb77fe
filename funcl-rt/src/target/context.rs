//! The part of a thread that compiled code, the stubs and signal handlers use.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering};

use funcl_abi::{BINDING_WORDS, BUFFER_WORDS, ENTRY_POINTS, Routine};

use super::frames::{RecordKind, StackWalk, word_at};
use super::{FloatMode, instructions, stubs};
use crate::os::{self, signals};
use crate::value::Value;

const REMEMBERED_WORDS: usize = 4096;
/// What a routine has in place of a frame, and where a loop on vectors finds its scalars.
pub const SCRATCH_WORDS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Activity {
    /// It may use Lisp objects.
    Running,
    /// It is in C or blocked, and its roots are where the collector finds them.
    Outside,
    /// The same, but it waits only for the world to go on.
    Stopped,
    /// The same, and then for its turn in the heap's queue.
    Queued,
}

/// The part of a thread that others read and write while it runs. On the way from C to Lisp, one instruction tests the
/// first four fields, and Rust is called if any is set.
#[repr(C, align(4))]
pub(crate) struct Status {
    /// Whether another thread is stopping the world.
    pub must_stop: AtomicBool,
    /// Whether the thread has to order its own accesses, because the kernel will not.
    pub must_fence: AtomicBool,
    /// Whether C has blocked signals that Lisp needs.
    pub blocks_signals: AtomicBool,
    /// Whether Lisp's float mode has to be put in force again.
    pub traps_masked: AtomicBool,
    /// An [`Activity`].
    pub activity: AtomicU8,
    /// Whether the thread's next poll is to run its interrupts.
    pub interrupted: AtomicBool,
    pub in_system_call: AtomicBool,
    /// The futex that the thread sleeps on. It is 1 once the thread is to wake.
    pub wakeup: AtomicU32,
    /// The futex that it sleeps on while it is queued. It is 1 once its turn has come.
    pub turn: AtomicU32,
}

/// All zeros is a valid one.
#[repr(C)]
pub struct Context {
    pub(crate) allocation_limit: usize,
    /// `stack_bound`, or the highest address while a poll is requested.
    pub(crate) stack_limit: AtomicUsize,
    /// The innermost record on the stack: a binding, a catch, a cleanup or a call from Rust.
    chain: usize,
    /// The record that the current non-local exit is going to, or 0.
    pub(crate) unwind_target: usize,
    pub(crate) entry_points: [usize; ENTRY_POINTS],
    /// The source of the tags of non-local `block`s and `tagbody`s.
    exit_counter: Value,
    /// Where the next object goes, while Rust runs.
    pub(crate) allocation_pointer: usize,
    /// While Rust runs, the address of the innermost return address.
    pub(crate) exit_frame: usize,
    pub(super) remembered_top: usize,
    pub(super) remembered_end: usize,
    pub(crate) status: Status,
    pub(crate) lisp_float_mode: FloatMode,
    pub(crate) c_float_mode: FloatMode,
    /// The mode in which C last returned or called back. Compiled code calls Rust if it is not the one above.
    last_float_mode: FloatMode,
    /// The heap's counts of all collections and of full ones, as fixnums.
    pub(crate) collections: [Value; 2],
    /// How many values the last call or the running primitive returns.
    pub value_count: usize,
    /// How many words of the buffer the collector must keep.
    pub(crate) live_buffer: usize,
    /// Whether compiled code may run its loops on vectors.
    has_vectors: bool,
    pub(crate) stack_start: usize,
    /// How far down the stack may grow.
    pub(crate) stack_bound: usize,
    pub(crate) stack_end: usize,
    scratch: [u64; SCRATCH_WORDS],
    /// The words that compiled code has noted as pointing into the nursery, since they were last taken.
    newly_remembered: [usize; REMEMBERED_WORDS],
    pub(crate) buffer: [Value; BUFFER_WORDS],
    /// The current bindings, by the index in a symbol's header. Those in use, and 0, start as `NO_BINDING`.
    pub(crate) bindings: [Value; BINDING_WORDS],
    /// Short-lived memory for C. The library keeps track of how much is in use.
    foreign_stack: [u128; 1 << 16],
}

/// Where compiled code finds the thread's fields.
pub mod field {
    use super::{Context, Status, offset_of};

    pub const ALLOCATION_LIMIT: i32 = offset_of!(Context, allocation_limit) as i32;
    pub const STACK_LIMIT: i32 = offset_of!(Context, stack_limit) as i32;
    pub const CHAIN: i32 = offset_of!(Context, chain) as i32;
    pub const UNWIND_TARGET: i32 = offset_of!(Context, unwind_target) as i32;
    pub const EXIT_COUNTER: i32 = offset_of!(Context, exit_counter) as i32;
    pub const ALLOCATION_POINTER: i32 = offset_of!(Context, allocation_pointer) as i32;
    pub const EXIT_FRAME: i32 = offset_of!(Context, exit_frame) as i32;
    /// A byte that holds a [`super::Activity`].
    pub const ACTIVITY: i32 = (offset_of!(Context, status) + offset_of!(Status, activity)) as i32;
    /// Four bytes that are not all zero if a return from C has more to do.
    pub const DUTIES: i32 = offset_of!(Context, status) as i32;
    pub const LISP_FLOAT_MODE: i32 = offset_of!(Context, lisp_float_mode) as i32;
    pub const C_FLOAT_MODE: i32 = offset_of!(Context, c_float_mode) as i32;
    pub const LAST_FLOAT_MODE: i32 = offset_of!(Context, last_float_mode) as i32;
    pub const COLLECTIONS: i32 = offset_of!(Context, collections) as i32;
    pub const FULL_COLLECTIONS: i32 = COLLECTIONS + 8;
    pub const HAS_VECTORS: i32 = offset_of!(Context, has_vectors) as i32;
    pub const SCRATCH: i32 = offset_of!(Context, scratch) as i32;
    pub const BUFFER: i32 = offset_of!(Context, buffer) as i32;
    pub const BINDINGS: i32 = offset_of!(Context, bindings) as i32;
    pub const FOREIGN_STACK: i32 = offset_of!(Context, foreign_stack) as i32;

    /// Where the entry point with that index is.
    pub const fn entry_point(index: usize) -> i32 {
        (offset_of!(Context, entry_points) + 8 * index) as i32
    }
}

thread_local! {
    /// That of the thread whose Lisp stack is in use.
    static CURRENT: Cell<*mut Context> = const { Cell::new(std::ptr::null_mut()) };
}

impl Context {
    /// Completes one that is all zeros. Every routine declines until it is set.
    pub(crate) fn initialize(&mut self, stack: std::ops::Range<usize>, reserve: usize) {
        stubs::addresses().for_each(|(stub, address)| self.entry_points[stub.index()] = address);
        Routine::ALL.into_iter().for_each(|routine| self.set_routine(routine, None));
        self.lisp_float_mode = FloatMode::LISP;
        self.has_vectors = instructions::has_vectors() && os::setting("FUNCL_VECTORS", 1) != Some(0);
        self.remembered_top = self.newly_remembered.as_ptr() as usize;
        self.remembered_end = self.newly_remembered.as_ptr_range().end as usize;
        (self.stack_start, self.stack_end) = (stack.start, stack.end);
        self.set_stack_bound(stack.start + reserve);
    }

    /// `function` must have been compiled as that routine.
    pub(crate) fn set_routine(&mut self, routine: Routine, function: Option<Value>) {
        self.entry_points[routine.index()] = function.map_or_else(|| stubs::decliner(routine.arity()), Value::entry);
    }

    /// Makes a context that of the calling thread, or with null leaves the thread without one.
    ///
    /// # Safety
    /// It must stay valid until the next call.
    pub(crate) unsafe fn set_current(context: *mut Context) {
        CURRENT.set(context);
        // SAFETY: The caller promises that.
        unsafe {
            let mark = context.as_ref().map(|context| &raw const context.status.blocks_signals);
            signals::mark_blocking_in(mark.unwrap_or(std::ptr::null()));
        }
    }

    /// It is null if no Lisp stack is in use.
    #[inline(always)]
    pub(crate) fn current() -> *mut Context {
        CURRENT.get()
    }

    /// Shows `body` the calling thread's, if it has one. A signal handler may do this.
    #[inline(always)]
    pub(crate) fn with_current<R>(body: impl FnOnce(&Context) -> R) -> Option<R> {
        // SAFETY: `set_current` has the promise.
        unsafe { CURRENT.get().as_ref() }.map(body)
    }

    /// Makes the thread poll soon. A signal handler or another thread may do this.
    pub fn request_poll(&self) {
        self.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }

    /// Sets how far the stack may grow, and keeps any request for a poll.
    pub(crate) fn set_stack_bound(&mut self, bound: usize) {
        let old = std::mem::replace(&mut self.stack_bound, bound);
        self.stack_limit.compare_exchange(old, bound, Ordering::SeqCst, Ordering::SeqCst).ok();
    }

    /// The words that compiled code has noted since the last call.
    pub(crate) fn take_remembered(&mut self) -> &[usize] {
        let start = self.newly_remembered.as_ptr() as usize;
        &self.newly_remembered[..(std::mem::replace(&mut self.remembered_top, start) - start) / 8]
    }

    pub(crate) fn is_in_c(&self) -> bool {
        self.status.activity.load(Ordering::Relaxed) == Activity::Outside as u8
    }

    pub fn walk_stack(&self) -> StackWalk {
        StackWalk(self.exit_frame)
    }

    /// The words of the chain's records that hold values: tags, and the old values of bindings.
    pub fn chain_slots(&self) -> impl Iterator<Item = *mut Value> + use<> {
        std::iter::successors(Some(self.chain), |&record| (record != 0).then(|| word_at(record)))
            .filter(|&record| record != 0 && word_at(record + 8) != RecordKind::Rust as usize)
            .map(|record| (record + 16) as *mut Value)
    }

    /// Makes that the mode in which C goes on. [`Context::restore_float_traps`] must follow.
    pub(crate) fn keep_float_mode_of_c(&mut self, mode: FloatMode) {
        (self.c_float_mode, self.last_float_mode) = (mode, mode);
        self.lisp_float_mode = self.lisp_float_mode.with_flags_of(mode);
        self.status.traps_masked.store(true, Ordering::Relaxed);
    }

    /// The same for the mode in which C has returned or called back, if it has changed.
    pub(crate) fn notice_float_mode_of_c(&mut self) {
        if self.last_float_mode != self.c_float_mode {
            self.keep_float_mode_of_c(self.last_float_mode);
        }
    }

    /// The mode of Lisp, with the flags that have been set since it was last put in force.
    pub(crate) fn float_mode_of_lisp(&self) -> FloatMode {
        self.lisp_float_mode.with_flags_of(FloatMode::current())
    }

    /// [`Context::restore_float_traps`] must follow.
    pub(crate) fn change_float_mode_of_lisp(&mut self, mode: FloatMode) {
        self.lisp_float_mode = mode;
        self.status.traps_masked.store(true, Ordering::Relaxed);
    }

    /// Puts Lisp's mode in force, if Rust has left another.
    #[inline]
    pub(crate) fn restore_float_traps(&self) {
        if self.status.traps_masked.load(Ordering::Relaxed) {
            self.status.traps_masked.store(false, Ordering::Relaxed);
            self.lisp_float_mode.install();
        }
    }
}
