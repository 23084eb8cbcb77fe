//! The decisions that make a program, as a tree with a node for each expression.
//!
//! Every tree gives a valid program, and an empty node or a zero gives the simplest thing. So shrinking edits the
//! tree and generates again, and needs to know nothing of Lisp.

use std::mem;

#[derive(Clone, Default, PartialEq)]
pub struct Tree {
    decisions: Vec<u64>,
    children: Vec<Tree>,
}

impl Tree {
    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + self.children.iter().map(Tree::size).sum::<usize>()
    }

    /// The trees that are simpler at the node of that preorder index, the boldest first.
    pub fn simplifications(&self, index: usize) -> Vec<Tree> {
        let mut scratch = self.clone();
        let node = scratch.node(index).clone();
        let descendants = node.children.iter().chain(node.children.iter().flat_map(|child| &child.children));
        let zeroed = (0..node.decisions.len()).filter(|&place| node.decisions[place] != 0).map(|place| {
            let mut node = node.clone();
            node.decisions[place] = 0;
            node
        });
        let replacements = [Tree::default()].into_iter().chain(descendants.cloned()).chain(zeroed);
        let replace = |replacement| {
            *scratch.node(index) = replacement;
            scratch.clone()
        };
        replacements.map(replace).collect()
    }

    fn node(&mut self, mut index: usize) -> &mut Tree {
        if index == 0 {
            return self;
        }
        index -= 1;
        for child in &mut self.children {
            match child.size() {
                size if index < size => return child.node(index),
                size => index -= size,
            }
        }
        unreachable!("the index is below the size")
    }
}

/// Identifies a variable, a function or a block, whatever shrinking removes around it.
#[derive(Clone, Copy, PartialEq)]
pub struct Key(u64);

/// A node that is being decided.
#[derive(Default)]
struct Open {
    replayed: Tree,
    made: Tree,
}

/// Makes decisions at random or replays them, and records them.
pub struct Choices {
    random: Option<fastrand::Rng>,
    open: Open,
    enclosing: Vec<Open>,
}

impl Choices {
    pub fn random(seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), open: Open::default(), enclosing: Vec::new() }
    }

    pub fn replay(tree: Tree) -> Self {
        Self { random: None, open: Open { replayed: tree, made: Tree::default() }, enclosing: Vec::new() }
    }

    pub fn finish(self) -> Tree {
        self.open.made
    }

    pub fn enter(&mut self) {
        let child = self.open.replayed.children.get_mut(self.open.made.children.len());
        let replayed = child.map(mem::take).unwrap_or_default();
        self.enclosing.push(mem::replace(&mut self.open, Open { replayed, made: Tree::default() }));
    }

    pub fn leave(&mut self) {
        let parent = self.enclosing.pop().expect("a node is open");
        let child = mem::replace(&mut self.open, parent).made;
        self.open.made.children.push(child);
    }

    pub fn depth(&self) -> usize {
        self.enclosing.len()
    }

    fn decide(&mut self, draw: impl FnOnce(&mut fastrand::Rng) -> u64) -> u64 {
        let replayed = self.open.replayed.decisions.get(self.open.made.decisions.len());
        let decision = self.random.as_mut().map_or(replayed.copied().unwrap_or(0), draw);
        self.open.made.decisions.push(decision);
        decision
    }

    pub fn bits(&mut self) -> u64 {
        self.decide(|random| random.u64(..))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.decide(|random| random.u64(..limit as u64)) as usize % limit
    }

    /// Only a random decision heeds the odds, so a replay does not depend on how they were worked out.
    pub fn percent(&mut self, odds: usize) -> bool {
        self.decide(|random| u64::from(random.usize(..100) < odds)) != 0
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn weighted<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        let ticket = self.below(options.iter().map(|(weight, _)| weight).sum());
        let mut tickets = options.iter().flat_map(|&(weight, option)| std::iter::repeat_n(option, weight));
        tickets.nth(ticket).expect("the ticket is below the total")
    }

    pub fn new_key(&mut self) -> Key {
        Key(self.bits())
    }

    /// One of the candidates, more often a late one. If the replayed one is gone, it is the last.
    pub fn pick_keyed<T: Clone>(&mut self, candidates: &[(Key, T)]) -> Option<T> {
        let key = self.decide(|random| match candidates.len() {
            0 => 0,
            count => candidates[random.usize(..count).max(random.usize(..count))].0.0,
        });
        candidates.iter().rfind(|(it, _)| it.0 == key).or(candidates.last()).map(|(_, found)| found.clone())
    }
}
