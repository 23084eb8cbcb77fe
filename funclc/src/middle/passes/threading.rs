//! Jump threading: a jump that passes a constant to a block which only tests it, or passes it on, goes straight to
//! where that leads. So a predicate's `T` or `NIL` is never made just to be tested.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::infer::constant_type;
use crate::middle::ast::{Constant, Unit};
use crate::middle::ir::{BlockId, Function, Graph, Op, Test, ValueId};
use crate::middle::types::Type;

/// Returns whether it changed anything.
pub fn thread_jumps(unit: &Unit, function: &mut Function) -> bool {
    let mut graph = Graph::new(function);
    let mut uses: SecondaryMap<ValueId, usize> = SecondaryMap::with_capacity(function.values.len());
    for &value in graph.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        function.values[value].args.iter().for_each(|&argument| uses[argument] += 1);
    }
    let nil = function.constant(Constant::NIL);
    let mut bypassed = FxHashSet::default();
    for index in 0..graph.order.len() {
        let block = graph.order[index];
        let Some(param) = passing_param(function, block, &uses) else { continue };
        let last = function.values[function.terminator(block)].clone();
        let targets = function.blocks[block].targets.clone();
        let tests_param = last.op == Op::Branch(Test::Eq) && last.args[..] == [param, nil];
        if !(tests_param || last.op == Op::Jump) || targets.iter().any(|&to| graph.is_back_edge(block, to)) {
            continue;
        }
        for from in graph.predecessors[block].clone() {
            let jump = function.terminator(from);
            let argument = function.values[jump].args[0];
            let Op::Constant(constant) = function.op(argument) else { continue };
            if tests_param {
                let side = match constant_type(unit, constant) {
                    ty if ty == Type::NULL => 0,
                    ty if !ty.overlaps(&Type::NULL) => 1,
                    _ => continue,
                };
                if function.blocks[block].targets[side] == targets[side] {
                    function.split_edge(block, side);
                }
                function.values[jump].args.clear();
                function.blocks[from].targets[0] = targets[side];
            } else {
                function.values[jump].args =
                    last.args.iter().map(|&it| if it == param { argument } else { it }).collect();
                function.blocks[from].targets[0] = targets[0];
                graph.predecessors[targets[0]].push(from);
            }
            bypassed.insert(param);
        }
    }
    function.scopes.rename(|value| Some(value).filter(|value| !bypassed.contains(value)));
    !bypassed.is_empty()
}

/// The one parameter of a block that does nothing before its end, if no other block uses it.
fn passing_param(function: &Function, block: BlockId, uses: &SecondaryMap<ValueId, usize>) -> Option<ValueId> {
    let block = &function.blocks[block];
    let (&[param], (last, rest)) = (&block.params[..], block.insts.split_last()?) else { return None };
    let is_assumed =
        |&value: &ValueId| matches!(function.op(value), Op::Assume(_)) && function.values[value].args[..] == [param];
    let last_uses = function.values[*last].args.iter().filter(|&&it| it == param).count();
    (rest.iter().all(is_assumed) && uses[param] == rest.len() + last_uses).then_some(param)
}
