//! Gives a small loop over an array one copy for each outcome of a test that it cannot change.

use crate::middle::ast::{Place, Primitive};
use crate::middle::ir::{BlockId, Condition, Function, Loop, Op, Test};
use crate::middle::passes::Work;
use crate::middle::passes::duplicate::{Duplicate, decide_branch};

const LARGEST_LOOP: usize = 120;

fn is_candidate(function: &Function, it: &Loop) -> bool {
    let ops = || it.instructions(function).map(|value| function.op(value));
    it.size(function) <= LARGEST_LOOP
        && ops().any(|op| {
            matches!(op, Op::Primitive(Primitive::Get(Place::Element { .. }) | Primitive::Set(Place::Element { .. })))
        })
        && !ops().any(|op| matches!(op, Op::Call(..) | Op::Primitive(Primitive::Routine(_))))
        && find_test(function, it).is_some()
}

/// A block whose test cannot signal, and has both its ways within the loop.
fn find_test(function: &Function, it: &Loop) -> Option<BlockId> {
    let own = it.values(function);
    it.blocks.iter().copied().find(|&block| {
        let last = &function.values[function.terminator(block)];
        last.op == Op::Branch(Test::Eq)
            && !last.args.iter().any(|it| own.contains(it))
            && function.blocks[block].targets.iter().all(|target| it.blocks.contains(target))
    })
}

/// The library's loops are written for their cases already.
pub fn run(work: &mut Work) -> bool {
    work.unit.notes.is_some()
        && super::transform(work, is_candidate, |function, _, it, _| find_test(function, it), unswitch)
}

fn unswitch(function: &mut Function, it: &Loop, tested: BlockId) {
    let condition = Condition::new(Test::Eq, &function.values[function.terminator(tested)].args, true);
    let copy = Duplicate::new(function, it);
    let (entrance, params) = it.add_entrance(function);
    let holds = function.require(entrance, &condition, copy.block(it.head), &params);
    function.append_jump(holds, it.head, &params);
    decide_branch(function, tested, 0);
    decide_branch(function, copy.block(tested), 1);
    copy.finish(function, &[]);
}
