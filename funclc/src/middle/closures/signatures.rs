//! What the direct callers of a body know of it. `middle/signatures.rs` works it out.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::BodyId;
use crate::middle::ast::{Lambda, Node};
use crate::middle::repr::Repr;
use crate::middle::types::Type;

/// A body that has none takes and returns any tagged values.
pub type Signatures = SecondaryMap<BodyId, Option<Signature>>;

#[derive(Clone, PartialEq)]
pub struct Signature {
    /// If all its callers are known, one for each parameter and then for each free name.
    pub arguments: Vec<Passed>,
    /// The first value.
    pub result: Passed,
    pub has_one_value: bool,
    /// Whether it runs no code but that of such bodies, and so redefines nothing.
    pub is_closed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Passed {
    pub ty: Type,
    pub repr: Repr,
}

impl Passed {
    pub const NOTHING: Passed = Passed { ty: Type::EMPTY, repr: Repr::Tagged };
}

/// The `Check` and `Assume` nodes that one argument passes, outermost first.
pub struct EntryGuards<'a> {
    pub parameter: usize,
    pub guards: SmallVec<[&'a Node; 2]>,
}

impl Lambda {
    /// What it does with its required arguments before anything else.
    pub fn entry_guards(&self) -> impl Iterator<Item = EntryGuards<'_>> {
        let mut body = &self.body;
        while let Node::Labels(_, inner) = body {
            body = inner;
        }
        let bindings = if let Node::Let(bindings, _) = body.bare() { &bindings[..] } else { &[] };
        bindings.iter().map_while(|(_, value)| {
            let (mut node, mut guards) = (value.bare(), SmallVec::new());
            while let Node::Check { value: inner, .. } | Node::Assume(_, inner) = node {
                guards.push(node);
                node = inner.bare();
            }
            let Node::Local(variable) = node else { return None };
            Some(EntryGuards { parameter: self.required.iter().position(|it| it == variable)?, guards })
        })
    }

    /// The types that it asks of its required arguments.
    pub fn entry_types(&self) -> impl Iterator<Item = &Type> {
        self.entry_guards().flat_map(|it| it.guards).filter_map(|guard| match guard {
            Node::Check { ty, .. } => Some(ty),
            Node::Assume(types, _) => types.first(),
            _ => None,
        })
    }
}
