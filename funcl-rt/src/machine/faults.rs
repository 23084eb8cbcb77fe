//! Bad pointers. Once a program has used the foreign interface, a fault in its Lisp or in C that it calls is a
//! condition. Any other fault still ends the process.

use std::sync::atomic::{AtomicU64, Ordering};

use super::stubs::{self, Stub};
use super::traps::Trap;
use crate::layout::space;
use crate::os::signals::{self, Action};
use crate::primitives::os::undo::on_fatal_signal;
use crate::threads::Activity;
use crate::{Thread, Value};

unsafe extern "C" {
    safe static funcl_abandon_c: u8;
    safe static funcl_report_fault: u8;
}

/// The symbol to call, or 0.
static REPORTER: AtomicU64 = AtomicU64::new(0);

/// What Lisp is told in place of the result of a call of C.
pub(super) enum Report {
    BadAddress,
    Trap(Trap),
}

/// If the signal has come during a call of C, makes the thread give that up when the handler returns.
pub(super) fn abandon_c(context: &mut libc::ucontext_t, report: Report) -> bool {
    let is_in_c = |thread: &Thread| thread.status.activity.load(Ordering::Relaxed) == Activity::Outside as u8;
    let Some(thread) = Thread::with_current(|it| is_in_c(it).then_some(std::ptr::from_ref(it))).flatten() else {
        return false;
    };
    let (stub, operand) = match report {
        Report::BadAddress => (&raw const funcl_report_fault as usize, REPORTER.load(Ordering::Relaxed)),
        Report::Trap(trap) => (stubs::addresses()[Stub::Trap as usize], trap.descriptor(0, 0).into()),
    };
    let registers = &mut context.uc_mcontext.gregs;
    registers[libc::REG_RIP as usize] = &raw const funcl_abandon_c as i64;
    registers[libc::REG_R14 as usize] = thread as i64;
    registers[libc::REG_R12 as usize] = stub as i64;
    registers[libc::REG_RBX as usize] = operand as i64;
    // SAFETY: The kernel points `fpregs` at the interrupted float state.
    let x87 = unsafe { &mut *context.uc_mcontext.fpregs };
    // The next call of C expects an empty x87 stack, and no pending exception.
    (x87.ftw, x87.swd) = (0, 0);
    true
}

extern "C" fn on_fault(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let instruction = context.uc_mcontext.gregs[libc::REG_RIP as usize];
    let is_in_lisp = space::CODE.contains(&(instruction as usize)) && Thread::with_current(|_| ()).is_some();
    // A signal that another process has sent is no fault.
    if info.si_code <= 0 || !(is_in_lisp || abandon_c(context, Report::BadAddress)) {
        return on_fatal_signal(signal, info);
    }
    let registers = &mut context.uc_mcontext.gregs;
    if is_in_lisp {
        registers[libc::REG_RSP as usize] -= 8;
        // SAFETY: This is a call's push, into the red zone. An address inside the instruction is no safepoint.
        unsafe { (registers[libc::REG_RSP as usize] as *mut i64).write(instruction + 1) };
        registers[libc::REG_RIP as usize] = &raw const funcl_report_fault as i64;
        registers[libc::REG_RBX as usize] = REPORTER.load(Ordering::Relaxed) as i64;
    }
    // SAFETY: The kernel gives an address with a fault.
    registers[libc::REG_RBP as usize] = (unsafe { info.si_addr() } as i64) << 1;
}

/// Has the symbol called on the address of each fault. It must not return.
pub fn report_to(reporter: Value) {
    if REPORTER.swap(reporter.bits(), Ordering::Relaxed) != 0 {
        return;
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        signals::set_action(signal, Action::Handle(on_fault));
    }
}
