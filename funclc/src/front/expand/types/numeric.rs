//! The types of real numbers between bounds.

use funcl_rt::Value;

use super::predicate::{Predicate, is_testable};
use crate::front::expand::expander::Expander;
use crate::front::expand::literals::type_of;
use crate::middle::ast::Primitive;
use crate::middle::types::{Range, Type, class};

#[derive(Clone, Copy)]
pub struct Bound {
    pub number: Value,
    pub exclusive: bool,
}

/// The widest `signed-byte` or `unsigned-byte` type whose bounds become constants.
pub const WIDEST_BYTE: usize = 1 << 16;

impl Expander<'_> {
    pub(super) fn power_of_two(&mut self, exponent: usize, negative: bool) -> Value {
        let mut words = vec![0; exponent / 64 + 1];
        words[exponent / 64] = 1 << (exponent % 64);
        self.thread.integer_from_words(negative, &words)
    }

    /// The objects of `base`, a type of reals, that lie between the bounds.
    pub(super) fn interval(&mut self, base: Type, low: Option<Bound>, high: Option<Bound>) -> Predicate {
        let low = low.map(|bound| self.half_line(base, bound, true));
        let high = high.map(|bound| self.half_line(base, bound, false));
        Predicate::and([Predicate::Exact(base)].into_iter().chain(low).chain(high))
    }

    fn half_line(&mut self, base: Type, bound: Bound, is_lower: bool) -> Predicate {
        let ty = type_of(bound.number);
        let mut implied = Type::REAL;
        if let Some(range) = ty.as_range() {
            let step = i128::from(bound.exclusive && range.single().is_some());
            implied.integers = match is_lower {
                true => Range::new(range.low + step, Range::INFINITY),
                false => Range::new(-Range::INFINITY, range.high - step),
            };
            if base == Type::INTEGER && range.single().is_some() && is_testable(implied.integers) {
                return Predicate::Exact(Type::integers(implied.integers));
            }
        }
        let not_negative =
            Type { classes: class::OTHER_SINGLE | class::OTHER_DOUBLE, ..Type::integers(Range::NATURAL) };
        if is_lower && ty.is_subtype_of(&not_negative) {
            implied = implied.meet(&Type { classes: not_negative.classes | class::RATIO, ..not_negative });
        }
        let relation = match (is_lower, bound.exclusive) {
            (true, true) => Primitive::Greater,
            (true, false) => Primitive::GreaterOrEqual,
            (false, true) => Primitive::Less,
            (false, false) => Primitive::LessOrEqual,
        };
        Predicate::And(vec![Predicate::Relation(relation, self.constant(bound.number)), Predicate::Implied(implied)])
    }
}
