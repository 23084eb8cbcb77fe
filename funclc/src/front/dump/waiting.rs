//! Holds a function back from the back end while a definition that it could inline may still follow.
//!
//! Loading a block makes the functions that its guards name, and finds their symbols. So a function waits only through
//! steps that cannot change what a name means, and the blocks are renumbered to put each after those that it names.

use funcl_fco::{BlockId, Constant, ConstantId, Object};
use rustc_hash::FxHashSet;

use super::Dumper;
use super::blocks::PendingBlock;
use crate::middle::ast::Unit;
use crate::middle::inline::Unfinished;

/// The functions of the library that such steps call.
const DEFINERS: [&str; 4] =
    ["FUNCL-INTERNALS::%DEFUN", "FUNCL-INTERNALS::%DEFMACRO", "FUNCL-INTERNALS::%DEFVAR", "COMMON-LISP::PROCLAIM"];
/// A function waits for so many blocks at most, since the back end should not fall idle.
const LONGEST_WAIT: u32 = 48;

#[derive(Default)]
pub struct Waiting {
    /// In the order of their blocks.
    units: std::collections::VecDeque<(BlockId, Unit, PendingBlock, Unfinished)>,
    /// How many steps and blocks there were after the last top-level form.
    steps: usize,
    blocks: u32,
}

impl Waiting {
    pub fn add(&mut self, block: BlockId, unit: Unit, pending: PendingBlock, unfinished: Unfinished) {
        self.units.push_back((block, unit, pending, unfinished));
    }
}

fn block_of(object: &Object, constant: ConstantId) -> Option<BlockId> {
    if let Constant::Function(block) = object[constant] { Some(block) } else { None }
}

fn named_blocks(object: &Object, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> {
    object[block].references.iter().filter_map(|&reference| block_of(object, reference))
}

/// Whether one block is the other, or names it by way of any others.
fn leads_to(object: &Object, start: BlockId, goal: BlockId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(named_blocks(object, block).filter(|&it| seen.insert(it)));
    }
    seen.contains(&goal)
}

impl Dumper {
    /// Follows each top-level form, once its steps are in the object.
    pub(super) fn review_waiting(&mut self) {
        let is_definer = |id| self.waiting.units.is_empty() || DEFINERS.contains(&&*self.object.symbol_text(id));
        let blocks = self.object.blocks.len() as u32;
        let steps = &self.object.steps[self.waiting.steps..];
        if steps.iter().all(|step| step.result.is_none() && is_definer(step.function)) {
            self.release_before(blocks.saturating_sub(LONGEST_WAIT), blocks);
        } else {
            self.release_before(blocks, self.waiting.blocks);
        }
        (self.waiting.steps, self.waiting.blocks) = (self.object.steps.len(), blocks);
    }

    /// Lets the functions before one block inline those before another, and starts them.
    pub(super) fn release_before(&mut self, end: u32, usable: u32) {
        while let Some((block, mut unit, pending, unfinished)) = self.waiting.units.pop_front_if(|it| it.0.0 < end) {
            let (object, mut references) = (&self.object, self.object[block].references.clone());
            let is_usable = |other: BlockId| other.0 < usable && !leads_to(object, other, block);
            let may_name = |function| block_of(object, function).is_some_and(is_usable);
            if block.0 + 1 < usable {
                self.inliner.inline_calls(&mut unit, &mut references, unfinished, &may_name);
            }
            self.object.blocks[block.0 as usize].references = references;
            self.start_block(unit, pending);
        }
    }
}

/// Keeps the order of the blocks, except that each comes after those that it names.
pub fn order_blocks(object: &mut Object) {
    let (mut places, mut order) = (vec![None; object.blocks.len()], Vec::new());
    let mut pending: Vec<BlockId> = (0..object.blocks.len() as u32).rev().map(BlockId).collect();
    while let Some(&block) = pending.last() {
        let length = pending.len();
        pending.extend(named_blocks(object, block).rev().filter(|it| places[it.0 as usize].is_none()));
        if pending.len() == length {
            pending.pop();
            places[block.0 as usize].get_or_insert_with(|| {
                order.push(block);
                BlockId(order.len() as u32 - 1)
            });
        }
    }
    object.blocks = order.into_iter().map(|block| std::mem::take(&mut object.blocks[block.0 as usize])).collect();
    for constant in &mut object.constants {
        if let Constant::Function(block) = constant {
            *block = places[block.0 as usize].expect("every block has a place");
        }
    }
}
