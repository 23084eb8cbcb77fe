//! Puts a kernel before a counted loop over numbers. The kernel does most of the rounds on vectors, and the
//! loop does the rest. The results are the same bit for bit, so floats are summed in order.

mod arithmetic;
mod body;
mod carried;
mod entrance;
mod folds;
mod linear;
mod masks;
mod operands;
mod ranges;
mod slots;
mod streams;

use self::body::{Body, Builder, State};
use self::carried::Carried;
use self::linear::{Linear, Role};
use self::masks::Mask;
use self::streams::Order;
use super::counted::Counted;
use crate::middle::ast::{Place, Primitive};
use crate::middle::ir::kernel::{Kernel, Lane, Operation, Step, Width};
use crate::middle::ir::{FloatOp, Function, Graph, Loop, Op, ValueId};
use crate::middle::passes::Work;
use crate::middle::passes::dead_code::live_values;
use crate::middle::passes::infer::Facts;
use crate::middle::types::Type;

const LARGEST_LOOP: usize = 300;

struct Plan {
    counted: Counted,
    body: Body,
    /// The types of the head's parameters.
    types: Vec<Type>,
}

/// The vector and the index of each element that a loop reads or writes, and whether it writes.
fn accessed<'a>(function: &'a Function, it: &'a Loop) -> impl Iterator<Item = (ValueId, ValueId, bool)> + 'a {
    it.instructions(function).filter_map(|value| match (function.op(value), &function.values[value].args[..]) {
        (Op::Primitive(Primitive::Get(Place::Element { .. })), &[vector, index]) => Some((vector, index, false)),
        (Op::Primitive(Primitive::Set(Place::Element { .. })), &[_, vector, index]) => Some((vector, index, true)),
        _ => None,
    })
}

pub fn run(work: &mut Work) -> bool {
    let is_numeric = work.unit.is_numeric();
    let is_candidate = |function: &Function, it: &Loop| {
        it.blocks.len() > 1
            && it.size(function) <= LARGEST_LOOP
            && (is_numeric || accessed(function, it).next().is_some())
            && !it.instructions(function).any(|value| matches!(function.op(value), Op::Call(it, _) if !it.is_rare()))
    };
    !work.unit.is_routine && super::transform(work, is_candidate, plan, entrance::add)
}

fn repays(kernel: &Kernel) -> bool {
    let gain = |step: &Step| match step {
        Step::Store(..) | Step::StoreIf(..) | Step::Fold { lane: Lane::Bytes(_), .. } => 4,
        // Without enough of these, a chain of additions takes longer than all the rest.
        Step::Compute(_, Operation::Float(FloatOp::Divide | FloatOp::Sqrt, _), ..) => 4,
        step => usize::from(matches!(step, Step::Compute(_, Operation::Float(..), ..))),
    };
    let has_effect = |step: &Step| matches!(step, Step::Store(..) | Step::StoreIf(..) | Step::Fold { .. });
    kernel.repeated.iter().any(has_effect) && kernel.repeated.iter().map(gain).sum::<usize>() >= 4
}

fn plan(function: &Function, graph: &Graph, it: &Loop, facts: &mut Facts) -> Option<Plan> {
    let (variant, head) = (it.values(function), &function.blocks[it.head]);
    let counted = Counted::of(function, it, facts, |value| !variant.contains(&value))?;
    let step = i32::try_from(counted.step.single()?).ok()?;
    let is_idle = |&value: &ValueId| matches!(function.op(value), Op::Assume(_) | Op::Branch(_));
    let [latch] = it.latches[..] else { return None };
    (facts.ty(counted.bound).is_subtype_of(&Type::INTEGER) && head.insts.iter().all(is_idle)).then_some(())?;

    let role = |value| match value {
        _ if value == counted.counter => Role::Counter,
        _ if variant.contains(&value) => Role::Other,
        _ => Role::Term,
    };
    let (mut widest, mut moves) = (1, Vec::new());
    for (vector, index, writes) in accessed(function, it) {
        widest = widest.max(Lane::of(facts.ty(vector).vector_kind()?)?.bytes());
        moves.push((writes, Linear::of(function, index, &role)?.slope.signum() * step.signum()));
    }
    // The lanes go up through what is written.
    let is_reversed = moves.into_iter().filter(|it| it.1 != 0).max().is_some_and(|it| it.1 < 0);

    let nexts = &function.values[function.terminator(latch)].args;
    let live = &live_values(function, graph);
    let others = (0..nexts.len()).filter(|&place| place != counted.place && live[head.params[place]]);
    let carried =
        &others.map(|place| Carried::find(function, graph, it, place, nexts[place])).collect::<Option<Vec<_>>>()?;

    let (types, start) = (head.params.iter().map(|&param| *facts.ty(param)).collect(), facts.now());
    let body = [1, 2, 4, 8].into_iter().filter(|&bytes| bytes >= widest).map(Width).find_map(|width| {
        let (order, state) = (Order { rounds: width.rounds().into(), step, is_reversed }, State::default());
        let (variant, mask) = (&variant, Mask::All);
        Builder { function, it, facts, start, width, order, counted, variant, live, carried, mask, state }.build(graph)
    });
    body.filter(|body| repays(&body.kernel)).map(|body| Plan { counted, body, types })
}
