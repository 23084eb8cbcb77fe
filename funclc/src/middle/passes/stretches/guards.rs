//! Tests together that several inlined functions are current, where no call or loop lies between their bodies. One copy
//! of that stretch then has only the bodies, so that floats and objects pass between them in registers. The other has
//! only the calls.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{MOST_STRETCHES, split_off, stretch_of};
use crate::middle::ir::{BlockId, Callee, Condition, Function, Graph, Loop, Op, Test, ValueId};
use crate::middle::passes::duplicate::{Duplicate, decide_branch};

const LARGEST_STRETCH: usize = 600;

fn guard(function: &Function, block: BlockId) -> Option<Test> {
    let Op::Branch(test @ Test::IsCurrent(..)) = function.op(function.terminator(block)) else { return None };
    Some(test)
}

fn decide_guards(function: &mut Function, blocks: impl Iterator<Item = BlockId>, side: usize) {
    for block in blocks {
        if guard(function, block).is_some() {
            decide_branch(function, block, side);
        }
    }
}

/// Has each guard among the blocks take the way that calls the function, as it may whatever the definition is.
pub fn call_instead(function: &mut Function, blocks: impl Iterator<Item = BlockId>) {
    decide_guards(function, blocks, 1);
}

/// The blocks that can be reached only from the guard that ends `head`, and without a call if the guards hold.
fn stretch(function: &Function, graph: &Graph, head: BlockId) -> Loop {
    let (mut blocks, mut size) = (IndexSet::<BlockId>::from_iter([head]), 0);
    let may_redefine = |&value: &ValueId| match function.op(value) {
        Op::Call(Callee::Replaced(_), _) | Op::TailCall(Callee::Replaced(_), _) => false,
        op => op.may_redefine(),
    };
    for &block in &graph.order[graph.position[head] as usize + 1..] {
        let insts = &function.blocks[block].insts;
        if graph.predecessors[block].iter().all(|it| blocks.contains(it))
            && size + insts.len() <= LARGEST_STRETCH
            && !insts.iter().any(may_redefine)
        {
            blocks.insert(block);
            size += insts.len();
        }
    }
    stretch_of(blocks)
}

pub fn fuse(function: &mut Function) -> bool {
    let (mut tried, mut fused) = (FxHashSet::default(), 0);
    while fused < MOST_STRETCHES && function.values.values().any(|it| matches!(it.op, Op::Branch(Test::IsCurrent(..))))
    {
        let graph = Graph::new(function);
        let heads = graph.order.iter().copied().filter(|&it| guard(function, it).is_some() && tried.insert(it));
        let guards = |it: &Loop| it.blocks.iter().filter_map(|&block| guard(function, block)).collect::<Vec<_>>();
        let mut stretches = heads.map(|head| stretch(function, &graph, head)).map(|it| (guards(&it), it));
        let Some((tests, found)) = stretches.find(|(tests, _)| tests.len() > 1) else { break };
        // The guard gets a block of its own, which the tests lead to.
        let before = found.head;
        let head = split_off(function, before, function.blocks[before].insts.len() - 1);
        let it = stretch_of([head].into_iter().chain(found.blocks.into_iter().skip(1)));
        let plain = Duplicate::new(function, &it);
        let passed = tests.into_iter().collect::<IndexSet<Test>>().into_iter().fold(before, |block, test| {
            tried.insert(block);
            function.require(block, &Condition::new(test, &[], true), plain.block(head), &[])
        });
        function.append_jump(passed, head, &[]);
        call_instead(function, it.blocks.iter().map(|&block| plain.block(block)));
        decide_guards(function, it.blocks.iter().copied(), 0);
        plain.finish(function, &[]);
        fused += 1;
    }
    fused > 0
}
