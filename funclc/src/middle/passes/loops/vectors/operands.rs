//! The vectors that hold the values of a loop, and the conversions between their sorts of lane.

use super::body::{Builder, Scalar};
use super::linear::{Linear, Role};
use crate::middle::ir::kernel::{Lane, Operation, Slot, Step};
use crate::middle::ir::{Binary, ValueId};
use crate::middle::types::{Range, Type};

/// The integers that the machine converts to and from floats.
pub const CONVERTIBLE: Lane = Lane::Bytes(4);

/// The integers that a float holds exactly.
pub fn exact_integers(float: Lane) -> Range {
    Range::signed(if float == Lane::Single { 25 } else { 54 })
}

impl Builder<'_, '_> {
    pub(super) fn is(&self, value: ValueId, ty: &Type) -> bool {
        self.facts.ty(value).is_subtype_of(ty)
    }

    /// What is known of an invariant before the loop, where the kernel is given it.
    pub(super) fn type_before(&self, value: ValueId) -> Option<&Type> {
        (!self.variant.contains(&value)).then(|| self.facts.ty_at(self.start, value))
    }

    pub(super) fn linear(&self, value: ValueId) -> Option<Linear> {
        Linear::of(self.function, value, &|it| match self.type_before(it) {
            _ if it == self.counted.counter => Role::Counter,
            Some(ty) if ty.is_subtype_of(&Type::INTEGER) => Role::Term,
            _ => Role::Other,
        })
    }

    /// The lane that holds a value as it is.
    pub(super) fn sort(&self, value: ValueId) -> Option<Lane> {
        let (ty, integers) = (self.type_before(value).unwrap_or(self.facts.ty(value)), self.width.integers());
        let sorts = [
            (Type::INTEGER, integers),
            (Type::CHARACTER, integers),
            (Type::SINGLE, Lane::Single),
            (Type::DOUBLE, Lane::Double),
        ];
        sorts.into_iter().find(|(sort, lane)| ty.is_subtype_of(sort) && lane.bytes() <= self.width.0).map(|it| it.1)
    }

    pub(super) fn new_vector(&mut self) -> Option<Slot> {
        self.state.count = self.state.count.checked_add(1)?;
        Some(self.state.count - 1)
    }

    /// Adds a step that is done for each vector of rounds, and returns its result.
    pub(super) fn repeat(&mut self, step: impl FnOnce(Slot) -> Step) -> Option<Slot> {
        let vector = self.new_vector()?;
        self.state.repeated.push(step(vector));
        Some(vector)
    }

    /// The same for one that is done once.
    pub(super) fn prepare(&mut self, step: impl FnOnce(Slot) -> Step) -> Option<Slot> {
        let vector = self.new_vector()?;
        self.state.first.push(step(vector));
        Some(vector)
    }

    pub(super) fn compute(&mut self, operation: Operation, left: Slot, right: Slot) -> Option<Slot> {
        self.repeat(|to| Step::Compute(to, operation, left, right))
    }

    pub(super) fn unary(&mut self, operation: Operation, operand: Slot) -> Option<Slot> {
        self.compute(operation, operand, operand)
    }

    pub(super) fn integer(&self, op: Binary) -> Operation {
        Operation::Integer(op, self.width.integers())
    }

    pub(super) fn with_constant(&mut self, operation: Operation, left: Slot, number: i128) -> Option<Slot> {
        let right = self.constant(number)?;
        self.compute(operation, left, right)
    }

    pub(super) fn broadcast(&mut self, scalar: Scalar, lane: Lane) -> Option<Slot> {
        let number = self.state.scalars.len().try_into().ok()?;
        self.state.scalars.push(scalar);
        self.prepare(|to| Step::Broadcast(to, lane, number))
    }

    pub(super) fn constant(&mut self, number: i128) -> Option<Slot> {
        if let Some(&vector) = self.state.constants.get(&number) {
            return Some(vector);
        }
        let vector = self.broadcast(Scalar::Integer(number), self.width.integers())?;
        self.state.constants.insert(number, vector);
        Some(vector)
    }

    /// The vector that holds a value for each round, converted to that sort of number.
    pub(super) fn operand(&mut self, value: ValueId, lane: Lane) -> Option<Slot> {
        let (own, is_invariant) = (self.sort(value)?, !self.variant.contains(&value));
        match (own, lane) {
            _ if own == lane => {}
            (_, Lane::Bytes(_)) => return None,
            _ if lane.bytes() > self.width.0 => return None,
            (Lane::Bytes(_), _) if is_invariant => self.confine(value, exact_integers(lane))?,
            (Lane::Bytes(_), _) => self.confine(value, Range::signed(CONVERTIBLE.bits()))?,
            _ => {}
        }
        if let Some(&vector) = self.state.vectors.get(&(value, lane)) {
            return Some(vector);
        }
        let is_widened_constant = lane == Lane::Double && self.function.op(value).is_constant();
        let vector = match (own, self.function.integer(value)) {
            (_, Some(number)) if own == lane => self.constant(number)?,
            _ if is_invariant && (own == lane || own == self.width.integers() || is_widened_constant) => {
                self.broadcast(Scalar::Invariant(value), lane)?
            }
            _ if own == lane => self.induction(self.linear(value)?)?,
            _ => self.operand(value, own).and_then(|from| self.convert(from, own, lane))?,
        };
        self.state.vectors.insert((value, lane), vector);
        Some(vector)
    }

    fn convert(&mut self, mut vector: Slot, mut from: Lane, to: Lane) -> Option<Slot> {
        if from == Lane::Bytes(8) {
            (vector, from) = (self.unary(Operation::Narrow(8), vector)?, CONVERTIBLE);
        }
        self.unary(Operation::Convert(from, to), vector)
    }

    /// A vector that keeps up with the counter by one addition.
    fn induction(&mut self, mut linear: Linear) -> Option<Slot> {
        let (ahead, stride) = self.order.spread(linear.slope)?;
        let change = self.constant((linear.slope * self.order.step * self.order.rounds).into())?;
        linear.constant = linear.constant.checked_add(ahead)?;
        let first = self.broadcast(Scalar::Linear(linear), self.width.integers())?;
        let (ramp, add) = (self.prepare(|to| Step::Ramp(to, stride))?, self.integer(Binary::Add));
        let vector = self.prepare(|to| Step::Compute(to, add, first, ramp))?;
        self.state.last.push(Step::Advance(vector, change));
        Some(vector)
    }
}
