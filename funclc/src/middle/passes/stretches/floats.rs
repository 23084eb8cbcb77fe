//! Gives a run of arithmetic on undeclared numbers a version for floats, in a file that has floats written in it.

use rustc_hash::FxHashSet;

use super::{MOST_STRETCHES, split_off, stretch_of};
use crate::middle::ast::{FloatFormat, Primitive};
use crate::middle::ir::{BlockId, Function, Op, ValueId};
use crate::middle::passes::Work;
use crate::middle::passes::duplicate::Duplicate;
use crate::middle::passes::infer::Facts;
use crate::middle::types::Type;

const FEWEST_OPERATIONS: usize = 2;
const LARGEST_FUNCTION: usize = 4000;

struct Run {
    block: BlockId,
    /// The places of its first operation and its last.
    first: usize,
    last: usize,
    /// The earlier values that must be floats.
    inputs: Vec<ValueId>,
    /// The operations, which then give floats.
    results: FxHashSet<ValueId>,
    /// Whether one has an operand that is known to be a float, and would be boxed for it.
    meets_float: bool,
}

/// The operands that would make a generic operation one of floats by being floats, unless it is no such operation.
fn doubtful_operands(function: &Function, facts: &Facts, value: ValueId, float: &Type) -> Option<Vec<ValueId>> {
    use Primitive::{Add, Divide, Multiply, Negate, Subtract};
    let inst = &function.values[value];
    let Op::Primitive(primitive @ (Add | Subtract | Multiply | Divide | Negate)) = inst.op else { return None };
    // What goes up or down by an integer is most likely a counter.
    let counts = matches!(primitive, Add | Subtract) && function.integer(inst.args[1]).is_some();
    let is_known =
        |it: &ValueId| [float, &Type::SINGLE, &Type::RATIONAL].iter().any(|ty| facts.ty(*it).is_subtype_of(ty));
    let doubtful: Vec<_> = inst.args.iter().copied().filter(|it| !is_known(it)).collect();
    (!counts && !doubtful.is_empty() && doubtful.iter().all(|&it| facts.ty(it).overlaps(float))).then_some(doubtful)
}

fn find_runs(function: &Function, facts: &mut Facts, block: BlockId, float: &Type, runs: &mut Vec<Run>) {
    let (insts, mut is_open) = (&function.blocks[block].insts, false);
    for (place, &value) in insts.iter().enumerate() {
        is_open &= !matches!(function.op(value), Op::Call(..) | Op::EntryPoll);
        if let Some(operands) = doubtful_operands(function, facts, value, float) {
            let can_test = |run: &Run, it| run.results.contains(it) || !insts[run.first..place].contains(it);
            if !runs.last().is_some_and(|run| is_open && operands.iter().all(|it| can_test(run, it))) {
                runs.push(Run {
                    block,
                    first: place,
                    last: place,
                    inputs: Vec::new(),
                    results: FxHashSet::default(),
                    meets_float: false,
                });
            }
            let run = runs.last_mut().expect("a run is open");
            for operand in operands {
                if !run.results.contains(&operand) && !run.inputs.contains(&operand) {
                    run.inputs.push(operand);
                }
            }
            run.results.insert(value);
            let is_boxed = |&it: &ValueId| facts.ty(it).is_subtype_of(float) && !function.op(it).is_constant();
            run.meets_float |= function.values[value].args.iter().any(is_boxed);
            (run.last, is_open) = (place, true);
        }
        if !facts.step(function, value) {
            break;
        }
    }
}

pub fn run(work: &mut Work) -> bool {
    let float = match work.unit.likely_float {
        _ if work.unit.runs_once || work.unit.notes.is_none() || work.function.values.len() > LARGEST_FUNCTION => {
            return false;
        }
        Some(FloatFormat::Double) => Type::DOUBLE,
        Some(FloatFormat::Single) => Type::SINGLE,
        None => return false,
    };
    let mut runs = Vec::new();
    work.with_types(|function, inferred| {
        inferred.visit_blocks(function, |block, facts, _| {
            facts.open_scope();
            find_runs(function, facts, block, &float, &mut runs);
            facts.leave();
        });
    });
    runs.retain(|run| run.meets_float || run.results.len() >= FEWEST_OPERATIONS);
    runs.truncate(MOST_STRETCHES);
    // The last is copied first, since a copy renames values in all that follows.
    runs.iter().rev().for_each(|run| copy_run(&mut work.function, run, &float));
    !runs.is_empty()
}

fn copy_run(function: &mut Function, run: &Run, float: &Type) {
    let middle = split_off(function, run.block, run.first);
    let after = split_off(function, middle, run.last + 1 - run.first);
    function.append_jump(middle, after, &[]);
    let plain = Duplicate::new(function, &stretch_of([middle]));
    let passed = run.inputs.iter().fold(run.block, |block, &input| {
        let condition = function.is(input, float);
        function.require(block, &condition, plain.block(middle), &[])
    });
    function.append_jump(passed, middle, &[]);
    plain.finish(function, &[]);
}
