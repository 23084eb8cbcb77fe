//! A second copy of a loop or of a stretch of code, which leaves for the same places as the first.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::{Block, BlockId, Comparison, Condition, Function, Graph, Loop, Op, Reaching, Repr, ValueId};

const ROUNDS_BETWEEN_TESTS: i128 = 128;

pub struct Duplicate {
    blocks: FxHashMap<BlockId, BlockId>,
    values: FxHashMap<ValueId, ValueId>,
    /// The block of each value of both copies.
    homes: FxHashMap<ValueId, BlockId>,
    /// The blocks that were there before the copy and are outside the loop, where its values may be used.
    outside: Vec<BlockId>,
}

impl Duplicate {
    /// The copy is laid out after the loop. Lead a way into it, and then call [`Duplicate::finish`].
    pub fn new(function: &mut Function, it: &Loop) -> Duplicate {
        let ranks = || it.blocks.iter().map(|&block| function.blocks[block].rank);
        let (first, last) = (ranks().min().unwrap_or(0), ranks().max().unwrap_or(0));
        let span = last - first + 1;
        function.blocks.values_mut().filter(|block| block.rank > last).for_each(|block| block.rank += span);
        let outside = function.blocks.keys().filter(|block| !it.blocks.contains(block)).collect();
        let mut originals: Vec<BlockId> = it.blocks.iter().copied().collect();
        for (block, side) in it
            .exits(function)
            .filter(|&(block, _)| function.op(function.terminator(block)) != Op::Jump)
            .collect::<Vec<_>>()
        {
            let rank = function.blocks[function.blocks[block].targets[side]].rank;
            function.split_edge(block, side);
            let edge = function.blocks[block].targets[side];
            function.blocks[edge].rank = rank;
            originals.push(edge);
        }
        let mut copy = Duplicate {
            blocks: FxHashMap::default(),
            values: FxHashMap::default(),
            homes: FxHashMap::default(),
            outside,
        };
        for &block in &originals {
            copy.blocks.insert(block, function.blocks.push(function.blocks[block].clone()));
            for &value in function.blocks[block].params.iter().chain(&function.blocks[block].insts) {
                let twin = function.values.push(function.values[value].clone());
                function.origins[twin] = function.origins[value];
                copy.values.insert(value, twin);
                copy.homes.extend([(value, block), (twin, copy.blocks[&block])]);
            }
        }
        let rename = |value: &mut ValueId| *value = copy.values.get(value).copied().unwrap_or(*value);
        for original in &originals {
            let block = &mut function.blocks[copy.blocks[original]];
            block.rank += if it.blocks.contains(original) { span } else { 0 };
            block.params.iter_mut().chain(&mut block.insts).for_each(rename);
            block.insts.iter().for_each(|&it| function.values[it].args.iter_mut().for_each(rename));
            block.targets.iter_mut().for_each(|target| *target = copy.blocks.get(target).copied().unwrap_or(*target));
        }
        copy
    }

    pub fn block(&self, original: BlockId) -> BlockId {
        self.blocks[&original]
    }

    /// Notes that the instructions of a block of the loop have moved to a later one.
    pub fn continue_block(&mut self, function: &Function, rest: BlockId) {
        self.homes.extend(function.blocks[rest].insts.iter().map(|&value| (value, rest)));
    }

    /// Makes the code after the loop use the values of whichever copy has run. `hoisted` have moved to those blocks,
    /// which come before the first copy.
    pub fn finish(mut self, function: &mut Function, hoisted: &[(BlockId, ValueId)]) {
        self.homes.extend(hoisted.iter().map(|&(block, value)| (value, block)));
        let (graph, mut uses) = (Graph::new(function), Vec::new());
        for &block in self.outside.iter().filter(|&&it| !graph.predecessors[it].is_empty()) {
            for &user in &function.blocks[block].insts {
                let args = function.values[user].args.iter().enumerate();
                uses.extend(
                    args.filter(|(_, it)| self.values.contains_key(it)).map(|(index, &it)| (block, user, index, it)),
                );
            }
        }
        let mut things = IndexMap::<ValueId, Reaching, FxBuildHasher>::default();
        for (block, user, index, value) in uses {
            let reaching = things.entry(value).or_default();
            reaching.at_end.extend([value, self.values[&value]].map(|it| (self.homes[&it], it)));
            function.values[user].args[index] = reaching.at_start(function, &graph, block);
        }
        let mut others: FxHashMap<_, _> = self.values.iter().map(|(&value, &twin)| (value, vec![twin])).collect();
        things.into_iter().for_each(|(value, reaching)| others.entry(value).or_default().extend(reaching.params));
        function.scopes.add_holders(|value| others.get(&value).map(Vec::as_slice));
    }
}

/// Makes a block that ends in a branch always take one side.
pub fn decide_branch(function: &mut Function, block: BlockId, side: usize) {
    let target = function.blocks[block].targets[side];
    function.replace_terminator(block, Op::Jump, &[], &[target]);
}

/// Has a block start with tests of its parameters, and jump with them to `otherwise` unless all go as wanted. If there
/// is a counter that steps by one, only some rounds make them. It returns the block that has the rest of its code.
pub fn test_first(
    function: &mut Function,
    block: BlockId,
    conditions: &[Condition],
    counter: Option<ValueId>,
    otherwise: BlockId,
) -> BlockId {
    let Block { params, insts, targets, rank } = std::mem::take(&mut function.blocks[block]);
    function.blocks[block] = Block { params: params.clone(), rank, ..Block::default() };
    let rest = function.blocks.push(Block { params: Vec::new(), insts, targets, rank });
    let start = counter.map_or(block, |counter| {
        let [mask, zero] = [ROUNDS_BETWEEN_TESTS - 1, 0].map(|it| function.constant(Constant::Integer(it)));
        let phase = function.append(block, Op::Primitive(Primitive::Logand), Repr::Tagged, &[counter, mask]);
        let tests = function.require(block, &Condition::compare(Comparison::Equal, phase, zero), rest, &[]);
        function.blocks[tests].rank = function.blocks[otherwise].rank;
        tests
    });
    let passed = conditions.iter().fold(start, |at, condition| function.require(at, condition, otherwise, &params));
    function.append_jump(passed, rest, &[]);
    rest
}
