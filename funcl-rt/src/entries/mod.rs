//! The ways into Rust: from the stubs, from signals, from C, and at the start of a thread.

mod faults;
mod foreign;
pub(crate) mod packed;
mod primitives;
mod safepoints;
mod threads;
mod traps;

pub(crate) use faults::report_faults_to;
pub(crate) use foreign::callback_address;
pub use threads::run;
pub(crate) use threads::start_thread;
