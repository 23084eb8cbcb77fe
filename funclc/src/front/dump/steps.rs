//! Turns forms into the steps of an object. Constants, lambdas and calls are data; any other form is a thunk.

use funcl_abi::slot;
use funcl_fco::{Constant, ConstantId, Step};
use funcl_ld::LibraryNames;
use funcl_rt::heap::Global;
use funcl_rt::{Handle, Thread, Unwind, Value};

use super::Dumper;
use crate::front::expand;
use crate::front::toplevel::syntax::{self, Operator};
use crate::front::toplevel::{self, Scope};

/// What is left of a form once the steps of its operands are made.
pub(super) enum Action {
    Constant(ConstantId),
    Call(Step),
}

impl Dumper {
    /// Appends the steps that evaluate a form for its effects.
    pub(super) fn run(
        &mut self,
        thread: &mut Thread,
        form: Handle,
        scope: &Scope,
        steps: &mut Vec<Step>,
    ) -> Result<(), Unwind> {
        if !syntax::is_self_evaluating(thread.get(form))
            && !matches!(syntax::special_form(thread, form), Some((Operator::Quote, _)))
            && let Action::Call(step) = self.action(thread, form, scope, steps)?
        {
            steps.push(step);
        }
        Ok(())
    }

    /// Appends the steps that evaluate a form, and returns the constant that then holds its value.
    pub(super) fn value(
        &mut self,
        thread: &mut Thread,
        form: Handle,
        scope: &Scope,
        steps: &mut Vec<Step>,
    ) -> Result<ConstantId, Unwind> {
        Ok(match self.action(thread, form, scope, steps)? {
            Action::Constant(constant) => constant,
            Action::Call(step) => {
                let result = self.object.add_constant(Constant::Result);
                steps.push(Step { result: Some(result), ..step });
                result
            }
        })
    }

    pub(super) fn action(
        &mut self,
        thread: &mut Thread,
        form: Handle,
        scope: &Scope,
        steps: &mut Vec<Step>,
    ) -> Result<Action, Unwind> {
        if syntax::is_self_evaluating(thread.get(form)) {
            return self.constant(thread, thread.get(form)).map(Action::Constant);
        }
        thread.check_stack()?;
        let (options, inner) = (toplevel::options(thread), scope.within(thread, form));
        match syntax::special_form(thread, form) {
            Some((Operator::Quote, object)) => self.constant(thread, thread.get(object[0])).map(Action::Constant),
            Some((Operator::Function, lambda)) if syntax::is_lambda_expression(thread, thread.get(lambda[0])) => {
                let expanded = expand::expand_lambda(thread, lambda[0], &inner.environment, options)?;
                self.function(thread, expanded, steps).map(Action::Constant)
            }
            Some(_) => self.thunk(thread, form, scope, steps),
            None => {
                if let Some(expansion) = scope.environment.macroexpand_1(thread, form, true, options)? {
                    return self.action(thread, expansion, &inner, steps);
                }
                let call =
                    syntax::call(thread, form).filter(|&(name, _)| is_callable(thread, name, self.is_in_load_form));
                let Some((name, operands)) = call else {
                    return self.thunk(thread, form, scope, steps);
                };
                // The linker knows such a call only in the form that the compiler gives it.
                if !self.is_in_load_form && !thread.call_library("%NARROW-LOOKUP-P", &[thread.get(form)])?.is_nil() {
                    return self.thunk(thread, form, scope, steps);
                }
                let forms = inner.environment.enclosing_forms(thread);
                thread.call_library("%NOTE-CALL", &[name, Value::from_index(operands.len()), forms])?;
                thread.call_library("%CHECK-TOP-LEVEL-CALL", &[thread.get(form)])?;
                let function = self.constant(thread, name)?;
                let arguments = operands.into_iter().map(|operand| self.value(thread, operand, &inner, steps));
                Ok(Action::Call(Step { function, arguments: arguments.collect::<Result<_, _>>()?, result: None }))
            }
        }
    }

    fn thunk(
        &mut self,
        thread: &mut Thread,
        form: Handle,
        scope: &Scope,
        steps: &mut Vec<Step>,
    ) -> Result<Action, Unwind> {
        let options = toplevel::options(thread);
        let mut expanded = expand::expand_thunk(thread, form, &scope.environment, options)?;
        expanded.unit.runs_once = toplevel::is_straight_line(thread, &expanded);
        let function = self.function(thread, expanded, steps)?;
        Ok(Action::Call(Step { function, arguments: Vec::new(), result: None }))
    }
}

/// Whether the loader can call an operator through its function cell. The compiler's own operators have none, and an
/// open-coded function gets its own only part of the way through the library, which is before any load form runs.
fn is_callable(thread: &mut Thread, name: Value, is_in_load_form: bool) -> bool {
    let library = thread.lock_heap().global(Global::InternalPackage);
    let is_internal = name.record().slot(slot::symbol::PACKAGE) == library;
    if expand::is_open_coded(thread, name) {
        is_in_load_form && syntax::has_function(name)
    } else {
        syntax::has_function(name) || !is_internal
    }
}
