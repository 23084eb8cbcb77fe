//! Calls, of which a local one may become the callee's text or a jump.

use funcl_abi::target::REGISTER_ARGUMENTS;

use super::{Builder, Exit, Open, Target};
use crate::middle::ast::{self, FunctionId, Node, Position};
use crate::middle::closures::{Name, Passed, Signature, Source};
use crate::middle::ir::{Arguments, Callee, Entry, Op, Passing, Repr, Test, ValueId};

fn passing(count: usize, spread: bool) -> Passing {
    if spread { Passing::Spread } else { Passing::Fixed(count as u32) }
}

impl<'a> Builder<'a> {
    pub(super) fn full_call(&mut self, callee: &'a ast::Callee, nodes: &'a [Node], spread: bool, target: &Target<'a>) {
        let (mut args, mut own) = (Arguments::new(), None);
        let callee = match callee {
            ast::Callee::Global(symbol) => Callee::Global(*symbol),
            ast::Callee::SlowPath(symbol) => Callee::SlowPath(*symbol),
            ast::Callee::Replaced(symbol) => Callee::Replaced(*symbol),
            ast::Callee::Debugger(symbol) if spread || nodes.len() > REGISTER_ARGUMENTS => Callee::Global(*symbol),
            ast::Callee::Debugger(symbol) => Callee::Keeping(*symbol),
            ast::Callee::Value(function) => {
                own = self.plan.usage.named_function(function);
                args.push(self.value(function));
                Callee::Value { is_function: false }
            }
        };
        args.extend(self.operands(nodes));
        own.into_iter().for_each(|function| self.divert_if_traced(function, &args[1..], spread, target));
        self.call(callee, passing(nodes.len(), spread), &args, target);
    }

    /// A function calls itself directly, so `trace` needs another way in.
    fn divert_if_traced(&mut self, function: FunctionId, args: &[ValueId], spread: bool, target: &Target<'a>) {
        if let (Some(tracer), Some(body)) = (self.unit.functions[function].tracer, self.plan.function_bodies[function])
            && matches!(self.plan.bodies[body].source, Source::Closure(_))
        {
            self.when(Test::IsTraced(body), &[], |builder| {
                let args = [&[builder.function_value(function)], args].concat();
                let (callee, passing) = (Callee::SlowPath(tracer), passing(args.len(), spread));
                match &builder.signatures[body] {
                    // A wrapper returns what the function does.
                    Some(signature) => builder.call_for(signature, callee, passing, &args, target),
                    None => builder.call(callee, passing, &args, target),
                }
            });
        }
    }

    pub(super) fn local_call(&mut self, function: FunctionId, name: &Node, nodes: &'a [Node], target: &Target<'a>) {
        self.make_closures_of(name);
        let mut args = self.operands(nodes);
        self.divert_if_traced(function, &args, false, target);
        if let Some(open) = self.open.iter().find(|open| open.function == function)
            && open.exit == target.exit
            && open.start.bindings == self.bindings
        {
            return self.go(open.start, &args);
        }
        let Some(body) = self.plan.function_bodies[function] else {
            self.open_scope(Entry::Call(self.unit.functions[function].inlined, self.function.origin.position));
            return self.enter(function, &args, target);
        };
        let signature = self.signatures[body].as_ref();
        if let Source::Lifted(_) = self.plan.bodies[body].source {
            if signature.is_some() {
                self.check_for(function, &args);
            }
            args.extend(self.free_values(body));
        }
        let (mut args, floats, words) = self.arrange(&args, signature.map_or(&[], |it| &it.arguments));
        let (passing, closure) = (Passing::Fixed(args.len() as u32), self.plan.has_closure(body));
        if closure {
            args.insert(0, self.lookup(Name::Closure(body)));
        }
        args.extend(floats);
        let (result, closed) = signature.map_or((Repr::Tagged, false), |it| (it.result.repr, it.is_closed));
        let callee = Callee::Direct { body, closure, words, result, closed };
        match signature.filter(|_| !self.is_tail_call(callee, target)) {
            Some(signature) => self.call_for(signature, callee, passing, &args, target),
            None => self.call(callee, passing, &args, target),
        }
    }

    /// Makes the checks that a function starts with, so that what it is passed has the types that it declares.
    /// Backtraces show them as part of its call.
    fn check_for(&mut self, function: FunctionId, args: &[ValueId]) {
        let lambda = &self.unit.functions[function];
        let position = Position { inlined: lambda.inlined, is_in_hidden_branch: true, ..self.function.origin.position };
        self.at(position, |builder| {
            if lambda.inlined.is_some() {
                lambda.required.iter().zip(args).for_each(|(&variable, &value)| builder.show_as(variable, value));
            }
            builder.function.origin.position = Position { inlined: None, is_in_hidden_branch: true, ..lambda.position };
            for entry in lambda.entry_guards() {
                builder.apply_guards(&Target { exit: Exit::Return, guards: entry.guards }, &[args[entry.parameter]]);
            }
        });
    }

    /// The arguments that go in general registers or the buffer, those that go as floats, and a bit for each word.
    fn arrange(&mut self, args: &[ValueId], passed: &[Passed]) -> (Arguments, Arguments, u8) {
        let (mut general, mut floats, mut words) = (Arguments::new(), Arguments::new(), 0);
        for (index, &value) in args.iter().enumerate() {
            let Some(argument) = passed.get(index).filter(|it| it.repr != Repr::Tagged) else {
                general.push(value);
                continue;
            };
            self.assume(value, &argument.ty);
            if argument.repr.is_float() {
                floats.push(value);
            } else {
                words |= 1 << general.len();
                general.push(value);
            }
        }
        (general, floats, words)
    }

    /// Lowers the text of a function here, with a value for each of its parameters.
    pub(super) fn enter(&mut self, function: FunctionId, args: &[ValueId], target: &Target<'a>) {
        let lambda = &self.unit.functions[function];
        let start = self.label(args.len());
        self.jump(start, args);
        let args = self.place(start);
        lambda.parameters().zip(args).for_each(|(variable, value)| self.bind(variable, value));
        self.open.push(Open { function, start, exit: target.exit });
        self.lower(&lambda.body, target);
        self.open.pop();
    }

    /// Leaves the check out where the callee is known to make it, and where nothing here relies on it.
    pub(super) fn result_check(&mut self, checked: &'a Node, target: &Target<'a>) {
        let (call, unit) = (checked.unchecked(), self.unit);
        let callee = match call {
            Node::Call { callee: ast::Callee::Value(function), .. } => self.plan.usage.named_function(function),
            _ => None,
        };
        let is_ensured = callee.is_some_and(|callee| unit.functions[callee].ensures_result);
        let body = &self.plan.bodies[self.body];
        let is_relied_on = matches!(body.source, Source::Guarded(_)) || unit.functions[body.function].ensures_result;
        let is_passed_on = self.is_tail(target) && !is_relied_on;
        self.lower(if is_ensured || is_passed_on { call } else { checked }, target);
    }

    fn is_tail(&self, target: &Target<'a>) -> bool {
        // A call that does not return keeps its caller's frame for the backtrace.
        let is_passive =
            |guard: &&Node| matches!(guard, Node::Assume(types, _) if !types.iter().any(|it| it.is_empty()));
        target.exit == Exit::Return && self.bindings == 0 && target.guards.iter().all(is_passive)
    }

    /// The signatures see to it that no cycle of tail calls has one that changes how the result is held.
    fn is_tail_call(&self, callee: Callee, target: &Target<'a>) -> bool {
        self.is_tail(target)
            && !matches!(callee, Callee::Guarded(..) | Callee::Keeping(_))
            && callee.result() == self.function.result
    }

    /// A call that returns here, with the results of the signature.
    fn call_for(
        &mut self,
        signature: &Signature,
        callee: Callee,
        passing: Passing,
        args: &[ValueId],
        target: &Target<'a>,
    ) {
        let first = self.emit(Op::Call(callee, passing), args);
        let count = (!signature.has_one_value).then(|| self.emit(Op::ValueCount, &[first]));
        self.assume(first, &signature.result.ty);
        match count {
            Some(count) => self.deliver_counted(first, count, target),
            None => self.deliver(&[first], target),
        }
    }

    pub(super) fn call(&mut self, callee: Callee, passing: Passing, args: &[ValueId], target: &Target<'a>) {
        if self.is_tail_call(callee, target) {
            return self.terminate(Op::TailCall(callee, passing), args, &[]);
        }
        let first = self.emit(Op::Call(callee, passing), args);
        let count = self.emit(Op::ValueCount, &[first]);
        self.deliver_counted(first, count, target);
    }
}
