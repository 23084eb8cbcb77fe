//! Turns the body of a counted loop into the steps of a kernel, or finds that it cannot be.

use funcl_abi::target::{VECTOR_SCALARS, VECTOR_STREAMS};
use funcl_abi::{Element, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::folds::Carried;
use super::masks::Mask;
use super::slots;
use super::streams::Streams;
use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::kernel::{Fold, Kernel, Lane, Slot, Step};
use crate::middle::ir::{Binary, BlockId, Function, Graph, Loop, Op, ValueId};
use crate::middle::passes::infer::{Facts, Moment};
use crate::middle::passes::loops::counted::{Counted, Slope};
use crate::middle::types::{Range, Type};

/// The terms that an exact sum takes.
const TERMS: Range = Range::signed(33);

/// What a kernel is given besides its streams, as numbers of the lanes' sort.
#[derive(Clone, Copy)]
pub enum Scalar {
    Invariant(ValueId),
    /// The counter plus so much.
    Counter(u8),
    Constant(Constant),
    /// What the fold starts as.
    Fold,
}

pub struct Body {
    pub kernel: Kernel,
    /// The vector and the index of each.
    pub streams: Vec<(ValueId, ValueId)>,
    pub scalars: Vec<Scalar>,
    /// For an exact sum, the integers that it is checked to stay among, and those that a term is among.
    pub sum_ranges: Option<(Range, Range)>,
}

pub struct Builder<'a, 'b> {
    pub function: &'a Function,
    pub facts: &'a mut Facts<'b>,
    /// What the facts are at the loop's head.
    pub start: Moment,
    pub lane: Lane,
    pub counted: Counted,
    pub variant: &'a FxHashSet<ValueId>,
    pub carried: Option<Carried>,
    /// The lanes whose rounds pass the present block.
    pub mask: Mask,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// Until they get slots, steps name each vector by a number of its own. That of a fold is 0.
    vectors: FxHashMap<ValueId, Slot>,
    count: u8,
    once: Vec<Step>,
    pub each_round: Vec<Step>,
    /// The steps that change something, which come after all that can end the kernel.
    last: Vec<Step>,
    streams: Streams,
    scalars: Vec<Scalar>,
    /// The vector of counters, and that of their steps.
    counter: Option<(Slot, Slot)>,
    checked: Option<Range>,
    term: Option<Range>,
}

/// From a block to another, with the lanes that go that way.
type Edge = (BlockId, BlockId, Mask);

/// The lanes that hold the elements of a kind as they are.
pub fn lane_of(kind: Kind) -> Option<Lane> {
    match kind.element() {
        Element::Single => Some(Lane::Single),
        Element::Double => Some(Lane::Double),
        Element::Any | Element::Nothing | Element::SingleComplex | Element::DoubleComplex => None,
        _ => Some(Lane::Bytes((kind.element_bits() / 8) as u8)).filter(|lane| lane.bytes() > 0),
    }
}

impl Builder<'_, '_> {
    /// `facts` must be those at the loop's head.
    pub fn build(mut self, graph: &Graph, it: &Loop) -> Option<Body> {
        if self.carried.is_some() {
            self.broadcast(Scalar::Fold)?;
        }
        let blocks: Vec<_> = it.blocks.iter().skip(1).copied().collect();
        self.blocks(graph, &blocks, &mut vec![(it.head, blocks[0], Mask::All)])?;
        let State { once, each_round, mut last, streams, scalars, counter, checked, term, .. } = self.state;
        // A sum of floats can trap, so it comes before the stores.
        last.sort_by_key(|step| !matches!(step, Step::Fold(..)));
        last.extend(counter.map(|(counter, step)| Step::Advance(counter, step)));
        let steps = slots::assign([once, each_round, last].concat())?;
        let sum_ranges = term.map(|it| (checked.unwrap_or(Range::ALL), it));
        let Streams { places, kinds, hazards, .. } = streams;
        let kernel = Kernel { lane: self.lane, streams: kinds, hazards, steps };
        let fits = places.len() <= VECTOR_STREAMS && scalars.len() <= VECTOR_SCALARS;
        fits.then_some(Body { kernel, streams: places, scalars, sum_ranges })
    }

    /// `edges` lead to the blocks from earlier ones. What a block shows holds after it only if every round passes it.
    fn blocks(&mut self, graph: &Graph, blocks: &[BlockId], edges: &mut Vec<Edge>) -> Option<()> {
        let Some((&block, rest)) = blocks.split_first() else { return Some(()) };
        let ways: Vec<Edge> = edges.extract_if(.., |edge| edge.1 == block).collect();
        let is_in_every_round = edges.is_empty();
        self.facts.enter(self.function, graph, block);
        let outcome = self.join(&ways, is_in_every_round).and_then(|()| self.block(block, edges));
        let outcome = outcome.and_then(|()| if is_in_every_round { self.blocks(graph, rest, edges) } else { Some(()) });
        self.facts.leave();
        outcome.and_then(|()| if is_in_every_round { Some(()) } else { self.blocks(graph, rest, edges) })
    }

    fn join(&mut self, ways: &[Edge], is_in_every_round: bool) -> Option<()> {
        let (&(first, block, mask), others) = ways.split_first()?;
        self.mask = if is_in_every_round {
            Mask::All
        } else {
            others.iter().try_fold(mask, |all, way| self.either(all, way.2))?
        };
        for (place, &param) in self.function.blocks[block].params.iter().enumerate() {
            let passed = |it: &mut Self, from| it.operand(it.function.values[it.function.terminator(from)].args[place]);
            let is_of_sort = match self.lane {
                Lane::Single => self.is(param, &Type::SINGLE),
                Lane::Double => self.is(param, &Type::DOUBLE),
                Lane::Bytes(_) => true,
            };
            if !self.carried.is_some_and(|it| it.has(param)) {
                let mut vector = passed(self, first).filter(|_| is_of_sort)?;
                for &(from, _, mask) in others {
                    vector = passed(self, from).and_then(|yes| self.blend(mask, yes, vector))?;
                }
                self.state.vectors.insert(param, vector);
            }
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
        let holds = match (self.function.op(last), self.carried) {
            (Op::Jump, _) => Mask::All,
            (_, Some(carried)) if carried.step == last => self.fold(carried).map(|()| Mask::Unknown)?,
            (Op::Branch(test), _) => self.test(test, &self.function.values[last].args)?,
            _ => return None,
        };
        for (&target, lanes) in self.function.blocks[block].targets.iter().zip([holds, holds.inverse()]) {
            edges.push((block, target, self.both(self.mask, lanes)?));
        }
        Some(())
    }

    fn new_vector(&mut self) -> Option<Slot> {
        self.state.count = self.state.count.checked_add(1)?;
        Some(self.state.count - 1)
    }

    /// Adds a step that is done in each round, and returns its result.
    pub(super) fn compute(&mut self, step: impl FnOnce(Slot) -> Step) -> Option<Slot> {
        let vector = self.new_vector()?;
        self.state.each_round.push(step(vector));
        Some(vector)
    }

    pub(super) fn is(&self, value: ValueId, ty: &Type) -> bool {
        self.facts.ty(value).is_subtype_of(ty)
    }

    /// What is known of an invariant before the loop, where the kernel is given it.
    fn type_before(&self, value: ValueId) -> Option<&Type> {
        (!self.variant.contains(&value)).then(|| self.facts.ty_at(self.start, value))
    }

    fn broadcast(&mut self, scalar: Scalar) -> Option<Slot> {
        let vector = self.new_vector()?;
        self.state.once.push(Step::Broadcast(vector, u8::try_from(self.state.scalars.len()).ok()?));
        self.state.scalars.push(scalar);
        Some(vector)
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Option<Slot> {
        self.broadcast(Scalar::Constant(constant))
    }

    /// The vector that holds a value for each round, as the lanes' sort of number.
    pub(super) fn operand(&mut self, value: ValueId) -> Option<Slot> {
        if let Some(&vector) = self.state.vectors.get(&value) {
            return Some(vector);
        }
        let [for_single, for_double] = [25, 54].map(|bits| Type::integers(Range::signed(bits)));
        let sorts: &[Type] = match self.lane {
            Lane::Double if self.function.op(value).is_constant() => &[for_double, Type::DOUBLE, Type::SINGLE],
            Lane::Double => &[for_double, Type::DOUBLE],
            Lane::Single => &[for_single, Type::SINGLE],
            Lane::Bytes(_) => &[Type::INTEGER, Type::CHARACTER],
        };
        let vector = if value == self.counted.counter && self.lane == Lane::Double {
            let (counter, first) = (self.new_vector()?, u8::try_from(self.state.scalars.len()).ok()?);
            self.state.once.push(Step::Gather(counter, first));
            self.state.scalars.extend((0..self.lane.count() as u8).map(Scalar::Counter));
            self.state.counter = Some((counter, self.constant(Constant::Integer(self.lane.count() as i128))?));
            counter
        } else {
            let ty = self.type_before(value)?;
            sorts.iter().find(|sort| ty.is_subtype_of(sort))?;
            self.broadcast(Scalar::Invariant(value))?
        };
        self.state.vectors.insert(value, vector);
        Some(vector)
    }

    /// The stream of an element, and its kind.
    fn access(&mut self, vector: ValueId, index: ValueId, writes: bool) -> Option<(u8, Kind)> {
        let kind = self.type_before(vector)?.vector_kind()?;
        let fits = matches!((lane_of(kind)?, self.lane), (Lane::Bytes(own), Lane::Bytes(bytes)) if own < bytes);
        let mut terms = Vec::new();
        let slope = self.counted.slope(self.function, index, &|it| !self.variant.contains(&it), &mut terms)?;
        let are_integers =
            terms.iter().all(|&it| self.type_before(it).is_some_and(|ty| ty.is_subtype_of(&Type::INTEGER)));
        (slope == Slope::One && are_integers && (fits || lane_of(kind)? == self.lane)).then_some(())?;
        Some((self.state.streams.access((vector, index), kind, writes, self.mask == Mask::All)?, kind))
    }

    fn store(&mut self, args: &[ValueId], is_checked: bool) -> Option<()> {
        let ((stream, kind), mut stored) = (self.access(args[1], args[2], true)?, self.operand(args[0])?);
        if is_checked && !self.is(args[0], &Type::element(kind)) {
            self.require_within(args[0], Type::element(kind).as_range()?)?;
        }
        let (own, lane) = (kind.element_bits() as u8 / 8, self.lane.bytes() as u8);
        for bytes in [8, 4, 2].into_iter().filter(|&bytes| bytes <= lane && bytes > own) {
            stored = self.compute(|to| Step::Narrow(to, stored, bytes))?;
        }
        let step = match self.mask {
            Mask::All => Step::Store(stored, stream),
            mask => Step::StoreIf(stored, stream, self.set_lanes(mask).filter(|_| own == lane && own >= 4)?),
        };
        self.state.last.push(step);
        Some(())
    }

    fn fold(&mut self, carried: Carried) -> Option<()> {
        let mut term = self.operand(carried.term)?;
        match (carried.fold, self.lane) {
            (Fold::Sum, Lane::Bytes(_)) => {
                self.is(carried.term, &Type::INTEGER).then_some(())?;
                if carried.mask.is_none() {
                    self.require_within(carried.term, TERMS)?;
                    self.state.term = self.facts.ty(carried.term).as_range();
                }
                if self.mask != Mask::All {
                    let lanes = self.set_lanes(self.mask)?;
                    term = self.compute(|to| Step::Integer(Binary::And, to, term, lanes))?;
                }
            }
            (Fold::Sum, _) => (self.mask == Mask::All).then_some(())?,
            (_, lane) => {
                let exact = Type::integers(Range::signed(8 * lane.bytes() as u32));
                let starts_exact = self.facts.ty_at(self.start, carried.variable).is_subtype_of(&exact);
                (self.mask == Mask::All && self.is(carried.term, &exact) && starts_exact).then_some(())?;
            }
        }
        let spares = [self.new_vector()?, self.new_vector()?];
        self.state.last.push(Step::Fold(carried.fold, 0, term, spares[0], spares[1]));
        Some(())
    }

    fn instruction(&mut self, value: ValueId) -> Option<()> {
        let inst = &self.function.values[value];
        let args = &inst.args[..];
        match (inst.op, self.carried) {
            (Op::Assume(_) | Op::Poll | Op::Primitive(Primitive::CheckIndex { checked: false }), _) => {}
            (Op::Check(ty, ..), _) if self.is(args[0], self.function.ty(ty)) => {}
            (Op::Check(ty, ..), Some(it @ Carried { fold: Fold::Sum, mask: None, .. }))
                if [it.step, it.next].contains(&args[0]) =>
            {
                let range = self.function.ty(ty).integers;
                matches!(self.lane, Lane::Bytes(_)).then_some(())?;
                self.state.checked = Some(self.state.checked.map_or(range, |other| other.meet(range)));
            }
            (Op::Check(ty, ..), _) => self.require_within(args[0], self.function.ty(ty).integers)?,
            (Op::Primitive(Primitive::CheckIndex { .. }), _) => self.facts.is_within_bounds(args).then_some(())?,
            (Op::Primitive(Primitive::Set(Place::Element { checked })), _) => self.store(args, checked)?,
            (Op::Primitive(_), Some(carried)) if carried.step == value => self.fold(carried)?,
            (Op::Primitive(_), Some(carried)) if carried.next == value => {}
            (Op::Primitive(Primitive::Get(Place::Element { .. })), _) => {
                let (stream, _) = self.access(args[0], args[1], false)?;
                let vector = self.compute(|to| Step::Load(to, stream))?;
                self.state.vectors.insert(value, vector);
            }
            (Op::Primitive(primitive), _) => {
                let vector = match self.lane {
                    Lane::Bytes(_) => self.integer_operation(primitive, args),
                    _ => self.float_operation(value, primitive, args),
                };
                // An index needs no vector.
                let cannot_fail = matches!(primitive, Primitive::Add | Primitive::Subtract | Primitive::Multiply)
                    && args.iter().all(|&it| self.is(it, &Type::INTEGER));
                (vector.is_some() || cannot_fail).then_some(())?;
                self.state.vectors.extend(vector.map(|vector| (value, vector)));
            }
            _ => return None,
        }
        Some(())
    }
}
