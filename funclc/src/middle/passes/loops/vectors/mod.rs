//! Puts a kernel before a counted loop over specialised arrays. The kernel does most of the rounds on vectors, and the
//! loop does the rest. The results are the same bit for bit, so floats are summed in order.

mod arithmetic;
mod body;
mod folds;
mod masks;
mod slots;
mod streams;

use rustc_hash::FxHashSet;

use self::body::{Body, Builder, Scalar, State, lane_of};
use self::folds::Carried;
use self::masks::Mask;
use super::counted::{Counted, add_constant};
use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::kernel::{Fold, Lane, Step};
use crate::middle::ir::{BlockId, Comparison, Condition, FloatOp, Function, Graph, Loop, Op, Repr, ValueId};
use crate::middle::passes::Work;
use crate::middle::passes::infer::Facts;
use crate::middle::types::{Range, Type};

const LARGEST_LOOP: usize = 200;
/// So many terms of an exact sum fit a word.
const MOST_TERMS: i128 = 1 << 27;
/// The counters that a double holds exactly.
const EXACT_COUNTS: Range = Range::signed(53);

struct Plan {
    counted: Counted,
    variant: FxHashSet<ValueId>,
    carried: Option<Carried>,
    /// The place of what is carried among the parameters of the head.
    other: usize,
    body: Body,
    /// The types of the head's parameters.
    types: Vec<Type>,
}

/// The vectors whose elements a loop reads or writes.
fn accessed<'a>(function: &'a Function, it: &'a Loop) -> impl Iterator<Item = ValueId> + 'a {
    it.instructions(function).filter_map(|value| match function.op(value) {
        Op::Primitive(Primitive::Get(Place::Element { .. })) => Some(function.values[value].args[0]),
        Op::Primitive(Primitive::Set(Place::Element { .. })) => Some(function.values[value].args[1]),
        _ => None,
    })
}

pub fn run(work: &mut Work) -> bool {
    let is_candidate = |function: &Function, it: &Loop| {
        it.blocks.len() > 1
            && it.size(function) <= LARGEST_LOOP
            && it.exits(function).all(|(block, _)| block == it.head)
            && accessed(function, it).next().is_some()
    };
    !work.unit.is_routine && super::transform(work, is_candidate, plan, apply)
}

/// The lanes that may hold every element and what is carried, narrowest first.
fn possible_lanes(function: &Function, it: &Loop, facts: &Facts, carried: Option<Carried>) -> Option<Vec<Lane>> {
    let lanes = accessed(function, it).map(|vector| lane_of(facts.ty(vector).vector_kind()?));
    let widest = lanes.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|lane| lane.bytes())?;
    let is = |carried: Carried, ty| facts.ty(carried.variable).is_subtype_of(ty);
    let least_bits = match (widest, carried) {
        (Lane::Single | Lane::Double, None) => return Some(vec![widest]),
        (Lane::Double, Some(sum @ Carried { fold: Fold::Sum, mask: None, .. })) => {
            return (is(sum, &Type::DOUBLE) && function.values[sum.step].args[0] == sum.variable)
                .then_some(vec![widest]);
        }
        (Lane::Bytes(_), None) => 0,
        (Lane::Bytes(_), Some(carried)) if is(carried, &Type::INTEGER) => match carried.fold {
            Fold::Sum => carried.mask.map_or(64, i128::count_ones),
            Fold::Least | Fold::Most => 0,
        },
        _ => return None,
    };
    let is_wide_enough = |lane: &Lane| lane.bytes() >= widest.bytes() && 8 * lane.bytes() as u32 >= least_bits;
    Some([1, 2, 4, 8].map(Lane::Bytes).into_iter().filter(is_wide_enough).collect())
}

fn repays(body: &Body) -> bool {
    let cost = |step: &Step| match step {
        Step::Float(FloatOp::Divide | FloatOp::Sqrt, ..) => 4,
        step => usize::from(matches!(step, Step::Float(..))),
    };
    let steps = &body.kernel.steps;
    match (steps.iter().any(|step| matches!(step, Step::Fold(..))), body.kernel.lane) {
        (false, _) => steps.iter().any(|step| matches!(step, Step::Store(..) | Step::StoreIf(..))),
        (true, Lane::Bytes(_)) => true,
        // Otherwise the chain of additions takes longer than all the rest.
        (true, _) => steps.iter().map(cost).sum::<usize>() >= 4,
    }
}

fn plan(function: &Function, graph: &Graph, it: &Loop, facts: &mut Facts) -> Option<Plan> {
    let (variant, head) = (it.values(function), &function.blocks[it.head]);
    let counted = Counted::of(function, it, facts, |value| !variant.contains(&value))?;
    let are_fixnums = facts.ty(counted.bound).is_subtype_of(&Type::FIXNUM)
        && facts.ty(counted.counter).integers.low >= Range::FIXNUM.low;
    let is_idle = |&value: &ValueId| matches!(function.op(value), Op::Assume(_) | Op::Branch(_));
    let [latch] = it.latches[..] else { return None };
    if counted.step.single() != Some(1) || !are_fixnums || !head.insts.iter().all(is_idle) {
        return None;
    }
    let nexts = &function.values[function.terminator(latch)].args;
    let insts = || graph.order.iter().flat_map(|&block| &function.blocks[block].insts);
    let is_used = |&place: &usize| insts().any(|&user| function.values[user].args.contains(&head.params[place]));
    let (carried, other) =
        match (0..nexts.len()).filter(|&place| place != counted.place).filter(is_used).collect::<Vec<_>>()[..] {
            [] => (None, counted.place),
            [place] => (Some(Carried::find(function, graph, it, head.params[place], nexts[place])?), place),
            _ => return None,
        };
    let (types, start) = (head.params.iter().map(|&param| *facts.ty(param)).collect(), facts.now());
    let body = possible_lanes(function, it, facts, carried)?.into_iter().find_map(|lane| {
        let (variant, mask, state) = (&variant, Mask::All, State::default());
        Builder { function, facts, start, lane, counted, variant, carried, mask, state }.build(graph, it)
    });
    body.filter(repays).map(|body| Plan { counted, variant, carried, other, body, types })
}

fn compute(function: &mut Function, block: BlockId, primitive: Primitive, args: &[ValueId]) -> ValueId {
    function.append(block, Op::Primitive(primitive), Repr::Tagged, args)
}

fn apply(function: &mut Function, it: &Loop, Plan { counted, variant, carried, other, body, types }: Plan) {
    let (mut block, starts) = it.add_entrance(function);
    let require = |function: &mut Function, block: &mut BlockId, condition: Condition| {
        *block = function.require(*block, &condition, it.head, &starts);
    };
    let (lane, first) = (body.kernel.lane, starts[counted.place]);
    let end = add_constant(function, block, counted.bound, counted.is_inclusive.into());
    let count = compute(function, block, Primitive::Subtract, &[end, first]);
    let [least, most, zero] = [lane.count() as i128, MOST_TERMS, 0].map(|it| function.constant(Constant::Integer(it)));
    require(function, &mut block, Condition::compare(Comparison::LessOrEqual, least, count));
    let mut bounded = Vec::new();
    if body.scalars.iter().any(|scalar| matches!(scalar, Scalar::Counter(_))) {
        bounded.extend([(first, EXACT_COUNTS), (end, EXACT_COUNTS)]);
    }
    if let Some((allowed, terms)) = body.sum_ranges {
        require(function, &mut block, Condition::compare(Comparison::LessOrEqual, count, most));
        for extreme in [terms.low.min(0), terms.high.max(0)].into_iter().filter(|_| allowed != Range::ALL) {
            let extreme = function.constant(Constant::Integer(extreme));
            let total = compute(function, block, Primitive::Multiply, &[count, extreme]);
            bounded.push((compute(function, block, Primitive::Add, &[starts[other], total]), allowed));
        }
    }
    for (value, range) in bounded {
        let condition = function.is(value, &Type::integers(range));
        require(function, &mut block, condition);
    }

    // The lanes of a sum of integers start as zero, and those of any other fold as the variable.
    let is_added = carried.is_some_and(|it| it.fold == Fold::Sum) && lane != Lane::Double;
    let mut args = vec![first, end];
    for &(vector, index) in &body.streams {
        args.extend([vector, counted.index_at(function, block, index, zero, &|value| !variant.contains(&value))]);
    }
    args.extend(body.scalars.iter().map(|&scalar| match scalar {
        Scalar::Invariant(value) => value,
        Scalar::Counter(offset) => add_constant(function, block, first, offset.into()),
        Scalar::Constant(constant) => function.constant(constant),
        Scalar::Fold if is_added => zero,
        Scalar::Fold => starts[other],
    }));
    let (kernel, mut params) = (function.kernels.push(body.kernel), starts.clone());
    params[counted.place] = function.append(block, Op::Kernel(kernel), Repr::Tagged, &args);
    if let Some(carried) = carried {
        params[other] = function.append(block, Op::KernelFold(kernel), Repr::Tagged, &[]);
        if is_added {
            params[other] = compute(function, block, Primitive::Add, &[starts[other], params[other]]);
        }
        // The kernel may have done nothing, and then the mask must not be applied.
        if let Some(mask) = carried.mask {
            require(function, &mut block, Condition::compare(Comparison::Less, first, params[counted.place]));
            let mask = function.constant(Constant::Integer(mask));
            params[other] = compute(function, block, Primitive::Logand, &[params[other], mask]);
        }
    }
    for (&value, ty) in params.iter().zip(&types) {
        let ty = function.intern_type(ty);
        function.append(block, Op::Assume(ty), Repr::None, &[value]);
    }
    function.append_jump(block, it.head, &params);
}
