//! What a profiler needs of the runtime: a timer, and a walk of the stack from any instruction.

use std::ffi::c_int;
use std::time::Duration;

use funcl_abi::space;

use crate::Thread;
use crate::code::{CodeSpace, Function};
use crate::os::signals::{self, Action};
use crate::target::{Context, Interrupted, RECORD_WORDS, SAVED_WORDS, StackWalk, stubs, word_at};

/// The code space, as a signal handler may read it: without the heap's lock.
#[derive(Clone, Copy)]
pub struct CodeIndex(*const CodeSpace);

// SAFETY: It is only read, under the promise of `CodeIndex::new`.
unsafe impl Send for CodeIndex {}

impl CodeIndex {
    /// # Safety
    /// It must not be used during a collection, nor after the heap is gone.
    pub unsafe fn new(thread: &mut Thread) -> CodeIndex {
        let code = &mut thread.lock_heap_mut().code;
        code.reserve_index();
        CodeIndex(&raw const *code)
    }

    fn function_at(self, address: usize) -> Option<Function> {
        // SAFETY: Between collections blocks are only added, and the index has room for them where it is.
        unsafe { &*self.0 }.function_at(address)
    }

    /// Calls `visit` on a return address for each frame of the thread that a signal has interrupted, innermost first,
    /// for as long as that returns true. `open_bytes` tells how much of its frame a function has at an offset in it. Only
    /// that may allocate: it is called just where the signal has interrupted Lisp.
    pub fn walk_interrupted(
        self,
        context: &mut libc::ucontext_t,
        open_bytes: fn(Function, usize) -> usize,
        mut visit: impl FnMut(usize) -> bool,
    ) {
        let interrupted = Interrupted(context);
        let (instruction, top) = (interrupted.instruction(), interrupted.stack_pointer());
        Context::with_current(|thread| {
            let stack = thread.stack_start..thread.stack_end - 8 * RECORD_WORDS;
            let start = match self.function_at(instruction) {
                Some(function) => {
                    visit(instruction + 1).then(|| top + open_bytes(function, instruction - function.entry()))
                }
                None if space::CODE.contains(&instruction) => Some(top),
                None if stubs::all_stubs().contains(&instruction) => {
                    let mut words = (top..stack.end).step_by(8).take(2 * SAVED_WORDS);
                    words.find(|&at| stack.contains(&at) && self.function_at(word_at(at)).is_some())
                }
                None => Some(thread.exit_frame),
            };
            // Where the start is wrong, the walk still stays in the stack and comes to an end.
            let (mut walk, mut least) = (StackWalk(start.unwrap_or(0)), stack.start);
            let mut may_read =
                |at: usize| at.is_multiple_of(8) && (std::mem::replace(&mut least, at + 1)..stack.end).contains(&at);
            while let Some(frame) = walk.next_frame_if(&mut may_read)
                && let Some(function) = self.function_at(frame.return_address - 1)
                && visit(frame.return_address)
            {
                walk.skip(function.frame_words());
            }
        });
    }
}

/// Has `handler` called whenever the process has used so much processor time. A zero interval ends that.
pub fn set_timer(interval: Duration, handler: extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t)) {
    let time = libc::timeval { tv_sec: interval.as_secs() as i64, tv_usec: interval.subsec_micros().into() };
    signals::set_action(libc::SIGPROF, Action::Observe(handler));
    // SAFETY: The call reads the local value.
    unsafe {
        libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval: time, it_value: time }, std::ptr::null_mut())
    };
}
