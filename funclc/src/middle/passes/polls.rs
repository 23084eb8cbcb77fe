//! Moves the poll at a function's entry past the ways out that call nothing.
//!
//! Lowering puts a poll after the arguments are parsed and on each edge back to a loop's head. So no thread runs for
//! long, or grows its stack by much, between two polls.

use cranelift_entity::SecondaryMap;

use crate::middle::ir::{BlockId, Callee, Function, Graph, Op, Repr};

fn may_recurse(op: Op) -> bool {
    matches!(op, Op::Call(callee, _) | Op::TailCall(callee, _) if !matches!(callee, Callee::SlowPath(_) | Callee::Keeping(_)))
}

pub fn sink_entry_poll(function: &mut Function) {
    let graph = Graph::new(function);
    let Some((start, index)) = graph.order.iter().find_map(|&block| {
        let index = function.blocks[block].insts.iter().position(|&it| function.op(it) == Op::EntryPoll)?;
        Some((block, index))
    }) else {
        return;
    };
    function.blocks[start].insts.remove(index);

    // A call that never returns needs no poll either, if a chain of them must end in a function that has one.
    let finishes = |&block: &BlockId| matches!(function.op(function.terminator(block)), Op::Return | Op::TailCall(..));
    let can_finish = graph.order.iter().any(finishes);
    let mut calls: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    let mut may_call: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    let mut may_just_return: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    for &id in graph.order.iter().rev() {
        let block = &function.blocks[id];
        let is_failure = can_finish && matches!(function.op(function.terminator(id)), Op::Trap(_));
        let mut callees = block.insts.iter().filter(|&&it| may_recurse(function.op(it)));
        calls[id] = callees.nth(usize::from(is_failure)).is_some();
        // What follows an edge back to a loop's head has passed that edge's poll.
        may_call[id] = calls[id] || block.targets.iter().any(|&target| may_call[target]);
        let returns = function.op(function.terminator(id)) == Op::Return;
        may_just_return[id] = !calls[id] && (returns || block.targets.iter().any(|&target| may_just_return[target]));
    }

    // The buffer is in use at some joins, but not where a branch leads before the first call.
    let mut pending = vec![(start, index)];
    while let Some((block, index)) = pending.pop() {
        match function.blocks[block].targets[..] {
            _ if !may_call[block] => {}
            [yes, no] if may_just_return[block] => pending.extend([(yes, 0), (no, 0)]),
            _ => {
                let poll = function.add(Op::Poll, Repr::None, &[]);
                function.origins[poll].scope = function.origins[function.blocks[block].insts[index]].scope;
                function.blocks[block].insts.insert(index, poll);
            }
        }
    }
}
