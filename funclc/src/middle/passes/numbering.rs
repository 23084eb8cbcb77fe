//! Value numbering: drops an instruction that repeats one which dominates it, or whose operands are all constants.

use cranelift_entity::SecondaryMap;
use funcl_abi::Routine;
use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::{Effect, Function, Graph, Inst, Op, Repr, ValueId, Visit};
use crate::middle::types::Type;

fn folded(function: &Function, inst: &Inst) -> Option<Constant> {
    let Op::Primitive(primitive) = inst.op else { return None };
    let folder = primitive.row().folder?;
    let constant = |&it: &ValueId| if let Op::Constant(constant) = function.op(it) { Some(constant) } else { None };
    folder(primitive, &inst.args.iter().map(constant).collect::<Option<SmallVec<[_; 2]>>>()?)
}

/// The length that a vector has been made with.
fn known_length(function: &mut Function, value: ValueId) -> Option<ValueId> {
    let inst = &function.values[value];
    let made = &function.values[*inst.args.first().filter(|_| inst.op == Op::Primitive(Primitive::VectorLength))?];
    match made.op {
        Op::Primitive(Primitive::Routine(Routine::MakeVector)) => Some(made.args[1]),
        Op::Primitive(Primitive::Vector) => Some(function.constant(Constant::Integer(made.args.len() as i128))),
        _ => None,
    }
}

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
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            function.values[value].args.iter_mut().for_each(|it| *it = replacements[*it].unwrap_or(*it));
            let (length, inst) = (known_length(function, value), &function.values[value]);
            if let Some(length) = length {
                replacements[value] = Some(length);
                let op = Op::Assume(function.intern_type(&Type::INDEX));
                function.values[value] = Inst { op, repr: Repr::None, args: [length].into_iter().collect() };
                return !function.op(length).is_constant();
            } else if let Some(constant) = folded(function, inst) {
                replacements[value] = Some(function.constant(constant));
            } else if matches!(inst.op.effect(), Effect::Pure | Effect::Checks) {
                match earlier.entry(inst.clone()) {
                    Entry::Occupied(entry) => replacements[value] = Some(*entry.get()),
                    Entry::Vacant(entry) => _ = entry.insert(value),
                }
            }
            replacements[value].is_none()
        });
        function.blocks[block].insts = insts;
    }
    function.scopes.rename(|value| replacements[value].or(Some(value)));
}
