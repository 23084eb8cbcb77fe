//! Bad pointers. Once a program has used the foreign interface, a fault in its Lisp or in C that it calls is a
//! condition. Any other fault still ends the process.

use std::sync::atomic::{AtomicU64, Ordering};

use funcl_abi::space;

use crate::Value;
use crate::os::signals::{self, Action};
use crate::os::undo::on_fatal_signal;
use crate::target::{Context, Interrupted, Report};

/// The symbol to call, or 0.
static REPORTER: AtomicU64 = AtomicU64::new(0);

/// If the signal has come during a call of C, makes the thread give that up when the handler returns.
pub(super) fn abandon_c(interrupted: &mut Interrupted, report: Report) -> bool {
    Context::with_current(|it| it.is_in_c().then(|| interrupted.report_from_c(it, report))).flatten().is_some()
}

extern "C" fn on_fault(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let mut interrupted = Interrupted(context);
    // SAFETY: The reporter is a symbol, which never moves. The kernel gives an address with a fault.
    let report =
        unsafe { Report::BadAddress(Value::from_bits(REPORTER.load(Ordering::Relaxed)), info.si_addr() as usize) };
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
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        signals::set_action(signal, Action::Handle(on_fault));
    }
}
