//! Makes one counter of those that a loop steps together, as `loop` does for each `across`.

use rustc_hash::FxHashMap;

use crate::middle::ast::Primitive;
use crate::middle::ir::{Function, Graph, Loops, Op, ValueId};

/// What a jump to a loop's head does to one of its parameters.
#[derive(PartialEq, Eq, Hash)]
enum Change {
    Set(ValueId),
    Add(i128),
}

/// Returns whether it found any. They are left to be removed as dead.
pub fn merge(function: &mut Function) -> bool {
    let (graph, mut same) = (Graph::new(function), FxHashMap::default());
    for it in Loops::new(&graph).0.iter().filter(|it| it.is_natural) {
        let mut firsts = FxHashMap::default();
        for (place, &param) in function.blocks[it.head].params.iter().enumerate() {
            let change = |from| {
                let passed = function.values[function.terminator(from)].args[place];
                match (function.op(passed), &function.values[passed].args[..]) {
                    (Op::Primitive(Primitive::Add), &[old, step]) if old == param => function.integer(step),
                    _ => None,
                }
                .map_or(Change::Set(passed), Change::Add)
            };
            let changes: Vec<_> = graph.predecessors[it.head].iter().copied().map(change).collect();
            let first = *firsts.entry(changes).or_insert(param);
            same.extend((first != param).then_some((param, first)));
        }
    }
    if !same.is_empty() {
        let renamed = |value: ValueId| same.get(&value).copied().unwrap_or(value);
        function.values.values_mut().flat_map(|inst| &mut inst.args).for_each(|it| *it = renamed(*it));
        function.scopes.rename(|value| Some(renamed(value)));
    }
    !same.is_empty()
}
