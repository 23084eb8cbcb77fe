//! Replaces a cons, a structure or a short vector that never leaves its function by a variable for each of its parts.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::{BlockId, Function, Graph, Op, Reaching, Repr, ValueId};
use crate::middle::known::Operands;
use crate::middle::types::Type;

const MOST_PARTS: usize = 16;
/// How deep objects that hold one another are taken apart.
const MOST_ROUNDS: usize = 8;

/// What an instruction does with such an object. The numbers are places among the arguments of the allocation.
#[derive(Clone, Copy)]
enum Use {
    Make,
    Read(usize),
    Write(usize, ValueId),
    Length,
    /// A check that it passes.
    Nothing,
}

struct Candidate {
    /// What it is known to be.
    ty: Type,
    /// In the order of the graph.
    uses: Vec<(BlockId, ValueId, Use)>,
}

fn type_when_made(function: &Function, value: ValueId) -> Option<Type> {
    use Primitive::{Cons, ListStar, MakeInstance, Vector};
    let inst = &function.values[value];
    let Op::Primitive(primitive @ (Cons | ListStar | MakeInstance(_) | Vector)) = inst.op else { return None };
    let operands = Operands { primitive, first: &Type::ANY, last: &Type::ANY, are_same: false };
    (inst.args.len() <= MOST_PARTS).then(|| (primitive.row().result)(&operands))
}

/// `None` if the object escapes by being that argument of the instruction.
fn classify(function: &Function, object: ValueId, ty: &Type, user: ValueId, position: usize) -> Option<Use> {
    let (made, inst) = (&function.values[object], &function.values[user]);
    let index = |at: usize| function.integer(*inst.args.get(at)?).and_then(|it| usize::try_from(it).ok());
    let part = |place, at| {
        match (made.op, place) {
            (Op::Primitive(Primitive::Cons | Primitive::ListStar), Place::Car) => Some(0),
            (Op::Primitive(Primitive::Cons | Primitive::ListStar), Place::Cdr) => Some(1),
            (Op::Primitive(Primitive::MakeInstance(_)), Place::InstanceSlot | Place::InstanceDouble) => {
                Some(index(at)? + 1)
            }
            (Op::Primitive(Primitive::Vector), Place::Element { .. }) => index(at),
            _ => None,
        }
        .filter(|&part| part < made.args.len())
    };
    match (inst.op, position) {
        (Op::Assume(_), _) => Some(Use::Nothing),
        (Op::Check(wanted, ..), _) => ty.is_subtype_of(function.ty(wanted)).then_some(Use::Nothing),
        (Op::Primitive(Primitive::Get(place)), 0) => part(place, 1).map(Use::Read),
        (Op::Primitive(Primitive::ListCar { .. }), 0) => part(Place::Car, 1).map(Use::Read),
        (Op::Primitive(Primitive::ListCdr { .. }), 0) => part(Place::Cdr, 1).map(Use::Read),
        (Op::Primitive(Primitive::Set(place)), 1) => Some(Use::Write(part(place, 2)?, inst.args[0])),
        (Op::Primitive(Primitive::VectorLength), 0) => {
            (made.op == Op::Primitive(Primitive::Vector)).then_some(Use::Length)
        }
        (Op::Primitive(Primitive::CheckIndex { .. }), 0) => {
            let is_own_length = function.op(inst.args[2]) == Op::Primitive(Primitive::VectorLength)
                && function.values[inst.args[2]].args[0] == object;
            part(Place::Element { checked: false }, 1).filter(|_| is_own_length).map(|_| Use::Nothing)
        }
        _ => None,
    }
}

fn find_candidates(function: &Function, graph: &Graph) -> IndexMap<ValueId, Candidate, FxBuildHasher> {
    let mut candidates = IndexMap::<ValueId, Candidate, FxBuildHasher>::default();
    for &block in &graph.order {
        for &value in &function.blocks[block].insts {
            for (position, argument) in function.values[value].args.iter().enumerate() {
                let Some(candidate) = candidates.get_mut(argument) else { continue };
                if let (Op::Assume(ty), [_]) = (function.op(value), &candidate.uses[..])
                    && candidate.uses[0].0 == block
                {
                    candidate.ty = candidate.ty.meet(function.ty(ty));
                }
                match classify(function, *argument, &candidate.ty, value, position) {
                    Some(purpose) => candidate.uses.push((block, value, purpose)),
                    None => _ = candidates.swap_remove(argument),
                }
            }
            if let Some(ty) = type_when_made(function, value) {
                candidates.insert(value, Candidate { ty, uses: vec![(block, value, Use::Make)] });
            }
        }
    }
    candidates
}

/// Makes a longer list a cons of its first element and the rest, which is made just before.
fn split_list(function: &mut Function, block: BlockId, list: ValueId) {
    if function.op(list) == Op::Primitive(Primitive::ListStar) && function.values[list].args.len() > 2 {
        let others: Vec<_> = function.values[list].args.drain(1..).collect();
        let rest = function.add(Op::Primitive(Primitive::ListStar), Repr::Tagged, &others);
        function.values[list].args.push(rest);
        let place = function.blocks[block].insts.iter().position(|&it| it == list).expect("it is in its block");
        function.blocks[block].insts.insert(place, rest);
    }
}

/// Notes what each read of the object gives.
fn take_apart(
    function: &mut Function,
    graph: &Graph,
    uses: &[(BlockId, ValueId, Use)],
    results: &mut SecondaryMap<ValueId, Option<ValueId>>,
) {
    let (home, object, _) = uses[0];
    split_list(function, home, object);
    let parts = function.values[object].args.clone();
    for (part, &first) in parts.iter().enumerate() {
        let defined = |purpose| match purpose {
            Use::Make => Some(first),
            Use::Write(written, value) if written == part => Some(value),
            _ => None,
        };
        let mut reaching = Reaching::default();
        reaching.at_end.extend(uses.iter().filter_map(|&(block, _, purpose)| Some((block, defined(purpose)?))));
        let is_constant = uses.iter().filter(|it| defined(it.2).is_some()).count() == 1;
        let mut latest = None;
        for &(block, user, purpose) in uses {
            latest = defined(purpose)
                .map(|value| (block, value))
                .or(latest.filter(|it: &(BlockId, _)| is_constant || it.0 == block));
            if matches!(purpose, Use::Read(read) if read == part) {
                results[user] = Some(latest.map_or_else(|| reaching.at_start(function, graph, block), |it| it.1));
            }
        }
    }
    for &(_, user, _) in uses.iter().filter(|it| matches!(it.2, Use::Length)) {
        results[user] = Some(function.constant(Constant::Integer(parts.len() as i128)));
    }
}

pub fn replace_objects(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    for round in 0..MOST_ROUNDS {
        let candidates = find_candidates(function, &graph);
        if candidates.is_empty() {
            return round > 0;
        }
        let (mut results, mut is_gone) = (SecondaryMap::new(), SecondaryMap::<ValueId, bool>::new());
        for candidate in candidates.values() {
            take_apart(function, &graph, &candidate.uses, &mut results);
            candidate.uses.iter().for_each(|it| is_gone[it.1] = true);
        }
        let resolve = |value| std::iter::successors(Some(value), |&it| results[it]).last();
        for &block in &graph.order {
            function.blocks[block].insts.retain(|&value| !is_gone[value]);
            for &value in &function.blocks[block].insts {
                function.values[value].args.iter_mut().for_each(|it| *it = resolve(*it).unwrap_or(*it));
            }
        }
        function.scopes.rename(resolve);
    }
    true
}
