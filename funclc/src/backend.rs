//! From an expanded unit to machine code. Nothing here touches the Lisp heap, so units compile in parallel.

use funcl_fco::Code;
use funcl_rt::target::stack;
use rayon::prelude::*;

use crate::middle::ast::{Conflict, Unit};
use crate::middle::closures::{self, BodyId, Plan, SharedTypes};
use crate::middle::passes::Work;
use crate::middle::{lower, signatures};
use crate::target::{self, CodeBlock, Prepared, Reference};

pub struct Compiled {
    pub code: Code,
    /// What each `ReferenceId` of the code stands for.
    pub references: Vec<Reference>,
    /// The optimised SSA form of each function as text, if it was asked for.
    pub ir: String,
    pub mismatches: Vec<Conflict>,
}

/// Bounds the stack that any pass takes for one level of the tree.
const STACK_BYTES_PER_LEVEL: usize = 2048;

/// A thread that shares work out may take up another unit while it waits, so that should be rare.
const FEWEST_SHARED_BODIES: usize = 6;

/// A body that lacks only its code.
struct Finished {
    id: BodyId,
    prepared: Prepared,
    shared: SharedTypes,
    ir: String,
    mismatches: Vec<Conflict>,
}

/// In a pool of threads, the others help with the bodies. The result does not depend on that.
pub fn compile(unit: Unit, keep_ir: bool) -> Compiled {
    let room = closures::depth_bound(&unit) * STACK_BYTES_PER_LEVEL;
    stack::with_room(room, || run_passes(unit, keep_ir, room))
}

fn run_passes(unit: Unit, keep_ir: bool, room: usize) -> Compiled {
    let plan = Plan::new(&unit);
    let (mut shared, signatures, mut bodies) = (SharedTypes::default(), signatures::infer(&unit, &plan), Vec::new());
    for generation in plan.generations() {
        let finish = |&id: &BodyId| {
            let function = lower::lower(&unit, &plan, &shared, &signatures, id);
            let (mut shared, mut mismatches) = Default::default();
            let function = Work::new(&unit, function, &mut shared, &mut mismatches).optimize();
            let ir = if keep_ir { format!("{id}:\n{function}") } else { String::new() };
            Finished { id, prepared: target::prepare(&unit, function), shared, ir, mismatches }
        };
        let finished: Vec<Finished> =
            match rayon::current_thread_index().filter(|_| generation.len() >= FEWEST_SHARED_BODIES) {
                Some(_) => generation.par_iter().map(|id| stack::with_room(room, || finish(id))).collect(),
                None => generation.iter().map(finish).collect(),
            };
        for (&variable, ty) in finished.iter().flat_map(|body| &body.shared) {
            shared.entry(variable).and_modify(|old| *old = old.join(ty)).or_insert(*ty);
        }
        bodies.extend(finished);
    }
    bodies.sort_by_key(|body| body.id.as_u32());
    let (mut block, mut ir, mut mismatches) = (CodeBlock::default(), String::new(), Vec::new());
    for body in bodies {
        target::add_function(&unit, &body.prepared, &plan.bodies[body.id], &mut block);
        ir += &body.ir;
        mismatches.extend(body.mismatches);
    }
    let (code, references) = block.finish(unit.notes.as_ref());
    Compiled { code, references, ir, mismatches }
}
