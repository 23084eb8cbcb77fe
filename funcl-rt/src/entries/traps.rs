//! Failed checks in compiled code, and float traps. Each becomes a call of the library that does not return.

use std::sync::atomic::Ordering;

use funcl_abi::{Trap, space};

use super::faults::abandon_c;
use crate::calls::TOO_MANY_VALUES;
use crate::os::signals::{self, Action};
use crate::os::undo::on_fatal_signal;
use crate::target::{Context, FloatMode, GENERAL_REGISTERS, Interrupted, Report};
use crate::{Hook, Thread, Unwind, Value};

const OTHER_FLOAT_TRAPS: [&str; 3] = ["INVALID", "UNDERFLOW", "INEXACT"];

#[unsafe(export_name = "funcl_rust_trap")]
extern "C" fn enter_trap(thread: &mut Thread, descriptor: usize, datum: Value, saved: &[Value; GENERAL_REGISTERS]) {
    let trap = Trap::of_descriptor(descriptor as u8);
    let (first, second) = (saved[descriptor >> 4 & 15], saved[descriptor >> 8 & 15]);
    let not_a_list = |thread: &mut Thread, datum| {
        let list = thread.lock().hook(Hook::List);
        thread.signal(Hook::TypeError, &[datum, list])
    };
    let with_keyword = |thread: &mut Thread, name| {
        let kind = thread.lock().keyword(name);
        thread.signal(Hook::FloatTrapError, &[kind])
    };
    let program_error = |thread: &mut Thread, message| {
        let message = thread.string(message);
        thread.signal(Hook::ProgramError, &[message])
    };
    let _: Unwind = match trap {
        Trap::Type => thread.signal(Hook::TypeError, &[first, datum]),
        Trap::Element => thread.scope(|thread| {
            let element = thread.root(first);
            match thread.call_hook(Hook::KindElementType, &[datum]) {
                Ok(expected) => thread.signal(Hook::TypeError, &[thread.get(element), expected]),
                Err(unwind) => unwind,
            }
        }),
        Trap::NotList => not_a_list(thread, first),
        Trap::ImproperList => not_a_list(thread, datum),
        Trap::Index => thread.signal(Hook::IndexError, &[first, second]),
        Trap::UnboundVariable => thread.signal(Hook::UnboundVariableError, &[datum]),
        Trap::ArgumentCount => {
            let name = thread.backtrace(1).pop().unwrap_or(Value::NIL);
            thread.signal(Hook::ArgumentCountError, &[name, Value::fixnum(i64::from(saved[0].bits() as u32))])
        }
        Trap::OddKeywords => thread.signal(Hook::OddKeywordsError, &[]),
        Trap::UnknownKeyword => thread.signal(Hook::UnknownKeywordError, &[first]),
        Trap::NoCatch => thread.signal(Hook::ThrowError, &[datum]),
        Trap::ExpiredExit => thread.signal(Hook::ExpiredExitError, &[datum]),
        Trap::TooManyValues => program_error(thread, TOO_MANY_VALUES),
        Trap::Unreachable => program_error(thread, "A form returned a value that its declared type rules out."),
        Trap::DivisionByZero => with_keyword(thread, "DIVISION-BY-ZERO"),
        Trap::FloatOverflow => with_keyword(thread, "OVERFLOW"),
        Trap::FloatOther => with_keyword(thread, OTHER_FLOAT_TRAPS[descriptor >> 8 & 15]),
    };
    thread.return_to_lisp();
}

extern "C" fn on_float_trap(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    const FPE_INTDIV: i32 = 1;
    const FPE_FLTDIV: i32 = 3;
    const FPE_FLTOVF: i32 = 4;
    const FPE_FLTUND: i32 = 5;
    const FPE_FLTRES: i32 = 6;
    let (trap, other) = match info.si_code {
        // Another process has sent the signal.
        ..=0 => return on_fatal_signal(signal, info),
        FPE_INTDIV | FPE_FLTDIV => (Trap::DivisionByZero, 0),
        FPE_FLTOVF => (Trap::FloatOverflow, 0),
        FPE_FLTUND => (Trap::FloatOther, 1),
        FPE_FLTRES => (Trap::FloatOther, 2),
        _ => (Trap::FloatOther, 0),
    };
    let mut interrupted = Interrupted(context);
    if !space::CODE.contains(&interrupted.instruction()) {
        if interrupted.mask_float_traps() {
            Context::with_current(|thread| thread.status.traps_masked.store(true, Ordering::Relaxed));
        } else if !abandon_c(&mut interrupted, Report::Trap(trap, 0)) {
            on_fatal_signal(signal, info);
        }
        return;
    }
    if interrupted.leave_kernel() {
        return;
    }
    let lisp_mode = Context::with_current(|thread| thread.lisp_float_mode).unwrap_or(FloatMode::LISP);
    let mark_mode_as_changed = |thread: &Context| !thread.status.traps_masked.swap(true, Ordering::Relaxed);
    if lisp_mode.has_flag_of_trap() && Context::with_current(mark_mode_as_changed) == Some(true) {
        // The flags that came from C hide which trap this is, so the operation is repeated without them.
        return interrupted.clear_float_flags();
    }
    interrupted.set_float_mode(lisp_mode);
    interrupted.report_from_lisp(Report::Trap(trap, other));
}

pub(crate) fn install_float_handler() {
    signals::set_action(libc::SIGFPE, Action::Handle(on_float_trap));
}
