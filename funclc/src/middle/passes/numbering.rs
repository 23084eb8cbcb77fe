//! Value numbering: drops an instruction that repeats one which dominates it.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use crate::middle::ir::{Effect, Function, Graph, Inst, ValueId, Visit};

pub fn number_values(function: &mut Function) {
    let mut earlier: IndexMap<Inst, ValueId, FxBuildHasher> = IndexMap::default();
    let mut replacements: SecondaryMap<ValueId, Option<ValueId>> = SecondaryMap::new();
    let mut scopes = Vec::new();
    for visit in Graph::new(function).dominator_walk() {
        let Visit::Enter(block) = visit else {
            earlier.truncate(scopes.pop().expect("the walk is balanced"));
            continue;
        };
        scopes.push(earlier.len());
        function.blocks[block].insts.retain(|&value| {
            let inst = &mut function.values[value];
            inst.args.iter_mut().for_each(|argument| *argument = replacements[*argument].unwrap_or(*argument));
            if matches!(inst.op.effect(), Effect::Pure | Effect::Checks) {
                match earlier.entry(inst.clone()) {
                    Entry::Occupied(entry) => replacements[value] = Some(*entry.get()),
                    Entry::Vacant(entry) => _ = entry.insert(value),
                }
            }
            replacements[value].is_none()
        });
    }
    function.scopes.rename(|value| replacements[value].or(Some(value)));
}
