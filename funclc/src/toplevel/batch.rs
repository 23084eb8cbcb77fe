//! Runs the back end on many units at once.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::ast::Unit;
use crate::backend::{self, Compiled};

/// As deep as the stack that the expander ran on.
const WORKER_STACK_BYTES: usize = 64 << 20;
/// Fewer units than this do not repay starting threads.
const PARALLEL_MINIMUM: usize = 8;

/// The code of each unit, in order. No thread outlives the call.
pub fn compile_all(mut units: Vec<Unit>, keep_ir: bool) -> Vec<Compiled> {
    let compile = |unit| backend::compile(unit, keep_ir);
    if units.len() >= PARALLEL_MINIMUM {
        let workers = ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES);
        let work = || units.par_drain(..).with_max_len(1).map(compile).collect();
        // Under a limit on threads or on address space, the calling thread does the work.
        if let Ok(compiled) = workers.build_scoped(|worker| worker.run(), |pool| pool.install(work)) {
            return compiled;
        }
    }
    units.into_iter().map(compile).collect()
}
