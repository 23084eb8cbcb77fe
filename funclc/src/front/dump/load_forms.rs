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
    missing: FxHashMap<ConstantId, Progress>,
    /// Constants that are known to reach no missing instance.
    complete: FxHashSet<ConstantId>,
}

enum Progress {
    Found(Handle),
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
    pub fn add(&mut self, id: ConstantId, object: Handle) {
        self.missing.insert(id, Progress::Found(object));
    }
}

impl Dumper {
    /// Adds the steps of a top-level form to the object, after those that make its literals.
    pub(super) fn schedule(&mut self, thread: &mut Thread, steps: Vec<Step>) -> Result<(), Unwind> {
        let mut tasks = vec![self.task(steps, None)];
        while let Some(task) = tasks.last_mut() {
            let Some(&need) = task.needs.last() else {
                let task = tasks.pop().expect("it was just seen");
                self.perform(thread, task, &mut tasks)?;
                continue;
            };
            match self.instances.missing.get_mut(&need) {
                None => drop(task.needs.pop()),
                Some(&mut Progress::Found(object)) => {
                    self.instances.missing.insert(need, Progress::Creating(Vec::new()));
                    tasks.push(self.creation(thread, need, object)?);
                }
                Some(Progress::Creating(waiting)) => {
                    // A creation is always for the task below it, so the two wait together.
                    let first = tasks.iter().rposition(|task| task.creates.is_none()).unwrap_or(0);
                    waiting.splice(..0, tasks.drain(first..));
                }
            }
        }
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
            self.run(thread, initialization, &Scope::default(), &mut steps)?;
            tasks.push(self.task(steps, None));
        }
        Ok(())
    }

    fn creation(&mut self, thread: &mut Thread, id: ConstantId, object: Handle) -> Result<Task, Unwind> {
        let creation = thread.call_library("%LITERAL-LOAD-FORMS", &[thread.get(object)])?;
        let (creation, initialization) = (thread.root(creation), thread.root(thread.nth_value(1)));
        let mut steps = Vec::new();
        let step = match self.action(thread, creation, &Scope::default(), &mut steps)? {
            Action::Call(step) => step,
            Action::Constant(constant) => {
                let identity = thread.internal_symbol("IDENTITY");
                Step { function: self.constant(thread, identity)?, arguments: vec![constant], result: None }
            }
        };
        steps.push(Step { result: Some(id), ..step });
        Ok(self.task(steps, Some((id, initialization))))
    }

    fn task(&self, steps: Vec<Step>, creates: Option<(ConstantId, Handle)>) -> Task {
        let (mut needs, mut reached) = (Vec::new(), FxHashSet::default());
        if !self.instances.missing.is_empty() {
            let operands = steps.iter().flat_map(|step| [&step.function].into_iter().chain(&step.arguments));
            let mut unvisited: Vec<ConstantId> = operands.rev().copied().collect();
            while let Some(id) = unvisited.pop() {
                if !self.instances.complete.contains(&id) && reached.insert(id) {
                    needs.extend(self.instances.missing.contains_key(&id).then_some(id));
                    unvisited.extend(self.object.parts(id).rev());
                }
            }
            needs.reverse();
        }
        Task { steps, creates, needs, reached }
    }
}
