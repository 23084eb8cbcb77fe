//! Decides which functions get machine code of their own, what each must be handed, and which variables need boxes.
//!
//! A **body** is one function of machine code: the root, a closure, a local function that is only called (and takes
//! its free variables as further arguments), or a form that runs under a record on the stack.

mod placement;
mod signatures;
mod usage;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
pub use signatures::{Passed, Signature, Signatures};
pub use usage::Usage;

use crate::middle::ast::{ExitId, FunctionId, Node, Position, Unit, VariableId};
use crate::middle::types::Type;

/// What inference has found of the captured variables that never change, in the bodies that are compiled so far.
pub type SharedTypes = FxHashMap<VariableId, Type>;

/// The root is the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(transparent)]
pub struct BodyId(u32);
entity_impl!(BodyId, "body");

/// Something that one body makes and another may need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Variable(VariableId),
    Closure(BodyId),
    /// The tag of a block or tagbody that is left from another body.
    Exit(ExitId),
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A function that is used as a value, or takes more than required arguments.
    Closure(FunctionId),
    /// A function that is only called.
    Lifted(FunctionId),
    /// The inside of a `Block`, `Tagbody`, `Catch` or `UnwindProtect`.
    Guarded(&'a Node),
}

pub struct Body<'a> {
    pub source: Source<'a>,
    /// The function that it is, or is part of.
    pub function: FunctionId,
    pub position: Position,
    pub free: IndexSet<Name, FxBuildHasher>,
    /// The bodies that it calls, makes or names.
    mentions: Vec<BodyId>,
}

pub struct Plan<'a> {
    pub usage: Usage,
    pub bodies: PrimaryMap<BodyId, Body<'a>>,
    /// A function without a body is compiled where it is called.
    pub function_bodies: SecondaryMap<FunctionId, Option<BodyId>>,
    /// By the addresses of their nodes.
    guarded_bodies: FxHashMap<usize, BodyId>,
    owners: FxHashMap<Name, BodyId>,
    /// The variables that are free in some body.
    captured: SecondaryMap<VariableId, bool>,
}

impl<'a> Plan<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut plan = placement::place(unit, Usage::new(unit));
        while plan.propagate_free_names() {}
        for name in plan.bodies.values().flat_map(|body| &body.free) {
            if let Name::Variable(variable) = *name {
                plan.captured[variable] = true;
            }
        }
        plan
    }

    pub fn is_captured(&self, variable: VariableId) -> bool {
        self.captured[variable]
    }

    pub fn is_boxed(&self, variable: VariableId) -> bool {
        self.captured[variable] && self.usage.assigned[variable]
    }

    /// Whether a body makes a direct call of a function that has one of its own.
    pub fn has_direct_calls(&self) -> bool {
        self.function_bodies.iter().any(|(function, body)| body.is_some() && self.usage.functions[function].is_called)
    }

    /// The bodies in groups, each after those that bind its free variables.
    pub fn generations(&self) -> Vec<Vec<BodyId>> {
        let (mut generations, mut depths) = (Vec::<Vec<BodyId>>::new(), SecondaryMap::<BodyId, usize>::new());
        for (id, body) in &self.bodies {
            depths[id] = body.free.iter().map(|name| depths[self.owners[name]] + 1).max().unwrap_or(0);
            generations.resize(generations.len().max(depths[id] + 1), Vec::new());
            generations[depths[id]].push(id);
        }
        generations
    }

    /// The body that runs under the record of that node, if it needs one.
    pub fn guarded_body(&self, node: &Node) -> Option<BodyId> {
        self.guarded_bodies.get(&std::ptr::from_ref(node).addr()).copied()
    }

    /// Whether the body is entered with a closure, from which it loads its free names.
    pub fn has_closure(&self, body: BodyId) -> bool {
        matches!(self.bodies[body].source, Source::Closure(_)) && !self.bodies[body].free.is_empty()
    }

    /// Makes each body need what the bodies that it mentions need. Returns whether that added anything.
    fn propagate_free_names(&mut self) -> bool {
        let mut changed = false;
        for id in self.bodies.keys().rev() {
            let mut needed = Vec::new();
            for &other in self.bodies[id].mentions.iter().filter(|&&other| other != id) {
                if self.has_closure(other) && self.owners[&Name::Closure(other)] != id {
                    needed.push(Name::Closure(other));
                } else {
                    needed.extend(&self.bodies[other].free);
                }
            }
            for name in needed {
                if self.owners[&name] != id && name != Name::Closure(id) {
                    changed |= self.bodies[id].free.insert(name);
                }
            }
        }
        changed
    }
}

/// Bounds how deep a walk of the unit goes, although it may enter each function from any other.
pub fn depth_bound(unit: &Unit) -> usize {
    let mut pending = Vec::new();
    let mut depth_of = |body| {
        let mut deepest = 0;
        pending.push((body, 1));
        while let Some((node, depth)) = pending.pop() {
            deepest = deepest.max(depth);
            for_each_part(node, |part, _| pending.push((part, depth + 1)));
        }
        deepest
    };
    unit.functions.values().map(|lambda| depth_of(&lambda.body)).sum()
}

/// Calls `visit` on each direct part of `node`, in order, with whether the part's values are those of the whole.
fn for_each_part<'a>(node: &'a Node, mut visit: impl FnMut(&'a Node, bool)) {
    use crate::middle::ast::Callee;
    let mut sequence = |nodes: &'a [Node], first_tail: usize| {
        nodes.iter().enumerate().for_each(|(index, node)| visit(node, index >= first_tail));
    };
    let one = std::slice::from_ref;
    match node {
        Node::Constant(_) | Node::Local(_) | Node::Special(..) | Node::GlobalFunction(_) => {}
        Node::Function(_) | Node::Go(..) => {}
        Node::SetLocal(_, part) | Node::Is(_, part) | Node::IsKnown(_, part) | Node::ValuesList(part) => {
            sequence(one(part), 1);
        }
        Node::MultipleValueList(part) | Node::ReturnFrom(_, part) => sequence(one(part), 1),
        Node::Labels(_, part) | Node::Check { value: part, .. } | Node::Assume(_, part) | Node::Block(_, part) => {
            sequence(one(part), 0);
        }
        Node::At(_, part) | Node::ResultCheck(part) => sequence(one(part), 0),
        Node::Let(bindings, body) => {
            bindings.iter().for_each(|(_, value)| sequence(one(value), 1));
            sequence(one(body), 0);
        }
        Node::Bind(parts) => sequence(&parts[..], 3),
        Node::If(parts) => sequence(&parts[..], 1),
        Node::Progn(parts) => sequence(parts, parts.len() - 1),
        Node::Call { callee, arguments, .. } => {
            if let Callee::Value(function) = callee {
                sequence(one(function), 1);
            }
            sequence(arguments, usize::MAX);
        }
        Node::Primitive(_, parts) | Node::Values(parts) | Node::Tagbody(_, parts) => sequence(parts, usize::MAX),
        Node::MultipleValueBind(_, parts) => sequence(&parts[..], 1),
        Node::KeepValues(_, parts) | Node::Catch(parts) | Node::Throw(parts) | Node::UnwindProtect(parts) => {
            sequence(&parts[..], 2);
        }
    }
}
