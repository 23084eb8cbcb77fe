//! Type and range inference. It starts from nothing being reached, and walks the dominator tree until the types of
//! the blocks' parameters settle. What a test or a check shows holds in the part of the tree below it.
//!
//! A range that keeps growing around a loop is widened, so that the walks end. Afterwards it is narrowed to what the last
//! walk passed to it, which is all that can arrive there.

mod facts;
mod results;

use cranelift_entity::SecondaryMap;
pub use facts::{Facts, Moment};
pub use results::constant_type;

use crate::middle::ast::Unit;
use crate::middle::ir::{BlockId, Function, Graph, Op, Repr, ValueId, Visit};
use crate::middle::types::{Range, Type};

pub struct Inferred<'a> {
    pub graph: Graph,
    pub walk: Vec<Visit>,
    pub reached: SecondaryMap<BlockId, bool>,
    /// As at the function's entry, with the types of all parameters.
    pub facts: Facts<'a>,
    /// For each block, the one target that its branch takes, or `None` inside if it never gets to its end.
    outcomes: SecondaryMap<BlockId, Option<Option<BlockId>>>,
    /// The integers that the present walk has passed to the parameters that can hold some.
    arrivals: Vec<(ValueId, Range)>,
}

/// The bounds to which a range jumps when it keeps growing around a loop.
const THRESHOLDS: [Range; 6] =
    [Range::unsigned(0), Range::signed(57), Range::FIXNUM, Range::SIGNED_WORD, Range::UNSIGNED_WORD, Range::ALL];
const MODEST: Range = Range::signed(48);

pub fn widen(old: Range, new: Range) -> Range {
    if old.is_empty() {
        return new;
    }
    let low = THRESHOLDS.iter().map(|it| it.low).chain([-1]).filter(|&low| low <= new.low).max();
    let high = THRESHOLDS.iter().map(|it| it.high).filter(|&high| high >= new.high).min();
    Range {
        low: low.filter(|_| new.low < old.low).unwrap_or(new.low),
        high: high.filter(|_| new.high > old.high).unwrap_or(new.high),
    }
}

pub fn infer<'a>(unit: &'a Unit, function: &Function) -> Inferred<'a> {
    let graph = Graph::new(function);
    let mut inferred = Inferred {
        walk: graph.dominator_walk(),
        graph,
        reached: SecondaryMap::new(),
        facts: Facts::new(unit, function),
        outcomes: SecondaryMap::new(),
        arrivals: Vec::new(),
    };
    inferred.settle(function);
    if inferred.narrow() {
        inferred.settle(function);
    }
    inferred
}

impl Inferred<'_> {
    fn settle(&mut self, function: &Function) {
        self.outcomes.clear();
        self.reached.clear();
        self.reached[Function::ENTRY] = true;
        while self.walk_once(function) {}
    }

    /// Returns whether a block that it had passed learned something new.
    fn walk_once(&mut self, function: &Function) -> bool {
        let mut passed: SecondaryMap<BlockId, bool> = SecondaryMap::with_capacity(function.blocks.len());
        let mut changed = false;
        self.arrivals.clear();
        for index in 0..self.walk.len() {
            let Visit::Enter(block) = self.walk[index] else {
                self.facts.leave();
                continue;
            };
            passed[block] = true;
            self.facts.enter(function, &self.graph, block);
            if !self.reached[block] {
                continue;
            }
            if !function.blocks[block].insts.iter().all(|&value| self.facts.step(function, value)) {
                self.outcomes[block] = Some(None);
                continue;
            }
            let last = &function.values[function.terminator(block)];
            let targets = &function.blocks[block].targets[..];
            let decision =
                if let Op::Branch(test) = last.op { self.facts.decide(function, test, &last.args) } else { None };
            let taken = decision.map(|holds| targets[usize::from(!holds)]);
            self.outcomes[block] = taken.map(Some);
            for &target in targets.iter().filter(|&&target| taken.is_none_or(|taken| taken == target)) {
                let mut grew = !std::mem::replace(&mut self.reached[target], true);
                if last.op == Op::Jump {
                    grew |= self.pass_arguments(function, &last.args, target, passed[target]);
                }
                changed |= grew && passed[target];
            }
        }
        changed
    }

    fn pass_arguments(&mut self, function: &Function, args: &[ValueId], target: BlockId, is_loop: bool) -> bool {
        let mut grew = false;
        for (&argument, &param) in args.iter().zip(&function.blocks[target].params) {
            let Op::Param(declared) = function.op(param) else { unreachable!("a parameter") };
            let old = self.facts.params[param];
            let passed = self.facts.ty(argument).meet(function.ty(declared));
            let passed = if self.facts.unit.optimizes { passed } else { Type::ANY };
            self.arrivals.extend((!passed.integers.is_empty()).then_some((param, passed.integers)));
            let mut new = old.join(&passed);
            if new != old {
                if is_loop && self.facts.unit.optimizes {
                    new.integers = widen(old.integers, new.integers).meet(function.ty(declared).integers);
                }
                self.facts.params[param] = new;
                grew = true;
            }
        }
        grew
    }

    /// Returns whether it has narrowed any range to one that is modest. Others seldom repay another walk.
    fn narrow(&mut self) -> bool {
        let mut narrowed = false;
        self.arrivals.sort_unstable_by_key(|&(param, _)| param);
        for arrivals in self.arrivals.chunk_by(|one, other| one.0 == other.0) {
            let range = arrivals.iter().fold(Range::EMPTY, |all, &(_, range)| all.join(range));
            let integers = &mut self.facts.params[arrivals[0].0].integers;
            if range != *integers && range.is_within(MODEST) {
                (*integers, narrowed) = (range, true);
            }
        }
        narrowed
    }

    /// Calls `visit` on each block that is reached, with what is known as it starts.
    pub fn visit_blocks(&mut self, function: &Function, mut visit: impl FnMut(BlockId, &mut Facts, &Graph)) {
        for &step in &self.walk {
            let Visit::Enter(block) = step else {
                self.facts.leave();
                continue;
            };
            self.facts.enter(function, &self.graph, block);
            if self.reached[block] {
                visit(block, &mut self.facts, &self.graph);
                _ = function.blocks[block].insts.iter().all(|&value| self.facts.step(function, value));
            }
        }
    }

    /// Calls `visit` on each instruction that is reached, with what is known before it.
    pub fn visit_instructions(&mut self, function: &Function, mut visit: impl FnMut(ValueId, &Facts)) {
        self.visit_blocks(function, |block, facts, _| {
            facts.open_scope();
            _ = function.blocks[block].insts.iter().all(|&value| {
                visit(value, facts);
                facts.step(function, value)
            });
            facts.leave();
        });
    }

    /// Removes the edges that are never taken, and returns whether there were any.
    pub fn prune(&self, function: &mut Function) -> bool {
        let mut pruned = false;
        for &block in &self.graph.order {
            let Some(taken) = self.outcomes[block] else { continue };
            if taken.is_some() || !function.blocks[block].targets.is_empty() {
                function.blocks[block].insts.pop();
                let unreachable = Op::Trap(funcl_abi::Trap::Unreachable);
                function.append(block, taken.map_or(unreachable, |_| Op::Jump), Repr::None, &[]);
                function.blocks[block].targets = taken.into_iter().collect();
                pruned = true;
            }
        }
        pruned
    }
}
