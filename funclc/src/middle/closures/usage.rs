//! How each variable and function of a unit is used.

use cranelift_entity::SecondaryMap;

use super::for_each_part;
use crate::middle::ast::{Callee, FunctionId, Lambda, Node, Unit, VariableId};

#[derive(Clone, Copy, Default)]
pub struct FunctionUsage {
    /// Whether anything but a plain call of the right length refers to it.
    pub escapes: bool,
    pub is_called: bool,
    /// The calls that are not in its own text.
    pub outside_calls: u32,
    /// Its nodes, where one that makes or calls a local function or a guarded body counts as very many.
    pub size: u32,
    open: bool,
}

#[derive(Default)]
pub struct Usage {
    pub assigned: SecondaryMap<VariableId, bool>,
    pub reads: SecondaryMap<VariableId, u32>,
    /// The variables that are just other names of functions.
    pub aliases: SecondaryMap<VariableId, Option<FunctionId>>,
    pub functions: SecondaryMap<FunctionId, FunctionUsage>,
}

const VERY_MANY: u32 = 1000;

impl Lambda {
    /// Whether a caller can pass so many arguments straight to the parameters.
    pub fn takes_exactly(&self, count: usize) -> bool {
        self.has_fixed_arity() && self.required.len() == count
    }

    pub fn has_fixed_arity(&self) -> bool {
        self.optional.is_empty() && self.rest.is_none() && self.keys.is_none()
    }

    pub fn parameters(&self) -> impl Iterator<Item = VariableId> {
        let keys = self.keys.iter().flat_map(|keys| &keys.parameters).map(|(_, variable)| variable);
        self.required.iter().chain(&self.optional).chain(&self.rest).chain(keys).copied()
    }
}

impl Usage {
    pub fn new(unit: &Unit) -> Self {
        let mut usage = Usage::default();
        unit.functions.values().for_each(|lambda| usage.note_variables(&lambda.body));
        usage.functions[unit.root].escapes = true;
        usage.note_function(unit, unit.root);
        usage
    }

    /// The function that `node` does no more than name, or make and name.
    pub fn named_function(&self, node: &Node) -> Option<FunctionId> {
        match node {
            Node::Function(function) => Some(*function),
            Node::Local(variable) => self.aliases[*variable],
            Node::Labels(_, body) => self.named_function(body),
            Node::Check { ty, value, .. } if crate::middle::types::Type::FUNCTION.is_subtype_of(ty) => {
                self.named_function(value)
            }
            Node::Assume(_, value) | Node::At(_, value) => self.named_function(value),
            _ => None,
        }
    }

    /// The local function that a call goes straight to, and the node that names it.
    pub fn direct_callee<'a>(&self, unit: &Unit, call: &'a Node) -> Option<(FunctionId, &'a Node)> {
        let Node::Call { callee: Callee::Value(callee), arguments, spread: false } = call else { return None };
        let function = self.named_function(callee)?;
        unit.functions[function].takes_exactly(arguments.len()).then_some((function, callee))
    }

    fn note_variables(&mut self, node: &Node) {
        match *node {
            Node::SetLocal(variable, _) => self.assigned[variable] = true,
            Node::Local(variable) => self.reads[variable] += 1,
            _ => {}
        }
        for_each_part(node, |part, _| self.note_variables(part));
    }

    fn note_function(&mut self, unit: &Unit, function: FunctionId) {
        self.functions[function].open = true;
        self.functions[function].size = self.note_uses(unit, &unit.functions[function].body);
        self.functions[function].open = false;
    }

    /// Notes the functions that a node made only of names and `Labels` brings into scope.
    fn note_definitions(&mut self, unit: &Unit, node: &Node) {
        if let Node::Labels(functions, _) = node {
            functions.iter().for_each(|&function| self.note_function(unit, function));
        }
        for_each_part(node, |part, _| self.note_definitions(unit, part));
    }

    /// Returns the size of `node`.
    fn note_uses(&mut self, unit: &Unit, node: &Node) -> u32 {
        if let Some(function) = self.named_function(node) {
            self.functions[function].escapes = true;
            self.note_definitions(unit, node);
            return VERY_MANY;
        }
        let mut size = 1u32;
        if let (Some((function, callee)), Node::Call { arguments, .. }) = (self.direct_callee(unit, node), node) {
            self.functions[function].is_called = true;
            self.functions[function].outside_calls += u32::from(!self.functions[function].open);
            self.note_definitions(unit, callee);
            arguments.iter().for_each(|argument| _ = self.note_uses(unit, argument));
            return VERY_MANY;
        }
        match node {
            Node::Let(bindings, body) => {
                for (variable, value) in bindings {
                    self.aliases[*variable] = self.named_function(value).filter(|_| !self.assigned[*variable]);
                    if self.aliases[*variable].is_some() {
                        self.note_definitions(unit, value);
                        size = VERY_MANY;
                    } else {
                        size = size.saturating_add(self.note_uses(unit, value));
                    }
                }
                return size.saturating_add(self.note_uses(unit, body));
            }
            Node::Labels(functions, _) => {
                functions.iter().for_each(|&function| self.note_function(unit, function));
                size = VERY_MANY;
            }
            Node::At(..) => size = 0,
            Node::Catch(_) | Node::UnwindProtect(_) => size = VERY_MANY,
            _ => {}
        }
        for_each_part(node, |part, _| size = size.saturating_add(self.note_uses(unit, part)));
        size
    }
}
