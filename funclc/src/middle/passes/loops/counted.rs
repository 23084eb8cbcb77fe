//! Loops that step a counter towards a bound, and the indices that follow the counter.

use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::{BlockId, Comparison, Condition, Function, Loop, Op, Repr, Test, ValueId};
use crate::middle::passes::infer::Facts;
use crate::middle::types::{Range, Type};

/// How far the computation of an index is followed back.
const DEEPEST_INDEX: u32 = 6;

/// A loop whose head ends by comparing an integer parameter with a value that the loop does not change.
#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: ValueId,
    /// Its place among the parameters of the head.
    pub place: usize,
    pub bound: ValueId,
    /// What is added in each round. It has one sign.
    pub step: Range,
    /// Whether there is a round in which the counter is the bound.
    pub is_inclusive: bool,
}

/// How an index moves as the counter grows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slope {
    /// By just as much.
    One,
    /// By the same amount in each round.
    Other,
}

impl Counted {
    /// The caller must see to it that the bound is an integer.
    pub fn of(
        function: &Function,
        it: &Loop,
        facts: &Facts,
        is_invariant: impl Fn(ValueId) -> bool,
    ) -> Option<Counted> {
        let (head, test) = (&function.blocks[it.head], &function.values[function.terminator(it.head)]);
        let (Op::Branch(Test::Numbers(comparison, _)), &[left, right]) = (test.op, &test.args[..]) else { return None };
        let stays_if_true = it.blocks.contains(&head.targets[0]);
        let (counter, bound) = if is_invariant(right) { (left, right) } else { (right, left) };
        let place = head.params.iter().position(|&param| param == counter)?;
        let mut nexts = it.latches.iter().map(|&latch| function.values[function.terminator(latch)].args[place]);
        let next = &function.values[nexts.next().filter(|&first| nexts.all(|other| other == first))?];
        let step = match (next.op, &next.args[..]) {
            (Op::Primitive(Primitive::Add), &[old, step] | &[step, old]) if old == counter && is_invariant(step) => {
                facts.ty(step).as_range()?
            }
            (Op::Primitive(Primitive::Subtract), &[old, step]) if old == counter && is_invariant(step) => {
                facts.ty(step).as_range()?.negated()
            }
            _ => return None,
        };
        let is_lower = (counter == left) == stays_if_true;
        let goes_towards_bound = match comparison {
            Comparison::Equal => !stays_if_true && matches!(step.single(), Some(1 | -1)),
            _ => {
                if is_lower {
                    step.low > 0
                } else {
                    step.high < 0
                }
            }
        };
        let is_inclusive = comparison != Comparison::Equal && (comparison == Comparison::LessOrEqual) == stays_if_true;
        let leaves_here = stays_if_true != it.blocks.contains(&head.targets[1]);
        (leaves_here && goes_towards_bound && is_invariant(bound) && facts.ty(counter).is_subtype_of(&Type::INTEGER))
            .then_some(Counted { counter, place, bound, step, is_inclusive })
    }

    pub fn rises(&self) -> bool {
        self.step.low > 0
    }

    /// Whether the loop has a round at all, if the counter starts as `first`.
    pub fn starts(&self, first: ValueId) -> Condition {
        let comparison = if self.is_inclusive { Comparison::LessOrEqual } else { Comparison::Less };
        let (low, high) = if self.rises() { (first, self.bound) } else { (self.bound, first) };
        Condition::compare(comparison, low, high)
    }

    /// Computes a value that the counter of no round is beyond. With a constant step, it is that of the last round.
    pub fn last(&self, function: &mut Function, block: BlockId, first: ValueId) -> ValueId {
        let back = if self.is_inclusive { 0 } else { -self.step.low.signum() };
        let farthest = add_constant(function, block, self.bound, back);
        let Some(step) = self.step.single().filter(|step| step.abs() > 1) else { return farthest };
        let step = function.constant(Constant::Integer(step));
        let mut compute = |it, args: [ValueId; 2]| function.append(block, Op::Primitive(it), Repr::Tagged, &args);
        let span = compute(Primitive::Subtract, [farthest, first]);
        let excess = compute(Primitive::Mod, [span, step]);
        compute(Primitive::Subtract, [farthest, excess])
    }

    /// How an index depends on the counter, if that is linearly. The other values that it is made of are added to `terms`.
    pub fn slope(
        &self,
        function: &Function,
        index: ValueId,
        is_invariant: &impl Fn(ValueId) -> bool,
        terms: &mut Vec<ValueId>,
    ) -> Option<Slope> {
        let (mut value, mut slope) = (index, Slope::One);
        for _ in 0..DEEPEST_INDEX {
            if value == self.counter {
                return Some(slope);
            }
            let inst = &function.values[value];
            let (Op::Primitive(operation), &[left, right]) = (inst.op, &inst.args[..]) else { return None };
            let (variant, term) = if is_invariant(right) { (left, right) } else { (right, left) };
            match operation {
                _ if !is_invariant(term) || is_invariant(variant) => return None,
                Primitive::Add => {}
                Primitive::Subtract if variant == left => {}
                Primitive::Subtract | Primitive::Multiply => slope = Slope::Other,
                _ => return None,
            }
            terms.push(term);
            value = variant;
        }
        None
    }

    /// Computes in `block` what an index that has a slope is when the counter is `at`.
    pub fn index_at(
        &self,
        function: &mut Function,
        block: BlockId,
        index: ValueId,
        at: ValueId,
        is_invariant: &impl Fn(ValueId) -> bool,
    ) -> ValueId {
        if index == self.counter || is_invariant(index) {
            return if index == self.counter { at } else { index };
        }
        let inst = function.values[index].clone();
        let args: Vec<_> = inst.args.iter().map(|&it| self.index_at(function, block, it, at, is_invariant)).collect();
        function.append(block, inst.op, Repr::Tagged, &args)
    }
}

pub fn add_constant(function: &mut Function, block: BlockId, value: ValueId, number: i128) -> ValueId {
    let constant = function.constant(Constant::Integer(number));
    if number == 0 {
        value
    } else {
        function.append(block, Op::Primitive(Primitive::Add), Repr::Tagged, &[value, constant])
    }
}
