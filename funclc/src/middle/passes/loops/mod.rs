//! The passes that make loops faster. Most give a loop a second version, and choose between the two before it starts.

pub mod accumulators;
mod counted;
pub mod counters;
pub mod hoisting;
mod plan;
pub mod recurrences;
pub mod unrolling;
pub mod unswitching;
pub mod vectors;
pub mod versions;

use super::Work;
use super::infer::Facts;
use crate::middle::ir::{Function, Graph, Loop, Loops};

/// The most loops of a function that one pass changes.
const MOST_LOOPS: usize = 24;

/// Has `plan` look at each innermost loop that `is_candidate` accepts, with what is known at its head, and then has
/// `apply` carry the plans out. The last loop is changed first, since a change renames values in all that follows.
fn transform<P>(
    work: &mut Work,
    is_candidate: impl Fn(&Function, &Loop) -> bool,
    plan: impl Fn(&Function, &Graph, &Loop, &mut Facts) -> Option<P>,
    apply: impl Fn(&mut Function, &Loop, P),
) -> bool {
    work.with_types(|function, inferred| {
        let mut loops = Loops::new(&inferred.graph);
        loops.0.retain(|it| it.is_natural && it.is_innermost && is_candidate(function, it));
        loops.0.truncate(MOST_LOOPS);
        let mut plans = Vec::new();
        if !loops.0.is_empty() {
            inferred.visit_blocks(function, |block, facts, graph| {
                if let Some(it) = loops.with_head(block) {
                    facts.open_scope();
                    plans.extend(plan(function, graph, it, facts).map(|plan| (it, plan)));
                    facts.leave();
                }
            });
        }
        let changes = !plans.is_empty();
        plans.into_iter().rev().for_each(|(it, plan)| apply(function, it, plan));
        changes
    })
}
