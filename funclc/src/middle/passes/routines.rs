//! Confines a routine to what it may do. It has no polls, and it declines wherever it would call or signal.

use crate::middle::ir::{Function, Graph, Op, Repr};

pub fn confine(function: &mut Function) {
    (function.is_routine, function.arity) = (true, None);
    for block in Graph::new(function).order {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&it| !matches!(function.op(it), Op::Poll | Op::EntryPoll));
        let leaves = |op| matches!(op, Op::Call(..) | Op::TailCall(..) | Op::Routine(_) | Op::Trap(_) | Op::Leave(_));
        if let Some(index) = insts.iter().position(|&it| leaves(function.op(it))) {
            insts.truncate(index);
            insts.push(function.add(Op::Decline, Repr::None, &[]));
            function.blocks[block].targets.clear();
        }
        function.blocks[block].insts = insts;
    }
}
