//! Shorter ways to the same bits: no operation that changes nothing, no mask that the operation can apply, and no move
//! between two sorts of register.

use cranelift_entity::SecondaryMap;

use crate::middle::ir::{Binary, Conversion, Function, Graph, Inst, Op, Repr, ValueId};

/// The word that a double has been made of bit by bit, or the other way round.
fn reinterpreted(function: &Function, value: ValueId) -> Option<ValueId> {
    let inst = &function.values[value];
    let source = *inst.args.first().filter(|_| inst.op == Op::Convert(Conversion::Bits))?;
    matches!([inst.repr, function.values[source].repr], [Repr::Word, Repr::Double] | [Repr::Double, Repr::Word])
        .then_some(source)
}

/// The earlier value that an instruction gives again.
fn repeated(function: &Function, value: ValueId) -> Option<ValueId> {
    let inst = &function.values[value];
    let (Op::Binary(op), &[left, right]) = (inst.op, &inst.args[..]) else {
        return reinterpreted(function, reinterpreted(function, value)?);
    };
    let is_identity = matches!(
        (op, function.op(right)),
        (Binary::And, Op::Raw(u64::MAX))
            | (Binary::Multiply, Op::Raw(1))
            | (Binary::Add | Binary::Or | Binary::Xor, Op::Raw(0))
    );
    (is_identity && inst.repr == Repr::Word && function.values[left].repr == Repr::Word).then_some(left)
}

/// The operation on halves that gives what masking one on words does.
fn on_halves(function: &mut Function, value: ValueId) -> Option<Inst> {
    let (Op::Binary(Binary::And), &[whole, mask]) = (function.op(value), &function.values[value].args[..]) else {
        return None;
    };
    let mut inst = function.values[whole].clone();
    let are_words = inst.args.iter().chain([&value, &whole]).all(|&it| function.values[it].repr == Repr::Word);
    let right =
        function.op(*inst.args.get(1).filter(|_| are_words && function.op(mask) == Op::Raw(u32::MAX.into()))?);
    inst.op = Op::Binary(match (inst.op, right) {
        (Op::Binary(Binary::Add), _) => Binary::HalfAdd,
        (Op::Binary(Binary::Multiply), _) => Binary::HalfMultiply,
        (Op::Binary(Binary::ShiftLeft), Op::Raw(1..32)) => Binary::HalfShiftLeft,
        _ => return None,
    });
    if let Op::Raw(bits) = right {
        inst.args[1] = function.floating(Op::Raw(i64::from(bits as i32) as u64), Repr::Word);
    }
    Some(inst)
}

pub fn shorten(function: &mut Function) -> bool {
    let (mut same, mut changed) = (SecondaryMap::<ValueId, Option<ValueId>>::new(), false);
    for block in Graph::new(function).order {
        for place in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[place];
            function.values[value].args.iter_mut().for_each(|it| *it = same[*it].unwrap_or(*it));
            same[value] = repeated(function, value);
            changed |= same[value].is_some();
            if let Some(inst) = on_halves(function, value) {
                (function.values[value], changed) = (inst, true);
            }
            if let Some(source) =
                reinterpreted(function, value).filter(|it| function.blocks[block].insts[..place].last() == Some(it))
                && matches!(function.op(source), Op::Load { address, .. } if address.bytes == 8)
                && function.values[source].repr == Repr::Double
            {
                (function.values[value], changed) =
                    (Inst { repr: Repr::Word, ..function.values[source].clone() }, true);
            }
            if matches!(function.op(value), Op::Store { address, .. } if address.bytes == 8)
                && let Some(source) = reinterpreted(function, function.values[value].args[0])
            {
                (function.values[value].args[0], changed) = (source, true);
            }
        }
    }
    function.scopes.rename(|value| same[value].or(Some(value)));
    changed
}
