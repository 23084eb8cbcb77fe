//! Compiles a file into an object. Forms are expanded one by one, and their code is made together at the end.

mod blocks;
mod constants;
mod fingerprints;
mod identity;
mod load_forms;
mod steps;
mod structures;
mod waiting;

use std::sync::OnceLock;

use blocks::PendingBlock;
use funcl_fco::{Constant, ConstantId, Definitions, Object, SourceHash};
use funcl_rt::os::allocator::recycling;
use funcl_rt::{Handle, Thread, Unwind, Value};
use identity::IdentityTable;
use load_forms::Instances;
use rustc_hash::FxHashMap;

use crate::front::toplevel::batch::Batch;
use crate::front::toplevel::{self, Scope};
use crate::middle::ast::FloatFormat;
use crate::middle::inline::Inliner;

/// A text of the code that can go to standard output.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Listing {
    /// The optimised SSA form
    Ir,
    /// The machine code
    Asm,
}

/// What this process prints for each file that it compiles.
pub static LISTING: OnceLock<Listing> = OnceLock::new();

struct Dumper {
    object: Object,
    /// The constants that are the same whenever they look the same: numbers and names.
    by_contents: FxHashMap<Constant, ConstantId>,
    by_identity: IdentityTable,
    instances: Instances,
    /// Whether the form that is being turned into steps comes from `make-load-form`.
    is_in_load_form: bool,
    inliner: Inliner<ConstantId>,
    /// The printed names of the functions that have been offered to the inliner, by their labels.
    labels: FxHashMap<ConstantId, String>,
    waiting: waiting::Waiting,
    likely_float: Option<FloatFormat>,
    /// These two have an entry for each block that has been started. Its references are its literals until it has code.
    units: Batch,
    pending: Vec<PendingBlock>,
}

/// The bytes of the object for the forms that `next_form` returns. `describe` tells what the file defines.
pub fn compile_object(thread: &mut Thread, next_form: Handle, describe: Handle) -> Result<Vec<u8>, Unwind> {
    recycling(|| dump_forms(thread, next_form, describe))
}

fn dump_forms(thread: &mut Thread, next_form: Handle, describe: Handle) -> Result<Vec<u8>, Unwind> {
    let mut dumper = Dumper {
        object: Object::default(),
        by_contents: FxHashMap::default(),
        by_identity: IdentityTable::new(thread),
        instances: Instances::default(),
        is_in_load_form: false,
        inliner: Inliner::default(),
        labels: FxHashMap::default(),
        waiting: waiting::Waiting::default(),
        likely_float: None,
        units: Batch::default(),
        pending: Vec::new(),
    };
    loop {
        let form = thread.call(thread.get(next_form), &[])?;
        if form == Value::UNBOUND {
            break;
        }
        thread.scope(|thread| {
            let form = thread.root(form);
            toplevel::process_for_file(thread, form, &Scope::default(), false, &mut |thread, form, scope| {
                let mut steps = Vec::new();
                dumper.run(thread, form, scope, &mut steps)?;
                dumper.schedule(thread, steps)?;
                dumper.review_waiting();
                Ok(())
            })
        })?;
    }
    dumper.release_before(u32::MAX, u32::MAX);
    dumper.describe(thread, describe)?;
    dumper.finish_blocks(thread)?;
    let mut object = dumper.into_object();
    waiting::order_blocks(&mut object);
    funcl_fco::pack(&mut object);
    Ok(funcl_fco::write(object))
}

impl Dumper {
    /// Frees the tables, which can be larger than the object.
    fn into_object(self) -> Object {
        self.object
    }

    fn describe(&mut self, thread: &mut Thread, describe: Handle) -> Result<(), Unwind> {
        self.object.source_hash = SourceHash(thread.call(thread.get(describe), &[])?.to_fixnum());
        let [predecessors, functions, variables, packages, defined, assumed] =
            [1, 2, 3, 4, 5, 6].map(|index| thread.nth_value(index));
        self.object.fingerprints = fingerprints::of_lists(defined, assumed);
        self.object.predecessors = predecessors.items().map(|hash| SourceHash(hash.to_fixnum())).collect();
        let (functions, variables) = (self.records(thread, functions)?, self.records(thread, variables)?);
        let packages = packages.items().map(|name| name.to_vector().characters().collect()).collect();
        self.object.definitions = Definitions { functions, variables, packages };
        Ok(())
    }

    /// The constants for a list of symbols and `(setf symbol)` names.
    fn records(&mut self, thread: &mut Thread, names: Value) -> Result<Vec<ConstantId>, Unwind> {
        let record = |name: Value| match name.as_cons() {
            Some((_, rest)) => self.setf_record(thread, rest.car()),
            None => self.constant(thread, name),
        };
        names.items().map(record).collect()
    }
}
