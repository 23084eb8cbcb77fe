//! Moves work and tests out of loops, as a [`Plan`] says.

use super::counted::Slope;
use super::plan::{Daring, Plan, Step};
use crate::middle::ast::{Constant, IfUnbound, Primitive};
use crate::middle::ir::{BlockId, Comparison, Condition, Function, Loop, Op, ValueId};
use crate::middle::passes::Work;
use crate::middle::passes::duplicate::{Duplicate, decide_branch, test_first};

const LARGEST_LOOP: usize = 2500;
/// A copy must save an instruction in each round for so many that it takes.
const INSTRUCTIONS_PER_SAVING: usize = 20;

pub fn run(work: &mut Work) -> bool {
    let is_routine = work.unit.is_routine;
    super::transform(
        work,
        |function, it| !is_routine && it.size(function) <= LARGEST_LOOP,
        |function, _, it, facts| {
            let repays = |plan: &Plan| plan.saving > 1 && plan.saving * INSTRUCTIONS_PER_SAVING >= it.size(function);
            let mut tested = [Daring::Reads, Daring::Definitions, Daring::Tests].into_iter();
            let tested = tested.find_map(|daring| Plan::new(function, it, facts, daring)).filter(repays);
            let proved = || Plan::new(function, it, facts, Daring::Proved).filter(|plan| !plan.steps.is_empty());
            tested.or_else(proved)
        },
        apply,
    )
}

/// The code before a loop, as it is being written.
struct Entrance<'a> {
    function: &'a mut Function,
    block: BlockId,
    /// What the loop's variables start as.
    params: Vec<ValueId>,
    /// The head of the plain copy.
    plain: BlockId,
}

impl Entrance<'_> {
    fn require(&mut self, condition: &Condition) {
        self.block = self.function.require(self.block, condition, self.plain, &self.params);
    }

    fn check_bounds(&mut self, plan: &Plan, check: ValueId, slope: Option<Slope>) {
        let (index, bound) = (self.function.values[check].args[1], self.function.values[check].args[2]);
        let (mut least, mut most) = (vec![index], vec![index]);
        if let (Some(slope), Some(counted)) = (slope, plan.counted) {
            let first = self.params[counted.place];
            let ends = [first, counted.last(self.function, self.block, first)];
            let is_invariant = |value| !plan.variant.contains(&value);
            let mut ends = ends.map(|at| counted.index_at(self.function, self.block, index, at, &is_invariant));
            if !counted.rises() {
                ends.reverse();
            }
            (least, most) =
                if slope == Slope::One { (vec![ends[0]], vec![ends[1]]) } else { (ends.into(), ends.into()) };
        }
        let zero = self.function.constant(Constant::Integer(0));
        least.into_iter().for_each(|index| self.require(&Condition::compare(Comparison::LessOrEqual, zero, index)));
        most.into_iter().for_each(|index| self.require(&Condition::compare(Comparison::Less, index, bound)));
        self.function.values[check].op = Op::Primitive(Primitive::CheckIndex { checked: false });
    }
}

fn apply(function: &mut Function, it: &Loop, plan: Plan) {
    let copy = (plan.saving > 0).then(|| Duplicate::new(function, it));
    let (block, params) = it.add_entrance(function);
    let plain = copy.as_ref().map_or(it.head, |copy| copy.block(it.head));
    let (mut entrance, mut hoisted) = (Entrance { function, block, params, plain }, Vec::new());
    plan.guards.iter().for_each(|guard| entrance.require(guard));
    for step in &plan.steps {
        match *step {
            Step::Hoist(value) => {
                if let Op::Special { if_unbound, .. } = &mut entrance.function.values[value].op {
                    *if_unbound = IfUnbound::Marker;
                }
                entrance.function.blocks[entrance.block].insts.push(value);
                hoisted.push((entrance.block, value));
            }
            Step::Test(ref condition) => entrance.require(condition),
            Step::Is(value, ref ty) => {
                let condition = entrance.function.is(value, ty);
                entrance.require(&condition);
            }
            Step::Starts => {
                let counted = plan.counted.expect("the loop is counted");
                entrance.require(&counted.starts(entrance.params[counted.place]));
            }
            Step::Bounds(check, slope) => entrance.check_bounds(&plan, check, slope),
        }
    }
    let Entrance { block, params, .. } = entrance;
    function.append_jump(block, it.head, &params);
    let drops_polls = plan.is_short && copy.is_some();
    for &block in &it.blocks {
        let stays =
            |value: &ValueId| plan.variant.contains(value) && !(drops_polls && function.values[*value].op == Op::Poll);
        function.blocks[block].insts.retain(stays);
    }
    plan.decided.iter().for_each(|&(block, side)| decide_branch(function, block, side));
    let Some(mut copy) = copy else { return };
    if !plan.guards.is_empty()
        && !plan.steps.iter().any(|it| matches!(it, Step::Test(_) | Step::Is(..) | Step::Bounds(..)))
    {
        crate::middle::passes::stretches::guards::call_instead(
            function,
            it.blocks.iter().map(|&block| copy.block(block)),
        );
    }
    if !plan.is_short && !plan.guards.is_empty() {
        let counter = plan
            .counted
            .filter(|it| !plan.has_closed_call && matches!(it.step.single(), Some(1 | -1)))
            .map(|it| it.counter);
        let rest = test_first(function, it.head, &plan.guards, counter, plain);
        copy.continue_block(function, rest);
    }
    copy.finish(function, &hoisted);
}
