//! How a thread begins and ends: the first one, those that Lisp starts, and those that C brings.

use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use funcl_abi::Routine;

use super::traps;
use crate::heap::{AMPLE_BYTES, Global, Heap, ThreadId};
use crate::os::signals::{self, Signals};
use crate::target::stack::STACK_RESERVE;
use crate::target::{Activity, Context, FloatMode};
use crate::thread::{HeapLock, OwnedThread, Primitive, install_heap, prepare_to_stop};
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
    static ATTACHED: OnceCell<Attached> = const { OnceCell::new() };
}

/// A thread in the heap's list, which has yet to rejoin the others.
fn enlist(heap: &mut Heap, primitives: &'static [Primitive], stack_bytes: usize) -> io::Result<OwnedThread> {
    let stack_bytes = os::stack_limit().map_or(stack_bytes, |bytes| bytes + STACK_RESERVE);
    let mut thread = OwnedThread::new(primitives, stack_bytes)?;
    heap.threads_made += 1;
    thread.id = ThreadId(heap.threads_made);
    thread.t = heap.globals.as_vector().map_or(Value::NIL, |globals| globals.get(Global::T as usize));
    if !heap.globals.is_nil() {
        for (routine, function) in Routine::ALL.into_iter().zip(heap.global(Global::Routines).to_vector().values()) {
            thread.set_routine(routine, Some(function).filter(|it| !it.is_nil()));
        }
    }
    thread.copy_from(heap);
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
    let primitives = heap.threads[0].get().primitives;
    enlist(heap, primitives, stack_bytes)
}

/// Runs `body` on the thread's own stack. The thread is a running one for just that long. The float mode and
/// the blocked signals that it finds are C's, which gets them back.
fn enter<R>(thread: &mut OwnedThread, body: impl FnOnce(&mut Thread) -> R) -> std::thread::Result<R> {
    // SAFETY: The call has no preconditions.
    thread.native = unsafe { libc::pthread_self() };
    // SAFETY: It is withdrawn below.
    unsafe { Context::set_current(thread.member().0) };
    thread.rejoin();
    thread.keep_float_mode_of_c(FloatMode::current());
    let blocked = admit_signals(thread);
    let result = thread.on_own_stack(body);
    blocked.block();
    thread.c_float_mode.install();
    thread.leave();
    // SAFETY: Null is always valid.
    unsafe { Context::set_current(std::ptr::null_mut()) };
    result
}

/// No collection can be under way while the heap is locked, whatever the thread's activity.
fn end(mut thread: OwnedThread) {
    thread.hand_over_to_heap();
    thread.leave_list();
}

/// The Lisp side of a thread that C made. It lasts until that thread exits.
struct Attached(Cell<Option<OwnedThread>>);

impl Attached {
    fn new() -> Attached {
        let enlist = |stack_bytes| enlist_later(HeapLock::default().take_mut(), stack_bytes).ok();
        let mut thread = enlist(LATER_STACK_BYTES);
        if thread.is_none() {
            os::reserve::insist(0, &mut || enlist(LAST_STACK_BYTES).map(|made| thread.insert(made).id.0));
        }
        let mut thread = thread.unwrap_or_else(|| os::refused("memory for a thread that calls Lisp from C"));
        enter(&mut thread, |thread| thread.call_hook(Hook::AttachThread, &[])).ok();
        Attached(Cell::new(Some(thread)))
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        if let Some(mut thread) = self.0.take() {
            enter(&mut thread, |thread| thread.call_hook(Hook::DetachThread, &[])).ok();
            end(thread);
        }
    }
}

extern "C" fn run_started_thread(thread: *mut c_void) -> *mut c_void {
    // SAFETY: `start_thread` has given the box up.
    let mut thread = *unsafe { Box::from_raw(thread.cast::<OwnedThread>()) };
    thread.c_float_mode.install();
    enter(&mut thread, |thread| thread.call(thread.roots[0], &[])).ok();
    end(thread);
    std::ptr::null_mut()
}

/// Runs `body` on the first thread of a heap. The heap is freed when that and all later threads have ended.
pub fn run<R>(heap: Heap, primitives: &'static [Primitive], body: impl FnOnce(&mut Thread) -> R) -> R {
    let is_cramped = os::address_space_limit() < ROOM_FOR_FIRST_STACK;
    let stack_bytes = if is_cramped { LATER_STACK_BYTES } else { FIRST_STACK_BYTES };
    let mut thread = install_heap(heap, |heap| enlist(heap, primitives, stack_bytes))
        .unwrap_or_else(|_| os::refused("memory for a thread"));
    os::reserve::hold(AMPLE_BYTES);
    signals::keep_statuses_of_children();
    traps::install_float_handler();
    FloatMode::current().with_inexact_flag().install();
    let result = enter(&mut thread, body);
    end(thread);
    result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

/// Starts a thread that calls `function`.
pub(crate) fn start_thread(parent: &mut Thread, function: Value) -> io::Result<ThreadId> {
    parent.expect_other_threads();
    if parent.lock_heap().threads_made == 1 {
        prepare_to_stop();
        if os::limits_address_space() {
            // SAFETY: The call only sets an option. Each further arena would take 64 MiB of the address space.
            unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        }
    }
    let mut thread = enlist_later(parent.lock_heap_mut(), LATER_STACK_BYTES)?;
    thread.root(function);
    (thread.lisp_float_mode, thread.c_float_mode) = (parent.lisp_float_mode, parent.c_float_mode);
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
            parent.lock_heap_mut().threads.pop();
            drop(Box::from_raw(thread));
            return Err(io::Error::from_raw_os_error(failure));
        }
    }
    Ok(id)
}

/// Unblocks the signals that Lisp needs, and returns those that were blocked.
pub(super) fn admit_signals(thread: &Thread) -> Signals {
    thread.status.blocks_signals.store(false, Relaxed);
    signals::admit_needed()
}

/// Runs `body` for C code that calls back. A thread that Lisp does not know yet is attached.
pub(super) fn from_c<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
    // SAFETY: The thread's own Rust code is suspended in its call of Lisp, and Lisp in its call of C.
    if let Some(thread) = unsafe { Context::current().cast::<Thread>().as_mut() } {
        thread.rejoin();
        thread.notice_float_mode_of_c();
        let blocked = admit_signals(thread);
        let result = body(thread);
        blocked.block();
        thread.leave();
        return result;
    }
    let body = Cell::new(Some(body));
    let run_on = |attached: &Attached| {
        let mut thread = attached.0.take().expect("the thread is not in use");
        let result = enter(&mut thread, body.take().expect("the body runs once"));
        attached.0.set(Some(thread));
        result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    };
    // C can call back while the thread exits, after its attachment has been dropped.
    ATTACHED
        .try_with(|attached| run_on(attached.get_or_init(Attached::new)))
        .unwrap_or_else(|_| run_on(&Attached::new()))
}
