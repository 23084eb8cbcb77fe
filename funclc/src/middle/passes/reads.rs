//! Drops the reads of conses, slots, elements, the shapes of arrays and special variables whose value an earlier read or
//! write has given.
//!
//! Each of those areas has a version, which a write to it, a call and the head of a loop all renew. So a loop that
//! waits for another thread reads afresh in every round.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::middle::ast::{Constant, IfUnbound, Place, Primitive};
use crate::middle::ir::{Arguments, BlockId, Effect, Function, Graph, Op, ValueId, Visit};

type Versions = [u32; AREAS];

const AREAS: usize = 5;
const ELEMENTS: usize = 3;
const ELEMENT: Place = Place::Element { checked: false };

fn area(place: Place) -> Option<usize> {
    match place {
        Place::Car | Place::Cdr => Some(0),
        Place::InstanceSlot | Place::InstanceDouble => Some(1),
        Place::SymbolValue => Some(2),
        Place::Element { .. } => Some(ELEMENTS),
        Place::ArrayData | Place::ArrayDimension => Some(4),
        _ => None,
    }
}

enum Access {
    Read(Place, Arguments),
    Write(Place, Arguments, ValueId),
    None,
    /// It may write any element.
    Elements,
    Anything,
}

fn access(function: &mut Function, value: ValueId) -> Access {
    let args = function.values[value].args.clone();
    match function.op(value) {
        Op::Special { symbol: Some(symbol), if_unbound: IfUnbound::Trap | IfUnbound::Ask } => {
            Access::Read(Place::SymbolValue, Arguments::from_slice(&[function.constant(Constant::Literal(symbol))]))
        }
        Op::Primitive(Primitive::ListCar { .. }) => Access::Read(Place::Car, args),
        Op::Primitive(Primitive::ListCdr { .. }) => Access::Read(Place::Cdr, args),
        // These do not check that the variable is bound.
        Op::Primitive(Primitive::Get(Place::SymbolValue)) => Access::None,
        Op::Primitive(Primitive::Get(Place::Element { .. })) => Access::Read(ELEMENT, args),
        Op::Primitive(Primitive::Get(place)) => Access::Read(place, args),
        Op::Primitive(Primitive::Set(Place::SymbolSlot(_))) => Access::Anything,
        Op::Primitive(Primitive::Set(_)) if function.op(args[0]) == Op::Constant(Constant::UNBOUND) => Access::Anything,
        Op::Primitive(Primitive::Set(Place::Element { .. })) => Access::Write(ELEMENT, args[1..].into(), args[0]),
        Op::Primitive(Primitive::Routine(_) | Primitive::Set(Place::Word)) => Access::Elements,
        Op::Primitive(Primitive::Set(place)) => Access::Write(place, Arguments::from_slice(&args[1..]), args[0]),
        Op::Assume(_) | Op::Share(_) | Op::Jump | Op::Branch(_) => Access::None,
        Op::Keep => Access::None,
        op if op.effect() == Effect::Writes => Access::Anything,
        _ => Access::None,
    }
}

/// Returns whether it dropped any.
pub fn reuse_reads(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    let mut known: IndexMap<(Place, Arguments, u32), ValueId, FxBuildHasher> = IndexMap::default();
    let mut replacements: SecondaryMap<ValueId, Option<ValueId>> = SecondaryMap::new();
    let mut at_end: SecondaryMap<BlockId, Option<Versions>> = SecondaryMap::new();
    let (mut scopes, mut latest) = (Vec::new(), 0);
    let mut renew = || {
        latest += 1;
        latest
    };
    for visit in graph.dominator_walk() {
        let Visit::Enter(block) = visit else {
            known.truncate(scopes.pop().expect("the walk is balanced"));
            continue;
        };
        scopes.push(known.len());
        let mut versions: Versions = std::array::from_fn(|area| {
            let mut incoming = graph.predecessors[block].iter().map(|&from| at_end[from].map(|it| it[area]));
            let first = incoming.next().flatten();
            first.filter(|_| incoming.all(|other| other == first)).unwrap_or_else(&mut renew)
        });
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            function.values[value].args.iter_mut().for_each(|it| *it = replacements[*it].unwrap_or(*it));
            match access(function, value) {
                Access::Read(place, operands) => {
                    let key = area(place).map(|area| (place, operands, versions[area]));
                    replacements[value] = key.map(|key| *known.entry(key).or_insert(value)).filter(|&it| it != value);
                }
                Access::Write(place, operands, stored) => {
                    if let Some(area) = area(place) {
                        versions[area] = renew();
                        known.insert((place, operands, versions[area]), stored);
                    }
                }
                Access::Anything => versions = [renew(); AREAS],
                Access::Elements => versions[ELEMENTS] = renew(),
                Access::None => {}
            }
            replacements[value].is_none()
        });
        function.blocks[block].insts = insts;
        at_end[block] = Some(versions);
    }
    function.scopes.rename(|value| replacements[value].or(Some(value)));
    replacements.values().any(Option::is_some)
}
