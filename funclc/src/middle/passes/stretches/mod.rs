//! The passes that give a stretch of code without loops a second version, and choose between the two where it starts.

pub mod floats;
pub mod guards;

use indexmap::IndexSet;

use crate::middle::ir::{BlockId, Function, Loop};

/// The most stretches of a function that one pass copies.
const MOST_STRETCHES: usize = 12;

/// Blocks that can be entered only by the first, as a loop that never goes round.
fn stretch_of(blocks: impl IntoIterator<Item = BlockId>) -> Loop {
    let blocks = IndexSet::from_iter(blocks);
    Loop { head: blocks[0], blocks, latches: Default::default(), is_natural: true, is_innermost: true }
}

/// Moves the instructions from that index on to a new block, and leaves the old one without a terminator.
fn split_off(function: &mut Function, block: BlockId, index: usize) -> BlockId {
    let rest = function.add_block_beside(block);
    function.blocks[rest].insts = function.blocks[block].insts.split_off(index);
    function.blocks[rest].targets = std::mem::take(&mut function.blocks[block].targets);
    rest
}
