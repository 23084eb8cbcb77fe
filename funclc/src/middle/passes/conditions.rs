//! Cheaper forms of branches: tests of bits without a mask's result, and conditional moves for short choices.

use rustc_hash::FxHashSet;

use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::{
    Arguments, Binary, BlockId, Comparison, FloatOp, Function, Generic, Graph, Op, Repr, Test, ValueId,
};
use crate::middle::types::Range;

/// The most values that one branch is replaced by choices of.
const MOST_CHOICES: usize = 2;

fn is_zero(function: &Function, value: ValueId) -> bool {
    matches!(function.op(value), Op::Raw(0) | Op::Constant(Constant::Integer(0)))
}

fn operands(function: &Function, value: ValueId, operation: Binary) -> Option<[ValueId; 2]> {
    let inst = &function.values[value];
    (inst.op == Op::Binary(operation)).then(|| [inst.args[0], inst.args[1]])
}

/// Returns whether it changed anything.
pub fn fuse_bit_tests(function: &mut Function) -> bool {
    let mut changed = false;
    for block in Graph::new(function).order {
        let branch = function.terminator(block);
        let (Op::Branch(Test::Signed(Comparison::Equal)), &[masked, other]) =
            (function.op(branch), &function.values[branch].args[..])
        else {
            continue;
        };
        let Some([word, mask]) = operands(function, masked, Binary::And) else { continue };
        let is_one_bit = function.op(mask) == Op::Raw(1);
        if is_one_bit && function.op(other) == Op::Raw(1) {
            function.blocks[block].targets.swap(0, 1);
        } else if !is_zero(function, other) {
            continue;
        }
        let (test, args) = match operands(function, word, Binary::ShiftRight) {
            Some(args) if is_one_bit => (Test::BitIsClear, args),
            _ => (Test::NoCommonBits, [word, mask]),
        };
        function.values[branch].op = Op::Branch(test);
        function.values[branch].args = Arguments::from_slice(&args);
        changed = true;
    }
    changed
}

/// Drops the tests of types after which both ways do the same. Returns whether there were any.
pub fn drop_idle_tests(function: &mut Function) -> bool {
    let mut changed = false;
    for block in Graph::new(function).order {
        let Op::Branch(Test::Is(..) | Test::Eq) = function.op(function.terminator(block)) else { continue };
        let [one, other] = [0, 1].map(|side| &function.blocks[function.blocks[block].targets[side]]);
        if let (&[jump], &[other_jump], &[join]) = (&one.insts[..], &other.insts[..], &one.targets[..])
            && one.targets == other.targets
            && function.values[jump] == function.values[other_jump]
        {
            function.replace_terminator(block, Op::Jump, &function.values[jump].args.clone(), &[join]);
            changed = true;
        }
    }
    changed
}

/// Where a block that does at most one quick operation jumps to.
fn short_arm(function: &Function, block: BlockId) -> Option<BlockId> {
    let block = &function.blocks[block];
    let (&last, rest) = block.insts.split_last()?;
    let is_quick = |&it: &ValueId| matches!(function.op(it), Op::Binary(op) if op != Binary::Multiply);
    (function.op(last) == Op::Jump && rest.len() <= 1 && rest.iter().all(is_quick)).then(|| block.targets[0])
}

/// The choice of an optional argument's constant default, made by the test for whether it was supplied. It stays at
/// the entry, since the register of an absent argument holds what no collection may see.
fn choose_default(function: &mut Function, test: Test, [left, right, yes, no]: [ValueId; 4]) -> Option<ValueId> {
    let earlier = &function.values[left];
    let (op @ Op::Select(Test::Unsigned(_)), &[index, count, argument, absent]) = (earlier.op, &earlier.args[..])
    else {
        return None;
    };
    let tests_absence = test == Test::Signed(Comparison::Equal) && absent == right && no == left;
    if !tests_absence || function.op(absent) != Op::Constant(Constant::MISSING) || !function.op(yes).is_constant() {
        return None;
    }
    let place = function.blocks[Function::ENTRY].insts.iter().position(|&it| it == left)?;
    let choice = function.add(op, Repr::Tagged, &[index, count, argument, yes]);
    function.blocks[Function::ENTRY].insts.insert(place, choice);
    Some(choice)
}

/// Where one arm only adds a constant to an integer, with any check that this takes, adds that or zero instead.
fn count_without_branch(function: &mut Function, block: BlockId, test: Test, arms: [BlockId; 2]) -> Option<()> {
    let side = usize::from(function.blocks[arms[0]].insts.len() == 1);
    let (arm, idle) = (function.blocks[arms[side]].clone(), function.blocks[arms[1 - side]].clone());
    let ((&[sum, ref checks @ .., jump], &[other]), &[join]) = ((&arm.insts[..], &idle.insts[..]), &arm.targets[..])
    else {
        return None;
    };
    let (Op::Generic(Generic { primitive: Primitive::Add, total: true }, _), &[old, step]) =
        (function.op(sum), &function.values[sum].args[..])
    else {
        return None;
    };
    let (passed, branch) = (function.values[jump].args.clone(), function.values[function.terminator(block)].clone());
    let unchanged: Arguments = passed.iter().map(|&it| if it == sum { old } else { it }).collect();
    let Op::Param(declared) = function.op(function.blocks[join].params[passed.iter().position(|&it| it == sum)?])
    else {
        return None;
    };
    let is_passed = |&check: &ValueId| {
        matches!(function.op(check), Op::Check(ty, ..) if function.ty(declared).is_subtype_of(function.ty(ty)))
            && function.values[check].args[0] == sum
    };
    let is_plain =
        idle.targets[..] == [join] && function.values[other].args == unchanged && checks.iter().all(is_passed);
    let is_small = function.integer(step).is_some_and(|it| Range::FIXNUM.contains(it));
    (is_plain && is_small && !branch.args.contains(&old)).then_some(())?;
    for &check in checks {
        if let Op::Check(ty, known, failure) = function.op(check) {
            let known = function.ty(known).join(function.ty(declared));
            function.values[check].op = Op::Check(ty, function.intern_type(&known), failure);
        }
    }
    let mut steps = [function.constant(Constant::Integer(0)); 2];
    steps[side] = step;
    function.blocks[block].insts.pop();
    function.values[sum].args[1] =
        function.append(block, Op::Select(test), Repr::Tagged, &[&branch.args[..], &steps].concat());
    function.blocks[block].insts.extend(arm.insts);
    function.blocks[block].targets = arm.targets;
    function.scopes.rename(|value| Some(value).filter(|&it| it != sum));
    Some(())
}

/// Whether a test reads the element at an index that it may keep, as in a search for the greatest. A branch is then
/// easy to foresee, and a choice would make each round wait for the one before.
fn tests_element_at(function: &Function, compared: &[ValueId], choices: [ValueId; 2]) -> bool {
    let is_kept = |index: &ValueId| choices.contains(index) && matches!(function.op(*index), Op::Param(_));
    let loads = compared.iter().map(|&it| &function.values[it]).filter(|it| matches!(it.op, Op::Load { .. }));
    loads.filter(|load| load.args.get(1).is_some_and(is_kept)).count() == 2
}

/// The operation that makes a choice between two floats, if the test is for their order.
fn float_extreme(test: Test, compared: &[ValueId], [yes, no]: [ValueId; 2]) -> Option<Op> {
    let place = [[yes, no], [no, yes]].iter().position(|it| it == compared)?;
    (test == Test::Floats(Comparison::Less)).then_some(Op::Float([FloatOp::Least, FloatOp::Most][place]))
}

/// An arm's operation may give a word that only looks like a value, but no safepoint comes before the choice.
/// Returns whether it changed anything.
pub fn make_selects(function: &mut Function) -> bool {
    let (mut changed, mut hoisted) = (false, FxHashSet::default());
    for block in Graph::new(function).order {
        let branch = function.values[function.terminator(block)].clone();
        let Op::Branch(test) = branch.op else { continue };
        if !test.can_select() {
            continue;
        }
        let arms = [0, 1].map(|side| function.blocks[block].targets[side]);
        if count_without_branch(function, block, test, arms).is_some() {
            changed = true;
            continue;
        }
        let Some(join) = short_arm(function, arms[0]).filter(|&it| short_arm(function, arms[1]) == Some(it)) else {
            continue;
        };
        let [yes, no] = arms.map(|arm| function.values[function.terminator(arm)].args.clone());
        let different: Vec<usize> = (0..yes.len()).filter(|&index| yes[index] != no[index]).collect();
        let is_float = |&index: &usize| matches!(function.values[yes[index]].repr, Repr::Single | Repr::Double);
        if different.iter().any(|&index| tests_element_at(function, &branch.args, [yes[index], no[index]])) {
            continue;
        }
        let extreme = |index: usize| float_extreme(test, &branch.args, [yes[index], no[index]]);
        if different.len() > MOST_CHOICES || different.iter().any(|it| is_float(it) && extreme(*it).is_none()) {
            continue;
        }
        let terminator = function.blocks[block].insts.pop().expect("a block has a terminator");
        for arm in arms {
            let work = function.blocks[arm].insts.split_last().expect("a block has a terminator").1.to_vec();
            hoisted.extend(work.iter().copied());
            function.blocks[block].insts.extend(work);
        }
        let mut args = yes.clone();
        for index in different {
            let operands = [branch.args[0], branch.args[1], yes[index], no[index]];
            let (op, taken) = extreme(index).map_or((Op::Select(test), &operands[..]), |op| (op, &operands[2..]));
            args[index] = choose_default(function, test, operands)
                .unwrap_or_else(|| function.append(block, op, function.values[yes[index]].repr, taken));
        }
        function.blocks[block].insts.push(terminator);
        function.replace_terminator(block, Op::Jump, &args, &[join]);
        changed = true;
    }
    function.scopes.rename(|value| Some(value).filter(|value| !hoisted.contains(value)));
    changed
}
