//! The code before a loop that tests whether its kernel may run, runs it, and takes its results into the loop.

use super::Plan;
use super::body::{Limit, Scalar};
use super::folds::Total;
use super::linear::Linear;
use super::streams::Element;
use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::kernel::{Fold, Lane};
use crate::middle::ir::{Binary, BlockId, Comparison, Condition, Function, Loop, Op, Repr, Test, ValueId};
use crate::middle::passes::loops::counted::{Counted, add_constant};
use crate::middle::types::{Range, Type};

/// The counters that a kernel takes. What it adds to one gives a fixnum.
const COUNTS: Range = Range::signed(60);
/// So many terms of an exact sum fit a word, and so many rounds need no poll.
const MODEST_COUNTS: Range = Range { low: 1, high: 1 << 29 };

/// Each is of all the rounds that the kernel may do.
#[derive(Clone, PartialEq, Eq)]
pub enum Requirement {
    Within(Linear, Range),
    /// It is natural, and below that integer.
    Below(Linear, ValueId),
    /// The vector has that element.
    Valid(Element),
    /// The two are never the same element, whichever round each is of.
    Disjoint([Element; 2]),
    /// Either the vectors differ, or `lead` is outside the range.
    Apart {
        vectors: [ValueId; 2],
        lead: Linear,
        harmful: Range,
    },
}

struct Entrance<'a> {
    function: &'a mut Function,
    block: BlockId,
    head: BlockId,
    /// What the loop's variables start as.
    starts: Vec<ValueId>,
    /// The least counter of a round and the greatest.
    counters: [ValueId; 2],
}

fn less(left: ValueId, right: ValueId) -> Condition {
    Condition::compare(Comparison::Less, left, right)
}

fn at_most(left: ValueId, right: ValueId) -> Condition {
    Condition::compare(Comparison::LessOrEqual, left, right)
}

fn not(condition: Condition) -> Condition {
    Condition { holds: !condition.holds, ..condition }
}

impl Entrance<'_> {
    fn integer(&mut self, number: impl Into<i128>) -> ValueId {
        self.function.constant(Constant::Integer(number.into()))
    }

    fn compute(&mut self, primitive: Primitive, args: &[ValueId]) -> ValueId {
        self.function.append(self.block, Op::Primitive(primitive), Repr::Tagged, args)
    }

    fn require(&mut self, condition: Condition) {
        self.block = self.function.require(self.block, &condition, self.head, &self.starts);
    }

    fn require_within(&mut self, value: ValueId, range: Range) {
        let condition = self.function.is(value, &Type::integers(range));
        self.require(condition);
    }

    /// Requires that the vectors differ, or else what `otherwise` does.
    fn require_if_same(&mut self, vectors: [ValueId; 2], otherwise: impl FnOnce(&mut Self, BlockId)) {
        let passed = self.function.add_block_beside(self.block);
        if vectors[0] != vectors[1] {
            self.block = self.function.require(self.block, &Condition::new(Test::Eq, &vectors, true), passed, &[]);
        }
        otherwise(self, passed);
        self.function.append_jump(self.block, passed, &[]);
        self.block = passed;
    }

    fn extreme(&mut self, is_most: bool, one: ValueId, other: ValueId) -> ValueId {
        let join = self.function.add_block_beside(self.block);
        let is_better = if is_most { less(other, one) } else { less(one, other) };
        let better = self.function.require(self.block, &is_better, join, &[other]);
        self.function.append_jump(better, join, &[one]);
        self.block = join;
        self.function.add_param(join)
    }

    fn at(&mut self, linear: &Linear, counter: ValueId) -> ValueId {
        let mut sum = None;
        for &(mut term, factor) in linear.terms.iter().chain(&[(counter, linear.slope)]).filter(|it| it.1 != 0) {
            if factor != 1 {
                let factor = self.integer(factor);
                term = self.compute(Primitive::Multiply, &[term, factor]);
            }
            sum = Some(sum.map_or(term, |sum| self.compute(Primitive::Add, &[sum, term])));
        }
        match sum {
            Some(sum) => add_constant(self.function, self.block, sum, linear.constant.into()),
            None => self.integer(linear.constant),
        }
    }

    /// The least that it is in a round, and the most.
    fn extent(&mut self, linear: &Linear) -> [ValueId; 2] {
        let [low, high] = self.counters.map(|counter| self.at(linear, counter));
        if linear.slope < 0 { [high, low] } else { [low, high] }
    }

    fn require_below(&mut self, index: &Linear, bound: ValueId) {
        let ([least, most], zero) = (self.extent(index), self.integer(0));
        self.require(at_most(zero, least));
        self.require(less(most, bound));
    }

    fn meet(&mut self, requirement: &Requirement) {
        match requirement {
            Requirement::Within(linear, range) => {
                self.extent(linear).into_iter().for_each(|end| self.require_within(end, *range));
            }
            Requirement::Below(index, bound) => self.require_below(index, *bound),
            Requirement::Valid(Element { vector, index }) => {
                let length = self.compute(Primitive::VectorLength, &[*vector]);
                self.require_below(index, length);
            }
            Requirement::Disjoint([one, other]) => self.require_if_same([one.vector, other.vector], |it, passed| {
                let (one, other) = (it.extent(&one.index), it.extent(&other.index));
                it.block = it.function.require(it.block, &at_most(other[0], one[1]), passed, &[]);
                it.require(less(other[1], one[0]));
            }),
            Requirement::Apart { vectors, lead, harmful } => self.require_if_same(*vectors, |it, _| {
                let lead = it.at(lead, it.counters[0]);
                let is_harmful = it.function.is(lead, &Type::integers(*harmful));
                it.require(not(is_harmful));
            }),
        }
    }

    /// Returns the last counter from which the kernel can do a vector of rounds, which `reach` is beyond the first of.
    fn count(&mut self, counted: Counted, limits: &[Limit], reach: i128) -> ValueId {
        let first = self.starts[counted.place];
        let mut last = counted.last(self.function, self.block, first);
        for &Limit { bound, is_inclusive } in limits {
            let other = Counted { bound, is_inclusive, ..counted }.last(self.function, self.block, first);
            last = self.extreme(!counted.rises(), last, other);
        }
        let limit = add_constant(self.function, self.block, last, -reach);
        self.require(if counted.rises() { at_most(first, limit) } else { at_most(limit, first) });
        self.counters = if counted.rises() { [first, last] } else { [last, first] };
        self.counters.into_iter().for_each(|counter| self.require_within(counter, COUNTS));
        limit
    }

    /// At least the number of rounds, which must be modest.
    fn modest_count(&mut self) -> ValueId {
        let span = self.compute(Primitive::Subtract, &[self.counters[1], self.counters[0]]);
        let count = add_constant(self.function, self.block, span, 1);
        self.require_within(count, MODEST_COUNTS);
        count
    }

    /// No sum on the way may fail its check.
    fn bound_sum(&mut self, total: &Total) {
        let (start, count) = (self.starts[total.carried.place], self.modest_count());
        let extremes = if total.has_shares() { vec![0] } else { vec![total.terms.low.min(0), total.terms.high.max(0)] };
        for extreme in extremes.into_iter().filter(|_| total.allowed != Range::ALL) {
            let extreme = self.integer(extreme);
            let change = self.compute(Primitive::Multiply, &[count, extreme]);
            let sum = self.compute(Primitive::Add, &[start, change]);
            self.require_within(sum, total.allowed);
        }
    }

    fn share(&mut self, total: &Total, is_high: bool) -> ValueId {
        let ends = [total.allowed, total.terms].map(|range| self.integer(if is_high { range.high } else { range.low }));
        let room = self.compute(Primitive::Subtract, &[ends[0], self.starts[total.carried.place]]);
        let count = self.modest_count();
        let share = self.compute(Primitive::TruncateQuotient, &[room, count]);
        self.extreme(!is_high, share, ends[1])
    }

    /// What a variable is after the rounds whose terms have given `folded`.
    fn combine(&mut self, total: &Total, mut folded: ValueId) -> ValueId {
        let start = self.starts[total.carried.place];
        match (total.carried.fold, total.carried.mask) {
            (Fold::Sum, _) if total.lane == Lane::Double => folded,
            (Fold::Sum, None) => self.compute(Primitive::Add, &[start, folded]),
            (Fold::Sum, Some(mask)) => {
                let args = [self.compute(Primitive::Add, &[start, folded]), self.integer(mask)];
                self.compute(Primitive::Logand, &args)
            }
            (Fold::Bits(op), _) => {
                if total.terms.low >= 0 {
                    let low_bits = self.integer(Range::unsigned(total.lane.bits()).high);
                    folded = self.compute(Primitive::Logand, &[folded, low_bits]);
                }
                let primitive = match op {
                    Binary::And => Primitive::Logand,
                    Binary::Or => Primitive::Logior,
                    _ => Primitive::Logxor,
                };
                self.compute(primitive, &[start, folded])
            }
            (fold, _) => self.extreme(fold == Fold::Most, folded, start),
        }
    }
}

pub fn add(function: &mut Function, it: &Loop, Plan { counted, body, types }: Plan) {
    let (block, starts) = it.add_entrance(function);
    let (first, mut params) = (starts[counted.place], starts.clone());
    let mut entrance = Entrance { function, block, head: it.head, starts, counters: [first; 2] };
    let reach = i128::from(body.kernel.step) * i128::from(body.kernel.width.rounds() - 1);
    let mut args = vec![first, entrance.count(counted, &body.limits, reach)];
    body.requirements.iter().for_each(|requirement| entrance.meet(requirement));
    if body.kernel.streams.iter().all(|stream| stream.slope == 0) {
        entrance.modest_count();
    }
    body.totals.iter().filter(|it| it.is_exact_sum()).for_each(|total| entrance.bound_sum(total));
    for Element { vector, index } in &body.addresses {
        args.extend([*vector, entrance.at(index, first)]);
    }
    args.extend(body.scalars.iter().map(|scalar| match *scalar {
        Scalar::Invariant(value) => value,
        Scalar::Linear(ref linear) => entrance.at(linear, first),
        Scalar::Integer(number) => entrance.integer(number),
        Scalar::Start(place) => params[place],
        Scalar::Share { total, is_high } => entrance.share(&body.totals[total], is_high),
    }));

    let (kernel, block) = (entrance.function.kernels.push(body.kernel), entrance.block);
    params[counted.place] = entrance.function.append(block, Op::Kernel(kernel), Repr::Tagged, &args);
    let read = |it: &Total| entrance.function.append(block, Op::KernelFold(it.lane, it.scalar), Repr::Tagged, &[]);
    let folded: Vec<_> = body.totals.iter().map(read).collect();
    // Those would change a variable even if the kernel has done nothing.
    if body.totals.iter().any(|it| it.carried.fold != Fold::Sum || it.carried.mask.is_some()) {
        entrance.require(not(Condition::compare(Comparison::Equal, first, params[counted.place])));
    }
    for (total, folded) in body.totals.iter().zip(folded) {
        params[total.carried.place] = entrance.combine(total, folded);
    }
    let Entrance { function, block, .. } = entrance;
    for (&value, ty) in params.iter().zip(&types) {
        let ty = function.intern_type(ty);
        function.append(block, Op::Assume(ty), Repr::None, &[value]);
    }
    function.append_jump(block, it.head, &params);
}
