//! What loops need decided: how their variables are held, and whether they must poll.

use cranelift_entity::SecondaryMap;

use super::Specializer;
use crate::middle::ast::Primitive;
use crate::middle::ir::{BlockId, Function, Graph, Op, ValueId};
use crate::middle::passes::infer::Facts;
use crate::middle::types::Range;

/// How far the computation of a variable is followed back.
const DEPTH: u32 = 5;
/// The most blocks of a loop that runs without a poll, and the most rounds, unless it counts through an array.
const SMALL_LOOP: usize = 24;
const FEW_ROUNDS: Range = Range::signed(34);

/// Whether a value comes of shifts and exclusive ors, for which tags are only in the way.
fn is_made_of_bits(function: &Function, value: ValueId, words: &SecondaryMap<ValueId, bool>, depth: u32) -> bool {
    use Primitive::{Add, Ash, Logand, Logior, Logxor, Multiply, Subtract};
    let inst = &function.values[value];
    match inst.op {
        Op::Primitive(Ash | Logxor) => true,
        Op::Primitive(Add | Subtract | Multiply | Logand | Logior) if depth > 0 => {
            inst.args.iter().any(|&it| is_made_of_bits(function, it, words, depth - 1))
        }
        _ => words[value],
    }
}

/// The parameters that are fixnums but are better held without a tag.
pub fn word_params(function: &Function, graph: &Graph, facts: &Facts) -> SecondaryMap<ValueId, bool> {
    let mut words: SecondaryMap<ValueId, bool> = SecondaryMap::new();
    // The second round takes what the first found in a loop's body to its head.
    for &block in graph.order.iter().chain(&graph.order) {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let mut jumps = graph.predecessors[block].iter().map(|&from| function.terminator(from));
            words[param] =
                facts.params[param].as_range().is_some_and(|it| !it.is_empty() && it.is_within(Range::FIXNUM))
                    && jumps.any(|jump| is_made_of_bits(function, function.values[jump].args[index], &words, DEPTH));
        }
    }
    words
}

impl Specializer<'_> {
    /// Whether the present block goes back to the head of a loop that soon ends: a small one with no call or other
    /// loop in it, whose counter rises to a modest bound or to the length of an array.
    pub(super) fn ends_short_loop(&self) -> bool {
        let jump = &self.old.values[self.old.terminator(self.block)];
        let (Op::Jump, &[head]) = (jump.op, &self.old.blocks[self.block].targets[..]) else { return false };
        let counts = |(&next, &counter): (&ValueId, &ValueId)| {
            let (step, range) = (&self.old.values[next], self.facts.ty(next).as_range());
            let is_index = |range: Range| range.low >= 0 && range.high.abs_diff(Range::INDEX.high) < 1 << 33;
            step.op == Op::Primitive(Primitive::Add)
                && step.args[0] == counter
                && self.facts.ty(step.args[1]).as_range().is_some_and(|it| it.low > 0)
                && range.is_some_and(|it| it.is_within(FEW_ROUNDS) || is_index(it) && self.facts.has_bound(counter))
        };
        jump.args.iter().zip(&self.old.blocks[head].params).any(counts) && self.is_small_loop(head)
    }

    fn is_small_loop(&self, head: BlockId) -> bool {
        let takes_long = |&value: &ValueId| matches!(self.old.op(value), Op::Call(..));
        self.loops.with_head(head).is_some_and(|it| {
            it.is_natural
                && it.latches.contains(&self.block)
                && it.is_innermost
                && it.blocks.len() <= SMALL_LOOP
                && !it.blocks.iter().flat_map(|&block| &self.old.blocks[block].insts).any(takes_long)
        })
    }
}
