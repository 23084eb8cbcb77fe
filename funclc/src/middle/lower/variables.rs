//! Lexical variables and closures.

use funcl_abi::{ObjectType, slot};

use super::Builder;
use crate::middle::ast::{FunctionId, Node, Place, VariableId};
use crate::middle::closures::{BodyId, Name};
use crate::middle::ir::{Arguments, Object, Op, Repr, ValueId};
use crate::middle::types::Type;

impl Builder<'_> {
    pub(super) fn bind(&mut self, variable: VariableId, mut value: ValueId) {
        let (name, ty) = (Name::Variable(variable), &self.unit.variables[variable]);
        if self.plan.is_boxed(variable) {
            value = self.emit(Op::Allocate(Object::Header(ObjectType::Box.header(0, 1))), &[value]);
        } else if self.plan.usage.assigned[variable] {
            self.assigned.push((name, *ty));
        } else if self.plan.is_captured(variable) {
            self.effect(Op::Share(variable), &[value]);
        }
        self.names.insert(name, value);
        self.show(variable);
    }

    /// The value or box of a name, which is loaded from the closure if this body has not bound it.
    pub(super) fn lookup(&mut self, name: Name) -> ValueId {
        if let Some(&value) = self.names.get(&name) {
            return value;
        }
        let index = self.plan.bodies[self.body].free.get_index_of(&name).expect("the name is captured");
        self.get(Place::Fixed(slot::function::CAPTURED + index), self.names[&Name::Closure(self.body)])
    }

    pub(super) fn read(&mut self, variable: VariableId) -> ValueId {
        let name = Name::Variable(variable);
        let mut value = self.lookup(name);
        if self.plan.is_boxed(variable) {
            value = self.get(Place::Slot(slot::boxed::CONTENTS), value);
        }
        if self.plan.is_boxed(variable) || self.plan.bodies[self.body].free.contains(&name) {
            let declared = self.unit.variables[variable];
            self.assume(value, &self.shared.get(&variable).map_or(declared, |inferred| inferred.meet(&declared)));
        }
        value
    }

    pub(super) fn write(&mut self, variable: VariableId, value: ValueId) {
        if self.plan.is_boxed(variable) {
            let holder = self.lookup(Name::Variable(variable));
            self.set(Place::Slot(slot::boxed::CONTENTS), holder, value);
        } else {
            self.replace_shown(variable);
            self.names.insert(Name::Variable(variable), value);
        }
    }

    pub(super) fn free_values(&mut self, body: BodyId) -> Arguments {
        let (plan, wants_types) = (self.plan, self.signatures[body].is_some());
        let value = |&name| match name {
            Name::Variable(variable) if wants_types && !plan.is_boxed(variable) => self.read(variable),
            _ => self.lookup(name),
        };
        plan.bodies[body].free.iter().map(value).collect()
    }

    pub(super) fn function_value(&mut self, function: FunctionId) -> ValueId {
        let body = self.plan.function_bodies[function].expect("a function that escapes has a body");
        if !self.plan.has_closure(body) {
            return self.function.floating(Op::Function(body), Repr::Tagged);
        }
        let closure = self.lookup(Name::Closure(body));
        self.assume(closure, &Type::FUNCTION);
        closure
    }

    /// Makes the closures of a node that only names a function.
    pub(super) fn make_closures_of(&mut self, node: &Node) {
        match node {
            Node::Labels(functions, body) => {
                self.make_closures(functions);
                self.make_closures_of(body);
            }
            Node::Check { value, .. } | Node::Assume(_, value) | Node::At(_, value) => self.make_closures_of(value),
            _ => {}
        }
    }

    /// A closure that captures a later one of the group gets it when all exist.
    pub(super) fn make_closures(&mut self, functions: &[FunctionId]) {
        let plan = self.plan;
        let bodies = functions.iter().filter_map(|&function| plan.function_bodies[function]);
        let bodies: Vec<BodyId> = bodies.filter(|&body| plan.has_closure(body)).collect();
        let mut missing = Vec::new();
        for (made, &body) in bodies.iter().enumerate() {
            let mut captured = Arguments::new();
            for (index, &name) in plan.bodies[body].free.iter().enumerate() {
                captured.push(if matches!(name, Name::Closure(other) if bodies[made..].contains(&other)) {
                    missing.push((body, index, name));
                    self.integer(0)
                } else {
                    self.lookup(name)
                });
            }
            let closure = self.emit(Op::Allocate(Object::Closure(body)), &captured);
            self.names.insert(Name::Closure(body), closure);
        }
        for (body, index, name) in missing {
            let place = Place::Slot(slot::function::CAPTURED + index);
            self.set(place, self.names[&Name::Closure(body)], self.names[&name]);
        }
    }
}
