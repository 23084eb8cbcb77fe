//! Finds the operations that are reached and that no value of their operand's type can pass,
//! and which of the calls that the front end has doubted are reached.

use super::Work;
use super::infer::Inferred;
use crate::middle::ast::{Conflict, LiteralId, Unit};
use crate::middle::ir::{Comparison, Function, Op, Test, Visit};
use crate::middle::types::Type;

/// The type that an operation checks all its operands for.
fn required_type(function: &Function, op: Op) -> Option<Type> {
    Some(match op {
        Op::Check(ty, ..) => *function.ty(ty),
        Op::Primitive(primitive) if primitive.row().operands != Type::ANY => primitive.row().operands,
        Op::Branch(Test::Numbers(Comparison::Equal, _)) => Type::NUMBER,
        Op::Branch(Test::Numbers(..)) => Type::REAL,
        _ => return None,
    })
}

pub fn run(work: &mut Work) -> bool {
    let (unit, mut found) = (work.unit, Vec::new());
    if let Some(names) = &unit.structure_names {
        work.with_types(|function, inferred| find(unit, function, inferred, names, &mut found));
    }
    work.mismatches.append(&mut found);
    false
}

/// It leaves the facts as it found them.
fn find(
    unit: &Unit,
    function: &Function,
    inferred: &mut Inferred,
    names: &[(LiteralId, String)],
    all: &mut Vec<Conflict>,
) {
    let Inferred { graph, walk, reached, facts, .. } = inferred;
    let (mut failing, mut passing) = (Vec::new(), Vec::new());
    for &visit in walk.iter() {
        let Visit::Enter(block) = visit else {
            facts.leave();
            continue;
        };
        facts.enter(function, graph, block);
        for &value in function.blocks[block].insts.iter().filter(|_| reached[block]) {
            let (inst, position) = (&function.values[value], function.origins[value].position);
            if !matches!(inst.op, Op::Constant(_) | Op::Raw(_) | Op::Function(_)) {
                let is_here = |it: &&Conflict| (it.position.start, it.position.end) == (position.start, position.end);
                all.extend(unit.conflicts.iter().find(is_here).cloned());
            }
            let mut is_mistake = false;
            if let Some(expected) = required_type(function, inst.op) {
                let mut types = inst.args.iter().map(|&operand| facts.ty(operand));
                match types.find(|found| !found.is_empty() && !found.overlaps(&expected)) {
                    None => passing.push((position, inst.op)),
                    Some(found) => {
                        is_mistake = true;
                        if !position.is_in_hidden_branch && !function.partial_checks.contains(&value) {
                            failing.push(((position, inst.op), found.specifier(names), expected.specifier(names)));
                        }
                    }
                }
            }
            // What follows a mistake is meant to be reached.
            if !facts.step(function, value) && !is_mistake {
                break;
            }
        }
    }
    // Threading copies an operation for each way that leads to it, and one way may never be taken.
    failing.retain(|(operation, ..)| !passing.contains(operation));
    all.extend(failing.into_iter().map(|((position, _), found, expected)| {
        let message = format!("a value here is always of type {found}; expected {expected}");
        Conflict { position, message, is_certain: true }
    }));
}
