//! What is known at one point of a walk down the dominator tree.

use cranelift_entity::SecondaryMap;

use super::results::{constant_type, result_type};
use crate::middle::ast::{Constant, LiteralKind, Place, Primitive, Unit};
use crate::middle::ir::{BlockId, Comparison, Function, Graph, Op, Repr, Test, ValueId};
use crate::middle::types::{Range, Type, class};

/// How many of the latest orderings are searched.
const ORDERINGS_SEARCHED: usize = 24;

/// A point of the walk that has not been left since.
#[derive(Clone, Copy)]
pub struct Moment(usize);

pub struct Facts<'a> {
    pub unit: &'a Unit,
    /// The type of each parameter where its block starts.
    pub params: SecondaryMap<ValueId, Type>,
    types: SecondaryMap<ValueId, Type>,
    /// The types that were narrowed, as they were before.
    undo: Vec<(ValueId, Type)>,
    /// Pairs of which the first is less than the second.
    orderings: Vec<(ValueId, ValueId)>,
    scopes: Vec<(usize, usize)>,
}

const NEGATIVE_FLOAT: u32 = class::NEGATIVE_SINGLE | class::NEGATIVE_DOUBLE;
const NOT_NEGATIVE: Type = Type { integers: Range::NATURAL, ..Type::of(class::OTHER_SINGLE | class::OTHER_DOUBLE) };

impl<'a> Facts<'a> {
    pub(super) fn new(unit: &'a Unit, function: &Function) -> Self {
        let mut types = SecondaryMap::with_default(Type::EMPTY);
        types.resize(function.values.len());
        for (value, inst) in &function.values {
            match inst.op {
                Op::Constant(constant) => types[value] = constant_type(unit, constant),
                Op::Function(_) => types[value] = Type::of(class::PLAIN_FUNCTION),
                _ => {}
            }
        }
        let params = SecondaryMap::with_default(Type::EMPTY);
        Facts { unit, params, types, undo: Vec::new(), orderings: Vec::new(), scopes: Vec::new() }
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        &self.types[value]
    }

    pub fn now(&self) -> Moment {
        Moment(self.undo.len())
    }

    pub fn ty_at(&self, moment: Moment, value: ValueId) -> &Type {
        self.undo[moment.0..].iter().find(|it| it.0 == value).map_or(&self.types[value], |it| &it.1)
    }

    pub fn is_less(&self, left: ValueId, right: ValueId) -> bool {
        self.unit.optimizes && self.orderings.iter().rev().take(ORDERINGS_SEARCHED).any(|&pair| pair == (left, right))
    }

    /// Whether the index of a `CheckIndex` is known to be valid.
    pub fn is_within_bounds(&self, args: &[ValueId]) -> bool {
        let (index, bound) = (self.types[args[1]].as_range(), self.types[args[2]].integers);
        index.is_some_and(|it| it.low >= 0 && (it.high < bound.low || self.is_less(args[1], args[2])))
    }

    /// Whether it is known to be less than some other value.
    pub fn has_bound(&self, value: ValueId) -> bool {
        self.orderings.iter().rev().take(ORDERINGS_SEARCHED).any(|&(less, _)| less == value)
    }

    /// Returns whether any value is left.
    pub fn narrow(&mut self, value: ValueId, ty: &Type) -> bool {
        if !self.unit.optimizes {
            return true;
        }
        let (old, new) = (self.types[value], self.types[value].meet(ty));
        if new != old {
            self.undo.push((value, old));
            self.types[value] = new;
        }
        !new.is_empty()
    }

    /// What is learned from here on holds until the matching `leave`.
    pub fn open_scope(&mut self) {
        self.scopes.push((self.undo.len(), self.orderings.len()));
    }

    pub fn enter(&mut self, function: &Function, graph: &Graph, block: BlockId) {
        self.open_scope();
        for &param in &function.blocks[block].params {
            self.types[param] = self.params[param];
        }
        if let [from] = graph.predecessors[block][..]
            && let last = &function.values[function.terminator(from)]
            && let Op::Branch(test) = last.op
        {
            self.learn(function, test, &last.args, function.blocks[from].targets[0] == block);
        }
    }

    pub fn leave(&mut self) {
        let (undo, orderings) = self.scopes.pop().expect("the walk is balanced");
        self.undo.drain(undo..).rev().for_each(|(value, ty)| self.types[value] = ty);
        self.orderings.truncate(orderings);
    }

    /// Gives an instruction its type, without learning from its having run.
    pub fn define(&mut self, function: &Function, value: ValueId) {
        if function.values[value].repr != Repr::None {
            self.types[value] = result_type(self, function, value);
        }
    }

    /// Narrows the type of an instruction to what follows from that of its arguments now.
    pub fn refine(&mut self, function: &Function, value: ValueId) {
        self.narrow(value, &result_type(self, function, value));
    }

    /// Passes an instruction, and returns whether it can complete.
    pub fn step(&mut self, function: &Function, value: ValueId) -> bool {
        self.define(function, value);
        self.conclude(function, value)
    }

    /// Learns from an instruction's having run, and returns whether it can have.
    pub fn conclude(&mut self, function: &Function, value: ValueId) -> bool {
        let inst = &function.values[value];
        let args = &inst.args;
        let possible = match inst.op {
            Op::Assume(ty) | Op::Check(ty, ..) => self.narrow(args[0], function.ty(ty)),
            Op::Primitive(Primitive::ListCar { .. } | Primitive::ListCdr { .. }) => self.narrow(args[0], &Type::LIST),
            Op::Primitive(Primitive::Get(Place::Car | Place::Cdr)) => self.narrow(args[0], &Type::CONS),
            Op::Primitive(Primitive::Set(Place::Element { .. })) => match self.types[args[1]].vector_kind() {
                Some(kind) if self.types[args[0]].overlaps(&Type::element(kind)) => {
                    self.narrow(args[0], &Type::element(kind))
                }
                _ => true,
            },
            Op::Primitive(Primitive::CheckIndex { .. }) => {
                self.orderings.push((args[1], args[2]));
                let bound = self.types[args[2]].integers.meet(Range::INDEX);
                self.narrow(args[1], &Type::integers(Range::new(0, bound.high - 1)))
            }
            _ => true,
        };
        possible && (inst.repr == Repr::None || !self.types[value].is_empty())
    }

    fn is_zero(&self, function: &Function, value: ValueId) -> bool {
        let single_zero = funcl_rt::Value::single(0.0).bits();
        matches!(function.op(value), Op::Constant(Constant::Integer(0) | Constant::Double(0)))
            || function.op(value) == Op::Constant(Constant::Immediate(single_zero))
    }

    pub fn learn(&mut self, function: &Function, test: Test, args: &[ValueId], holds: bool) {
        match test {
            Test::Is(ty, _) if holds => _ = self.narrow(args[0], function.ty(ty)),
            Test::Is(ty, _) => _ = self.narrow(args[0], &self.types[args[0]].without(function.ty(ty))),
            Test::Eq | Test::Eql => self.learn_identity(args, holds),
            Test::Numbers(Comparison::Equal, _) if args.iter().all(|&it| self.types[it].as_range().is_some()) => {
                self.learn_identity(args, holds);
            }
            Test::Numbers(comparison, _) if comparison != Comparison::Equal => {
                let (less, more) = if holds { (args[0], args[1]) } else { (args[1], args[0]) };
                self.learn_order(function, less, more, (comparison == Comparison::Less) == holds);
            }
            _ => {}
        }
    }

    fn learn_identity(&mut self, args: &[ValueId], same: bool) {
        for (value, other) in [(args[0], self.types[args[1]]), (args[1], self.types[args[0]])] {
            if same {
                self.narrow(value, &other);
            } else if has_one_member(&other) {
                self.narrow(value, &self.types[value].without(&other));
            }
        }
    }

    fn learn_order(&mut self, function: &Function, less: ValueId, more: ValueId, strictly: bool) {
        let gap = i128::from(strictly);
        let (lower, upper) = (self.types[less].as_range(), self.types[more].as_range());
        if let Some(upper) = upper {
            self.narrow(less, &Type { integers: Range::new(-Range::INFINITY, upper.high - gap), ..Type::REAL });
        }
        if let Some(lower) = lower {
            self.narrow(more, &Type { integers: Range::new(lower.low + gap, Range::INFINITY), ..Type::REAL });
        }
        if self.types[less].is_subtype_of(&NOT_NEGATIVE) || self.is_zero(function, less) {
            self.narrow(more, &Type::ANY.without(&Type::of(NEGATIVE_FLOAT)));
        }
        if strictly {
            self.orderings.push((less, more));
        }
    }

    /// The outcome of a test, if it is certain and the test cannot signal.
    pub fn decide(&self, function: &Function, test: Test, args: &[ValueId]) -> Option<bool> {
        let first = &self.types[*args.first()?];
        match test {
            Test::IsKnown(ty) => Some(first.is_subtype_of(function.ty(ty))),
            Test::Is(ty, _) if first.is_subtype_of(function.ty(ty)) => Some(true),
            Test::Is(ty, _) => (!first.overlaps(function.ty(ty))).then_some(false),
            Test::Eq | Test::Eql => self.decide_identity(function, args[0], args[1]),
            Test::Numbers(comparison, _) => self.decide_order(function, comparison, args[0], args[1]),
            _ => None,
        }
    }

    fn decide_identity(&self, function: &Function, left: ValueId, right: ValueId) -> Option<bool> {
        // Two other literals may turn out to be one object when they are loaded.
        let is_distinct = |value| match function.op(value) {
            Op::Constant(Constant::Literal(literal)) => self.unit.literals[literal].kind == LiteralKind::Symbol,
            op => op.is_constant(),
        };
        let (left_type, right_type) = (&self.types[left], &self.types[right]);
        if left == right || left_type == right_type && has_one_member(left_type) {
            Some(true)
        } else {
            (!left_type.overlaps(right_type) || is_distinct(left) && is_distinct(right)).then_some(false)
        }
    }

    fn decide_order(&self, function: &Function, comparison: Comparison, left: ValueId, right: ValueId) -> Option<bool> {
        let (Some(first), Some(second)) = (self.types[left].as_range(), self.types[right].as_range()) else {
            let not_below =
                |value, zero| self.is_zero(function, zero) && self.types[value].is_subtype_of(&NOT_NEGATIVE);
            return match comparison {
                Comparison::Less if not_below(left, right) => Some(false),
                Comparison::LessOrEqual if not_below(right, left) => Some(true),
                _ => None,
            };
        };
        if left == right {
            return Some(comparison != Comparison::Less);
        }
        let (below, above) = (
            first.high < second.low || self.is_less(left, right),
            second.high < first.low || self.is_less(right, left),
        );
        match comparison {
            Comparison::Equal if below || above => Some(false),
            Comparison::Equal => (first.single().is_some() && first == second).then_some(true),
            _ if below => Some(true),
            _ if above => Some(false),
            Comparison::Less => (second.high <= first.low).then_some(false),
            Comparison::LessOrEqual => (first.high <= second.low).then_some(true),
        }
    }
}

/// Whether all objects of the type are `eq`.
fn has_one_member(ty: &Type) -> bool {
    *ty == Type::NULL
        || *ty == Type::of(class::UNBOUND)
        || *ty == Type::of(class::MISSING)
        || ty.as_range().is_some_and(|range| range.single().is_some() && range.is_within(Range::FIXNUM))
}
