//! Decides what a loop can do and test once, before it starts, instead of in every round.
//!
//! It follows the body in order. An operation moves out if its operands do not change and it is safe there. A test of
//! such operands moves out if one outcome is the expected one, and so does the check of an index that follows the
//! counter. The loop then keeps a plain copy, for when one of those tests fails.

use funcl_abi::slot;
use rustc_hash::FxHashSet;

use super::counted::{Counted, Slope};
use crate::middle::ast::{IfUnbound, Place, Primitive};
use crate::middle::ir::{BlockId, Condition, Function, Inst, Loop, Op, Test, TypeId, ValueId};
use crate::middle::passes::infer::Facts;
use crate::middle::types::{ALL_KINDS, Range, Type, class};

/// A loop whose counter stays within this needs no poll, if it calls nothing.
const SHORT_COUNTS: Range = Range::signed(58);
const MODEST_COUNTS: Range = Range::signed(34);

/// What happens before the loop, in order.
pub enum Step {
    Hoist(ValueId),
    Test(Condition),
    Is(ValueId, Type),
    /// The loop must have a round.
    Starts,
    /// The index of that check must be valid in every round. One that has no slope does not change.
    Bounds(ValueId, Option<Slope>),
}

/// How much a plan takes on. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Daring {
    /// Only what needs no test, and so no copy.
    Proved,
    Tests,
    /// Also that inlined functions keep their definitions, which holds if the loop calls nothing.
    Definitions,
    /// Also reads of slots and variables, if the loop is short as well.
    Reads,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The tests that inlined functions are current.
    pub guards: Vec<Condition>,
    /// The branches that then always take one side.
    pub decided: Vec<(BlockId, usize)>,
    pub counted: Option<Counted>,
    /// Whether it soon ends, so that it need not poll nor look at what other threads do.
    pub is_short: bool,
    /// Whether it calls a body that redefines nothing. That may take long, and may write anything.
    pub has_closed_call: bool,
    /// The values of the loop that do change.
    pub variant: FxHashSet<ValueId>,
    /// Roughly the instructions that the tests save in each round.
    pub saving: usize,
}

struct Planner<'a, 'b> {
    function: &'a Function,
    it: &'a Loop,
    facts: &'a mut Facts<'b>,
    daring: Daring,
    plan: Plan,
    /// Whether every whole round passes the present block.
    is_in_every_round: bool,
    /// Whether the first round may have ended before here, so that what the code takes on trust need not hold.
    may_have_left: bool,
    has_call: bool,
    has_read: bool,
}

/// Whether a block handles what the code around it takes to be rare.
pub fn is_rare(function: &Function, block: BlockId) -> bool {
    function.blocks[block].insts.iter().any(|&value| match function.op(value) {
        Op::Call(callee, _) | Op::TailCall(callee, _) => callee.is_rare(),
        op => matches!(op, Op::Trap(_) | Op::Primitive(Primitive::Routine(_))),
    })
}

impl Plan {
    pub fn new(function: &Function, it: &Loop, facts: &mut Facts, daring: Daring) -> Option<Plan> {
        let plan = Plan { variant: it.values(function), ..Plan::default() };
        facts.open_scope();
        let mut planner = Planner {
            function,
            it,
            facts,
            daring,
            plan,
            is_in_every_round: true,
            may_have_left: false,
            has_call: false,
            has_read: false,
        };
        let is_whole = planner.follow_blocks().is_some();
        let Planner { mut plan, has_call, has_read, .. } = planner;
        facts.leave();
        plan.is_short &= !has_call && !plan.has_closed_call;
        (is_whole && (plan.is_short || !has_read) && (!has_call || plan.guards.is_empty())).then_some(plan)
    }
}

impl Planner<'_, '_> {
    fn is_invariant(&self, value: ValueId) -> bool {
        !self.plan.variant.contains(&value)
    }

    fn is(&self, value: ValueId, ty: &Type) -> bool {
        self.facts.ty(value).is_subtype_of(ty)
    }

    /// Gives up on a loop that makes an ordinary call, which would cost more than all that can be saved.
    fn follow_blocks(&mut self) -> Option<()> {
        let (mut ahead, mut has_gone_round) = (FxHashSet::from_iter([self.it.head]), false);
        for &block in &self.it.blocks {
            if !ahead.remove(&block) {
                continue;
            }
            self.is_in_every_round = ahead.is_empty() && !has_gone_round;
            let (&last, insts) = self.function.blocks[block].insts.split_last()?;
            insts.iter().try_for_each(|&value| self.instruction(value))?;
            let side = self.terminator(block, &self.function.values[last]);
            self.plan.decided.extend(side.map(|side| (block, side)));
            let targets = self.function.blocks[block].targets.iter().enumerate();
            for (_, &target) in targets.filter(|&(index, _)| side.is_none_or(|side| side == index)) {
                if target == self.it.head {
                    has_gone_round = true;
                } else if self.it.blocks.contains(&target) {
                    ahead.insert(target);
                } else if side.is_some() {
                    return None;
                } else if block != self.it.head || self.plan.counted.is_none() {
                    self.may_have_left = true;
                }
            }
        }
        Some(())
    }

    /// Whether the first round is sure to get here, if the tests so far hold.
    fn is_certain(&self) -> bool {
        self.daring > Daring::Proved && self.is_in_every_round && !self.may_have_left
    }

    fn hoist(&mut self, value: ValueId) {
        self.plan.steps.push(Step::Hoist(value));
        self.plan.variant.remove(&value);
        self.facts.step(self.function, value);
    }

    /// Tests for the type before the loop unless it is known. Returns false if that cannot be done.
    fn expect_type(&mut self, value: ValueId, ty: &Type, saving: usize) -> bool {
        if !self.is(value, ty) && self.daring > Daring::Proved && self.facts.ty(value).overlaps(ty) {
            self.plan.steps.push(Step::Is(value, *ty));
            self.plan.saving += saving;
            self.facts.narrow(value, ty);
        }
        self.is(value, ty)
    }

    fn instruction(&mut self, value: ValueId) -> Option<()> {
        let inst = &self.function.values[value];
        let is_fixed = inst.args.iter().all(|&it| self.is_invariant(it));
        match inst.op {
            Op::Call(..) if !inst.op.may_redefine() => (self.plan.has_closed_call, self.may_have_left) = (true, true),
            Op::Call(callee, _) if !callee.is_rare() => return None,
            Op::Call(..)
            | Op::Primitive(Primitive::Foreign(_) | Primitive::CompareAndSwap(_))
            | Op::GlobalFunction(_) => {
                (self.has_call, self.may_have_left) = (true, true);
            }
            Op::Special { symbol: Some(_), .. } if self.may_read() && !self.sets_specials() => {
                self.hoist(value);
                self.plan.steps.push(Step::Is(value, Type::ANY.without(&Type::of(class::UNBOUND))));
                (self.has_read, self.plan.saving) = (true, self.plan.saving + 3);
            }
            Op::Special { if_unbound: IfUnbound::Ask, .. } => self.has_call = true,
            Op::Check(ty, ..) if is_fixed => {
                let is_hoisted = self.is(inst.args[0], self.function.ty(ty))
                    || self.is_in_every_round && self.expect_type(inst.args[0], self.function.ty(ty), 2);
                self.may_have_left |= !is_hoisted;
            }
            Op::Assume(_) if is_fixed && (self.is_certain() || self.is_of_captured(value)) => self.hoist(value),
            Op::Primitive(Primitive::CheckIndex { checked: true }) => {
                let is_hoisted = self.check_index(value);
                self.may_have_left |= !is_hoisted && self.is_invariant(inst.args[1]);
            }
            Op::Primitive(primitive) if is_fixed && self.is_safe_anywhere(primitive, &inst.args) => self.hoist(value),
            Op::Primitive(Primitive::Get(place @ (Place::InstanceSlot | Place::InstanceDouble | Place::Slot(_))))
                if is_fixed && self.may_read() && !self.may_change(place, inst) =>
            {
                self.hoist(value);
                (self.has_read, self.plan.saving) = (true, self.plan.saving + 1);
            }
            Op::Primitive(Primitive::Add | Primitive::Subtract | Primitive::Multiply | Primitive::Divide) => {
                self.expect_doubles(&inst.args);
            }
            _ => {}
        }
        Some(())
    }

    /// Whether it is the assumption that comes with the read of a closure's variable.
    fn is_of_captured(&self, assumption: ValueId) -> bool {
        let read = self.function.values[assumption].args[0];
        matches!(self.function.op(read), Op::Primitive(Primitive::Get(Place::Fixed(_))))
            && self.function.op(self.function.values[read].args[0]) == Op::Closure
            && assumption.as_u32() == read.as_u32() + 1
    }

    fn may_read(&self) -> bool {
        self.daring == Daring::Reads && self.is_certain()
    }

    fn sets_specials(&self) -> bool {
        self.it.instructions(self.function).map(|it| self.function.op(it)).any(|op| {
            matches!(op, Op::Bind(..) | Op::Primitive(Primitive::Set(Place::SymbolValue | Place::SymbolSlot(_))))
        })
    }

    fn may_change(&self, place: Place, read: &Inst) -> bool {
        let index = |args: &[ValueId], at: usize| args.get(at).and_then(|&it| self.function.integer(it));
        self.it.instructions(self.function).map(|it| &self.function.values[it]).any(|other| {
            other.op == Op::Primitive(Primitive::Set(place))
                && index(&read.args, 1).zip(index(&other.args, 2)).is_none_or(|(read, written)| read == written)
        })
    }

    /// Whether an operation cannot fail and reads nothing that changes, given only what is known before the loop. It must
    /// also be quick, unless the first round would do it anyway.
    fn is_safe_anywhere(&self, primitive: Primitive, args: &[ValueId]) -> bool {
        use Primitive::*;
        let simple_headers = Type { simple_headers: ALL_KINDS, ..Type::EMPTY };
        let is_below_rank = |axis| {
            self.function.integer(axis).zip(self.facts.ty(args[0]).rank).is_some_and(|(axis, rank)| axis < rank.into())
        };
        match primitive {
            VectorLength => self.is(args[0], &Type::vectors(ALL_KINDS)),
            Get(Place::ArrayData) => self.is(args[0], &simple_headers),
            Get(Place::ArrayDimension) => self.is(args[0], &simple_headers) && is_below_rank(args[1]),
            Get(Place::Fixed(slot::function::CAPTURED..)) => self.function.op(args[0]) == Op::Closure,
            Add | Subtract | Multiply | Negate | Logand | Logior | Logxor => {
                let quick = if self.is_certain() { Range::ALL } else { Range::SIGNED_WORD };
                args.iter().all(|&it| self.is(it, &Type::integers(quick)))
            }
            _ => false,
        }
    }

    /// An undeclared number that meets a double is most likely one too.
    fn expect_doubles(&mut self, args: &[ValueId]) {
        let is_inexact =
            |ty: &Type| ty.overlaps(&Type::DOUBLE) && ty.is_subtype_of(&Type::of(class::DOUBLE | class::COMPLEX));
        for (value, other) in [(args[0], args[1]), (args[1], args[0])] {
            if self.is_invariant(value)
                && Type::RATIONAL.is_subtype_of(self.facts.ty(value))
                && is_inexact(self.facts.ty(other))
            {
                self.expect_type(value, &Type::DOUBLE, 16);
            }
        }
    }

    /// Returns whether the check is needless in the loop.
    fn check_index(&mut self, check: ValueId) -> bool {
        let args = &self.function.values[check].args;
        let (index, bound, mut terms) = (args[1], args[2], Vec::new());
        let is_own_bound = self.plan.counted.is_some_and(|it| {
            (it.counter, it.bound, it.is_inclusive) == (index, bound, false)
                && it.rises()
                && self.facts.ty(index).integers.low >= 0
        });
        if is_own_bound || self.is_invariant(bound) && self.is_invariant(index) && self.facts.is_within_bounds(args) {
            return true;
        }
        if self.daring == Daring::Proved || !self.is_in_every_round || !self.is_invariant(bound) {
            return false;
        }
        let slope =
            self.plan.counted.and_then(|it| it.slope(self.function, index, &|it| self.is_invariant(it), &mut terms));
        if self.is_invariant(index) {
            terms = vec![index];
        } else if slope.is_none() {
            return false;
        }
        if !terms
            .into_iter()
            .all(|term| self.is(term, &Type::INTEGER) && slope.is_some() || self.expect_type(term, &Type::FIXNUM, 1))
        {
            return false;
        }
        self.plan.steps.push(Step::Bounds(check, slope));
        self.plan.saving += 2;
        self.plan.is_short |= slope == Some(Slope::One);
        if slope.is_none() {
            self.facts.conclude(self.function, check);
        }
        true
    }

    /// Returns the side that a branch will always take.
    fn terminator(&mut self, block: BlockId, last: &Inst) -> Option<usize> {
        let Op::Branch(test) = last.op else { return None };
        if !last.args.iter().all(|&it| self.is_invariant(it)) {
            if block == self.it.head {
                self.count();
            }
            return None;
        }
        if let Some(holds) = self.facts.decide(self.function, test, &last.args) {
            return Some(usize::from(!holds));
        }
        let condition = |holds| Condition::new(test, &last.args, holds);
        let is_rare = [0, 1].map(|side| is_rare(self.function, self.function.blocks[block].targets[side]));
        match test {
            Test::IsCurrent(..) if self.daring >= Daring::Definitions => {
                if !self.plan.guards.contains(&condition(true)) {
                    self.plan.guards.push(condition(true));
                }
                self.plan.saving += 12;
                Some(0)
            }
            Test::Is(ty, _) if self.daring > Daring::Proved && (is_rare[0] != is_rare[1] || self.is_first_kind(ty)) => {
                self.plan.steps.push(Step::Test(condition(!is_rare[0])));
                self.plan.saving += 3;
                self.facts.learn(self.function, test, &last.args, !is_rare[0]);
                Some(usize::from(is_rare[0]))
            }
            _ => None,
        }
    }

    /// An access that tells kinds of vectors apart tests for the likeliest first. The library meets them all.
    fn is_first_kind(&self, tested: TypeId) -> bool {
        self.facts.unit.notes.is_some() && self.function.ty(tested).vector_kind().is_some()
    }

    fn count(&mut self) {
        let counted = Counted::of(self.function, self.it, self.facts, |it| self.is_invariant(it));
        let Some(counted) = counted.filter(|it| self.expect_type(it.bound, &Type::FIXNUM, 1)) else { return };
        self.plan.counted = Some(counted);
        self.plan.steps.extend((self.daring > Daring::Proved).then_some(Step::Starts));
        let (counter, bound) = (self.facts.ty(counted.counter).integers, self.facts.ty(counted.bound).integers);
        let rounds =
            if counted.rises() { Range::new(counter.low, bound.high) } else { Range::new(bound.low, counter.high) };
        let is_length = rounds.is_within(SHORT_COUNTS) && rounds.high.abs_diff(Range::INDEX.high) < 1 << 33;
        self.plan.is_short = is_length || rounds.is_within(MODEST_COUNTS);
    }
}
