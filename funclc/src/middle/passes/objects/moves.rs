//! Lets an object be taken apart although it escapes on some way, or goes round a loop.
//!
//! An object that nothing else can see may be **moved**: copied, if the original is not used again. So it is moved to a
//! new one just before it escapes, and as its parts to a parameter that gets only such objects. What is left of it is
//! reads and writes, which [`super::parts`] removes.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Shape, Use};
use crate::middle::ir::{BlockId, Function, Graph, Loop, Op, ValueId};

/// Each is a copy of the allocation.
const MOST_ESCAPES: usize = 4;
/// Each takes a search of the function.
const MOST_MEMBERS: usize = 64;

/// An argument of an instruction.
#[derive(Clone, Copy)]
struct Site {
    block: BlockId,
    user: ValueId,
    position: usize,
}

/// An allocation, or a parameter that gets only members.
struct Member {
    shape: Shape,
    home: BlockId,
    /// In the order of the graph.
    sites: Vec<Site>,
}

type Members = IndexMap<ValueId, Member, FxBuildHasher>;

/// Where a member escapes, with the uses that go to its copy.
type Escapes = Vec<Vec<Site>>;

fn incoming<'a>(
    function: &'a Function,
    graph: &'a Graph,
    block: BlockId,
    index: usize,
) -> impl Iterator<Item = ValueId> {
    graph.predecessors[block].iter().map(move |&from| function.values[function.terminator(from)].args[index])
}

/// It starts out hopeful of each parameter that some member is passed to.
fn find_members(function: &Function, graph: &Graph) -> Members {
    let mut members = Members::default();
    for &home in &graph.order {
        let block = &function.blocks[home];
        for (index, &param) in block.params.iter().enumerate() {
            if let Some(shape) = incoming(function, graph, home, index).find_map(|it| Some(members.get(&it)?.shape)) {
                members.insert(param, Member { shape, home, sites: Vec::new() });
            }
        }
        for (index, &user) in block.insts.iter().enumerate() {
            for (position, argument) in function.values[user].args.iter().enumerate() {
                let Some(member) = members.get_mut(argument) else { continue };
                member.sites.push(Site { block: home, user, position });
                let stays = function.op(user) == Op::Jump
                    || member.shape.classify(function, *argument, user, position).is_some();
                if member.home == home && !stays {
                    members.swap_remove(argument);
                }
            }
            if let Some(shape) = Shape::of(function, &block.insts[index..]) {
                members.insert(user, Member { shape, home, sites: Vec::new() });
            }
        }
    }
    members
}

/// The blocks that control can get to from the end of `start`, without going on from any of the `stops`.
fn reachable(function: &Function, start: BlockId, stops: [BlockId; 2]) -> FxHashSet<BlockId> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(function.blocks[block].targets.iter().filter(|&&it| found.insert(it) && !stops.contains(&it)));
    }
    found
}

/// The parameter that a site passes its value to.
fn receiver(function: &Function, site: Site) -> Option<ValueId> {
    let target = *function.blocks[site.block].targets.first().filter(|_| function.op(site.user) == Op::Jump)?;
    Some(function.blocks[target].params[site.position])
}

impl Member {
    /// `None` if it cannot be moved wherever it has to be.
    fn escapes(&self, function: &Function, members: &Members, object: ValueId) -> Option<Escapes> {
        let (mut escapes, mut sites, mut gains) = (Escapes::new(), self.sites.clone(), false);
        while let Some(&first) = sites.first() {
            if let Some(purpose) = self.shape.classify(function, object, first.user, first.position) {
                gains |= !matches!(purpose, Use::Nothing);
                sites.remove(0);
                continue;
            }
            let after = reachable(function, first.block, [self.home; 2]);
            let is_later =
                |site: &Site| site.block == first.block || site.block != self.home && after.contains(&site.block);
            let later: Vec<Site> = sites.extract_if(.., |site| is_later(site)).collect();
            let is_earlier = |site: &Site| {
                site.block != first.block && is_later(site) && later.iter().all(|it| it.user != site.user)
            };
            if first.block != self.home && after.contains(&first.block) || self.sites.iter().any(is_earlier) {
                return None;
            }
            // A parameter that is to be split must not get an object that anything else has.
            if later.iter().any(|&site| receiver(function, site).is_some_and(|param| members.contains_key(&param))) {
                gains = Some(true).filter(|_| later.len() == 1)?;
                continue;
            }
            // Nothing may be allocated while the buffer holds values, as it does where a jump passes the first of them.
            let fills_buffer = function.values[first.user].args.iter().any(|&it| function.op(it) == Op::FirstValue);
            let around = reachable(function, self.home, [self.home, first.block]);
            if first.block == self.home
                || fills_buffer
                || later.iter().any(|site| site.block != first.block && around.contains(&site.block))
            {
                return None;
            }
            escapes.push(later);
        }
        (gains && escapes.len() <= MOST_ESCAPES).then_some(escapes)
    }

    /// What a parameter is passed, which is nothing for an allocation.
    fn sources(&self, function: &Function, graph: &Graph, object: ValueId) -> Vec<ValueId> {
        let index = function.blocks[self.home].params.iter().position(|&it| it == object);
        index.into_iter().flat_map(|index| incoming(function, graph, self.home, index)).collect()
    }
}

/// Drops the members that cannot be moved, and returns the escapes of the others.
fn settle(function: &Function, graph: &Graph, members: &mut Members) -> Vec<Escapes> {
    loop {
        let is_fed = |(&object, member): (&ValueId, &Member)| {
            let is_alike = |source: &ValueId| members.get(source).is_some_and(|it| it.shape == member.shape);
            member.sources(function, graph, object).iter().all(is_alike)
        };
        let mut stays: Vec<bool> = members.iter().map(is_fed).collect();
        if !stays.contains(&false) {
            let escapes: Vec<_> = members.iter().map(|(&object, it)| it.escapes(function, members, object)).collect();
            stays = escapes.iter().map(Option::is_some).collect();
            if !stays.contains(&false) {
                return escapes.into_iter().flatten().collect();
            }
        }
        let mut stays = stays.into_iter();
        members.retain(|_, _| stays.next() == Some(true));
    }
}

/// Puts the instructions that `add` makes before one of a block.
fn insert_before<R>(
    function: &mut Function,
    block: BlockId,
    next: ValueId,
    add: impl FnOnce(&mut Function, &mut Vec<ValueId>) -> R,
) -> R {
    let (mut added, outer) = (Vec::new(), function.origin);
    function.origin = function.origins[next];
    let result = add(function, &mut added);
    function.origin = outer;
    let insts = &mut function.blocks[block].insts;
    let place = insts.iter().position(|&it| it == next).expect("it is in its block");
    insts.splice(place..place, added);
    result
}

/// Has the jumps to a parameter pass its parts instead, from which its block makes an object of the same name.
fn split_param(function: &mut Function, graph: &Graph, param: ValueId, member: &Member) {
    let index = function.blocks[member.home].params.iter().position(|&it| it == param).expect("it is a parameter");
    for &from in &graph.predecessors[member.home] {
        let jump = function.terminator(from);
        let object = function.values[jump].args.remove(index);
        let parts =
            insert_before(function, from, jump, |function, insts| member.shape.read_parts(function, object, insts));
        function.values[jump].args.extend(parts);
    }
    function.blocks[member.home].params.remove(index);
    let parts: Vec<_> = (0..member.shape.parts).map(|_| function.add_param(member.home)).collect();
    insert_before(function, member.home, function.blocks[member.home].insts[0], |function, insts| {
        let object = member.shape.make(function, &parts, insts);
        function.values[param] = function.values[object].clone();
        insts[0] = param;
        for &user in &insts[1..] {
            function.values[user].args.iter_mut().filter(|it| **it == object).for_each(|it| *it = param);
        }
    });
}

pub fn move_objects(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    let mut members = find_members(function, &graph);
    if members.len() > MOST_MEMBERS {
        return false;
    }
    let escapes = settle(function, &graph, &mut members);
    for ((&object, member), escapes) in members.iter().zip(escapes) {
        for sites in escapes {
            let copy = insert_before(function, sites[0].block, sites[0].user, |function, insts| {
                let parts = member.shape.read_parts(function, object, insts);
                member.shape.make(function, &parts, insts)
            });
            sites.iter().for_each(|site| function.values[site.user].args[site.position] = copy);
            function.scopes.add_holders(|value| (value == object).then_some(std::slice::from_ref(&copy)));
        }
    }
    for (&object, member) in &members {
        if matches!(function.op(object), Op::Param(_)) {
            split_param(function, &graph, object, member);
        }
    }
    let moved = super::parts::replace_objects(function);
    debug_assert!(moved || members.is_empty());
    moved
}

/// Whether each round of a loop makes an object for the next, which could be moved if the first were new as well.
pub fn wants_first_round_apart(function: &Function, it: &Loop) -> bool {
    let made = |value: ValueId, blocks: &mut dyn Iterator<Item = BlockId>| {
        blocks
            .map(|block| &function.blocks[block].insts)
            .find_map(|insts| Shape::of(function, &insts[insts.iter().position(|&it| it == value)?..]))
    };
    let stays = |object: ValueId, shape: &Shape| {
        it.instructions(function).filter(|&user| function.op(user) != Op::Jump).all(|user| {
            let args = function.values[user].args.iter().enumerate();
            args.filter(|it| *it.1 == object)
                .all(|(position, _)| shape.classify(function, object, user, position).is_some())
        })
    };
    function.blocks[it.head].params.iter().enumerate().any(|(index, &param)| {
        let passed = |from: BlockId| function.values[function.terminator(from)].args[index];
        let entries =
            function.blocks.iter().filter(|(from, block)| block.targets[..] == [it.head] && !it.blocks.contains(from));
        it.latches.iter().map(|&latch| passed(latch)).all(|next| {
            made(next, &mut it.blocks.iter().copied()).is_some_and(|shape| stays(param, &shape) && stays(next, &shape))
        }) && entries.map(|(from, _)| passed(from)).any(|first| made(first, &mut function.blocks.keys()).is_none())
    })
}
