//! The variables besides its counter that a vectorised loop may carry: sums, maxima, minima and combinations of bits.

use crate::middle::ast::Primitive;
use crate::middle::ir::kernel::Fold;
use crate::middle::ir::{Binary, BlockId, Comparison, Function, Graph, Loop, Op, Test, ValueId};

#[derive(Clone, Copy)]
pub struct Carried {
    pub fold: Fold,
    /// The parameter of the loop's head, and its place among those.
    pub variable: ValueId,
    pub place: usize,
    /// The operation, or the branch that compares the variable with the term.
    pub step: ValueId,
    pub term: ValueId,
    /// What a sum is masked with, if it is.
    pub mask: Option<i128>,
    /// What the next round gets.
    pub next: ValueId,
}

/// For a parameter of one of the loop's later blocks, each block that jumps there and what it passes.
fn choices(function: &Function, graph: &Graph, it: &Loop, param: ValueId) -> Option<Vec<(BlockId, ValueId)>> {
    let place = |&join: &BlockId| Some((join, function.blocks[join].params.iter().position(|&it| it == param)?));
    let (join, place) = it.blocks.iter().skip(1).find_map(place)?;
    let passed = |&from: &BlockId| (from, function.values[function.terminator(from)].args[place]);
    Some(graph.predecessors[join].iter().map(passed).collect())
}

/// The operand of the two that is not the variable.
fn other(args: &[ValueId], variable: ValueId) -> Option<ValueId> {
    match *args {
        [own, term] | [term, own] if own == variable && term != variable => Some(term),
        _ => None,
    }
}

impl Carried {
    /// The variable must be used for nothing else in the loop.
    pub fn find(function: &Function, graph: &Graph, it: &Loop, place: usize, next: ValueId) -> Option<Carried> {
        let variable = function.blocks[it.head].params[place];
        let sum = |step: ValueId, mask| {
            let term = other(&function.values[step].args, variable)?;
            let adds = function.op(step) == Op::Primitive(Primitive::Add);
            adds.then_some(Carried { fold: Fold::Sum, variable, place, step, term, mask, next })
        };
        let bits = |op| {
            let term = other(&function.values[next].args, variable)?;
            Some(Carried { fold: Fold::Bits(op), variable, place, step: next, term, mask: None, next })
        };
        let low_bits = |addition, mask: i128| sum(addition, Some(mask)).filter(|_| mask > 0 && mask & (mask + 1) == 0);
        let carried = match (choices(function, graph, it, next), function.op(next), &function.values[next].args[..]) {
            (Some(mut choices), ..) => {
                Carried::extreme(function, graph, &choices, (variable, place), next).or_else(|| {
                    choices.retain(|&(_, passed)| passed != variable);
                    let [(from, addition)] = choices[..] else { return None };
                    sum(addition, None).filter(|_| function.blocks[from].insts.contains(&addition))
                })
            }
            (_, Op::Primitive(Primitive::Logand), &[addition, mask] | &[mask, addition])
                if function.integer(mask).is_some() =>
            {
                low_bits(addition, function.integer(mask)?)
            }
            (_, Op::Primitive(Primitive::Mod), &[addition, modulus]) => {
                low_bits(addition, function.integer(modulus)? - 1)
            }
            (_, Op::Primitive(Primitive::Logand), _) => bits(Binary::And),
            (_, Op::Primitive(Primitive::Logior), _) => bits(Binary::Or),
            (_, Op::Primitive(Primitive::Logxor), _) => bits(Binary::Xor),
            _ => sum(next, None),
        }?;
        let is_innocent = |user: ValueId| {
            let inst = &function.values[user];
            carried.has(user)
                || matches!(inst.op, Op::Assume(_) | Op::Check(..) | Op::Jump)
                || !inst.args.iter().any(|&it| carried.has(it))
        };
        it.instructions(function).all(is_innocent).then_some(carried)
    }

    /// A choice between the variable and a term, by the order of the two.
    fn extreme(
        function: &Function,
        graph: &Graph,
        choices: &[(BlockId, ValueId)],
        (variable, place): (ValueId, usize),
        next: ValueId,
    ) -> Option<Carried> {
        let &[(arm, _), _] = choices else { return None };
        let &[fork] = &graph.predecessors[arm][..] else { return None };
        let passed = |side| Some(choices.iter().find(|it| Some(&it.0) == function.blocks[fork].targets.get(side))?.1);
        let step = function.terminator(fork);
        let (Op::Branch(Test::Numbers(Comparison::Less | Comparison::LessOrEqual, _)), &[less, more]) =
            (function.op(step), &function.values[step].args[..])
        else {
            return None;
        };
        let fold = match [passed(0)?, passed(1)?] {
            chosen if chosen == [less, more] => Fold::Least,
            chosen if chosen == [more, less] => Fold::Most,
            _ => return None,
        };
        Some(Carried { fold, variable, place, step, term: other(&[less, more], variable)?, mask: None, next })
    }

    /// Whether a value is a part of the chain, and so has no vector.
    pub fn has(&self, value: ValueId) -> bool {
        [self.variable, self.step, self.next].contains(&value)
    }
}
