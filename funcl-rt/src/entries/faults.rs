//! Bad pointers. Once a program has used the foreign interface, a fault in its Lisp or in C that it calls is a
//! condition. The first use of a compressed part of the executable unpacks it. Any other fault ends the process.

use std::sync::atomic::{AtomicU64, Ordering};

use funcl_abi::space;

use crate::Value;
use crate::os::packed;
use crate::os::signals::{self, Action};
use crate::os::undo::on_fatal_signal;
use crate::target::handlers::{Handler, on_aligned_stack};
use crate::target::{Context, Interrupted, Report};

/// The code of a fault at an address that is not mapped.
const SEGV_MAPERR: i32 = 1;

/// The symbol to call, or 0.
static REPORTER: AtomicU64 = AtomicU64::new(0);

/// If the signal has come during a call of C, makes the thread give that up when the handler returns.
pub(super) fn abandon_c(interrupted: &mut Interrupted, report: Report) -> bool {
    Context::with_current(|it| it.is_in_c().then(|| interrupted.report_from_c(it, report))).flatten().is_some()
}

struct Faults;

impl Handler for Faults {
    extern "C" fn handle(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
        on_fault(signal, info, context);
    }
}

fn on_fault(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: The kernel gives an address with a fault.
    let address = unsafe { info.si_addr() } as usize;
    if signal == libc::SIGSEGV && info.si_code == SEGV_MAPERR && packed::serve_fault(address) {
        return;
    }
    let (mut interrupted, reporter) = (Interrupted(context), REPORTER.load(Ordering::Relaxed));
    if reporter == 0 {
        return on_fatal_signal(signal, info);
    }
    // SAFETY: The reporter is a symbol, which never moves.
    let report = Report::BadAddress(unsafe { Value::from_bits(reporter) }, address);
    // A signal that another process has sent is no fault.
    let is_fault = info.si_code > 0;
    if is_fault && space::CODE.contains(&interrupted.instruction()) && !Context::current().is_null() {
        interrupted.report_from_lisp(report);
    } else if !is_fault || !abandon_c(&mut interrupted, report) {
        on_fatal_signal(signal, info);
    }
}

/// Has the symbol called on the address of each fault. It must not return.
pub(crate) fn report_faults_to(reporter: Value) {
    if REPORTER.swap(reporter.bits(), Ordering::Relaxed) != 0 {
        return;
    }
    handle_faults(libc::SIGBUS);
    // Otherwise the handler is in place.
    if !packed::has_packed() {
        handle_faults(libc::SIGSEGV);
    }
}

pub(super) fn handle_faults(signal: i32) {
    signals::set_action(signal, Action::HandleAlone(on_aligned_stack::<Faults>));
}
