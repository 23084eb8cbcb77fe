//! Cheaper forms of branches: tests of bits without a mask's result, and conditional moves for short choices.

use rustc_hash::FxHashSet;

use crate::middle::ast::Constant;
use crate::middle::ir::{Arguments, Binary, BlockId, Comparison, Function, Graph, Op, Repr, Test, ValueId};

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

/// An arm's operation may give a word that only looks like a value, but no safepoint comes before the choice.
/// Returns whether it changed anything.
pub fn make_selects(function: &mut Function) -> bool {
    let (mut changed, mut hoisted) = (false, FxHashSet::default());
    for block in Graph::new(function).order {
        let branch = function.values[function.terminator(block)].clone();
        let Op::Branch(test @ (Test::Signed(_) | Test::Unsigned(_) | Test::NoCommonBits | Test::BitIsClear)) =
            branch.op
        else {
            continue;
        };
        let arms = [0, 1].map(|side| function.blocks[block].targets[side]);
        let Some(join) = short_arm(function, arms[0]).filter(|&it| short_arm(function, arms[1]) == Some(it)) else {
            continue;
        };
        let [yes, no] = arms.map(|arm| function.values[function.terminator(arm)].args.clone());
        let different: Vec<usize> = (0..yes.len()).filter(|&index| yes[index] != no[index]).collect();
        let is_float = |&index: &usize| matches!(function.values[yes[index]].repr, Repr::Single | Repr::Double);
        if different.len() > MOST_CHOICES || different.iter().any(is_float) {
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
            args[index] = choose_default(function, test, operands).unwrap_or_else(|| {
                function.append(block, Op::Select(test), function.values[yes[index]].repr, &operands)
            });
        }
        function.blocks[block].insts.push(terminator);
        function.replace_terminator(block, Op::Jump, &args, &[join]);
        changed = true;
    }
    function.scopes.rename(|value| Some(value).filter(|value| !hoisted.contains(value)));
    changed
}
