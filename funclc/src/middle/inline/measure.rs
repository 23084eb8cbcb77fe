//! What a copy of a function would cost, and where that repays.

use crate::middle::ast::{Callee, Constant, Node, Place, Primitive, Unit};
use crate::middle::repr::Repr;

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
    /// Whether a call of it boxes an argument that it then unboxes.
    pub takes_unboxed: bool,
    is_numeric: bool,
    has_long_loop: bool,
}

/// Whether a node looks like what ends a loop that will be unrolled: a small constant to compare with.
fn has_short_limit(node: &Node) -> bool {
    use Primitive::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let limit = match node {
        Node::Primitive(Less | LessOrEqual | Greater | GreaterOrEqual, operands) => operands.last(),
        Node::Let(bindings, body) if matches!(body.bare(), Node::Tagbody(..) | Node::Progn(_)) => {
            bindings.first().map(|it| &it.1)
        }
        _ => None,
    };
    matches!(limit.map(Node::bare), Some(Node::Constant(Constant::Integer(2..=4))))
}

impl Measure {
    /// That of the root. It gives up on one that is heavy, or has parts with code of their own.
    pub fn of(unit: &mut Unit) -> Option<Measure> {
        let root = &unit.functions[unit.root];
        let takes_unboxed = root.has_fixed_arity() && root.entry_types().any(|ty| ty.best_repr() != Repr::Tagged);
        let mut measure = Measure { takes_unboxed, is_numeric: unit.is_numeric(), ..Measure::default() };
        let (mut pending, mut nodes) = (vec![&mut unit.functions[unit.root].body], 0);
        let (mut loops, mut short_limits) = (0, 0);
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
            loops += usize::from(matches!(node, Node::Tagbody(_, segments) if segments.len() > 1));
            short_limits += usize::from(has_short_limit(node));
            nodes += 1;
            if measure.weight > HEAVIEST || nodes > 16 * HEAVIEST {
                return None;
            }
            pending.extend(node.parts_mut().0);
        }
        measure.has_long_loop = loops > short_limits;
        Some(measure).filter(|it| it.takes_unboxed || it.repays(Heat::Hot))
    }

    /// What a copy takes of its caller's budget.
    pub fn cost(&self) -> usize {
        1 + self.weight / if self.is_numeric { NUMERIC_GAIN } else { 1 }
    }

    pub fn repays(&self, heat: Heat) -> bool {
        match heat {
            // Such a loop would learn nothing from its caller, and would have to share the registers.
            _ if self.has_long_loop && self.is_numeric => false,
            Heat::Hot => self.cost() <= HEAVIEST / NUMERIC_GAIN,
            Heat::Warm => self.cost() <= 24,
            Heat::Cold => self.cost() <= 11 && self.calls == 0 || self.is_numeric && self.cost() <= 16,
        }
    }
}
