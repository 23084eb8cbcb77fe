//! Turns the body of a counted loop into the steps of a kernel, or finds that it cannot be.

use cranelift_entity::SecondaryMap;
use funcl_abi::target::{VECTOR_ADDRESSES, VECTOR_SCALARS};
use funcl_abi::{Element as Meaning, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::carried::Carried;
use super::entrance::Requirement;
use super::folds::Total;
use super::linear::Linear;
use super::masks::{Mask, Ordering};
use super::slots;
use super::streams::{Access, Element, Order, Streams};
use crate::middle::ast::{Place, Primitive};
use crate::middle::ir::kernel::{Kernel, Lane, Operation, Slot, Step, Width};
use crate::middle::ir::{Binary, BlockId, Comparison, Function, Graph, Loop, Op, Test, ValueId};
use crate::middle::passes::infer::{Facts, Moment};
use crate::middle::passes::loops::counted::Counted;
use crate::middle::passes::loops::plan::is_rare;
use crate::middle::types::Type;

/// What a kernel is given besides its addresses.
pub enum Scalar {
    Invariant(ValueId),
    /// As it is in the first round.
    Linear(Linear),
    Integer(i128),
    /// What the variable in that place starts as.
    Start(usize),
    /// The least or the most that each term of that total may be.
    Share {
        total: usize,
        is_high: bool,
    },
}

/// A further bound of the counter, at which the body leaves the loop.
pub struct Limit {
    pub bound: ValueId,
    pub is_inclusive: bool,
}

pub struct Body {
    pub kernel: Kernel,
    pub addresses: Vec<Element>,
    pub scalars: Vec<Scalar>,
    pub limits: Vec<Limit>,
    pub requirements: Vec<Requirement>,
    pub totals: Vec<Total>,
}

pub struct Builder<'a, 'b> {
    pub function: &'a Function,
    pub it: &'a Loop,
    pub facts: &'a mut Facts<'b>,
    /// What the facts are at the loop's head.
    pub start: Moment,
    pub width: Width,
    pub order: Order,
    pub counted: Counted,
    pub variant: &'a FxHashSet<ValueId>,
    pub live: &'a SecondaryMap<ValueId, bool>,
    pub carried: &'a [Carried],
    /// The lanes whose rounds pass the present block.
    pub mask: Mask,
    pub state: State,
}

/// Until they get slots, steps name each vector by a number of its own.
#[derive(Default)]
pub struct State {
    pub count: u8,
    pub vectors: FxHashMap<(ValueId, Lane), Slot>,
    pub constants: FxHashMap<i128, Slot>,
    pub orderings: FxHashMap<Slot, Ordering>,
    pub first: Vec<Step>,
    pub repeated: Vec<Step>,
    /// The steps that change something, which come after all that can end the kernel.
    pub last: Vec<Step>,
    pub scalars: Vec<Scalar>,
    pub requirements: Vec<Requirement>,
    pub totals: Vec<Total>,
    streams: Streams,
    limits: Vec<Limit>,
    /// Whether the body has a way out that depends on more than the counter.
    may_stop: bool,
}

/// From one block of the body to another.
struct Edge {
    from: BlockId,
    to: BlockId,
    lanes: Mask,
    /// Those of what it passes.
    types: Vec<Type>,
}

impl Builder<'_, '_> {
    /// `facts` must be those at the loop's head.
    pub fn build(mut self, graph: &Graph) -> Option<Body> {
        let blocks: Vec<_> = self.it.blocks.iter().skip(1).copied().collect();
        let entry = Edge { from: self.it.head, to: blocks[0], lanes: Mask::All, types: Vec::new() };
        self.blocks(graph, &blocks, &mut vec![entry])?;
        self.test_shares()?;
        let State { first, mut repeated, mut last, scalars, totals, streams, limits, may_stop, .. } = self.state;
        let mut requirements = Vec::new();
        for requirement in self.state.requirements.into_iter().chain(streams.requirements(self.order, may_stop)?) {
            requirements.extend(Some(requirement).filter(|it| !requirements.contains(it)));
        }
        last.sort_by_key(|step| matches!(step, Step::Advance(..)));
        repeated.extend(last);
        let Streams { streams, addresses, .. } = streams;
        let mut kernel = Kernel { width: self.width, step: self.order.step, streams, first, repeated };
        slots::assign(&mut kernel)?;
        let fits = addresses.len() <= VECTOR_ADDRESSES && scalars.len() <= VECTOR_SCALARS;
        let is_whole = totals.len() == self.carried.len();
        (fits && is_whole).then_some(Body { kernel, addresses, scalars, limits, requirements, totals })
    }

    /// `edges` lead to the blocks from earlier ones. What a block shows holds after it only if every round passes it.
    fn blocks(&mut self, graph: &Graph, blocks: &[BlockId], edges: &mut Vec<Edge>) -> Option<()> {
        let Some((&block, rest)) = blocks.split_first() else { return (edges.len() == 1).then_some(()) };
        let ways: Vec<Edge> = edges.extract_if(.., |edge| edge.to == block).collect();
        if ways.is_empty() {
            return self.blocks(graph, rest, edges);
        }
        let is_in_every_round = edges.is_empty();
        self.facts.enter(self.function, graph, block);
        let outcome = self.join(&ways, is_in_every_round).and_then(|()| self.block(block, edges));
        let outcome = outcome.and_then(|()| if is_in_every_round { self.blocks(graph, rest, edges) } else { Some(()) });
        self.facts.leave();
        outcome.and_then(|()| if is_in_every_round { Some(()) } else { self.blocks(graph, rest, edges) })
    }

    fn join(&mut self, ways: &[Edge], is_in_every_round: bool) -> Option<()> {
        let (first, others) = ways.split_first()?;
        self.mask = if is_in_every_round {
            Mask::All
        } else {
            others.iter().try_fold(first.lanes, |all, way| self.either(all, way.lanes))?
        };
        for (place, &param) in self.function.blocks[first.to].params.iter().enumerate() {
            if !self.live[param] || self.carried.iter().any(|it| it.has(param)) {
                continue;
            }
            let ty = others.iter().fold(first.types[place], |all, way| all.join(&way.types[place]));
            let lane = self.facts.narrow(param, &ty).then(|| self.sort(param))??;
            let passed = |it: &mut Self, way: &Edge| {
                let value = it.function.values[it.function.terminator(way.from)].args[place];
                (it.sort(value)? == lane).then(|| it.operand(value, lane))?
            };
            let mut vector = passed(self, first)?;
            for way in others {
                vector = passed(self, way).and_then(|yes| self.blend(way.lanes, lane, yes, vector))?;
            }
            self.state.vectors.insert((param, lane), vector);
        }
        Some(())
    }

    fn block(&mut self, block: BlockId, edges: &mut Vec<Edge>) -> Option<()> {
        let (&last, insts) = self.function.blocks[block].insts.split_last()?;
        for &value in insts {
            self.facts.define(self.function, value);
            self.instruction(value)?;
            self.facts.conclude(self.function, value).then_some(())?;
        }
        let (targets, args) = (&self.function.blocks[block].targets, &self.function.values[last].args);
        let ways = match (self.function.op(last), self.carried.iter().find(|it| it.step == last)) {
            (Op::Jump, _) => vec![(0, Mask::All)],
            (_, Some(&carried)) => self.fold(carried).map(|()| vec![(0, Mask::Unknown), (1, Mask::Unknown)])?,
            (Op::Branch(test), _) => self.branch(test, args, targets)?,
            _ => return None,
        };
        for (side, lanes) in ways {
            let types = args.iter().map(|&it| *self.facts.ty(it)).collect();
            edges.push(Edge { from: block, to: targets[side], lanes: self.both(self.mask, lanes)?, types });
        }
        Some(())
    }

    /// Whether a block is, or only jumps to, one that handles a rare case.
    fn leads_to_rare_case(&self, block: BlockId) -> bool {
        const MOST_JUMPS: usize = 4;
        let next =
            |&block: &BlockId| match (&self.function.blocks[block].insts[..], &self.function.blocks[block].targets[..])
            {
                ([_], &[next]) => Some(next),
                _ => None,
            };
        std::iter::successors(Some(block), next).take(MOST_JUMPS).any(|block| is_rare(self.function, block))
    }

    /// The sides that the kernel follows, and the lanes of each.
    fn branch(&mut self, test: Test, args: &[ValueId], targets: &[BlockId]) -> Option<Vec<(usize, Mask)>> {
        let leaves = |side: usize| !self.it.blocks.contains(&targets[side]);
        let side = if let Some(holds) = self.facts.decide(self.function, test, args) {
            usize::from(!holds)
        } else if let Some(exit) = (0..2).find(|&side| leaves(side))
            && let Some(limit) = self.limit(test, args, exit == 1)
        {
            self.state.limits.push(limit);
            1 - exit
        } else if let Some(rare) = (0..2).find(|&side| self.leads_to_rare_case(targets[side])) {
            let holds = self.test(test, args)?;
            self.leave_if([holds, holds.inverse()][rare])?;
            self.state.may_stop |= !self.it.blocks.contains(&targets[rare]);
            1 - rare
        } else {
            let holds = (!leaves(0) && !leaves(1)).then(|| self.test(test, args))??;
            return Some(vec![(0, holds), (1, holds.inverse())]);
        };
        self.it.blocks.contains(&targets[side]).then(|| vec![(side, Mask::All)])
    }

    fn limit(&self, test: Test, args: &[ValueId], stays_if_true: bool) -> Option<Limit> {
        let (Test::Numbers(comparison @ (Comparison::Less | Comparison::LessOrEqual), _), &[left, right]) =
            (test, args)
        else {
            return None;
        };
        let (counter, bound) = if stays_if_true == self.counted.rises() { (left, right) } else { (right, left) };
        let is_inclusive = (comparison == Comparison::LessOrEqual) == stays_if_true;
        (counter == self.counted.counter && self.type_before(bound)?.is_subtype_of(&Type::INTEGER))
            .then_some(Limit { bound, is_inclusive })
    }

    /// The number of the stream of an element, and its kind.
    fn access(&mut self, vector: ValueId, index: ValueId, writes: bool) -> Option<(u8, Kind)> {
        let (kind, element) =
            (self.type_before(vector)?.vector_kind()?, Element { vector, index: self.linear(index)? });
        let access = Access { element, kind, writes, is_in_every_round: self.mask == Mask::All };
        Some((self.state.streams.access(access, self.order)?, kind))
    }

    fn load(&mut self, vector: ValueId, index: ValueId) -> Option<Slot> {
        let (stream, kind) = self.access(vector, index, false)?;
        let stride = self.state.streams.streams[usize::from(stream)].stride;
        match stride {
            0 => return self.prepare(|to| Step::Load(to, stream)),
            1 => return self.repeat(|to| Step::Load(to, stream)),
            _ => {}
        }
        let spare = self.new_vector()?;
        let gathered = self.repeat(|to| Step::Gather(to, stream, spare))?;
        if !matches!(kind.element(), Meaning::Signed(_)) || Lane::of(kind) == Some(self.width.integers()) {
            return Some(gathered);
        }
        let sign = 1 << (kind.element_bits() - 1);
        let natural = self.with_constant(self.integer(Binary::Xor), gathered, sign)?;
        self.with_constant(self.integer(Binary::Subtract), natural, sign)
    }

    fn store(&mut self, args: &[ValueId], is_checked: bool) -> Option<()> {
        let (stream, kind) = self.access(args[1], args[2], true)?;
        let (own, lane) =
            (Lane::of(kind)?.bytes(), self.sort(args[0]).filter(|&it| Some(it) == self.width.lane_for(kind))?);
        if is_checked && !self.is(args[0], &Type::element(kind)) {
            self.confine(args[0], Type::element(kind).as_range()?)?;
        }
        let mut stored = self.operand(args[0], lane)?;
        for bytes in [8, 4, 2].into_iter().filter(|&bytes| bytes <= lane.bytes() && bytes > own) {
            stored = self.unary(Operation::Narrow(bytes), stored)?;
        }
        let step = match self.mask {
            Mask::All => Step::Store(stored, stream),
            mask => Step::StoreIf(stored, stream, self.set_lanes(mask).filter(|_| own == self.width.0 && own >= 4)?),
        };
        self.state.last.push(step);
        Some(())
    }

    /// One that every round makes has been moved before the loop, unless this is the copy for when that fails.
    fn check_index(&mut self, args: &[ValueId]) -> Option<()> {
        if !self.facts.is_within_bounds(args) {
            self.type_before(args[2]).filter(|ty| ty.is_subtype_of(&Type::INTEGER) && self.mask != Mask::All)?;
            self.state.requirements.push(Requirement::Below(self.linear(args[1])?, args[2]));
        }
        Some(())
    }

    fn check(&mut self, value: ValueId, ty: &Type) -> Option<()> {
        let is_of_sum = |it: &&mut Total| it.is_exact_sum() && [it.carried.step, it.carried.next].contains(&value);
        match (self.is(value, ty), self.state.totals.iter_mut().find(is_of_sum)) {
            (true, _) => {}
            (false, Some(total)) => total.allowed = total.allowed.meet(ty.integers),
            (false, None) => self.confine(value, ty.integers)?,
        }
        Some(())
    }

    fn instruction(&mut self, value: ValueId) -> Option<()> {
        let inst = &self.function.values[value];
        let (args, carried) = (&inst.args[..], self.carried.iter().find(|it| it.has(value)));
        match (inst.op, carried) {
            (Op::Assume(_) | Op::Poll | Op::Primitive(Primitive::CheckIndex { checked: false }), _) => {}
            (Op::Check(ty, ..), _) => self.check(args[0], self.function.ty(ty))?,
            (Op::Primitive(Primitive::CheckIndex { .. }), _) => self.check_index(args)?,
            (Op::Primitive(Primitive::Set(Place::Element { checked })), _) => self.store(args, checked)?,
            (Op::Primitive(_), Some(&carried)) if carried.step == value => self.fold(carried)?,
            (Op::Primitive(_), Some(_)) => {}
            // It gets a vector if it is more than an index.
            (Op::Primitive(_), _) if self.linear(value).is_some() => {}
            (Op::Primitive(primitive), _) => {
                let lane = self.sort(value)?;
                let vector = match (primitive, lane) {
                    (Primitive::Get(Place::Element { .. }), _) => self.load(args[0], args[1])?,
                    (_, Lane::Bytes(_)) => self.integer_operation(value, primitive, args)?,
                    _ => self.float_operation(lane, primitive, args)?,
                };
                self.state.vectors.insert((value, lane), vector);
            }
            _ => return None,
        }
        Some(())
    }
}
