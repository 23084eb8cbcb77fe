//! What the stubs ask of Rust in the middle of a function: room, a poll, and the like.
//!
//! Compiled code compares its stack pointer with the thread's limit on entering a function and on going round a loop.
//! That poll fails when the stack runs out, or when the limit has been raised to ask for the thread's attention.

use std::sync::atomic::Ordering::SeqCst;

use crate::heap::Shortage;
use crate::os::keeping_errno;
use crate::{Hook, Thread, Unwind, Value, gc};

pub(super) fn make_room(thread: &mut Thread, bytes: usize) -> Result<(), Unwind> {
    let has_room = keeping_errno(|| gc::collect_for(thread, bytes));
    thread.live_buffer = 0;
    if thread.lock_heap().stresses_polls() {
        thread.request_poll();
    }
    if let Some(shortage) = thread.lock_heap_mut().shortage.take() {
        return Err(thread.exhausted(shortage.name()));
    }
    if has_room { Ok(()) } else { Err(thread.exhausted("HEAP")) }
}

/// An exit shows in the thread, where the stub looks for it.
#[unsafe(export_name = "funcl_rust_collect")]
extern "C" fn collect_for_allocation(thread: &mut Thread, bytes: usize) {
    make_room(thread, bytes).ok();
    thread.return_to_lisp();
}

#[unsafe(export_name = "funcl_rust_flush")]
extern "C" fn flush_remembered(thread: &mut Thread) {
    thread.flush_remembered();
}

/// An exit shows in the thread, where the stub looks for it. As after a trap, the caller does not go on.
#[unsafe(export_name = "funcl_rust_binding_index")]
extern "C" fn assign_binding_index(thread: &mut Thread, record: Value) -> usize {
    let index = if thread.lock_heap().has_binding_index_left() {
        thread.lock().binding_index(record)
    } else {
        let _: Unwind = thread.exhausted(Shortage::Bindings.name());
        0
    };
    thread.return_to_lisp();
    index
}

#[unsafe(export_name = "funcl_rust_eql")]
extern "C" fn numbers_are_eql(_: &mut Thread, left: Value, right: Value) -> bool {
    left.eql(right)
}

/// Does what the thread has been asked to. It runs at a safepoint, so it may collect and call Lisp.
fn poll(thread: &mut Thread) -> Result<(), Unwind> {
    // The limit is lowered before any request is read, so that none is missed.
    thread.stack_limit.store(thread.stack_bound, SeqCst);
    thread.stop_if_asked();
    if thread.status.interrupted.swap(false, SeqCst) {
        thread.call_hook(Hook::RunInterrupts, &[])?;
    }
    thread.check_stack()?;
    if thread.lock_heap().stresses_polls() && thread.is_alone() {
        gc::collect(thread, false);
    }
    Ok(())
}

/// An exit shows in the thread, where the stub looks for it.
#[unsafe(export_name = "funcl_rust_poll")]
extern "C" fn enter_poll(thread: &mut Thread) {
    keeping_errno(|| poll(thread).ok());
    thread.return_to_lisp();
}
