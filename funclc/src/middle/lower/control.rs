//! Blocks, tagbodies, catches and cleanups, and values that are kept while other code runs.

use funcl_abi::Stub;

use super::{Builder, Exit, Target};
use crate::middle::ast::{Constant, ExitId, Node, VariableId};
use crate::middle::closures::{BodyId, Name};
use crate::middle::ir::{Arguments, Callee, Op, Passing, Test, ValueId};

impl<'a> Builder<'a> {
    pub(super) fn control(&mut self, node: &'a Node, target: &Target<'a>) {
        match (node, self.plan.guarded_body(node)) {
            (Node::KeepValues(variable, parts), _) => self.keep_values(*variable, parts, target),
            (Node::Block(exit, form), None) => self.block(*exit, form, target),
            (Node::Block(exit, _), Some(body)) => {
                let tag = self.new_exit_tag(*exit);
                self.guarded_call(Stub::CatchExit, body, &[tag], target);
            }
            (Node::ReturnFrom(exit, form), _) => match self.blocks.get(exit).cloned() {
                Some(target) => self.lower(form, &target),
                None => {
                    let values = self.all_values(form);
                    self.throw_exit(*exit, values);
                }
            },
            (Node::Tagbody(exit, segments), None) => self.tagbody(*exit, segments, None, target),
            (Node::Tagbody(exit, _), Some(body)) => self.reenterable_tagbody(*exit, body, target),
            (Node::Go(exit, segment), _) => match self.tags.get(exit) {
                Some(labels) => self.go(labels[*segment], &[]),
                None => {
                    let values = [self.integer(*segment), self.integer(1)];
                    self.throw_exit(*exit, values);
                }
            },
            (Node::Catch(parts), Some(body)) => {
                let tag = self.value(&parts[0]);
                self.guarded_call(Stub::Catch, body, &[tag], target);
            }
            (Node::Throw(parts), _) => {
                let tag = self.value(&parts[0]);
                let tag = self.emit(Op::Copy, &[tag]);
                let [first, count] = self.all_values(&parts[1]);
                self.terminate(Op::Leave(Stub::Throw), &[first, count, tag], &[]);
            }
            (Node::UnwindProtect(parts), Some(body)) => self.unwind_protect(body, &parts[1], target),
            _ => unreachable!("other nodes are lowered elsewhere"),
        }
    }

    pub(super) fn block(&mut self, exit: ExitId, form: &'a Node, target: &Target<'a>) {
        self.blocks.insert(exit, target.clone());
        self.lower(form, target);
    }

    /// With `start`, it begins at the segment of that index.
    pub(super) fn tagbody(&mut self, exit: ExitId, segments: &'a [Node], start: Option<ValueId>, target: &Target<'a>) {
        let labels: Vec<_> = segments.iter().map(|_| self.label(0)).collect();
        self.tags.insert(exit, labels.clone());
        for (index, &label) in labels.iter().enumerate().skip(1) {
            if let Some(start) = start {
                let index = self.integer(index);
                self.when(Test::Eq, &[start, index], |builder| builder.jump(label, &[]));
            }
        }
        for (segment, label) in segments.iter().zip(labels) {
            self.jump(label, &[]);
            self.place(label);
            self.values(segment, 0);
        }
        let nil = self.constant(Constant::NIL);
        self.deliver(&[nil], target);
    }

    /// A `go` from another body leaves the tagbody's body with the index of the segment at which to enter it again.
    fn reenterable_tagbody(&mut self, exit: ExitId, body: BodyId, target: &Target<'a>) {
        let tag = self.new_exit_tag(exit);
        let (again, left) = (self.label(1), self.label(1));
        let (zero, nil) = (self.integer(0), self.constant(Constant::NIL));
        self.jump(again, &[zero]);
        let start = self.place(again)[0];
        self.guarded_call(Stub::CatchExit, body, &[tag, start], &Exit::Values(left, 1).into());
        let next = self.place(left)[0];
        self.when(Test::Eq, &[next, nil], |builder| builder.deliver(&[nil], target));
        self.go(again, &[next]);
    }

    fn new_exit_tag(&mut self, exit: ExitId) -> ValueId {
        let tag = self.emit(Op::NewExitTag, &[]);
        self.names.insert(Name::Exit(exit), tag);
        tag
    }

    fn throw_exit(&mut self, exit: ExitId, [first, count]: [ValueId; 2]) {
        let (tag, name) = (self.lookup(Name::Exit(exit)), self.constant(self.unit.exits[exit]));
        self.terminate(Op::Leave(Stub::ThrowExit), &[first, count, tag, name], &[]);
    }

    /// `operands` are the tag and what the body takes before its free names.
    fn guarded_call(&mut self, stub: Stub, body: BodyId, operands: &[ValueId], target: &Target<'a>) {
        let mut args = Arguments::from_slice(operands);
        args.extend(self.free_values(body));
        self.call(Callee::Guarded(stub, body), Passing::Fixed(args.len() as u32 - 1), &args, target);
    }

    fn unwind_protect(&mut self, body: BodyId, cleanup: &'a Node, target: &Target<'a>) {
        let (left, zero) = (self.label(2), self.integer(0));
        self.guarded_call(Stub::Protect, body, &[zero], &Exit::All(left).into());
        let values = self.place(left);
        let pending = self.emit(Op::TakeUnwindTarget, &[]);
        let others = self.emit(Op::Listify(1), &[values[1]]);
        self.values(cleanup, 0);
        self.emit(Op::Spread(1), &[others]);
        self.when(Test::Eq, &[pending, zero], |builder| builder.deliver_counted(values[0], values[1], target));
        self.terminate(Op::Leave(Stub::Unwind), &[values[0], values[1], pending], &[]);
    }

    fn keep_values(&mut self, variable: Option<VariableId>, [form, rest]: &'a [Node; 2], target: &Target<'a>) {
        let wanted = match target.exit {
            Exit::Values(_, count) => count.max(1),
            Exit::Test(..) => 1,
            Exit::Return | Exit::All(_) => {
                let [first, count] = self.all_values(form);
                let others = self.emit(Op::Listify(1), &[count]);
                variable.into_iter().for_each(|variable| self.bind(variable, first));
                self.values(rest, 0);
                self.emit(Op::Spread(1), &[others]);
                return self.deliver_counted(first, count, target);
            }
        };
        let values = self.values(form, wanted);
        variable.into_iter().for_each(|variable| self.bind(variable, values[0]));
        self.values(rest, 0);
        self.deliver(&values, target);
    }
}
