//! How a thread begins and ends: the first one, those that Lisp starts, and those that C brings.

use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::{Activity, HEAP, SharedHeap, ThreadId, lock};
use crate::gc::{AMPLE_BYTES, Heap};
use crate::machine::float_modes::FloatMode;
use crate::machine::thread::{OwnedThread, STACK_RESERVE};
use crate::machine::traps;
use crate::os::signals::{self, Signals};
use crate::primitives::Primitive;
use crate::symbols::Global;
use crate::{Hook, Thread, Value, os};

const FIRST_STACK_BYTES: usize = 64 << 20;
const LATER_STACK_BYTES: usize = 16 << 20;
/// With less address space than this, the first thread makes do with the stack of a later one.
const ROOM_FOR_FIRST_STACK: usize = 160 << 20;
/// For a thread that C brings when the system has no memory left. It cannot be turned away.
const LAST_STACK_BYTES: usize = STACK_RESERVE + (1 << 20);
/// A thread leaves the stack that the system gives it at once.
const NATIVE_STACK_BYTES: usize = 256 << 10;

thread_local! {
    /// The thread whose Lisp stack is in use.
    static CURRENT: Cell<*mut Thread> = const { Cell::new(std::ptr::null_mut()) };
    static ATTACHED: OnceCell<Attached> = const { OnceCell::new() };
}

/// The bytes of stack that `FUNCL_STACK_LIMIT` gives to each thread.
pub(crate) fn stack_limit() -> Option<usize> {
    const MEBIBYTE: usize = 1 << 20;
    os::setting("FUNCL_STACK_LIMIT", MEBIBYTE).map(|bytes| bytes.clamp(MEBIBYTE, 1 << 40))
}

impl OwnedThread {
    /// A thread in the heap's list, which has yet to rejoin the others.
    fn enlist(heap: &mut Heap, primitives: Vec<Primitive>, stack_bytes: usize) -> io::Result<OwnedThread> {
        let stack_bytes = stack_limit().map_or(stack_bytes, |bytes| bytes + STACK_RESERVE);
        let mut thread = OwnedThread::new(primitives, stack_bytes)?;
        heap.threads_made += 1;
        thread.id = ThreadId(heap.threads_made);
        thread.t = heap.globals.as_vector().map_or(Value::NIL, |globals| globals.values()[Global::T as usize]);
        thread.copy_counts(heap);
        thread.bindings[..heap.counters.binding_count].fill(Value::NO_BINDING);
        thread.status.activity.store(Activity::Outside as u8, SeqCst);
        thread.status.must_stop.store(heap.is_stopping, SeqCst);
        let must_fence = heap.threads.first().is_some_and(|other| other.get().status.must_fence.load(SeqCst));
        thread.status.must_fence.store(must_fence, SeqCst);
        heap.threads.push(thread.member());
        Ok(thread)
    }

    /// The same beside the threads that there are.
    fn enlist_later(heap: &mut Heap, stack_bytes: usize) -> io::Result<OwnedThread> {
        let primitives = heap.threads[0].get().primitives.clone();
        OwnedThread::enlist(heap, primitives, stack_bytes)
    }

    /// Runs `body` on the thread's own stack. The thread is a running one for just that long. The float mode and
    /// the blocked signals that it finds are C's, which gets them back.
    fn enter<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> std::thread::Result<R> {
        // SAFETY: The call has no preconditions.
        self.native = unsafe { libc::pthread_self() };
        CURRENT.set(self.member().0);
        self.rejoin();
        self.keep_float_mode_of_c(FloatMode::current());
        let blocked = self.admit_signals();
        let result = self.on_own_stack(body);
        blocked.block();
        self.c_float_mode.install();
        self.leave();
        CURRENT.set(std::ptr::null_mut());
        result
    }

    /// No collection can be under way while the heap is locked, whatever the thread's activity.
    fn end(mut self) {
        self.hand_over_to_heap();
        self.leave_list();
    }
}

/// The Lisp side of a thread that C made. It lasts until that thread exits.
struct Attached(Cell<Option<OwnedThread>>);

impl Attached {
    fn new() -> Attached {
        let enlist = |stack_bytes| OwnedThread::enlist_later(&mut SharedHeap::default(), stack_bytes).ok();
        let mut thread = enlist(LATER_STACK_BYTES);
        if thread.is_none() {
            os::reserve::insist(0, &mut || enlist(LAST_STACK_BYTES).map(|made| thread.insert(made).id.0));
        }
        let mut thread = thread.unwrap_or_else(|| os::refused("memory for a thread that calls Lisp from C"));
        thread.enter(|thread| thread.call_hook(Hook::AttachThread, &[])).ok();
        Attached(Cell::new(Some(thread)))
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        if let Some(mut thread) = self.0.take() {
            thread.enter(|thread| thread.call_hook(Hook::DetachThread, &[])).ok();
            thread.end();
        }
    }
}

extern "C" fn run_started_thread(thread: *mut c_void) -> *mut c_void {
    // SAFETY: `Thread::start` has given the box up.
    let mut thread = *unsafe { Box::from_raw(thread.cast::<OwnedThread>()) };
    thread.c_float_mode.install();
    thread.enter(|thread| thread.call(thread.roots[0], &[])).ok();
    thread.end();
    std::ptr::null_mut()
}

impl Thread {
    /// Runs `body` on the first thread of a heap. The heap is freed when that and all later threads have ended.
    pub fn run<R>(heap: Heap, primitives: Vec<Primitive>, body: impl FnOnce(&mut Thread) -> R) -> R {
        let is_cramped = os::address_space_limit() < ROOM_FOR_FIRST_STACK;
        let stack_bytes = if is_cramped { LATER_STACK_BYTES } else { FIRST_STACK_BYTES };
        let mut thread = OwnedThread::enlist(lock(&HEAP).insert(Box::new(heap)), primitives, stack_bytes)
            .unwrap_or_else(|_| os::refused("memory for a thread"));
        os::reserve::hold(AMPLE_BYTES);
        signals::keep_statuses_of_children();
        traps::install_float_handler();
        FloatMode::current().with_inexact_flag().install();
        let result = thread.enter(body);
        thread.end();
        result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    }

    /// Starts a thread that calls `function`.
    pub fn start(&mut self, function: Value) -> io::Result<ThreadId> {
        if self.heap.threads_made == 1 {
            super::stopping::prepare_to_stop();
            if os::limits_address_space() {
                // SAFETY: The call only sets an option. Each further arena would take 64 MiB of the address space.
                unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
            }
        }
        let mut thread = OwnedThread::enlist_later(&mut self.heap, LATER_STACK_BYTES)?;
        thread.root(function);
        (thread.lisp_float_mode, thread.c_float_mode) = (self.lisp_float_mode, self.c_float_mode);
        let (id, thread) = (thread.id, Box::into_raw(Box::new(thread)));
        // SAFETY: The attributes are initialised before they are used. The new thread owns the box if there is one.
        unsafe {
            let (mut native, mut attributes) = (0, std::mem::zeroed());
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
            libc::pthread_attr_setstacksize(&mut attributes, NATIVE_STACK_BYTES);
            let failure = libc::pthread_create(&mut native, &attributes, run_started_thread, thread.cast());
            libc::pthread_attr_destroy(&mut attributes);
            if failure != 0 {
                self.heap.threads.pop();
                drop(Box::from_raw(thread));
                return Err(io::Error::from_raw_os_error(failure));
            }
        }
        Ok(id)
    }

    /// Shows `body` the thread whose stack is in use, if there is one. A signal handler may do this.
    #[inline(always)]
    pub(crate) fn with_current<R>(body: impl FnOnce(&Thread) -> R) -> Option<R> {
        // SAFETY: A thread outlasts the use of its stack.
        unsafe { CURRENT.get().as_ref() }.map(body)
    }

    /// Unblocks the signals that Lisp needs, and returns those that were blocked.
    pub(super) fn admit_signals(&self) -> Signals {
        self.status.blocks_signals.store(false, Relaxed);
        signals::admit_needed()
    }

    /// Runs `body` for C code that calls back. A thread that Lisp does not know yet is attached.
    pub fn from_c<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: The thread's own Rust code is suspended in its call of Lisp, and Lisp in its call of C.
        if let Some(thread) = unsafe { CURRENT.get().as_mut() } {
            thread.rejoin();
            thread.notice_float_mode_of_c();
            let blocked = thread.admit_signals();
            let result = body(thread);
            blocked.block();
            thread.leave();
            return result;
        }
        let body = Cell::new(Some(body));
        let run_on = |attached: &Attached| {
            let mut thread = attached.0.take().expect("the thread is not in use");
            let result = thread.enter(body.take().expect("the body runs once"));
            attached.0.set(Some(thread));
            result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
        };
        // C can call back while the thread exits, after its attachment has been dropped.
        ATTACHED
            .try_with(|attached| run_on(attached.get_or_init(Attached::new)))
            .unwrap_or_else(|_| run_on(&Attached::new()))
    }
}
