//! Moves the conversions and the arithmetic on words that a loop repeats to before it. Specialisation has made most of
//! them, where it first needed them.

use funcl_abi::target::VALUE_REGISTERS;

use crate::middle::ir::{Conversion, Function, Graph, Inst, Loops, Op, Repr};

/// It cannot fault or trap, and the collector cannot mistake its result even if its operands are not yet checked.
fn is_harmless(function: &Function, inst: &Inst) -> bool {
    let is_untagged = |&it| function.values[it].repr != Repr::Tagged;
    match inst.op {
        Op::Binary(_) if inst.repr == Repr::Tagged => inst.args[0] == inst.args[1] && inst.args.iter().all(is_untagged),
        op => matches!(op, Op::Binary(_) | Op::Convert(Conversion::Bits)),
    }
}

pub fn hoist(function: &mut Function) -> bool {
    let mut changed = false;
    for it in Loops::new(&Graph::new(function)).0.iter().filter(|it| it.is_natural && it.is_innermost) {
        if it.instructions(function).any(|value| matches!(function.op(value), Op::Call(callee, _) if !callee.is_rare()))
        {
            continue;
        }
        // Each result takes a register for the whole loop.
        let (mut variant, mut hoisted) = (it.values(function), Vec::new());
        for value in it.instructions(function) {
            let inst = &function.values[value];
            if hoisted.len() < VALUE_REGISTERS as usize / 2
                && is_harmless(function, inst)
                && !inst.args.iter().any(|it| variant.contains(it))
            {
                variant.remove(&value);
                hoisted.push(value);
            }
        }
        if !hoisted.is_empty() {
            it.blocks.iter().for_each(|&block| function.blocks[block].insts.retain(|value| variant.contains(value)));
            let (entrance, params) = it.add_entrance(function);
            function.blocks[entrance].insts = hoisted;
            function.append_jump(entrance, it.head, &params);
            changed = true;
        }
    }
    changed
}
