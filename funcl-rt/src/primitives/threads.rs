//! Starting, interrupting and waking threads. Lisp names a thread by a fixnum, and the first is 1.

use std::time::Duration;

use crate::entries::start_thread as start;
use crate::heap::ThreadId;
use crate::{Value, gc};
use funcl_abi::slot;

crate::primitives! {
    /// Calls the function in a new thread. Returns the thread, or a negated error number.
    "%START-THREAD" fn start_thread(thread, function) {
        let function = thread.root(function);
        // Garbage may hold the memory that the thread needs.
        let started = start(thread, thread.get(function)).or_else(|_| {
            gc::collect(thread, true);
            start(thread, thread.get(function))
        });
        Ok(match started {
            Ok(id) => Value::from_index(id.0),
            Err(error) => Value::fixnum(-i64::from(error.raw_os_error().unwrap_or(libc::EAGAIN))),
        })
    }

    /// The calling thread.
    "%THREAD-ID" fn thread_id(thread) {
        Ok(Value::from_index(thread.id.0))
    }

    /// Gives the symbol a binding that lasts as long as the calling thread. It must have none in force.
    "%BIND-FOR-THREAD" fn bind_for_thread(thread, symbol, value) {
        let index = thread.lock().binding_index(symbol);
        thread.bindings[index] = value;
        Ok(value)
    }

    /// Whether the calling thread has a binding of the symbol in force.
    "%BOUND-IN-THREAD-P" fn is_bound_in_thread(thread, symbol) {
        Ok(thread.boolean(thread.bindings[(symbol.record().header() >> 32) as usize] != Value::NO_BINDING))
    }

    /// Makes a thread call `%run-interrupts` soon, unless it has ended.
    "%INTERRUPT-THREAD" fn interrupt_thread(thread, id) {
        if let Some(target) = thread.find_thread(ThreadId(id.to_index())) {
            target.interrupt();
        }
        Ok(Value::NIL)
    }

    /// Tries to get an interrupted thread out of a system call. Returns false once it is in none.
    "%END-SYSTEM-CALL" fn end_system_call(thread, id) {
        let is_in_call = thread.find_thread(ThreadId(id.to_index())).is_some_and(|target| target.end_system_call());
        Ok(thread.boolean(is_in_call))
    }

    /// If the first slot of the instance holds `expected`, sleeps until `%wake` names the instance. It ends sooner
    /// after so many microseconds, unless that is `nil`, at an interrupt, and sometimes for no reason.
    "%WAIT" fn wait(thread, instance, expected, microseconds) {
        let timeout = microseconds.as_fixnum().map(|count| Duration::from_micros(count as u64));
        thread.wait(instance, slot::instance::SLOTS, expected, timeout);
        Ok(Value::NIL)
    }

    /// Wakes at most so many of the threads that wait on the instance, earliest first.
    "%WAKE" fn wake(thread, instance, count) {
        thread.wake(instance, count.to_index());
        Ok(Value::NIL)
    }

    /// Lets another thread run.
    "%YIELD" fn yield_processor(thread) {
        thread.blocking(std::thread::yield_now);
        Ok(Value::NIL)
    }

    /// How many processors the process may use.
    "%PROCESSOR-COUNT" fn processor_count(_thread) {
        Ok(Value::from_index(crate::os::processor_count()))
    }
}
