//! What has been found to be needed, and why. It knows nothing of what the nodes stand for.

use std::collections::hash_map::Entry;

use funcl_fco::ConstantId;
use funcl_rt::Value;
use funcl_rt::code::Block;
use rustc_hash::FxHashMap;

/// The index of a linked object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

/// The index of one of the library's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleId(pub u32);

/// Something that a program may need. A symbol is given by its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Root(Root),
    /// The program can get hold of the object. For a symbol that takes in all that hangs from it.
    Value(Value),
    /// The symbol must exist, although nothing may be able to get hold of it.
    Name(Value),
    /// The program can tell whether any name is taken.
    AllNames,
    Code(Block),
    /// One of the rule's readers is kept.
    Rule(RuleId),
    /// The part of the runtime that only `funcl` has.
    Compiler,
    Step(ObjectId, u32),
    Constant(ObjectId, ConstantId),
}

/// Where a chain of needs starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Runtime,
    TopLevel,
    Entry,
    Keep,
    /// The library can come upon it by name, as with `~/NAME/` in a format control.
    Library,
    /// The program can find any symbol by its name.
    Lookup,
}

/// A node that is needed once all of some others are.
struct Waiter {
    node: Node,
    missing: u32,
}

#[derive(Default)]
pub struct Graph {
    /// Each needed node, with the one that first needed it. A root has itself.
    parents: FxHashMap<Node, Node>,
    /// The same nodes as they were found: breadth first, so that chains are short.
    found: Vec<Node>,
    /// For each of those that has been followed, how many had been found before.
    finds: Vec<u32>,
    waiters: Vec<Waiter>,
    waiting_on: FxHashMap<Node, Vec<u32>>,
}

impl Graph {
    pub fn has(&self, node: Node) -> bool {
        self.parents.contains_key(&node)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.found.iter().copied()
    }

    /// The nodes again, each followed by those that were found while it was being followed.
    pub fn depth_first(&self) -> impl Iterator<Item = Node> {
        let start_of = |index: usize| self.finds.get(index).map_or(self.found.len(), |&start| start as usize);
        let mut pending = Vec::from_iter((0..start_of(0)).rev());
        std::iter::from_fn(move || {
            let index = pending.pop()?;
            pending.extend((start_of(index)..start_of(index + 1)).rev());
            Some(self.found[index])
        })
    }

    pub fn add_root(&mut self, root: Root) -> Node {
        self.need(Node::Root(root), Node::Root(root));
        Node::Root(root)
    }

    pub fn need(&mut self, parent: Node, node: Node) {
        if let Entry::Vacant(entry) = self.parents.entry(node) {
            entry.insert(parent);
            self.found.push(node);
        }
    }

    /// Makes `node` needed once all the conditions are. If they are already, `parent` is the reason.
    pub fn need_when(&mut self, parent: Node, conditions: impl IntoIterator<Item = Node>, node: Node) {
        let mut missing = 0;
        for condition in conditions {
            if !self.has(condition) {
                self.waiting_on.entry(condition).or_default().push(self.waiters.len() as u32);
                missing += 1;
            }
        }
        if missing == 0 { self.need(parent, node) } else { self.waiters.push(Waiter { node, missing }) }
    }

    /// A needed node whose own needs have yet to be followed.
    pub fn next_pending(&mut self) -> Option<Node> {
        let node = *self.found.get(self.finds.len())?;
        self.finds.push(self.found.len() as u32);
        for index in self.waiting_on.remove(&node).unwrap_or_default() {
            let waiter = &mut self.waiters[index as usize];
            waiter.missing -= 1;
            if let Waiter { node: ready, missing: 0 } = *waiter {
                self.need(node, ready);
            }
        }
        Some(node)
    }

    pub fn parent(&self, node: Node) -> Option<Node> {
        self.parents.get(&node).copied().filter(|&parent| parent != node)
    }

    /// The node, and what needs it in turn up to a root.
    pub fn chain(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }
}
