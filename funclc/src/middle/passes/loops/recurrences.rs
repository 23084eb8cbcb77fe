//! Keeps the element that one round of a loop stores in a variable, if the next round reads it.

use super::counted::Counted;
use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::{Effect, Function, Graph, Loop, Op, Repr, ValueId};
use crate::middle::passes::Work;
use crate::middle::passes::infer::{Facts, constant_type};
use crate::middle::types::Type;

const LARGEST_LOOP: usize = 300;

struct Recurrence {
    counted: Counted,
    read: ValueId,
    stored: ValueId,
    /// What the variable holds if the loop has no round.
    filler: Constant,
}

pub fn run(work: &mut Work) -> bool {
    let is_candidate = |function: &Function, it: &Loop| {
        it.size(function) <= LARGEST_LOOP
            && it.exits(function).all(|(block, _)| block == it.head)
            && only_store(function, it).is_some()
    };
    super::transform(work, is_candidate, plan, apply)
}

/// The store of an element, if nothing else in the loop can change one.
fn only_store(function: &Function, it: &Loop) -> Option<ValueId> {
    let mut writes = it.instructions(function).filter(|&value| {
        let op = function.op(value);
        op.effect() == Effect::Writes && !matches!(op, Op::Assume(_) | Op::Jump | Op::Branch(_))
    });
    let is_store =
        |&value: &ValueId| matches!(function.op(value), Op::Primitive(Primitive::Set(Place::Element { .. })));
    writes.next().filter(|store| is_store(store) && writes.next().is_none())
}

/// An index as the values that it is the sum of, and a constant.
fn summands(function: &Function, index: ValueId, it: &Loop) -> (Vec<ValueId>, i128) {
    let (own, mut pending, mut terms, mut constant) = (it.values(function), vec![index], Vec::new(), 0);
    while let Some(value) = pending.pop() {
        match (function.op(value), &function.values[value].args[..]) {
            (Op::Constant(Constant::Integer(number)), _) => constant += number,
            (Op::Primitive(Primitive::Add), args) if own.contains(&value) && terms.len() + pending.len() < 8 => {
                pending.extend(args)
            }
            (Op::Primitive(Primitive::Subtract), &[left, right])
                if own.contains(&value)
                    && let Some(number) = function.integer(right) =>
            {
                pending.push(left);
                constant -= number;
            }
            _ => terms.push(value),
        }
    }
    terms.sort_unstable();
    (terms, constant)
}

fn plan(function: &Function, _: &Graph, it: &Loop, facts: &mut Facts) -> Option<Recurrence> {
    let (own, store) = (it.values(function), only_store(function, it)?);
    let counted = Counted::of(function, it, facts, |value| !own.contains(&value))?;
    let &[stored, vector, index] = &function.values[store].args[..] else { return None };
    let (terms, offset) = summands(function, index, it);
    let is_fixed = |term: &ValueId| !own.contains(term) && facts.ty(*term).is_subtype_of(&Type::INTEGER);
    let follows = terms.iter().filter(|term| !is_fixed(term)).eq([&counted.counter]);
    (follows && !own.contains(&vector) && facts.ty(counted.bound).is_subtype_of(&Type::FIXNUM)).then_some(())?;
    let element = Type::element(facts.ty(vector).vector_kind()?);
    let fillers = [Constant::Integer(0), Constant::Double(0), Constant::Immediate(funcl_rt::Value::single(0.0).bits())];
    let filler = fillers.into_iter().find(|&it| constant_type(facts.unit, it).is_subtype_of(&element))?;
    let wanted = (terms, offset - counted.step.single()?);
    let always: Vec<ValueId> =
        it.blocks_of_every_round(function).flat_map(|block| &function.blocks[block].insts).copied().collect();
    // Its first element is read before the loop, so the bounds must have been checked there.
    let is_valid = |index| {
        let check = Op::Primitive(Primitive::CheckIndex { checked: false });
        always.iter().map(|&it| &function.values[it]).any(|inst| inst.op == check && inst.args[1] == index)
    };
    let read = always.iter().copied().find(|&value| {
        let inst = &function.values[value];
        matches!(inst.op, Op::Primitive(Primitive::Get(Place::Element { .. })))
            && inst.args[0] == vector
            && summands(function, inst.args[1], it) == wanted
            && is_valid(inst.args[1])
    })?;
    always.contains(&store).then_some(Recurrence { counted, read, stored, filler })
}

fn apply(function: &mut Function, it: &Loop, Recurrence { counted, read, stored, filler }: Recurrence) {
    let (own, (entrance, mut starts)) = (it.values(function), it.add_entrance(function));
    let (first, variable, inst) = (starts[counted.place], function.add_param(it.head), function.values[read].clone());
    starts.push(function.constant(filler));
    let block = function.require(entrance, &counted.starts(first), it.head, &starts);
    let index = counted.index_at(function, block, inst.args[1], first, &|value| !own.contains(&value));
    starts.pop();
    starts.push(function.append(block, inst.op, Repr::Tagged, &[inst.args[0], index]));
    function.append_jump(block, it.head, &starts);
    for &latch in &it.latches {
        let jump = function.terminator(latch);
        function.values[jump].args.push(stored);
    }
    it.blocks.iter().for_each(|&block| function.blocks[block].insts.retain(|&value| value != read));
    let rename = |value| if value == read { variable } else { value };
    function.values.values_mut().flat_map(|inst| &mut inst.args).for_each(|it| *it = rename(*it));
    function.scopes.rename(|value| Some(rename(value)));
}
