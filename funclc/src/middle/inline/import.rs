//! Copies the body of a function into another unit, with new numbers for all that it names.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Definition;
use crate::middle::ast::{
    Callee, Constant, ExitId, FunctionId, InlinedCall, Lambda, Literal, LiteralId, LiteralKind, NameId, Node, Position,
    Primitive,
};
use crate::middle::ast::{Unit, VariableId};
use crate::middle::types::Type;

pub struct Import<'a, K> {
    from: &'a Definition<K>,
    unit: &'a mut Unit,
    keys: &'a mut Vec<K>,
    variables: SecondaryMap<VariableId, Option<VariableId>>,
    exits: SecondaryMap<ExitId, Option<ExitId>>,
    names: SecondaryMap<NameId, Option<NameId>>,
    /// The local function that it is becoming, if it is not copied in place of a call.
    local: Option<FunctionId>,
}

/// A call whose arguments are in variables, and the copy that can stand for it.
pub struct Inlined {
    arguments: Vec<(VariableId, Node)>,
    pub body: Node,
}

impl Inlined {
    /// Takes the arguments out of a call, for a call of a local function.
    pub fn local_call(unit: &mut Unit, call: &mut Node, function: FunctionId) -> Inlined {
        let Node::Call { arguments, .. } = call else { unreachable!("only calls are replaced") };
        let arguments = arguments.drain(..).map(|node| (unit.variables.push(Type::ANY), node)).collect();
        let mut inlined = Inlined { arguments, body: Node::NIL };
        inlined.body = inlined.call_of(Callee::Value(Box::new(Node::Function(function))));
        inlined
    }

    pub fn call_of(&mut self, callee: Callee) -> Node {
        Node::Call { callee, arguments: self.arguments.iter().map(|it| Node::Local(it.0)).collect(), spread: false }
    }

    /// `arms` puts the copy on one side of the test.
    pub fn guarded(self, test: Primitive, arms: impl FnOnce(Node) -> [Node; 2]) -> Node {
        let [yes, no] = arms(self.body);
        Node::Let(self.arguments, Box::new(Node::If(Box::new([Node::Primitive(test, Vec::new()), yes, no]))))
    }
}

impl<'a, K: Copy + Eq> Import<'a, K> {
    pub fn new(from: &'a Definition<K>, unit: &'a mut Unit, keys: &'a mut Vec<K>) -> Self {
        Import {
            from,
            unit,
            keys,
            variables: SecondaryMap::new(),
            exits: SecondaryMap::new(),
            names: SecondaryMap::new(),
            local: None,
        }
    }

    /// Takes the arguments out of the call, unless it is not plain which parameter each is for.
    pub fn call(&mut self, call: &mut Node, position: Position) -> Option<Inlined> {
        let (Node::Call { arguments, .. }, lambda) = (call, &self.from.lambda) else { return None };
        let positional = lambda.required.len() + lambda.optional.len();
        let mut sources: Vec<(VariableId, Option<usize>)> =
            (lambda.required.iter().chain(&lambda.optional).enumerate())
                .map(|(index, &variable)| (variable, (index < arguments.len()).then_some(index)))
                .collect();
        let others = positional.min(arguments.len())..arguments.len();
        if arguments.len() < lambda.required.len()
            || !others.is_empty() && lambda.rest.is_none() && lambda.keys.is_none()
        {
            return None;
        }
        if let Some(keys) = &lambda.keys {
            let keywords: Vec<Constant> = keys.parameters.iter().map(|it| self.constant(it.0)).collect();
            let is = |at: usize, key: &Constant| matches!(arguments[at].bare(), Node::Constant(it) if it == key);
            let places = || others.clone().step_by(2);
            let is_symbol = |at: usize| match arguments[at].bare() {
                Node::Constant(Constant::Literal(id)) => self.unit.literals[*id].kind == LiteralKind::Symbol,
                _ => false,
            };
            let is_accepted = |at| keywords.iter().any(|it| is(at, it)) || keys.check_with.is_none() && is_symbol(at);
            if !others.len().is_multiple_of(2) || !places().all(is_accepted) {
                return None;
            }
            let place = |keyword| places().find(|&index| is(index, keyword)).map(|index| index + 1);
            sources.extend(keys.parameters.iter().zip(&keywords).map(|(it, keyword)| (it.1, place(keyword))));
        }
        let inlined = Some(self.inlined_call(lambda.inlined?));
        let arguments: Vec<_> = arguments.drain(..).map(|node| (self.unit.variables.push(Type::ANY), node)).collect();
        let argument = |index: usize| Node::Local(arguments[index].0);
        let source = |index: Option<usize>| index.map_or(Node::Constant(Constant::MISSING), argument);
        let mut bindings: Vec<_> = sources.into_iter().map(|(it, index)| (self.variable(it), source(index))).collect();
        let rest = || Node::Primitive(Primitive::ListStar, others.map(argument).chain([Node::NIL]).collect());
        bindings.extend(lambda.rest.map(|variable| (self.variable(variable), rest())));
        let mut body = lambda.body.clone();
        self.renumber(&mut body);
        let position = Position { inlined, is_in_hidden_branch: true, ..position };
        Some(Inlined { arguments, body: Node::At(position, Box::new(Node::Let(bindings, Box::new(body)))) })
    }

    /// Adds the definition as a local function, which calls itself where it has called the root.
    pub fn local_function(&mut self) -> FunctionId {
        let (mut lambda, id) = (self.from.lambda.clone(), self.unit.functions.next_key());
        self.local = Some(id);
        lambda.required.iter_mut().for_each(|it| *it = self.variable(*it));
        self.renumber(&mut lambda.body);
        let (name, inlined) = (self.constant(lambda.name), lambda.inlined.map(|call| self.inlined_call(call)));
        self.unit.functions.push(Lambda { name, inlined, tracer: None, stays_apart: true, ..lambda })
    }

    pub fn literal_for(&mut self, literal: Literal, key: K) -> LiteralId {
        self.keys.iter().position(|&other| other == key).map(LiteralId::new).unwrap_or_else(|| {
            self.keys.push(key);
            self.unit.literals.push(literal)
        })
    }

    fn literal(&mut self, id: LiteralId) -> LiteralId {
        let (literal, key) = self.from.literals[id.index()].clone();
        self.literal_for(literal, key)
    }

    fn constant(&mut self, constant: Constant) -> Constant {
        if let Constant::Literal(id) = constant { Constant::Literal(self.literal(id)) } else { constant }
    }

    fn ty(&mut self, ty: Type) -> Type {
        Type { lineage: ty.lineage.renumbered(|id| self.literal(id)).expect("the unit has few literals"), ..ty }
    }

    fn inlined_call(&mut self, call: InlinedCall) -> InlinedCall {
        InlinedCall { name: self.literal(call.name), ..call }
    }

    fn variable(&mut self, old: VariableId) -> VariableId {
        if let Some(new) = self.variables[old] {
            return new;
        }
        let ty = self.ty(self.from.variables[old]);
        let new = self.unit.variables.push(ty);
        if let (Some(name), Some(notes)) = (self.from.names_of_variables[old], &mut self.unit.notes) {
            let copy = || notes.names.push(self.from.names[name].clone());
            notes.variables[new] = Some(*self.names[name].get_or_insert_with(copy));
        }
        *self.variables[old].insert(new)
    }

    fn exit(&mut self, old: ExitId) -> ExitId {
        let name = self.constant(self.from.exits[old]);
        *self.exits[old].get_or_insert_with(|| self.unit.exits.push(name))
    }

    fn renumber(&mut self, body: &mut Node) {
        let mut pending = vec![body];
        while let Some(node) = pending.pop() {
            match node {
                Node::Constant(constant) => *constant = self.constant(*constant),
                Node::Local(variable) | Node::SetLocal(variable, _) | Node::KeepValues(Some(variable), _) => {
                    *variable = self.variable(*variable);
                }
                Node::Let(bindings, _) => bindings.iter_mut().for_each(|it| it.0 = self.variable(it.0)),
                Node::MultipleValueBind(variables, _) => variables.iter_mut().for_each(|it| *it = self.variable(*it)),
                Node::Special(name, _) | Node::GlobalFunction(name) => *name = self.literal(*name),
                Node::Call { callee, .. } => match callee {
                    Callee::Global(name) | Callee::SlowPath(name) | Callee::Debugger(name) | Callee::Replaced(name) => {
                        let stays_a_call = self.from.not_inlined.contains(name);
                        *name = self.literal(*name);
                        self.unit.not_inlined.iter_mut().for_each(|names| names.extend(stays_a_call.then_some(*name)));
                    }
                    Callee::Value(_) => {}
                },
                Node::Primitive(Primitive::IsCurrent(name, function), _) => {
                    (*name, *function) = (self.literal(*name), self.literal(*function));
                }
                Node::Function(function) => *function = self.local.unwrap_or(*function),
                // A function that is traced is not entered by way of its local copy.
                Node::Primitive(Primitive::IsTraced, _) if self.local.is_some() => *node = Node::NIL,
                Node::Is(ty, _) | Node::IsKnown(ty, _) => *ty = self.ty(*ty),
                Node::Check { ty, specifier, .. } => (*ty, *specifier) = (self.ty(*ty), self.constant(*specifier)),
                Node::Assume(types, _) => types.iter_mut().for_each(|ty| *ty = self.ty(*ty)),
                // Its mistakes are reported with its definition.
                Node::At(position, _) => {
                    position.inlined = position.inlined.map(|call| self.inlined_call(call));
                    position.is_in_hidden_branch = true;
                }
                Node::Block(exit, _) | Node::ReturnFrom(exit, _) | Node::Tagbody(exit, _) | Node::Go(exit, _) => {
                    *exit = self.exit(*exit);
                }
                Node::Labels(..) | Node::Primitive(..) | Node::KeepValues(None, _) | Node::Bind(_) => {}
                Node::If(_) | Node::Progn(_) | Node::ResultCheck(_) | Node::Values(_) | Node::ValuesList(_) => {}
                Node::MultipleValueList(_) | Node::Catch(_) | Node::Throw(_) | Node::UnwindProtect(_) => {}
            }
            pending.extend(node.parts_mut().0);
        }
    }
}
