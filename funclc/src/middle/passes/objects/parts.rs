//! Replaces a cons, a structure or a short vector that never leaves its function by a variable for each of its parts.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Form, Shape, Use, zero};
use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::{Arguments, BlockId, Failure, Function, Graph, Inst, Op, Passing, Reaching, Repr, ValueId};
use crate::middle::types::Type;

/// How deep objects that hold one another are taken apart.
const MOST_ROUNDS: usize = 8;

struct Candidate {
    shape: Shape,
    /// In the order of the graph.
    uses: Vec<(BlockId, ValueId, Use)>,
}

fn find_candidates(function: &Function, graph: &Graph) -> IndexMap<ValueId, Candidate, FxBuildHasher> {
    let mut candidates = IndexMap::<ValueId, Candidate, FxBuildHasher>::default();
    for &block in &graph.order {
        let insts = &function.blocks[block].insts;
        for (index, &value) in insts.iter().enumerate() {
            for (position, argument) in function.values[value].args.iter().enumerate() {
                let Some(candidate) = candidates.get_mut(argument) else { continue };
                match candidate.shape.classify(function, *argument, value, position) {
                    Some(purpose) => candidate.uses.push((block, value, purpose)),
                    None => _ = candidates.swap_remove(argument),
                }
            }
            if let Some(shape) = Shape::of(function, &insts[index..]) {
                candidates.insert(value, Candidate { shape, uses: vec![(block, value, Use::Make)] });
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

fn first_parts(function: &mut Function, home: BlockId, object: ValueId, shape: &Shape) -> Arguments {
    split_list(function, home, object);
    match (shape.form, function.op(object)) {
        (Form::Vector(kind), Op::Primitive(Primitive::Routine(_))) => {
            Arguments::from_elem(function.constant(zero(kind).expect("the kind has a shape")), shape.parts)
        }
        (Form::Instance(..), _) => function.values[object].args[1..].into(),
        _ => function.values[object].args.clone(),
    }
}

/// Turns a store in a specialised vector into its check of the value. Returns false for any other use.
fn leave_check(function: &mut Function, shape: &Shape, user: ValueId) -> bool {
    let (Form::Vector(kind), Op::Primitive(Primitive::Set(Place::Element { checked }))) =
        (shape.form, function.op(user))
    else {
        return false;
    };
    let (element, any) = (function.intern_type(&Type::element(kind)), function.intern_type(&Type::ANY));
    let op = if checked { Op::Check(element, any, Failure::Element(kind)) } else { Op::Assume(element) };
    function.values[user] = Inst { op, repr: Repr::None, args: function.values[user].args[..1].into() };
    element != any
}

/// Notes what each read of the object gives.
fn take_apart(
    function: &mut Function,
    graph: &Graph,
    Candidate { shape, uses }: &Candidate,
    results: &mut SecondaryMap<ValueId, Option<ValueId>>,
) {
    let (home, object, _) = uses[0];
    let parts = first_parts(function, home, object, shape);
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

/// Has each `apply` of a cons that the function has made pass its car and its cdr, and one of `NIL` pass no list.
fn open_spread_lists(function: &mut Function, graph: &Graph) -> bool {
    let mut changed = false;
    for &block in &graph.order {
        for place in (0..function.blocks[block].insts.len()).rev() {
            let call = function.blocks[block].insts[place];
            let (Op::Call(callee, Passing::Spread) | Op::TailCall(callee, Passing::Spread)) = function.op(call) else {
                continue;
            };
            let (mut args, mut passing) = (function.values[call].args.clone(), Passing::Spread);
            let list = args.pop().expect("a spread call has a list");
            match function.op(list) {
                Op::Constant(Constant::NIL) => passing = Passing::Fixed((args.len() - callee.operands()) as u32),
                Op::Primitive(Primitive::Cons | Primitive::ListStar) => {
                    let reads = [Place::Car, Place::Cdr]
                        .map(|it| function.add(Op::Primitive(Primitive::Get(it)), Repr::Tagged, &[list]));
                    function.blocks[block].insts.splice(place..place, reads);
                    args.extend(reads);
                }
                _ => continue,
            }
            let op = if matches!(function.op(call), Op::Call(..)) { Op::Call } else { Op::TailCall };
            (function.values[call].op, function.values[call].args, changed) = (op(callee, passing), args, true);
        }
    }
    changed
}

pub fn replace_objects(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    for round in 0..MOST_ROUNDS {
        let (opened, candidates) = (open_spread_lists(function, &graph), find_candidates(function, &graph));
        if candidates.is_empty() {
            return opened || round > 0;
        }
        let (mut results, mut is_gone) = (SecondaryMap::new(), SecondaryMap::<ValueId, bool>::new());
        for candidate in candidates.values() {
            take_apart(function, &graph, candidate, &mut results);
            candidate.uses.iter().for_each(|it| is_gone[it.1] = !leave_check(function, &candidate.shape, it.1));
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
