//! Runs the back end on other threads, while the caller goes on expanding.

use std::sync::mpsc::{Receiver, channel};

use funcl_rt::os;
use funcl_rt::os::allocator::set_recycling;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::backend::Compiled;

/// A deep unit gets a stack of its own.
const WORKER_STACK_BYTES: usize = 8 * funcl_rt::target::stack::CERTAIN_BYTES;
/// Fewer functions than this, local ones included, do not repay starting threads.
const PARALLEL_MINIMUM: usize = 8;

type Job = Box<dyn FnOnce() -> Compiled + Send>;

/// A thread for each processor that the process may use, or as many as `RAYON_NUM_THREADS` says. Under a limit on
/// threads or on address space there are none, and the calling thread does the work.
pub fn workers() -> Option<ThreadPool> {
    if os::limits_address_space() {
        return None;
    }
    // Given no count, rayon reads the variable.
    let count = if std::env::var_os("RAYON_NUM_THREADS").is_some() { 0 } else { os::processor_count() };
    let pool = ThreadPoolBuilder::new().num_threads(count).stack_size(WORKER_STACK_BYTES);
    pool.start_handler(|_| _ = set_recycling(true)).exit_handler(|_| _ = set_recycling(false)).build().ok()
}

#[derive(Default)]
pub struct Batch {
    workers: Option<ThreadPool>,
    functions: usize,
    started: Vec<Receiver<Compiled>>,
    /// These come after those that have started.
    waiting: Vec<Job>,
}

impl Batch {
    /// The job compiles a unit of so many functions.
    pub fn add(&mut self, functions: usize, job: impl FnOnce() -> Compiled + Send + 'static) {
        self.waiting.push(Box::new(job));
        let earlier = self.functions;
        self.functions += functions;
        if earlier < PARALLEL_MINIMUM && self.functions >= PARALLEL_MINIMUM {
            self.workers = workers();
        }
        let Some(workers) = &self.workers else { return };
        for job in self.waiting.drain(..) {
            let (sender, receiver) = channel();
            workers.spawn(move || _ = sender.send(job()));
            self.started.push(receiver);
        }
    }

    /// The results, in the order of the jobs.
    pub fn finish(self) -> Vec<Compiled> {
        let started = self.started.iter().map(|result| result.recv().expect("a job sends its result"));
        started.chain(self.waiting.into_iter().map(|job| job())).collect()
    }
}
