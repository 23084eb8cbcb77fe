//! Places the creation and initialisation forms of literal instances among the steps (see `make-load-form`).
//!
//! A group of steps waits until every instance that it reaches exists. An instance is initialised as soon as it is
//! created, unless its initialisation reaches one whose creation is under way; then it waits for that one.

use funcl_fco::{ConstantId, Step};
use funcl_ld::LibraryNames;
use funcl_rt::{Handle, Thread, Unwind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Dumper;
use super::steps::Action;
use crate::front::toplevel::Scope;

/// The literals that load forms make, until the steps that create them are in the object.
#[derive(Default)]
pub struct Instances {
    /// Those whose load forms have yet to be asked for.
    pub unexamined: Vec<(ConstantId, Handle)>,
    /// The structures of the present top-level form that are constants.
    pub structures: FxHashMap<ConstantId, LoadForms>,
    /// The structures that could not stay constants.
    pub same_type: FxHashSet<ConstantId>,
    missing: FxHashMap<ConstantId, Progress>,
    /// Constants that are known to reach no missing instance.
    complete: FxHashSet<ConstantId>,
}

#[derive(Clone, Copy)]
pub struct LoadForms {
    pub creation: Handle,
    pub initialization: Handle,
}

enum Progress {
    Found(LoadForms),
    /// With the tasks that go on once it exists.
    Creating(Vec<Task>),
}

struct Task {
    steps: Vec<Step>,
    /// The instance that the steps create, and its initialisation form.
    creates: Option<(ConstantId, Handle)>,
    /// The missing instances that the steps reach, last first.
    needs: Vec<ConstantId>,
    reached: FxHashSet<ConstantId>,
}

impl Instances {
    pub fn await_creation(&mut self, id: ConstantId, forms: LoadForms) {
        self.missing.insert(id, Progress::Found(forms));
    }
}

impl Dumper {
    /// Adds the steps of a top-level form to the object, after those that make its literals.
    pub(super) fn schedule(&mut self, thread: &mut Thread, steps: Vec<Step>) -> Result<(), Unwind> {
        let mut tasks = vec![self.task(thread, steps, None)?];
        while let Some(task) = tasks.last_mut() {
            let Some(&need) = task.needs.last() else {
                let task = tasks.pop().expect("it was just seen");
                self.perform(thread, task, &mut tasks)?;
                continue;
            };
            match self.instances.missing.get_mut(&need) {
                None => drop(task.needs.pop()),
                Some(&mut Progress::Found(forms)) => {
                    self.instances.missing.insert(need, Progress::Creating(Vec::new()));
                    tasks.push(self.creation(thread, need, forms)?);
                }
                Some(Progress::Creating(waiting)) => {
                    // A creation is always for the task below it, so the two wait together.
                    let first = tasks.iter().rposition(|task| task.creates.is_none()).unwrap_or(0);
                    waiting.splice(..0, tasks.drain(first..));
                }
            }
        }
        self.is_in_load_form = false;
        self.instances.structures = FxHashMap::default();
        if self.instances.missing.drain().any(|(_, progress)| matches!(progress, Progress::Creating(_))) {
            return Err(thread.error("the creation forms that MAKE-LOAD-FORM gave for some literals need each other"));
        }
        Ok(())
    }

    fn perform(&mut self, thread: &mut Thread, task: Task, tasks: &mut Vec<Task>) -> Result<(), Unwind> {
        self.object.steps.extend(task.steps);
        self.instances.complete.extend(task.reached);
        if let Some((id, initialization)) = task.creates {
            if let Some(Progress::Creating(waiting)) = self.instances.missing.remove(&id) {
                tasks.extend(waiting);
            }
            let mut steps = Vec::new();
            self.is_in_load_form = true;
            self.run(thread, initialization, &Scope::default(), &mut steps)?;
            tasks.push(self.task(thread, steps, None)?);
        }
        Ok(())
    }

    fn creation(&mut self, thread: &mut Thread, id: ConstantId, forms: LoadForms) -> Result<Task, Unwind> {
        self.is_in_load_form = true;
        let mut steps = Vec::new();
        let step = match self.action(thread, forms.creation, &Scope::default(), &mut steps)? {
            Action::Call(step) => step,
            Action::Constant(constant) => {
                let identity = thread.internal_symbol("IDENTITY");
                Step { function: self.constant(thread, identity)?, arguments: vec![constant], result: None }
            }
        };
        steps.push(Step { result: Some(id), ..step });
        self.task(thread, steps, Some((id, forms.initialization)))
    }

    fn task(
        &mut self,
        thread: &mut Thread,
        steps: Vec<Step>,
        creates: Option<(ConstantId, Handle)>,
    ) -> Result<Task, Unwind> {
        self.examine_instances(thread)?;
        let (mut task, mut first) =
            (Task { steps, creates, needs: Vec::new(), reached: FxHashSet::default() }, Vec::new());
        while let Some(structure) = self.find_needs(&mut task) {
            self.make_by_forms(structure);
            first.push(structure);
        }
        // Earlier tasks took these for constants, so they must exist before this one can wait.
        task.needs.extend(first);
        Ok(task)
    }

    /// Finds what a task reaches. It stops at a structure through which a creation needs one that is under way.
    fn find_needs(&self, task: &mut Task) -> Option<ConstantId> {
        let Instances { missing, complete, structures, .. } = &self.instances;
        task.needs.clear();
        task.reached.clear();
        let operands = task.steps.iter().flat_map(|step| [&step.function].into_iter().chain(&step.arguments));
        let mut unvisited: Vec<_> = operands.rev().filter(|_| !missing.is_empty()).map(|&id| (id, None)).collect();
        while let Some((id, holder)) = unvisited.pop() {
            if task.creates.is_some() && matches!(missing.get(&id), Some(Progress::Creating(_))) && holder.is_some() {
                return holder;
            }
            if !complete.contains(&id) && task.reached.insert(id) {
                task.needs.extend(missing.contains_key(&id).then_some(id));
                let holder = Some(id).filter(|id| structures.contains_key(id)).or(holder);
                unvisited.extend(self.object.parts(id).rev().map(|part| (part, holder)));
            }
        }
        task.needs.reverse();
        None
    }
}
