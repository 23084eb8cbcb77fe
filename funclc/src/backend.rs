//! From an expanded unit to machine code. Nothing here touches the Lisp heap, so units compile in parallel.

use funcl_fco::Code;
use funcl_rt::target::stack;

use crate::middle::ast::{Conflict, Unit};
use crate::middle::closures::{self, Plan, SharedTypes};
use crate::middle::passes::Work;
use crate::middle::{lower, signatures};
use crate::target::{self, CodeBlock, Reference};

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

pub fn compile(unit: Unit, keep_ir: bool) -> Compiled {
    stack::with_room(closures::depth_bound(&unit) * STACK_BYTES_PER_LEVEL, || run_passes(unit, keep_ir))
}

fn run_passes(unit: Unit, keep_ir: bool) -> Compiled {
    let plan = Plan::new(&unit);
    let (mut block, mut ir, mut mismatches) = (CodeBlock::default(), String::new(), Vec::new());
    let (mut shared, signatures) = (SharedTypes::default(), signatures::infer(&unit, &plan));
    for (id, body) in &plan.bodies {
        let function = lower::lower(&unit, &plan, &shared, &signatures, id);
        let function = Work::new(&unit, function, &mut shared, &mut mismatches).optimize();
        if keep_ir {
            ir += &format!("{id}:\n{function}");
        }
        target::add_function(&unit, function, body, &mut block);
    }
    let (code, references) = block.finish(unit.notes.as_ref());
    Compiled { code, references, ir, mismatches }
}
