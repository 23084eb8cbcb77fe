//! The start of a body: from the arguments of a call to the values of the parameters.

use funcl_abi::Trap;
use funcl_abi::target::{REGISTER_ARGUMENTS, ROUTINE_ARGUMENTS};

use super::{Builder, Exit};
use crate::middle::ast::{Constant, Keys, Lambda, Node, Primitive};
use crate::middle::closures::{Name, Passed, Source};
use crate::middle::ir::{Arguments, Arity, Comparison, Fixnum, Op, Repr, Test, ValueId};

impl Builder<'_> {
    pub(super) fn lower_body(&mut self) {
        let target = Exit::Return.into();
        match self.plan.bodies[self.body].source {
            Source::Closure(function) => {
                if self.plan.has_closure(self.body) {
                    let closure = self.emit(Op::Closure, &[]);
                    self.names.insert(Name::Closure(self.body), closure);
                }
                let args = self.parse_arguments(&self.unit.functions[function]);
                self.show_free_variables();
                self.effect(Op::EntryPoll, &[]);
                self.enter(function, &args, &target);
            }
            Source::Lifted(function) => {
                let args = self.arguments_and_free_names(self.unit.functions[function].required.len());
                self.show_free_variables();
                self.effect(Op::EntryPoll, &[]);
                self.enter(function, &args, &target);
            }
            Source::Guarded(node) => {
                let start = self.arguments_and_free_names(usize::from(matches!(node, Node::Tagbody(..)))).pop();
                self.show_free_variables();
                self.effect(Op::EntryPoll, &[]);
                match node {
                    Node::Block(exit, form) => self.block(*exit, form, &target),
                    Node::Tagbody(exit, segments) => self.tagbody(*exit, segments, start, &target),
                    Node::Catch(parts) => self.lower(&parts[1], &target),
                    Node::UnwindProtect(parts) => self.lower(&parts[0], &target),
                    _ => unreachable!("no other node has a body"),
                }
            }
        }
    }

    fn fixed_arguments(&mut self, count: usize) -> Arguments {
        let registers = if self.unit.is_routine { ROUTINE_ARGUMENTS } else { REGISTER_ARGUMENTS };
        let op = |index| if index < registers { Op::Argument(index as u8) } else { Op::Buffer(index as u32) };
        (0..count).map(|index| self.emit(op(index), &[])).collect()
    }

    fn typed_arguments(&mut self, passed: &[Passed]) -> Arguments {
        let mut counts = [0; 2];
        let receive = |argument: &Passed| {
            let count = &mut counts[usize::from(argument.repr.is_float())];
            let op = match (argument.repr, std::mem::replace(count, *count + 1)) {
                (Repr::Tagged, index @ ..REGISTER_ARGUMENTS) => Op::Argument(index as u8),
                (Repr::Tagged, index) => Op::Buffer(index as u32),
                (repr, index) => Op::Unboxed(index as u8, repr),
            };
            self.emit(op, &[])
        };
        let args: Arguments = passed.iter().map(receive).collect();
        args.iter().zip(passed).for_each(|(&value, argument)| self.assume(value, &argument.ty));
        args
    }

    fn arguments_and_free_names(&mut self, count: usize) -> Arguments {
        let free = &self.plan.bodies[self.body].free;
        let mut args = match &self.signatures[self.body] {
            Some(signature) if !signature.arguments.is_empty() => self.typed_arguments(&signature.arguments),
            _ => self.fixed_arguments(count + free.len()),
        };
        self.names.extend(free.iter().copied().zip(args.drain(count..)));
        args
    }

    /// A value for each parameter. Nothing is allocated until all are out of the buffer.
    fn parse_arguments(&mut self, lambda: &Lambda) -> Arguments {
        let least = lambda.required.len() as u32;
        let positional = least + lambda.optional.len() as u32;
        let is_bounded = lambda.rest.is_none() && lambda.keys.is_none();
        let keywords_from = lambda.keys.as_ref().and_then(|keys| keys.check_with).map(|_| positional);
        self.function.arity = Some(Arity { least, most: is_bounded.then_some(positional), keywords_from });
        if lambda.has_fixed_arity() {
            return self.fixed_arguments(least as usize);
        }
        let count = self.emit(Op::ArgumentCount, &[]);
        let mut args = self.fixed_arguments(least as usize);
        let missing = funcl_abi::immediate::MISSING;
        for index in least..positional {
            let mut operands = Arguments::from_slice(&[count]);
            if (index as usize) < REGISTER_ARGUMENTS {
                operands.push(self.emit(Op::Argument(index as u8), &[]));
            }
            args.push(self.emit(Op::BufferOr(index, missing), &operands));
        }
        self.function.first_in_buffer = (!is_bounded).then_some(positional);
        let keyed = lambda.keys.as_ref().map(|keys| self.parse_keys(keys, positional as usize, count));
        if lambda.rest.is_some() {
            args.push(self.emit(Op::Listify(positional), &[count]));
        }
        args.extend(keyed.unwrap_or_default());
        args
    }

    /// Goes through the pairs from the last, so that the first of a keyword counts.
    fn parse_keys(&mut self, keys: &Keys, start: usize, count: ValueId) -> Arguments {
        // The state is the index, an unknown keyword, the value of :ALLOW-OTHER-KEYS, and the parameters.
        const INDEX: usize = 0;
        const UNKNOWN: usize = 1;
        const ALLOWED: usize = 2;
        const PARAMETERS: usize = 3;
        let at_most = Test::Numbers(Comparison::LessOrEqual, [Fixnum::Perhaps; 2]);
        let (missing, nil) = (self.constant(Constant::MISSING), self.constant(Constant::NIL));
        let (first, past_first, two) = (self.integer(start), self.integer(start + 1), self.integer(2));
        let mut state = Arguments::from_slice(&[count, missing, nil]);
        state.resize(PARAMETERS + keys.parameters.len(), missing);
        let (next, done) = (self.label(state.len()), self.label(0));
        self.jump(next, &state);
        let result = self.place(next);
        state = result.clone();
        self.when(at_most, &[state[INDEX], first], |builder| builder.jump(done, &[]));
        self.when(at_most, &[state[INDEX], past_first], |it| it.terminate(Op::Trap(Trap::OddKeywords), &[], &[]));
        state[INDEX] = self.emit(Op::Primitive(Primitive::Subtract), &[state[INDEX], two]);
        let [key, value] = [0, 1].map(|offset| self.emit(Op::Buffer(offset), &[state[INDEX]]));
        let parameters = keys.parameters.iter().enumerate().map(|(index, &(keyword, _))| (keyword, PARAMETERS + index));
        for (keyword, index) in parameters.chain(keys.check_with.map(|keyword| (keyword, ALLOWED))) {
            let mut found = state.clone();
            found[index] = value;
            if Some(keyword) == keys.check_with {
                found[ALLOWED] = value;
            }
            let keyword = self.constant(keyword);
            self.when(Test::Eq, &[key, keyword], |builder| builder.jump(next, &found));
        }
        state[UNKNOWN] = key;
        self.jump(next, &state);
        self.place(done);
        if keys.check_with.is_some() {
            let checked = self.label(0);
            self.when(Test::Eq, &[result[UNKNOWN], missing], |builder| builder.jump(checked, &[]));
            self.when(Test::Eq, &[result[ALLOWED], nil], |builder| {
                builder.terminate(Op::Trap(Trap::UnknownKeyword), &[result[UNKNOWN]], &[]);
            });
            self.jump(checked, &[]);
            self.place(checked);
        }
        Arguments::from_slice(&result[PARAMETERS..])
    }
}
