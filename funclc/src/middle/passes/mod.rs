//! The passes over the SSA form, in order.

mod accumulators;
mod conditions;
mod dead_code;
mod infer;
mod mismatches;
mod numbering;
mod polls;
mod reads;
mod simplify;
mod slow_paths;
mod specialize;
mod switches;
mod threading;

use crate::middle::ast::{Conflict, Unit};
use crate::middle::closures::SharedTypes;
use crate::middle::ir::Function;

/// Takes a function as lowering made it, and returns it in the machine's operations.
pub fn optimize(
    unit: &Unit,
    mut function: Function,
    shared: &mut SharedTypes,
    mismatches: &mut Vec<Conflict>,
) -> Function {
    if !unit.optimizes {
        return select_operations(unit, function);
    }
    let tidy = |function: &mut Function, after: &str| {
        verify(function, after);
        simplify::simplify(function);
        verify(function, "simplifying");
        numbering::number_values(function);
        verify(function, "value numbering");
    };
    tidy(&mut function, "lowering");
    if threading::thread_jumps(unit, &mut function) {
        tidy(&mut function, "threading jumps");
    }
    let mut inferred = infer::infer(unit, &function);
    if let Some(names) = &unit.structure_names {
        mismatches::find(unit, &function, &mut inferred, names, mismatches);
    }
    // With fewer edges, more checks dominate what follows them.
    if inferred.prune(&mut function) | (!unit.runs_once && reads::reuse_reads(&mut function)) {
        tidy(&mut function, "pruning and reusing reads");
        if threading::thread_jumps(unit, &mut function) {
            tidy(&mut function, "threading jumps");
        }
        inferred = infer::infer(unit, &function);
    }
    if accumulators::copy_loops(&mut function, &inferred) {
        tidy(&mut function, "copying loops");
        inferred = infer::infer(unit, &function);
    }
    let mut function = specialize::specialize(&function, inferred, shared);
    tidy(&mut function, "specialising");
    dead_code::remove_dead_code(&mut function);
    verify(&function, "removing dead code");
    switches::make_switches(&mut function);
    if conditions::fuse_bit_tests(&mut function) {
        dead_code::remove_dead_code(&mut function);
    }
    if conditions::make_selects(&mut function) {
        simplify::simplify(&mut function);
        dead_code::remove_dead_code(&mut function);
    }
    slow_paths::keep_registers_in_loops(&mut function);
    verify(&function, "choosing the forms of branches");
    polls::sink_entry_poll(&mut function);
    function
}

/// The least that makes code. In such a unit inference learns nothing from tests, checks or jumps.
fn select_operations(unit: &Unit, mut function: Function) -> Function {
    simplify::simplify(&mut function);
    let mut function = specialize::specialize(&function, infer::infer(unit, &function), &mut SharedTypes::default());
    simplify::simplify(&mut function);
    dead_code::remove_dead_code(&mut function);
    verify(&function, "selecting operations");
    polls::sink_entry_poll(&mut function);
    function
}

fn verify(function: &Function, after: &str) {
    if cfg!(debug_assertions)
        && let Err(problem) = function.verify()
    {
        panic!("after {after}: {problem}\n{function}");
    }
}
