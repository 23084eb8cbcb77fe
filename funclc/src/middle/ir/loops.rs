//! The loops of a function. Every pass that needs them asks here.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{BlockId, Function, Graph};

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

    /// How many instructions it has.
    pub fn size(&self, function: &Function) -> usize {
        self.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum()
    }
}
