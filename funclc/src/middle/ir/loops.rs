//! The loops of a function. Every pass that needs them asks here.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::{BlockId, Function, Graph, ValueId};

pub struct Loop {
    pub head: BlockId,
    /// The blocks from which control can get back to the head without leaving, in the order of the graph.
    pub blocks: IndexSet<BlockId, FxBuildHasher>,
    /// Those that jump back to the head.
    pub latches: SmallVec<[BlockId; 2]>,
    /// Whether the head is the only way in. `tagbody` can make others.
    pub is_natural: bool,
    /// Whether it holds no other loop.
    pub is_innermost: bool,
}

/// One for each head, in the order of the graph, so an outer loop comes before those in it.
#[derive(Default)]
pub struct Loops(pub Vec<Loop>);

impl Loops {
    pub fn new(graph: &Graph) -> Loops {
        let latches =
            |head| graph.predecessors[head].iter().copied().filter(move |&from| graph.is_back_edge(from, head));
        let heads = graph.order.iter().filter(|&&head| latches(head).next().is_some());
        let find = |&head: &BlockId| {
            let (mut blocks, mut is_natural) = (IndexSet::from_iter([head]), true);
            let mut pending: Vec<BlockId> = latches(head).collect();
            while let Some(block) = pending.pop() {
                if graph.position[block] < graph.position[head] {
                    is_natural = false;
                } else if blocks.insert(block) {
                    pending.extend(&graph.predecessors[block]);
                }
            }
            blocks.sort_unstable_by_key(|&block| graph.position[block]);
            let is_innermost = blocks.iter().skip(1).all(|&block| latches(block).next().is_none());
            Loop { head, blocks, latches: latches(head).collect(), is_natural, is_innermost }
        };
        Loops(heads.map(find).collect())
    }

    pub fn with_head(&self, head: BlockId) -> Option<&Loop> {
        self.0.iter().find(|it| it.head == head)
    }

    /// For each block, how many loops it is in.
    pub fn depths(&self) -> SecondaryMap<BlockId, u32> {
        let mut depths = SecondaryMap::new();
        self.0.iter().flat_map(|it| &it.blocks).for_each(|&block| depths[block] += 1);
        depths
    }
}

impl Loop {
    /// The edges that leave it, each as a block and the index of a target.
    pub fn exits<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = (BlockId, usize)> + 'a {
        let sides = |&block: &BlockId| (0..function.blocks[block].targets.len()).map(move |side| (block, side));
        self.blocks
            .iter()
            .flat_map(sides)
            .filter(|&(block, side)| !self.blocks.contains(&function.blocks[block].targets[side]))
    }

    pub fn instructions<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = ValueId> + 'a {
        self.blocks.iter().flat_map(|&block| &function.blocks[block].insts).copied()
    }

    /// The blocks that every whole round passes, if it is innermost.
    pub fn blocks_of_every_round<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = BlockId> + 'a {
        let mut ahead = FxHashSet::default();
        self.blocks.iter().copied().filter(move |&block| {
            ahead.remove(&block);
            let is_passed = ahead.is_empty();
            ahead.extend(function.blocks[block].targets.iter().copied().filter(|it| self.blocks.contains(it)));
            is_passed
        })
    }

    /// Its parameters and instructions.
    pub fn values(&self, function: &Function) -> FxHashSet<ValueId> {
        let params = self.blocks.iter().flat_map(|&block| &function.blocks[block].params).copied();
        params.chain(self.instructions(function)).collect()
    }

    /// Leads every way into the loop through a new empty block, which gets a parameter for each of the head's.
    pub fn add_entrance(&self, function: &mut Function) -> (BlockId, Vec<ValueId>) {
        let entrance = function.add_block_beside(self.head);
        for (block, contents) in function.blocks.iter_mut() {
            if contents.targets[..] == [self.head] && !self.blocks.contains(&block) {
                contents.targets[0] = entrance;
            }
        }
        let copy = |&param: &ValueId| function.values.push(function.values[param].clone());
        let params: Vec<ValueId> = function.blocks[self.head].params.iter().map(copy).collect();
        function.blocks[entrance].params.clone_from(&params);
        (entrance, params)
    }

    /// How many instructions it has.
    pub fn size(&self, function: &Function) -> usize {
        self.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum()
    }
}
