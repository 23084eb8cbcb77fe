//! Gives a loop a second copy for when its sums have become floats.
//!
//! A sum that starts as `0` and has doubles added to it is an integer or a double, and so must stay tagged. The loop's
//! head tests for the double, and then goes to the copy, where inference finds that it is always one.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::infer::Inferred;
use crate::middle::ir::{Block, BlockId, Callee, Function, Graph, Loop, Loops, Op, Repr, Test, ValueId};
use crate::middle::types::{Type, class};

/// The most instructions of a loop that is copied, and the most such loops in a function.
const LARGEST_LOOP: usize = 400;
const MOST_LOOPS: usize = 8;

/// The formats that need no box, widest first.
const FORMATS: [Type; 3] = [Type::DOUBLE_COMPLEX, Type::DOUBLE, Type::SINGLE];

/// A loop that holds no other, and that has one way out apart from failing.
struct Copied {
    /// The head comes first. The blocks in which the loop fails are among them.
    blocks: IndexSet<BlockId, FxBuildHasher>,
    /// The block that leaves, and which of its targets is outside.
    exit: (BlockId, usize),
}

/// The format of a variable whose other values look like the one that it starts with.
fn settled_format(ty: &Type) -> Option<Type> {
    let format = FORMATS.into_iter().find(|format| ty.overlaps(format))?;
    let start = ty.without(&format);
    let others =
        Type { integers: start.integers, ..Type::of(class::NIL | class::UNBOUND | class::SINGLE | class::DOUBLE) };
    let has_few_integers = start.integers.is_empty() || start.integers.single().is_some();
    (!start.is_empty() && start.is_subtype_of(&others) && has_few_integers).then_some(format)
}

/// Returns whether it copied any.
pub fn copy_loops(function: &mut Function, inferred: &Inferred) -> bool {
    let with_sums = Loops::new(&inferred.graph).0.into_iter().filter_map(|Loop { head, .. }| {
        let format = |&param: &ValueId| Some((param, settled_format(&inferred.facts.params[param])?));
        let sums: Vec<_> = function.blocks[head].params.iter().filter_map(format).collect();
        (!sums.is_empty()).then_some((head, sums))
    });
    let mut copied = false;
    for (head, mut sums) in with_sums.take(MOST_LOOPS).collect::<Vec<_>>() {
        let graph = Graph::new(function);
        let Some(mut it) = Loops::new(&graph).with_head(head).and_then(|it| Copied::of(function, it)) else { continue };
        sums.retain(|&(sum, _)| it.computes_with(function, sum));
        if sums.is_empty() {
            continue;
        }
        it.pass_results_on(function, &graph);
        let copy = it.copy(function);
        enter_when_settled(function, head, copy, &sums);
        copied = true;
    }
    copied
}

impl Copied {
    fn of(function: &Function, it: &Loop) -> Option<Copied> {
        if !it.is_natural || !it.is_innermost || it.size(function) > LARGEST_LOOP {
            return None;
        }
        let target = |&(block, side): &(BlockId, usize)| function.blocks[block].targets[side];
        let (failures, exits): (Vec<_>, Vec<_>) = it.exits(function).partition(|edge| {
            let last = function.op(function.terminator(target(edge)));
            matches!(last, Op::Trap(_) | Op::TailCall(Callee::SlowPath(_), _))
        });
        let [exit] = exits[..] else { return None };
        Some(Copied { blocks: it.blocks.iter().copied().chain(failures.iter().map(target)).collect(), exit })
    }

    fn values<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = ValueId> + 'a {
        self.blocks.iter().flat_map(|&it| function.blocks[it].params.iter().chain(&function.blocks[it].insts)).copied()
    }

    fn computes_with(&self, function: &Function, value: ValueId) -> bool {
        self.values(function)
            .map(|it| &function.values[it])
            .any(|inst| inst.op != Op::Jump && inst.args.contains(&value))
    }

    /// Has the way out pass each value that later code uses as an argument, so that the copy can pass its own.
    fn pass_results_on(&mut self, function: &mut Function, graph: &Graph) {
        let own: IndexSet<ValueId, FxBuildHasher> = self.values(function).collect();
        let any = Op::Param(function.intern_type(&Type::ANY));
        let mut results: IndexMap<ValueId, ValueId, FxBuildHasher> = IndexMap::default();
        let others = graph.order.iter().filter(|&it| !self.blocks.contains(it));
        let users: Vec<ValueId> = others.flat_map(|&block| &function.blocks[block].insts).copied().collect();
        for &user in &users {
            let mut args = std::mem::take(&mut function.values[user].args);
            for value in args.iter_mut().filter(|it| own.contains(&**it)) {
                let repr = function.values[*value].repr;
                *value = *results.entry(*value).or_insert_with(|| function.add(any, repr, &[]));
            }
            function.values[user].args = args;
        }
        copy_scopes(
            function,
            users,
            |value| if own.contains(&value) { results.get(&value).copied() } else { Some(value) },
        );
        let (block, side) = self.exit;
        let after = function.blocks[block].targets[side];
        function.split_edge(block, side);
        let edge = function.blocks[block].targets[side];
        let jump = function.terminator(edge);
        function.values[jump].args = results.keys().copied().collect();
        function.blocks[after].params = results.into_values().collect();
        self.blocks.insert(edge);
    }

    /// Returns the head of the copy, which is laid out after the loop.
    fn copy(&self, function: &mut Function) -> BlockId {
        let goes_on = |it: &&BlockId| !function.blocks[**it].targets.is_empty();
        let ranks: Vec<_> = self.blocks.iter().filter(goes_on).map(|&it| function.blocks[it].rank).collect();
        let (first, last) = ranks.iter().fold((u32::MAX, 0), |(low, high), &rank| (low.min(rank), high.max(rank)));
        let span = last - first + 1;
        function.blocks.values_mut().filter(|block| block.rank > last).for_each(|block| block.rank += span);

        let mut values: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        for value in self.values(function).collect::<Vec<_>>() {
            let copy = function.values.push(function.values[value].clone());
            function.origins[copy] = function.origins[value];
            values.insert(value, copy);
        }
        let in_order: Vec<ValueId> = self.values(function).map(|value| values[&value]).collect();
        copy_scopes(function, in_order, |value| Some(values.get(&value).copied().unwrap_or(value)));
        let rename = |value: &mut ValueId| *value = values.get(value).copied().unwrap_or(*value);
        let copies: Vec<_> = self.blocks.iter().map(|&it| function.blocks.push(function.blocks[it].clone())).collect();
        for &copy in &copies {
            let block = &mut function.blocks[copy];
            block.rank += span;
            block.params.iter_mut().chain(&mut block.insts).for_each(rename);
            block.insts.iter().for_each(|&it| function.values[it].args.iter_mut().for_each(rename));
            for target in &mut block.targets {
                *target = self.blocks.get_index_of(target).map_or(*target, |index| copies[index]);
            }
        }
        copies[0]
    }
}

/// Gives the instructions scopes of their own, in which variables have other values.
fn copy_scopes(function: &mut Function, insts: Vec<ValueId>, rename: impl Fn(ValueId) -> Option<ValueId>) {
    let mut copies = FxHashMap::default();
    for inst in insts {
        function.origins[inst].scope = function.scopes.copy(function.origins[inst].scope, &mut copies, &rename);
    }
}

/// Puts the tests before all that `head` does.
fn enter_when_settled(function: &mut Function, head: BlockId, copy: BlockId, sums: &[(ValueId, Type)]) {
    let Block { params, insts, targets, rank } = std::mem::take(&mut function.blocks[head]);
    let empty = Block { rank, ..Block::default() };
    function.blocks[head] = Block { params: params.clone(), ..empty.clone() };
    let body = function.blocks.push(Block { insts, targets, ..empty.clone() });
    let mut block = head;
    for (sum, format) in sums {
        let test = Test::Is(function.intern_type(format), function.intern_type(&Type::ANY));
        let next = function.blocks.push(empty.clone());
        function.append(block, Op::Branch(test), Repr::None, &[*sum]);
        function.blocks[block].targets = [next, body].into();
        function.split_edge(block, 1);
        block = next;
    }
    function.append(block, Op::Jump, Repr::None, &params);
    function.blocks[block].targets.push(copy);
}
