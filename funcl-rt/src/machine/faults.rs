//! Bad pointers. Once a program has used the foreign interface, a fault in its Lisp or in C that it calls is a
//! condition. Any other fault still ends the process.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::layout::space;
use crate::threads::Activity;
use crate::{Thread, Value};

unsafe extern "C" {
    safe static funcl_abandon_c: u8;
    safe static funcl_report_fault: u8;
}

/// The symbol to call, or 0.
static REPORTER: AtomicU64 = AtomicU64::new(0);

extern "C" fn on_fault(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let instruction = registers[libc::REG_RIP as usize];
    let thread = Thread::with_current(|it| (std::ptr::from_ref(it), it.status.activity.load(Ordering::Relaxed)));
    // A signal that another process has sent is no fault.
    let next = match thread.filter(|_| info.si_code > 0) {
        Some((thread, activity)) if activity == Activity::Outside as u8 => {
            registers[libc::REG_R14 as usize] = thread as i64;
            &raw const funcl_abandon_c
        }
        Some(_) if space::CODE.contains(&(instruction as usize)) => {
            registers[libc::REG_RSP as usize] -= 8;
            // SAFETY: This is a call's push, into the red zone. An address inside the instruction is no safepoint.
            unsafe { (registers[libc::REG_RSP as usize] as *mut i64).write(instruction + 1) };
            &raw const funcl_report_fault
        }
        _ => return crate::primitives::os::undo::on_fatal_signal(signal, info),
    };
    registers[libc::REG_RIP as usize] = next as i64;
    registers[libc::REG_RBX as usize] = REPORTER.load(Ordering::Relaxed) as i64;
    // SAFETY: The kernel gives an address with a fault.
    registers[libc::REG_RBP as usize] = (unsafe { info.si_addr() } as i64) << 1;
}

/// Has the symbol called on the address of each fault. It must not return.
pub fn report_to(reporter: Value) {
    if REPORTER.swap(reporter.bits(), Ordering::Relaxed) != 0 {
        return;
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: A cleared `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
