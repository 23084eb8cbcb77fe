//! Walks a unit as it will be compiled, dividing it into bodies.
//!
//! It starts out hopeful: a function that is small or has one caller is compiled in place, and every exit is a jump.
//! What turns out otherwise is noted, and the walk is repeated.

use cranelift_entity::SecondaryMap;

use super::{Body, BodyId, Name, Plan, Source, Usage, for_each_part};
use crate::middle::ast::{ExitId, FunctionId, Node, Position, Unit};

/// The largest function that is compiled at each of several calls.
const COPIED_SIZE: u32 = 40;

struct Walk<'a> {
    unit: &'a Unit,
    plan: Plan<'a>,
    needs_body: SecondaryMap<FunctionId, bool>,
    needs_record: SecondaryMap<ExitId, bool>,
    must_repeat: bool,
    body: BodyId,
    position: Position,
    /// The body in which each exit is a jump.
    exit_bodies: SecondaryMap<ExitId, Option<BodyId>>,
    /// The functions that are being walked in place, outermost first.
    inlined: Vec<FunctionId>,
}

pub fn place(unit: &Unit, usage: Usage) -> Plan<'_> {
    let mut needs_body = SecondaryMap::new();
    for function in unit.functions.keys() {
        let uses = usage.functions[function];
        needs_body[function] =
            uses.escapes || unit.functions[function].stays_apart || uses.outside_calls > 1 && uses.size > COPIED_SIZE;
    }
    let mut walk = Walk {
        unit,
        plan: empty_plan(usage),
        needs_body,
        needs_record: SecondaryMap::new(),
        must_repeat: false,
        body: BodyId(0),
        position: Position::default(),
        exit_bodies: SecondaryMap::new(),
        inlined: Vec::new(),
    };
    loop {
        walk.define(&[unit.root]);
        if !std::mem::take(&mut walk.must_repeat) {
            return walk.plan;
        }
        walk.plan = empty_plan(walk.plan.usage);
    }
}

fn empty_plan<'a>(usage: Usage) -> Plan<'a> {
    Plan {
        usage,
        bodies: Default::default(),
        function_bodies: Default::default(),
        guarded_bodies: Default::default(),
        owners: Default::default(),
        captured: Default::default(),
    }
}

impl<'a> Walk<'a> {
    fn add_body(&mut self, source: Source<'a>, function: FunctionId) -> BodyId {
        let position =
            if matches!(source, Source::Guarded(_)) { self.position } else { self.unit.functions[function].position };
        self.plan.bodies.push(Body { source, function, position, free: Default::default(), mentions: Vec::new() })
    }

    fn bind(&mut self, name: Name) {
        self.plan.owners.insert(name, self.body);
    }

    fn refer(&mut self, name: Name) {
        if self.plan.owners[&name] != self.body {
            self.plan.bodies[self.body].free.insert(name);
        }
    }

    fn mention(&mut self, body: BodyId) {
        self.plan.bodies[self.body].mentions.push(body);
    }

    fn within(&mut self, body: BodyId, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.body, body);
        walk(self);
        self.body = outer;
    }

    fn define(&mut self, functions: &[FunctionId]) {
        let mut bodies = Vec::new();
        for &function in functions {
            if self.needs_body[function] {
                let escapes = self.plan.usage.functions[function].escapes;
                let source = if escapes { Source::Closure(function) } else { Source::Lifted(function) };
                let body = self.add_body(source, function);
                self.plan.function_bodies[function] = Some(body);
                self.bind(Name::Closure(body));
                self.mention(body);
                bodies.push((function, body));
            }
        }
        for (function, body) in bodies {
            self.within(body, |walk| walk.function(function, walk.inlined.len()));
        }
    }

    fn function(&mut self, function: FunctionId, tail: usize) {
        let lambda = &self.unit.functions[function];
        lambda.parameters().for_each(|variable| self.bind(Name::Variable(variable)));
        self.node(&lambda.body, tail);
    }

    fn guarded(&mut self, node: &'a Node, walk: impl FnOnce(&mut Self)) {
        let body = self.add_body(Source::Guarded(node), self.plan.bodies[self.body].function);
        self.plan.guarded_bodies.insert(std::ptr::from_ref(node).addr(), body);
        self.mention(body);
        self.within(body, walk);
    }

    fn part(&mut self, node: &'a Node) {
        self.node(node, self.inlined.len());
    }

    /// Defines the functions of a node that is made only of names and `Labels`.
    fn definitions(&mut self, node: &'a Node) {
        if let Node::Labels(functions, _) = node {
            self.define(functions);
        }
        for_each_part(node, |part, _| self.definitions(part));
    }

    fn call(&mut self, function: FunctionId, tail: usize) {
        if let Some(body) = self.plan.function_bodies[function] {
            self.mention(body);
        } else if let Some(index) = self.inlined.iter().position(|&open| open == function) {
            if index < tail {
                self.needs_body[function] = true;
                self.must_repeat = true;
            }
        } else {
            self.inlined.push(function);
            self.function(function, tail);
            self.inlined.pop();
        }
    }

    fn leave(&mut self, exit: ExitId) {
        if self.exit_bodies[exit] != Some(self.body) {
            self.must_repeat |= !std::mem::replace(&mut self.needs_record[exit], true);
            self.refer(Name::Exit(exit));
        }
    }

    /// `node` is in tail position of the functions in `inlined` from index `tail` on.
    fn node(&mut self, node: &'a Node, tail: usize) {
        if let Some(function) = self.plan.usage.named_function(node) {
            self.definitions(node);
            return self.call(function, tail);
        }
        if let Some((function, callee)) = self.plan.usage.direct_callee(self.unit, node)
            && let Node::Call { arguments, .. } = node
        {
            self.definitions(callee);
            arguments.iter().for_each(|argument| self.part(argument));
            return self.call(function, tail);
        }
        match node {
            Node::Local(variable) | Node::SetLocal(variable, _) => self.refer(Name::Variable(*variable)),
            Node::At(position, inner) => {
                let outer = std::mem::replace(&mut self.position, *position);
                self.node(inner, tail);
                self.position = outer;
                return;
            }
            Node::Labels(functions, _) => self.define(functions),
            Node::Let(bindings, body) => {
                for (variable, value) in bindings {
                    if self.plan.usage.aliases[*variable].is_some() {
                        self.definitions(value);
                    } else {
                        self.part(value);
                        self.bind(Name::Variable(*variable));
                    }
                }
                return self.node(body, tail);
            }
            Node::MultipleValueBind(variables, _) => variables.iter().for_each(|&it| self.bind(Name::Variable(it))),
            Node::KeepValues(Some(variable), _) => self.bind(Name::Variable(*variable)),
            Node::Block(exit, _) | Node::Tagbody(exit, _) => {
                self.bind(Name::Exit(*exit));
                self.exit_bodies[*exit] = Some(self.body);
                if self.needs_record[*exit] {
                    return self.guarded(node, |walk| {
                        walk.exit_bodies[*exit] = Some(walk.body);
                        for_each_part(node, |part, _| walk.part(part));
                    });
                }
            }
            Node::ReturnFrom(exit, _) | Node::Go(exit, _) => self.leave(*exit),
            Node::Catch(parts) => {
                self.part(&parts[0]);
                return self.guarded(node, |walk| walk.part(&parts[1]));
            }
            Node::UnwindProtect(parts) => {
                self.guarded(node, |walk| walk.part(&parts[0]));
                return self.part(&parts[1]);
            }
            _ => {}
        }
        for_each_part(node, |part, is_tail| if is_tail { self.node(part, tail) } else { self.part(part) });
    }
}
