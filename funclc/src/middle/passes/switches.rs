//! Turns a long chain of comparisons of one value with close constants, as `case` makes, into a jump through a table.

use funcl_abi::immediate;

use crate::middle::ast::Constant;
use crate::middle::ir::{BlockId, Comparison, Function, Graph, JumpTable, Op, Test, ValueId};
use crate::middle::types::Range;

/// A shorter chain is as fast.
const SHORTEST_CHAIN: usize = 6;
/// How many entries a table may have for each key.
const SPARSENESS: u64 = 24;

/// The bits of a key, and how many of the low ones are its tag.
#[derive(Clone, Copy)]
struct Key {
    bits: i64,
    tag_bits: u8,
}

/// The value that a block ends by comparing for equality, and the constant.
fn comparison(function: &Function, block: BlockId) -> Option<(ValueId, Key)> {
    let last = &function.values[function.terminator(block)];
    let (Op::Branch(Test::Signed(Comparison::Equal)), &[value, key]) = (last.op, &last.args[..]) else { return None };
    let (bits, tag_bits) = match function.op(key) {
        Op::Raw(bits) => (bits as i64, 0),
        Op::Constant(Constant::Integer(number)) if Range::FIXNUM.contains(number) => (2 * number as i64, 1),
        Op::Constant(Constant::Immediate(bits)) if bits & 0xFF == immediate::CHARACTER => (bits as i64, 8),
        _ => return None,
    };
    Some((value, Key { bits, tag_bits }))
}

pub fn make_switches(function: &mut Function) {
    for block in Graph::new(function).order {
        let Some((value, first)) = function.blocks[block].insts.last().and_then(|_| comparison(function, block)) else {
            continue;
        };
        let (mut links, mut low, mut high) = (vec![(block, first.bits)], first.bits, first.bits);
        let entries = |low: i64, high: i64| high.abs_diff(low) >> first.tag_bits;
        while let next = function.blocks[links[links.len() - 1].0].targets[1]
            && function.blocks[next].insts.len() == 1
            && let Some((other, key)) = comparison(function, next)
            && (other, key.tag_bits) == (value, first.tag_bits)
            && entries(low.min(key.bits), high.max(key.bits)) < SPARSENESS * links.len().max(SHORTEST_CHAIN) as u64
        {
            (low, high) = (low.min(key.bits), high.max(key.bits));
            links.push((next, key.bits));
        }
        if links.len() < SHORTEST_CHAIN {
            continue;
        }
        let mut targets = vec![function.blocks[links[links.len() - 1].0].targets[1]];
        let mut table = vec![0; entries(low, high) as usize + 1];
        for (link, bits) in links {
            let entry = &mut table[entries(low, bits) as usize];
            if *entry == 0 {
                *entry = targets.len() as u32;
                targets.push(function.blocks[link].targets[0]);
            }
            if link != block {
                function.blocks[link].insts.clear();
            }
        }
        let table = function.tables.push(JumpTable { low: low as u64, tag_bits: first.tag_bits, entries: table });
        function.replace_terminator(block, Op::Switch(table), &[value], &targets);
    }
}
