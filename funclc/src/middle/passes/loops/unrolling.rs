//! Copies the first rounds of a loop to before it: all of them if they are few, and one if it differs from the others,
//! or lets them keep an object in variables.

use super::counted::Counted;
use crate::middle::ir::{BlockId, Function, Graph, Loop, Op, Test};
use crate::middle::passes::Work;
use crate::middle::passes::duplicate::Duplicate;
use crate::middle::passes::infer::Facts;
use crate::middle::passes::objects::moves::wants_first_round_apart;

const MOST_ROUNDS: i128 = 8;
/// The instructions that the copies may have together.
const LARGEST_COPIES: usize = 240;

fn makes_call(function: &Function, it: &Loop) -> bool {
    it.instructions(function).any(|value| matches!(function.op(value), Op::Call(callee, _) if !callee.is_rare()))
}

/// The number of rounds, if the counter goes from one constant to another.
fn rounds(function: &Function, graph: &Graph, it: &Loop, facts: &Facts) -> Option<i128> {
    let variant = it.values(function);
    let counted = Counted::of(function, it, facts, |value| !variant.contains(&value))?;
    let entries = graph.predecessors[it.head].iter().filter(|from| !it.latches.contains(from));
    let mut firsts =
        entries.map(|&from| function.integer(function.values[function.terminator(from)].args[counted.place]));
    let first = firsts.next()?.filter(|&first| firsts.all(|other| other == Some(first)))?;
    let (step, bound) = (counted.step.single()?, facts.ty(counted.bound).as_range()?.single()?);
    let distance = (bound - first) * step.signum() + i128::from(counted.is_inclusive);
    Some((distance + step.abs() - 1) / step.abs())
}

/// Later passes find that such a loop has no round left, and that the indices of the copies are constants.
pub fn unroll(work: &mut Work) -> bool {
    work.unit.is_numeric()
        && super::transform(
            work,
            |function, it| it.size(function) <= LARGEST_COPIES / 2 && !makes_call(function, it),
            |function, graph, it, facts| {
                let count = rounds(function, graph, it, facts).filter(|count| (1..=MOST_ROUNDS).contains(count))?;
                Some(count as usize).filter(|count| count * it.size(function) <= LARGEST_COPIES)
            },
            peel,
        )
}

/// Whether a loop tests a variable for a value that it has only in the first round, as `maximize` and `reduce` do.
fn has_flag(function: &Function, graph: &Graph, it: &Loop, facts: &Facts) -> bool {
    let tests =
        it.instructions(function).map(|value| &function.values[value]).filter(|it| it.op == Op::Branch(Test::Eq));
    let mut places = tests.filter_map(|test| function.blocks[it.head].params.iter().position(|&it| it == test.args[0]));
    places.any(|place| {
        let passed = |from: &BlockId| function.values[function.terminator(*from)].args[place];
        let mut firsts = graph.predecessors[it.head].iter().filter(|from| !it.latches.contains(from)).map(passed);
        let recurs = |first| it.latches.iter().map(passed).any(|next| facts.ty(next).overlaps(facts.ty(first)));
        firsts.all(|first| function.op(first).is_constant() && !recurs(first))
    })
}

pub fn start_flags(work: &mut Work) -> bool {
    work.unit.is_numeric()
        && super::transform(
            work,
            |function, it| it.size(function) <= LARGEST_COPIES / 2 && !makes_call(function, it),
            |function, graph, it, facts| has_flag(function, graph, it, facts).then_some(1),
            peel,
        )
}

pub fn start_objects(work: &mut Work) -> bool {
    let is_candidate =
        |function: &Function, it: &Loop| it.size(function) <= LARGEST_COPIES && wants_first_round_apart(function, it);
    super::transform(work, is_candidate, |_, _, _, _| Some(1), peel)
}

fn peel(function: &mut Function, it: &Loop, count: usize) {
    for _ in 0..count {
        let copy = Duplicate::new(function, it);
        for (block, contents) in function.blocks.iter_mut() {
            if contents.targets[..] == [it.head] && !it.blocks.contains(&block) {
                contents.targets[0] = copy.block(it.head);
            }
        }
        it.latches.iter().for_each(|&latch| function.blocks[copy.block(latch)].targets[0] = it.head);
        for &block in &it.blocks {
            let (rank, twin) = (function.blocks[block].rank, &mut function.blocks[copy.block(block)]);
            twin.insts.retain(|&value| function.values[value].op != Op::Poll);
            function.blocks[block].rank = std::mem::replace(&mut twin.rank, rank);
        }
        copy.finish(function, &[]);
    }
}
