//! Runs the back end on many units at once.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// A deep unit gets a stack of its own.
const WORKER_STACK_BYTES: usize = 8 * funcl_rt::machine::stack::CERTAIN_BYTES;
/// Fewer units than this do not repay starting threads.
const PARALLEL_MINIMUM: usize = 8;

/// What `compile` makes of each unit, in order. No thread outlives the call.
pub fn map<U: Send, C: Send>(mut units: Vec<U>, compile: impl Fn(U) -> C + Sync) -> Vec<C> {
    if units.len() >= PARALLEL_MINIMUM {
        let workers = ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES);
        let work = || units.par_drain(..).with_max_len(1).map(&compile).collect();
        // Under a limit on threads or on address space, the calling thread does the work.
        if let Ok(compiled) = workers.build_scoped(|worker| worker.run(), |pool| pool.install(work)) {
            return compiled;
        }
    }
    units.into_iter().map(compile).collect()
}
