//! Follows `#'name` and constants through variables, so that `funcall` and `typep` of them are open-coded.
//!
//! A macro may hide an assignment, so a variable is taken to keep its initial value until one is met. If code has
//! relied on the value by then, the knowledge is refuted and the unit is expanded again.

use rustc_hash::FxHashMap;

use crate::middle::ast::{Constant, LiteralId, Node, VariableId};

#[derive(Clone, Copy)]
pub enum Known {
    Constant(Constant),
    /// The global function of that record.
    Function(LiteralId),
}

struct Entry {
    value: Known,
    /// The variable that the value was copied from.
    source: Option<VariableId>,
    relied_on: bool,
}

#[derive(Default)]
pub struct Knowledge {
    entries: FxHashMap<VariableId, Entry>,
    disabled: bool,
    refuted: bool,
}

/// The part of a node that gives its first value.
fn result(mut node: &Node) -> &Node {
    loop {
        node = match node {
            Node::Let(_, value) | Node::Assume(_, value) | Node::At(_, value) | Node::Check { value, .. } => value,
            Node::Progn(nodes) => &nodes[nodes.len() - 1],
            Node::Values(values) if values.len() == 1 => &values[0],
            _ => return node,
        };
    }
}

impl Knowledge {
    pub fn disabled() -> Self {
        Knowledge { disabled: true, ..Knowledge::default() }
    }

    pub fn is_refuted(&self) -> bool {
        self.refuted
    }

    /// What the node's value seems to be. Code may depend on that only after [`Self::rely_on`].
    pub fn value(&self, node: &Node) -> Option<Known> {
        match *result(node) {
            Node::Constant(constant) => Some(Known::Constant(constant)),
            Node::GlobalFunction(record) => Some(Known::Function(record)),
            Node::Local(variable) => self.entries.get(&variable).map(|entry| entry.value),
            _ => None,
        }
    }

    pub fn rely_on(&mut self, node: &Node) {
        let mut next = if let Node::Local(variable) = *result(node) { Some(variable) } else { None };
        while let Some(variable) = next {
            let Some(entry) = self.entries.get_mut(&variable) else {
                // The source has been assigned since it was copied, which a loop can put before the copy.
                self.refuted = true;
                return;
            };
            entry.relied_on = true;
            next = entry.source;
        }
    }

    pub fn note_binding(&mut self, variable: VariableId, node: &Node) {
        // Only functions and literals are worth the risk of expanding twice.
        if !self.disabled
            && let Some(value @ (Known::Function(_) | Known::Constant(Constant::Literal(_)))) = self.value(node)
        {
            let source = if let Node::Local(source) = *result(node) { Some(source) } else { None };
            self.entries.insert(variable, Entry { value, source, relied_on: false });
        }
    }

    pub fn note_assignment(&mut self, variable: VariableId) {
        self.refuted |= self.entries.remove(&variable).is_some_and(|entry| entry.relied_on);
    }
}
