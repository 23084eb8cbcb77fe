//! Integers that change by the same amount in each round, as most indices do.

use smallvec::SmallVec;

use crate::middle::ast::Primitive;
use crate::middle::ir::{Function, Op, ValueId};

/// How far a computation is followed back.
const DEEPEST: u32 = 8;

/// The counter times the slope, plus a constant, plus multiples of integers that the loop does not change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub slope: i32,
    pub constant: i32,
    /// In the order of their numbers.
    pub terms: SmallVec<[(ValueId, i32); 2]>,
}

/// What a value is to a loop, short of how it is computed.
pub enum Role {
    Counter,
    /// An integer that the loop does not change.
    Term,
    Other,
}

impl Linear {
    pub fn of(function: &Function, value: ValueId, role: &impl Fn(ValueId) -> Role) -> Option<Linear> {
        Linear::within(function, value, role, DEEPEST)
    }

    fn within(function: &Function, value: ValueId, role: &impl Fn(ValueId) -> Role, depth: u32) -> Option<Linear> {
        let small = |value| function.integer(value).and_then(|it| i32::try_from(it).ok());
        match (role(value), small(value)) {
            (_, Some(constant)) => return Some(Linear { constant, ..Linear::default() }),
            (Role::Counter, _) => return Some(Linear { slope: 1, ..Linear::default() }),
            (Role::Term, _) => return Some(Linear { terms: [(value, 1)].into_iter().collect(), ..Linear::default() }),
            (Role::Other, _) => {}
        }
        let part = |value| Linear::within(function, value, role, depth.checked_sub(1)?);
        let Op::Primitive(primitive) = function.op(value) else { return None };
        match (primitive, &function.values[value].args[..]) {
            (Primitive::Add, &[left, right]) => part(left)?.plus(&part(right)?, 1),
            (Primitive::Subtract, &[left, right]) => part(left)?.plus(&part(right)?, -1),
            (Primitive::Multiply, &[other, factor] | &[factor, other]) if small(factor).is_some() => {
                Linear::default().plus(&part(other)?, small(factor)?)
            }
            _ => None,
        }
    }

    /// Adds a multiple of another.
    pub fn plus(mut self, other: &Linear, times: i32) -> Option<Linear> {
        let sum = |own: i32, other: i32| own.checked_add(other.checked_mul(times)?);
        (self.slope, self.constant) = (sum(self.slope, other.slope)?, sum(self.constant, other.constant)?);
        for &(term, factor) in &other.terms {
            match self.terms.binary_search_by_key(&term, |it| it.0) {
                Ok(place) => self.terms[place].1 = sum(self.terms[place].1, factor)?,
                Err(place) => self.terms.insert(place, (term, sum(0, factor)?)),
            }
        }
        self.terms.retain(|it| it.1 != 0);
        Some(self)
    }

    /// Only the multiples.
    pub fn base(&self) -> Linear {
        Linear { terms: self.terms.clone(), ..Linear::default() }
    }

    pub fn as_constant(&self) -> Option<i32> {
        (self.slope == 0 && self.terms.is_empty()).then_some(self.constant)
    }
}
