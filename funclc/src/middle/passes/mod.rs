//! The passes over the SSA form, in order. Each has its tests in `tests/`, in a file of its name.

mod conditions;
mod dead_code;
mod duplicate;
mod idioms;
mod infer;
mod loops;
mod mismatches;
mod numbering;
mod objects;
mod polls;
mod reads;
mod routines;
mod simplify;
mod slow_paths;
mod specialize;
mod stretches;
mod survey;
mod switches;
#[cfg(test)]
mod tests;
mod threading;

use self::infer::Inferred;
pub use self::infer::widen;
pub use self::survey::{Survey, survey};
use crate::middle::ast::{Conflict, Unit};
use crate::middle::closures::SharedTypes;
use crate::middle::ir::Function;

/// A function on its way through the passes.
pub struct Work<'a> {
    pub unit: &'a Unit,
    pub function: Function,
    pub shared: &'a mut SharedTypes,
    pub mismatches: &'a mut Vec<Conflict>,
    /// What inference has found, until a pass changes the function.
    inferred: Option<Inferred<'a>>,
}

struct Pass {
    name: &'static str,
    /// It returns whether it has changed the function.
    run: fn(&mut Work) -> bool,
    /// What runs next if it has.
    then: &'static [Pass],
}

const fn pass(name: &'static str, run: fn(&mut Work) -> bool, then: &'static [Pass]) -> Pass {
    Pass { name, run, then }
}

const SIMPLIFY: Pass = pass("simplify", |it| it.apply(simplify::simplify), &[]);
const NUMBER_VALUES: Pass = pass("number-values", |it| it.apply(numbering::number_values), &[]);
const DEAD_CODE: Pass = pass("remove-dead-code", |it| it.apply(dead_code::remove_dead_code), &[]);
const TIDY: &[Pass] = &[SIMPLIFY, NUMBER_VALUES];
const THREAD_JUMPS: Pass = pass("thread-jumps", |it| threading::thread_jumps(it.unit, &mut it.function), TIDY);
const SPECIALIZE: Pass = pass("specialize", specialize::run, &[]);
const SINK_POLL: Pass = pass("sink-entry-poll", |it| it.apply(polls::sink_entry_poll), &[]);

/// With fewer edges, more checks dominate what follows them.
const PRUNE: Pass = pass("prune", |it| it.with_types(|function, inferred| inferred.prune(function)), TIDY_AND_THREAD);
const TIDY_AND_THREAD: &[Pass] = &[SIMPLIFY, NUMBER_VALUES, THREAD_JUMPS];
const REUSE_READS: Pass =
    pass("reuse-reads", |it| !it.unit.runs_once && reads::reuse_reads(&mut it.function), TIDY_AND_THREAD);
const REPLACE_OBJECTS: Pass =
    pass("replace-objects", |it| objects::parts::replace_objects(&mut it.function), AFTER_REPLACING);

const AFTER_REPLACING: &[Pass] = &[SIMPLIFY, NUMBER_VALUES, PRUNE];
const AFTER_COPYING: &[Pass] = &[SIMPLIFY, NUMBER_VALUES, THREAD_JUMPS, PRUNE, REUSE_READS, REPLACE_OBJECTS];

const OPTIMIZING: &[Pass] = &[
    SIMPLIFY,
    NUMBER_VALUES,
    THREAD_JUMPS,
    pass("find-mismatches", mismatches::run, &[]),
    PRUNE,
    REUSE_READS,
    REPLACE_OBJECTS,
    pass("drop-idle-tests", |it| conditions::drop_idle_tests(&mut it.function), &[SIMPLIFY]),
    pass("merge-counters", |it| !it.unit.runs_once && loops::counters::merge(&mut it.function), TIDY),
    pass("unroll-loops", loops::unrolling::unroll, AFTER_COPYING),
    pass("peel-flags", loops::unrolling::start_flags, AFTER_COPYING),
    pass("version-loops", loops::versions::run, AFTER_COPYING),
    pass("fuse-guards", |it| !it.unit.runs_once && stretches::guards::fuse(&mut it.function), AFTER_COPYING),
    pass("peel-loops", loops::unrolling::start_objects, TIDY),
    pass("move-objects", |it| !it.unit.runs_once && objects::moves::move_objects(&mut it.function), AFTER_REPLACING),
    pass("unswitch-loops", loops::unswitching::run, TIDY),
    pass("copy-loops", loops::accumulators::run, &[SIMPLIFY, NUMBER_VALUES, PRUNE]),
    pass("expect-floats", stretches::floats::run, &[SIMPLIFY]),
    pass("carry-elements", loops::recurrences::run, TIDY),
    pass("vectorize-loops", loops::vectors::run, TIDY),
    SPECIALIZE,
    pass("confine-routine", |it| it.unit.is_routine && it.apply(routines::confine), &[]),
    SIMPLIFY,
    NUMBER_VALUES,
    pass("shorten", |it| idioms::shorten(&mut it.function), &[]),
    DEAD_CODE,
    pass("hoist-words", |it| loops::hoisting::hoist(&mut it.function), &[SIMPLIFY]),
    pass("make-switches", |it| it.apply(switches::make_switches), &[]),
    pass("fuse-bit-tests", |it| conditions::fuse_bit_tests(&mut it.function), &[DEAD_CODE]),
    pass("make-selects", |it| conditions::make_selects(&mut it.function), &[SIMPLIFY, DEAD_CODE]),
    SINK_POLL,
    pass("keep-registers", |it| it.apply(slow_paths::keep_registers), &[]),
];

/// The least that makes code. In such a unit inference learns nothing from tests, checks or jumps.
const PLAIN: &[Pass] = &[SIMPLIFY, SPECIALIZE, SIMPLIFY, DEAD_CODE, SINK_POLL];

impl<'a> Work<'a> {
    pub fn new(
        unit: &'a Unit,
        function: Function,
        shared: &'a mut SharedTypes,
        mismatches: &'a mut Vec<Conflict>,
    ) -> Self {
        Work { unit, function, shared, mismatches, inferred: None }
    }

    /// Takes the function from what lowering made to the machine's operations.
    pub fn optimize(mut self) -> Function {
        self.verify("lowering");
        self.run(if self.unit.optimizes { OPTIMIZING } else { PLAIN });
        self.function
    }

    fn run(&mut self, passes: &[Pass]) {
        for pass in passes {
            if (pass.run)(self) {
                self.inferred = None;
                self.verify(pass.name);
                self.run(pass.then);
            }
        }
    }

    /// For a pass that does not tell whether it has changed anything.
    fn apply(&mut self, pass: fn(&mut Function)) -> bool {
        pass(&mut self.function);
        true
    }

    fn take_types(&mut self) -> Inferred<'a> {
        self.inferred.take().unwrap_or_else(|| infer::infer(self.unit, &self.function))
    }

    /// Lends `body` the function and its inferred types.
    fn with_types<R>(&mut self, body: impl FnOnce(&mut Function, &mut Inferred<'a>) -> R) -> R {
        let inferred = self.take_types();
        body(&mut self.function, self.inferred.insert(inferred))
    }

    fn verify(&self, after: &str) {
        if cfg!(debug_assertions)
            && let Err(problem) = self.function.verify()
        {
            panic!("after {after}: {problem}\n{}", self.function);
        }
    }
}
