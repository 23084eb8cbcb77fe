//! `eval`. What only moves values between global functions and variables is done at once; the rest is compiled.

use funcl_abi::{slot, symbol_flag};
use funcl_ld::LibraryNames;
use funcl_rt::{Handle, Thread, Unwind, Value};

use super::syntax::{self, Operator};
use super::{Scope, install};
use crate::front::expand::{self, Expanded, LiteralSource, Options, Vocabulary};
use crate::middle::ast::Constant;

/// Its methods return one value, or [`Value::ALL_VALUES`] when the thread's buffer holds them.
#[derive(Clone, Copy)]
pub struct Evaluator {
    pub options: Options,
    /// Makes the function of a lambda expression that captures nothing.
    pub make_function: fn(&mut Thread, Handle, &Scope, Options) -> Result<Value, Unwind>,
}

impl Evaluator {
    pub fn new(options: Options) -> Self {
        Evaluator { options, make_function: install::compile_lambda }
    }

    pub fn eval(&self, thread: &mut Thread, form: Handle, scope: &Scope) -> Result<Value, Unwind> {
        if syntax::is_self_evaluating(thread.get(form)) {
            return Ok(thread.get(form));
        }
        thread.check_stack()?;
        thread.scope(|thread| match self.try_directly(thread, form, scope)? {
            Some(value) => Ok(value),
            None => self.compile_and_run(thread, form, scope),
        })
    }

    pub fn first_value(&self, thread: &mut Thread, form: Handle, scope: &Scope) -> Result<Value, Unwind> {
        let value = self.eval(thread, form, scope)?;
        Ok(if value == Value::ALL_VALUES { thread.nth_value(0) } else { value })
    }

    pub fn progn(&self, thread: &mut Thread, body: &[Handle], scope: &Scope) -> Result<Value, Unwind> {
        body.iter().try_fold(Value::NIL, |_, &form| self.eval(thread, form, scope))
    }

    /// Gives `None`, having run nothing, if the form needs code.
    fn try_directly(&self, thread: &mut Thread, form: Handle, scope: &Scope) -> Result<Option<Value>, Unwind> {
        if let Some((operator, operands)) = syntax::special_form(thread, form) {
            return self.special_form(thread, form, operator, &operands, scope);
        }
        // No global macro has the name of a function, and no symbol macro that of a special variable.
        let is_plain = match thread.get(form).as_cons() {
            Some((head, _)) => head.is_symbol() && syntax::has_function(head),
            None => syntax::has_flag(thread.get(form), symbol_flag::SPECIAL),
        };
        if !(is_plain && scope.binders.is_empty())
            && let Some(expansion) = scope.environment.macroexpand_1(thread, form, false, self.options)?
        {
            let inner = scope.within(thread, form);
            return self.eval(thread, expansion, &inner).map(Some);
        }
        if thread.get(form).is_symbol() {
            return Ok(Some(thread.symbol_value(thread.get(form))).filter(|&value| value != Value::UNBOUND));
        }
        match syntax::call(thread, form) {
            Some((name, arguments)) if syntax::has_function(name) => {
                let has_subforms = arguments.iter().any(|&it| !syntax::is_self_evaluating(thread.get(it)));
                let inner = has_subforms.then(|| scope.within(thread, form));
                self.call(thread, name, &arguments, inner.as_ref().unwrap_or(scope)).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn special_form(
        &self,
        thread: &mut Thread,
        form: Handle,
        operator: Operator,
        operands: &[Handle],
        scope: &Scope,
    ) -> Result<Option<Value>, Unwind> {
        if let Operator::Quote = operator {
            return Ok(Some(thread.get(operands[0])));
        }
        let inner = &scope.within(thread, form);
        Ok(Some(match operator {
            Operator::Function => return self.function(thread, operands[0], inner),
            Operator::If => {
                let branch = if self.first_value(thread, operands[0], inner)?.is_nil() { 2 } else { 1 };
                operands.get(branch).map_or(Ok(Value::NIL), |&form| self.eval(thread, form, inner))?
            }
            Operator::Setq => return self.setq(thread, operands, inner),
            Operator::EvalWhen(situations) if !situations.execute => Value::NIL,
            Operator::Progn | Operator::EvalWhen(_) => self.progn(thread, operands, inner)?,
            Operator::Binder => {
                let (inner, body) = scope.enter(thread, form, self.options)?;
                self.progn(thread, &body, &inner)?
            }
            Operator::Quote | Operator::Other => return Ok(None),
        }))
    }

    fn function(&self, thread: &mut Thread, operand: Handle, scope: &Scope) -> Result<Option<Value>, Unwind> {
        let name = thread.get(operand);
        if syntax::is_lambda_expression(thread, name) {
            return (self.make_function)(thread, operand, scope, self.options).map(Some);
        }
        let is_global = name.is_symbol() && scope.binders.is_empty() && syntax::has_function(name);
        Ok(is_global.then(|| name.record().slot(slot::symbol::FUNCTION)))
    }

    fn setq(&self, thread: &mut Thread, operands: &[Handle], scope: &Scope) -> Result<Option<Value>, Unwind> {
        let words = &Vocabulary::get(thread).words;
        let (set, symbol_macro) = (words.set, words.symbol_macro);
        let is_variable = |name| {
            !syntax::has_flag(name, symbol_flag::CONSTANT) && thread.lock_heap().info(name, symbol_macro).is_nil()
        };
        let all_variables = operands.iter().step_by(2).all(|&name| is_variable(thread.get(name)));
        if !(all_variables && scope.binders.is_empty() && syntax::has_function(set)) {
            return Ok(None);
        }
        let mut value = Value::NIL;
        for pair in operands.chunks(2) {
            value = self.first_value(thread, pair[1], scope)?;
            value = thread.call(set, &[thread.get(pair[0]), value])?;
        }
        Ok(Some(value))
    }

    /// Each of `arguments` holds a form, and then its value.
    fn call(&self, thread: &mut Thread, name: Value, arguments: &[Handle], scope: &Scope) -> Result<Value, Unwind> {
        for &argument in arguments {
            let value = self.first_value(thread, argument, scope)?;
            thread.set(argument, value);
        }
        let values: smallvec::SmallVec<[Value; 6]> = arguments.iter().map(|&argument| thread.get(argument)).collect();
        thread.tail_call(name, &values)
    }

    fn compile_and_run(&self, thread: &mut Thread, form: Handle, scope: &Scope) -> Result<Value, Unwind> {
        let thunk = thread.scope(|thread| {
            let mut expanded = expand::expand_thunk(thread, form, &scope.environment, self.options)?;
            expanded.unit.runs_once = is_straight_line(thread, &expanded);
            install::compile(thread, expanded)
        })?;
        thread.tail_call(thunk, &[])
    }
}

/// Whether no part of a thunk can run twice: it has neither a loop nor an inner function.
pub fn is_straight_line(thread: &mut Thread, thunk: &Expanded) -> bool {
    let tagbody = thread.internal_symbol("TAGBODY");
    let is_loop = |name: &Constant| match *name {
        Constant::Literal(id) => {
            matches!(thunk.literals[id], LiteralSource::Object(name) if thread.get(name) == tagbody)
        }
        _ => false,
    };
    thunk.unit.functions.len() == 1 && !thunk.unit.exits.values().any(is_loop)
}
