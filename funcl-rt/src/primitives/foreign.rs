//! What the foreign interface needs before it can call C for itself.

use std::ffi::{c_char, c_int, c_void};

use crate::entries::packed::syscall;
use crate::entries::{callback_address, report_faults_to};
use crate::heap::Global;
use crate::os::{is_static, packed};
use crate::target::stubs;
use crate::{Value, gc};
use funcl_abi::Kind;

unsafe extern "C" {
    fn inet_pton(family: c_int, text: *const c_char, address: *mut c_void) -> c_int;
}

macro_rules! addresses {
    ($($name:ident),*) => { [$((stringify!($name), $name as *const () as usize)),*] };
}

/// The functions that even a static executable has, and in any other the one that finds the rest.
fn linked_address(name: &str) -> Option<usize> {
    use libc::{__errno_location, dlsym, free, malloc, strlen};
    let functions = addresses![malloc, free, strlen, syscall, __errno_location, inet_pton, dlsym];
    let pair = ("funcl_call_for_pair", stubs::call_for_pair());
    let (_, address) = functions.into_iter().chain([pair]).find(|&(known, _)| known == name)?;
    (name != "dlsym" || !is_static()).then_some(address)
}

crate::primitives! {
    /// The address of a C function that is linked into the runtime, or `nil`.
    "%LINKED-C-ADDRESS" fn linked_c_address(_thread, name) {
        Ok(linked_address(&name.to_vector().text()).map_or(Value::NIL, Value::from_index))
    }

    /// Makes each later use of a bad address, by Lisp or by C that it calls, a call of the symbol on that address.
    "%REPORT-MEMORY-FAULTS" fn report_memory_faults(_thread, reporter) {
        report_faults_to(reporter);
        Ok(Value::NIL)
    }

    /// Moves every object out of the nursery.
    "%COLLECT-BEFORE-PINNING" fn collect_before_pinning(thread) {
        if gc::collect_before_pinning(thread) { Ok(Value::NIL) } else { Err(thread.exhausted("HEAP")) }
    }

    /// Makes sure that a simple vector of the image is in memory, where a system call can use it.
    "%UNPACK-VECTOR" fn unpack_vector(_thread, vector) {
        packed::unpack(vector.address()..vector.address() + 8 * vector.extent().words);
        Ok(Value::NIL)
    }

    /// Like `%make-vector`, outside the nursery.
    "%MAKE-PINNABLE-VECTOR" fn make_pinnable_vector(thread, kind, length, alignment) {
        let kind = Kind::ALL[kind.to_index()];
        gc::pinnable_vector(thread, kind, length.to_index(), alignment.to_index()).ok_or_else(|| thread.exhausted("HEAP"))
    }

    /// Has the collector keep the elements of a simple vector where they are, in place of those of the last.
    "%PIN-ELEMENTS" fn pin_elements(thread, table) {
        thread.lock().set_global(Global::StaticVectors, table);
        Ok(table)
    }

    /// poll(2) on so many requests at an address, which an interrupt ends. Returns how many are ready.
    "%OS-POLL" fn poll(thread, address, count, milliseconds) {
        let (requests, count) = (address.to_index() as *mut libc::pollfd, count.to_index() as libc::nfds_t);
        // SAFETY: The library passes the address of that many requests in foreign memory.
        let result = thread.system_call(|| unsafe { libc::poll(requests, count, milliseconds.to_fixnum() as c_int) } as isize);
        Ok(result.map_or_else(super::os::failure, Value::from_index))
    }

    /// Makes the callback of that number call the symbol, and returns its address; or `nil` if there are too many.
    "%CALLBACK-ADDRESS" fn callback_entry(thread, number, dispatcher) {
        thread.expect_other_threads();
        Ok(callback_address(number.to_index(), dispatcher).map_or(Value::NIL, Value::from_index))
    }
}
