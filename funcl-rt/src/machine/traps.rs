//! Failed checks in compiled code, and float traps. Each becomes a call of the library that does not return.

use std::sync::atomic::Ordering;

use super::faults::{self, Report};
use super::float_modes::FloatMode;
use super::stubs::{self, Stub};
use super::thread::STACK_RESERVE;
use crate::layout::space;
use crate::os::signals::{self, Action};
use crate::primitives::os::undo::on_fatal_signal;
use crate::{Hook, Thread, Unwind, Value};

pub(super) const TOO_MANY_VALUES: &str = "There are more arguments or values than CALL-ARGUMENTS-LIMIT allows.";

/// What failed. The low byte of `r11` has this in its low half and a register in its high half. The next byte has
/// the second register, if there is one. `r10` holds a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Trap {
    /// The first register is not of the type that the datum specifies.
    Type,
    /// The first register is not a list.
    NotList,
    /// The first register cannot be stored in a vector of the kind that the datum numbers.
    Element,
    /// The second register is no index into the array in the first.
    Index,
    /// The datum names an unbound variable.
    UnboundVariable,
    /// `eax` is not a count of arguments that the running function takes.
    ArgumentCount,
    OddKeywords,
    /// The first register is a keyword that the function does not take.
    UnknownKeyword,
    /// The datum is the tag.
    NoCatch,
    /// The datum is the name of the block or tag.
    ExpiredExit,
    /// The datum ends a list that was to be spread.
    ImproperList,
    TooManyValues,
    DivisionByZero,
    FloatOverflow,
    /// In place of the second register is an index into [`OTHER_FLOAT_TRAPS`].
    FloatOther,
    /// Control reached a point that a declaration said it could not.
    Unreachable,
}

const OTHER_FLOAT_TRAPS: [&str; 3] = ["INVALID", "UNDERFLOW", "INEXACT"];

impl Trap {
    pub const fn descriptor(self, first_register: u8, second_register: u8) -> u32 {
        u32::from_le_bytes([self as u8 | first_register << 4, second_register, 0, 0])
    }

    pub const fn of_descriptor(low_byte: u8) -> Trap {
        const { assert!(Trap::Unreachable as u8 == 15) };
        // SAFETY: There are sixteen traps.
        unsafe { std::mem::transmute(low_byte & 15) }
    }
}

pub(super) extern "C" fn enter_trap(thread: &mut Thread, descriptor: usize, datum: Value, saved: &[Value; 16]) {
    let trap = Trap::of_descriptor(descriptor as u8);
    let (first, second) = (saved[descriptor >> 4 & 15], saved[descriptor >> 8 & 15]);
    let not_a_list = |thread: &mut Thread, datum| {
        let list = thread.hook(Hook::List);
        thread.signal(Hook::TypeError, &[datum, list])
    };
    let with_keyword = |thread: &mut Thread, name| {
        let kind = thread.keyword(name);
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

/// Lends the handlers half of what is left of the reserve.
pub(super) fn stack_exhausted(thread: &mut Thread) -> Unwind {
    let limit = thread.stack_bound;
    let reserve = limit - thread.stack_start;
    if reserve < STACK_RESERVE / 8 {
        thread.fatal("the stack is exhausted, also for the handlers of that");
    }
    thread.set_stack_bound(limit - reserve / 2);
    let unwind = thread.exhausted("STACK");
    thread.set_stack_bound(limit);
    unwind
}

extern "C" fn on_float_trap(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    const FPE_INTDIV: i32 = 1;
    const FPE_FLTDIV: i32 = 3;
    const FPE_FLTOVF: i32 = 4;
    const FPE_FLTUND: i32 = 5;
    const FPE_FLTRES: i32 = 6;
    /// The processor's number for the exceptions that MXCSR can mask.
    const SIMD_EXCEPTION: i64 = 19;
    let (trap, other) = match info.si_code {
        // Another process has sent the signal.
        ..=0 => return on_fatal_signal(signal, info),
        FPE_INTDIV | FPE_FLTDIV => (Trap::DivisionByZero, 0),
        FPE_FLTOVF => (Trap::FloatOverflow, 0),
        FPE_FLTUND => (Trap::FloatOther, 1),
        FPE_FLTRES => (Trap::FloatOther, 2),
        _ => (Trap::FloatOther, 0),
    };
    // SAFETY: The kernel points `fpregs` at the interrupted float state.
    let mode = unsafe { &mut (*context.uc_mcontext.fpregs).mxcsr };
    let registers = &mut context.uc_mcontext.gregs;
    let address = registers[libc::REG_RIP as usize];
    let is_in_stub = stubs::float_stubs().contains(&(address as usize));
    if !is_in_stub && !space::CODE.contains(&(address as usize)) {
        if registers[libc::REG_TRAPNO as usize] == SIMD_EXCEPTION {
            *mode |= FloatMode::ALL_MASKS;
            Thread::with_current(|thread| thread.status.traps_masked.store(true, Ordering::Relaxed));
        } else if !faults::abandon_c(context, Report::Trap(trap)) {
            on_fatal_signal(signal, info);
        }
        return;
    }
    let lisp_mode = Thread::with_current(|thread| thread.lisp_float_mode).unwrap_or(FloatMode::LISP);
    let mark_mode_as_changed = |thread: &Thread| !thread.status.traps_masked.swap(true, Ordering::Relaxed);
    if lisp_mode.has_flag_of_trap() && Thread::with_current(mark_mode_as_changed) == Some(true) {
        // The flags that came from C hide which trap this is, so the operation is repeated without them.
        *mode &= !FloatMode::ALL_FLAGS;
        return;
    }
    *mode = lisp_mode.0;
    registers[libc::REG_R11 as usize] = trap.descriptor(0, other).into();
    registers[libc::REG_RIP as usize] = stubs::addresses()[Stub::Trap as usize] as i64;
    if is_in_stub {
        return;
    }
    registers[libc::REG_RSP as usize] -= 8;
    // SAFETY: This is a call's push, into the red zone. An address inside the instruction is no safepoint.
    unsafe { (registers[libc::REG_RSP as usize] as *mut i64).write(address + 1) };
}

pub(crate) fn install_float_handler() {
    signals::set_action(libc::SIGFPE, Action::Handle(on_float_trap));
}
