//! The lowering of each kind of node.

use funcl_abi::Trap;
use smallvec::smallvec;

use super::{Builder, Exit, Target};
use crate::middle::ast::{Constant, Node, Place, Position, Primitive};
use crate::middle::closures::BodyId;
use crate::middle::ir::{Arguments, Comparison, Entry, Fixnum, Op, Test, ValueId};
use crate::middle::types::Type;

impl<'a> Builder<'a> {
    pub(super) fn value(&mut self, node: &'a Node) -> ValueId {
        self.values(node, 1)[0]
    }

    pub(super) fn operands(&mut self, nodes: &'a [Node]) -> Arguments {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// The first `count` values of the node.
    pub(super) fn values(&mut self, node: &'a Node, count: usize) -> Arguments {
        if let Some(value) = self.simple(node) {
            let mut values = smallvec![value];
            values.resize(count, self.constant(Constant::NIL));
            return values;
        }
        let label = self.forward_label(count);
        self.compound(node, &Exit::Values(label, count).into());
        self.place(label)
    }

    /// The first value of the node and the count of its values, with the rest in the buffer.
    pub(super) fn all_values(&mut self, node: &'a Node) -> [ValueId; 2] {
        let label = self.forward_label(2);
        self.lower(node, &Exit::All(label).into());
        let values = self.place(label);
        [values[0], values[1]]
    }

    /// Ends the block by passing the values of the node to the target.
    pub(super) fn lower(&mut self, node: &'a Node, target: &Target<'a>) {
        if let Node::At(position, inner) = node {
            return self.at(*position, |builder| builder.lower(inner, target));
        }
        match self.simple(node) {
            Some(value) => self.deliver(&[value], target),
            None => self.compound(node, target),
        }
    }

    /// Gives the instructions that `lower` adds that position.
    pub(super) fn at<T>(&mut self, position: Position, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, scope) = (std::mem::replace(&mut self.function.origin.position, position), self.scope);
        if position.inlined.is_some() {
            self.open_scope(Entry::Call(position.inlined, position));
        }
        let result = lower(self);
        self.function.origin.position = outer;
        if position.inlined.is_some() {
            self.set_scope(scope);
        }
        result
    }

    /// Lowers a node that has one value and no control flow of its own, and otherwise does nothing.
    fn simple(&mut self, node: &'a Node) -> Option<ValueId> {
        if let Some(function) = self.plan.usage.named_function(node) {
            self.make_closures_of(node);
            return Some(self.function_value(function));
        }
        Some(match node {
            Node::At(position, inner) => self.at(*position, |builder| builder.simple(inner))?,
            Node::Constant(constant) => self.constant(*constant),
            Node::Local(variable) => self.read(*variable),
            Node::SetLocal(variable, value) => {
                let value = self.value(value);
                self.write(*variable, value);
                value
            }
            &Node::Special(symbol, if_unbound) => self.emit(Op::Special { symbol: Some(symbol), if_unbound }, &[]),
            Node::GlobalFunction(symbol) => self.emit(Op::GlobalFunction(*symbol), &[]),
            Node::Primitive(primitive, operands) if predicate(*primitive).is_none() => {
                let operands = self.operands(operands);
                self.primitive(*primitive, &operands)
            }
            Node::MultipleValueList(form) => {
                let [first, count] = self.all_values(form);
                self.effect(Op::SetBuffer(0), &[first]);
                self.emit(Op::Listify(0), &[count])
            }
            _ => return None,
        })
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[ValueId]) -> ValueId {
        match primitive {
            Primitive::Set(_) => {
                self.effect(Op::Primitive(primitive), operands);
                operands[0]
            }
            Primitive::CheckIndex { .. } => {
                self.effect(Op::Primitive(primitive), operands);
                operands[1]
            }
            Primitive::TypeError => {
                self.terminate(Op::Trap(if operands.len() == 1 { Trap::NotList } else { Trap::Type }), operands, &[]);
                operands[0]
            }
            Primitive::ListStar if operands.len() == 1 => operands[0],
            _ => self.emit(Op::Primitive(primitive), operands),
        }
    }

    pub(super) fn get(&mut self, place: Place, object: ValueId) -> ValueId {
        self.emit(Op::Primitive(Primitive::Get(place)), &[object])
    }

    pub(super) fn set(&mut self, place: Place, object: ValueId, value: ValueId) {
        self.effect(Op::Primitive(Primitive::Set(place)), &[value, object]);
    }

    fn compound(&mut self, node: &'a Node, target: &Target<'a>) {
        let scope = self.assigned.len();
        match node {
            Node::Primitive(primitive, operands) => {
                let (test, swapped) = predicate(*primitive).expect("other primitives are simple");
                let mut operands = self.operands(operands);
                if swapped {
                    operands.reverse();
                }
                self.test(test, &operands, target);
            }
            Node::Is(ty, value) | Node::IsKnown(ty, value) => {
                let value = self.value(value);
                let (ty, known) = (self.function.intern_type(ty), self.function.intern_type(&Type::ANY));
                let test = if matches!(node, Node::Is(..)) { Test::Is(ty, known) } else { Test::IsKnown(ty) };
                self.test(test, &[value], target);
            }
            Node::Check { value, .. } | Node::Assume(_, value) => {
                let mut guarded = target.clone();
                guarded.guards.push(node);
                self.lower(value, &guarded);
            }
            Node::ResultCheck(checked) => self.result_check(checked, target),
            Node::At(position, inner) => self.at(*position, |builder| builder.compound(inner, target)),
            Node::Labels(functions, body) => {
                self.make_closures(functions);
                self.lower(body, target);
            }
            Node::Let(bindings, body) => self.let_form(bindings, body, target),
            Node::Bind(parts) => {
                let [symbol, value, body] = &**parts;
                let (symbol, value) = (self.value(symbol), self.value(value));
                self.effect(Op::Bind(None, self.bindings), &[value, symbol]);
                self.bindings += 1;
                self.function.binding_records = self.function.binding_records.max(self.bindings);
                self.lower(body, target);
            }
            Node::If(parts) => self.conditional(&parts[0], Some(&parts[1]), &parts[2], target),
            Node::Progn(forms) => {
                let (last, rest) = forms.split_last().expect("a progn is not empty");
                rest.iter().for_each(|form| _ = self.values(form, 0));
                self.lower(last, target);
            }
            Node::Call { callee, arguments, spread } => match self.plan.usage.direct_callee(self.unit, node) {
                Some((function, callee)) => self.local_call(function, callee, arguments, target),
                None => self.full_call(callee, arguments, *spread, target),
            },
            Node::Values(forms) => {
                let values = self.operands(forms);
                self.deliver(&values, target);
            }
            Node::ValuesList(list) => {
                let list = self.value(list);
                let count = self.emit(Op::Spread(0), &[list]);
                let first = self.emit(Op::BufferOr(0, funcl_rt::Value::NIL.bits()), &[count]);
                self.deliver_counted(first, count, target);
            }
            Node::MultipleValueBind(variables, parts) => {
                let values = self.values(&parts[0], variables.len());
                variables.iter().zip(values).for_each(|(&variable, value)| self.bind(variable, value));
                self.lower(&parts[1], target);
            }
            _ => self.control(node, target),
        }
        self.assigned.truncate(scope);
    }

    fn let_form(
        &mut self,
        bindings: &'a [(crate::middle::ast::VariableId, Node)],
        body: &'a Node,
        target: &Target<'a>,
    ) {
        let usage = &self.plan.usage;
        // What OR expands into needs no value where only its truth is wanted.
        if let ([(variable, first)], Node::If(parts), Exit::Test(..)) = (bindings, body.bare(), target.exit)
            && matches!(**parts, [Node::Local(tested), Node::Local(kept), _] if tested == *variable && kept == tested)
            && usage.reads[*variable] == 2
            && !usage.assigned[*variable]
            && target.guards.is_empty()
            && usage.aliases[*variable].is_none()
        {
            return self.conditional(first, None, &parts[2], target);
        }
        for (variable, value) in bindings {
            if usage.aliases[*variable].is_some() {
                self.make_closures_of(value);
            } else {
                let value = self.value(value);
                self.bind(*variable, value);
            }
        }
        self.lower(body, target);
    }

    /// Without `then`, the value where the test holds is true.
    fn conditional(&mut self, test: &'a Node, then: Option<&'a Node>, otherwise: &'a Node, target: &Target<'a>) {
        let (yes, no) = (self.forward_label(0), self.forward_label(0));
        self.lower(test, &Exit::Test(yes, no).into());
        self.place(yes);
        self.lower(then.unwrap_or(&Node::Constant(Constant::True)), target);
        self.place(no);
        self.lower(otherwise, target);
    }

    fn test(&mut self, test: Test, operands: &[ValueId], target: &Target<'a>) {
        if let (Exit::Test(yes, no), true) = (target.exit, target.guards.is_empty()) {
            return self.branch(test, operands, yes, no);
        }
        let (truth, nil) = (self.constant(Constant::True), self.constant(Constant::NIL));
        self.when(test, operands, |builder| builder.deliver(&[truth], target));
        self.deliver(&[nil], target);
    }
}

/// The test that a primitive makes, and whether it takes the operands in the other order.
fn predicate(primitive: Primitive) -> Option<(Test, bool)> {
    let numbers = |comparison| Test::Numbers(comparison, [Fixnum::Perhaps; 2]);
    Some(match primitive {
        Primitive::Eq => (Test::Eq, false),
        Primitive::Eql => (Test::Eql, false),
        Primitive::IsYoung => (Test::IsYoung, false),
        Primitive::IsCurrent(name, function) => (Test::IsCurrent(name, function), false),
        Primitive::IsTraced => (Test::IsTraced(BodyId::from_u32(0)), false),
        Primitive::NumberEqual => (numbers(Comparison::Equal), false),
        Primitive::Less => (numbers(Comparison::Less), false),
        Primitive::LessOrEqual => (numbers(Comparison::LessOrEqual), false),
        Primitive::Greater => (numbers(Comparison::Less), true),
        Primitive::GreaterOrEqual => (numbers(Comparison::LessOrEqual), true),
        _ => return None,
    })
}
