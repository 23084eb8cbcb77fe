//! What a copy of a function would cost, and where that repays.

use crate::middle::ast::{Callee, Node, Place, Primitive, Unit};
use crate::middle::types::{Range, Type, class};

/// The greatest weight of a function that is copied anywhere.
const HEAVIEST: usize = 320;
const CALL_WEIGHT: usize = 4;
/// A function of raw numbers gains so many times as much, since a call would box them.
const NUMERIC_GAIN: usize = 4;

/// How often a call is likely to be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heat {
    Cold,
    /// In a function that calls itself, or in a local one.
    Warm,
    /// In a loop.
    Hot,
}

#[derive(Clone, Copy, Default)]
pub struct Measure {
    /// Roughly the instructions that it takes.
    pub weight: usize,
    pub calls: usize,
    pub self_references: usize,
    is_numeric: bool,
    has_loop: bool,
}

/// Whether a value of the type is held without a tag, or is an array of numbers.
fn is_numeric(ty: &Type) -> bool {
    let numbers = Type {
        classes: class::SINGLE | class::DOUBLE | class::SINGLE_COMPLEX | class::DOUBLE_COMPLEX,
        ..Type::integers(Range::UNSIGNED_WORD.join(Range::SIGNED_WORD))
    };
    let is_raw = |it: &Type| !it.is_empty() && it.is_subtype_of(&numbers) && !it.is_subtype_of(&Type::FIXNUM);
    let kinds = ty.vectors | ty.simple_headers;
    let element = Type { vectors: kinds, ..Type::EMPTY }.vector_kind().map(Type::element);
    is_raw(ty) || ty.classes == 0 && element.is_some_and(|it| it.is_subtype_of(&numbers))
}

impl Measure {
    /// That of the root. It gives up on one that is heavy, or has parts with code of their own.
    pub fn of(unit: &mut Unit) -> Option<Measure> {
        let mut measure = Measure { is_numeric: unit.variables.values().any(is_numeric), ..Measure::default() };
        let (mut pending, mut nodes) = (vec![&mut unit.functions[unit.root].body], 0);
        while let Some(node) = pending.pop() {
            measure.weight += match node {
                Node::Labels(..) | Node::Catch(_) | Node::UnwindProtect(_) => return None,
                Node::Call { callee: Callee::Global(_) | Callee::Value(_), .. } => {
                    measure.calls += 1;
                    CALL_WEIGHT
                }
                Node::Bind(_) | Node::Tagbody(..) => CALL_WEIGHT,
                Node::Call { .. } | Node::Primitive(..) | Node::Check { .. } | Node::Is(..) | Node::Special(..) => 1,
                _ => 0,
            };
            measure.self_references += usize::from(matches!(node, Node::Function(_)));
            measure.is_numeric |= matches!(node, Node::Primitive(Primitive::Get(Place::InstanceDouble), _));
            measure.has_loop |= matches!(node, Node::Go(..));
            nodes += 1;
            if measure.weight > HEAVIEST || nodes > 16 * HEAVIEST {
                return None;
            }
            pending.extend(node.parts_mut().0);
        }
        Some(measure).filter(|it| it.repays(Heat::Hot))
    }

    /// What a copy takes of its caller's budget.
    pub fn cost(&self) -> usize {
        1 + self.weight / if self.is_numeric { NUMERIC_GAIN } else { 1 }
    }

    pub fn repays(&self, heat: Heat) -> bool {
        match heat {
            // Such a loop would learn nothing from its caller, and would have to share the registers.
            _ if self.has_loop && self.is_numeric => false,
            Heat::Hot => self.cost() <= HEAVIEST / NUMERIC_GAIN,
            Heat::Warm => self.cost() <= 24,
            Heat::Cold => self.cost() <= 11 && self.calls == 0 || self.is_numeric && self.cost() <= 16,
        }
    }
}
