//! Rewrites Lisp's operations as the machine's, as far as the inferred types allow.
//!
//! A value of the old function has several **views** in the new one: tagged, as a word, as a float. They are made
//! when first needed, and dead-code removal drops the rest.

mod arithmetic;
mod calls;
mod complexes;
mod foreign;
mod holders;
mod integers;
mod kernels;
mod loops;
mod memory;
mod predicates;
mod rotations;
mod views;

use cranelift_entity::SecondaryMap;
use funcl_abi::Trap;
use views::{View, Views};

use super::Work;
use super::infer::{Facts, Inferred};
use crate::middle::ast::{Constant, LiteralId, LiteralKind};
use crate::middle::closures::SharedTypes;
use crate::middle::ir::{Arguments, BlockId, Comparison, Failure, Function, Loops, Op, Repr, Test, ValueId, Visit};
use crate::middle::types::Type;
use funcl_abi::Routine;

struct Specializer<'a> {
    old: &'a Function,
    loops: Loops,
    new: Function,
    facts: Facts<'a>,
    views: Views,
    holders: holders::NewHolders,
    shared: &'a mut SharedTypes,
    block: BlockId,
}

pub fn run(work: &mut Work) -> bool {
    let (inferred, mut unshared) = (work.take_types(), SharedTypes::default());
    work.function = specialize(&work.function, inferred, if work.unit.optimizes { work.shared } else { &mut unshared });
    true
}

fn specialize<'a>(old: &'a Function, inferred: Inferred<'a>, shared: &mut SharedTypes) -> Function {
    let Inferred { graph, walk, reached, facts, .. } = inferred;
    let mut it = Specializer {
        old,
        loops: Loops::new(&graph),
        new: old.empty_copy(),
        facts,
        views: Views::default(),
        holders: holders::none_yet(old),
        shared,
        block: Function::ENTRY,
    };
    let mut params: SecondaryMap<ValueId, Arguments> = SecondaryMap::new();
    let words = loops::word_params(old, &graph, &it.facts);
    for &block in &graph.order {
        for &param in &old.blocks[block].params {
            let reprs = match &it.facts.params[param] {
                ty if let Some(repr) = ty.complex_parts() => &[repr; 2][..],
                _ if words[param] => &[Repr::Word],
                ty => &[ty.best_repr()],
            };
            params[param] = reprs.iter().map(|&repr| it.new.add(old.op(param), repr, &[])).collect();
            it.new.blocks[block].params.extend(&params[param]);
        }
    }
    for visit in walk {
        let Visit::Enter(block) = visit else {
            it.facts.leave();
            it.views.leave();
            continue;
        };
        it.facts.enter(old, &graph, block);
        it.views.enter();
        it.block = block;
        if reached[block] {
            for &param in &old.blocks[block].params {
                match params[param][..] {
                    [real, imaginary] => it.define_complex(param, [real, imaginary]),
                    _ => it.define(param, params[param][0]),
                }
                it.note_constant(param);
            }
            it.rewrite_block();
            it.note_new_views();
        }
    }
    it.new.origin = Default::default();
    it.give_variables_new_holders();
    it.new
}

impl Specializer<'_> {
    fn emit(&mut self, op: Op, repr: Repr, args: &[ValueId]) -> ValueId {
        self.new.append(self.block, op, repr, args)
    }

    fn effect(&mut self, op: Op, args: &[ValueId]) {
        self.emit(op, Repr::None, args);
    }

    fn all_tagged(&mut self, values: &[ValueId]) -> Arguments {
        values.iter().map(|&value| self.tagged(value)).collect()
    }

    fn rewrite_block(&mut self) {
        let (last, insts) = self.old.blocks[self.block].insts.split_last().expect("a block has a terminator");
        for &value in insts {
            self.new.origin = self.old.origins[value];
            self.facts.define(self.old, value);
            self.note_constant(value);
            self.rewrite(value);
            if !self.facts.conclude(self.old, value) {
                return self.effect(Op::Trap(Trap::Unreachable), &[]);
            }
            // Unboxing where the type becomes known keeps it out of the loops below.
            if let (Op::Check(..) | Op::Assume(_), [checked]) = (self.old.op(value), &self.old.values[value].args[..])
                && let repr @ (Repr::Single | Repr::Double | Repr::Word) = self.facts.ty(*checked).best_repr()
            {
                self.view_as(*checked, repr);
            }
        }
        self.new.origin = self.old.origins[*last];
        self.rewrite_terminator(*last);
    }

    fn rewrite(&mut self, value: ValueId) {
        let inst = &self.old.values[value];
        let (op, args) = (inst.op, &inst.args[..]);
        let result = match op {
            Op::Primitive(primitive) => return self.primitive(value, primitive, args),
            Op::Assume(_) => return,
            Op::Kernel(id) => self.kernel(id, args),
            Op::KernelFold(lane, scalar) => self.kernel_fold(lane, scalar),
            Op::Keep => return self.keep(args),
            Op::Share(variable) => {
                let ty = self.shared.entry(variable).or_insert(Type::EMPTY);
                return *ty = ty.join(self.facts.ty(args[0]));
            }
            Op::Poll if self.ends_short_loop() => return,
            Op::Check(ty, _, failure) => return self.check(args[0], self.old.ty(ty), failure),
            Op::StoreValues => {
                let values = self.all_tagged(args);
                self.fill_buffer(&values, 1);
                values[0]
            }
            Op::FirstValue => {
                let first = self.tagged(args[0]);
                self.emit(Op::Copy, Repr::Tagged, &[first])
            }
            Op::Call(callee, passing) => {
                let (callee, args) = self.call_operands(callee, passing, args);
                self.emit(Op::Call(callee, passing), callee.result(), &args)
            }
            Op::Unboxed(index, repr) => self.emit(Op::Argument(index), repr, &[]),
            Op::Spread(start) if *self.facts.ty(args[0]) == Type::NULL => self.raw(start.into()),
            Op::ArgumentCount | Op::ValueCount | Op::Spread(_) => {
                let args = self.all_tagged(args);
                self.emit(op, Repr::Word, &args)
            }
            Op::BufferOr(index, default) if args.len() == 2 => {
                let default = self.new.constant(Constant::Immediate(default));
                let operands = [self.raw(index.into()), self.word(args[0]), self.tagged(args[1]), default];
                self.emit(Op::Select(Test::Unsigned(Comparison::Less)), Repr::Tagged, &operands)
            }
            Op::BufferOr(..) | Op::Listify(_) => {
                let count = self.word(args[0]);
                self.emit(op, Repr::Tagged, &[count])
            }
            Op::Bind(_, record) => {
                let (symbol, args) = self.with_symbol(&args[..1], args[1]);
                return self.effect(Op::Bind(symbol, record), &args);
            }
            _ => {
                let args = self.all_tagged(args);
                self.emit(op, inst.repr, &args)
            }
        };
        self.define(value, result);
    }

    /// The tagged operands, and the symbol as a literal or else its record as one more operand.
    fn with_symbol(&mut self, operands: &[ValueId], symbol: ValueId) -> (Option<LiteralId>, Arguments) {
        let mut args = self.all_tagged(operands);
        match self.old.op(symbol) {
            Op::Constant(Constant::Literal(it)) if self.facts.unit.literals[it].kind == LiteralKind::Symbol => {
                (Some(it), args)
            }
            _ => {
                args.push(self.record(symbol));
                (None, args)
            }
        }
    }

    fn check(&mut self, value: ValueId, ty: &Type, failure: Failure) {
        let known = *self.facts.ty(value);
        if !known.is_subtype_of(ty) {
            let op = Op::Check(self.new.intern_type(ty), self.new.intern_type(&known), failure);
            let tagged = self.tagged(value);
            self.effect(op, &[tagged]);
        }
    }

    fn routine(&mut self, routine: Routine, args: &[ValueId]) -> ValueId {
        let args = self.all_tagged(args);
        self.emit(Op::Routine(routine), Repr::Tagged, &args)
    }

    /// A parameter that is a complex of floats has become two.
    fn jump_arguments(&mut self, args: &[ValueId], target: BlockId) -> Arguments {
        let (mut passed, start) = (Arguments::new(), self.new.blocks[self.block].insts.len());
        for (&argument, &param) in args.iter().zip(&self.old.blocks[target].params) {
            if let Some(repr) = self.facts.params[param].complex_parts() {
                passed.extend(self.complex_parts(argument, repr));
            } else {
                let repr = self.new.values[self.new.blocks[target].params[passed.len()]].repr;
                passed.push(self.view_as(argument, repr));
            }
        }
        if let Some(&first) = args.iter().find(|&&it| self.old.op(it) == Op::FirstValue) {
            self.shield_buffer(start, self.old.values[first].args[1]);
        }
        passed
    }

    fn rewrite_terminator(&mut self, value: ValueId) {
        let inst = &self.old.values[value];
        let mut targets = self.old.blocks[self.block].targets.clone();
        let (op, args) = match inst.op {
            Op::Jump => (Op::Jump, self.jump_arguments(&inst.args, targets[0])),
            Op::Branch(test) => match self.facts.decide(self.old, test, &inst.args) {
                Some(holds) => {
                    targets.remove(usize::from(holds));
                    (Op::Jump, Arguments::new())
                }
                None => {
                    let (test, args) = self.test(test, &inst.args);
                    (Op::Branch(test), args)
                }
            },
            Op::TailCall(callee, passing) => {
                let (callee, args) = self.call_operands(callee, passing, &inst.args);
                (Op::TailCall(callee, passing), args)
            }
            Op::Return
                if self.old.result != Repr::Tagged
                    || inst.args.get(1).is_some_and(|&it| self.known_integer(it) == Some(1)) =>
            {
                (Op::Return, Arguments::from_slice(&[self.view_as(inst.args[0], self.old.result)]))
            }
            Op::Return | Op::Leave(_) => {
                let reprs = (0..).map(|index| if index == 1 { Repr::Word } else { Repr::Tagged });
                (inst.op, inst.args.iter().zip(reprs).map(|(&it, repr)| self.view_as(it, repr)).collect())
            }
            op => (op, self.all_tagged(&inst.args)),
        };
        self.effect(op, &args);
        self.new.blocks[self.block].targets = targets;
    }

    /// Gives an old value its first view.
    fn define(&mut self, value: ValueId, result: ValueId) {
        match self.new.values[result].repr {
            Repr::None => {}
            Repr::Tagged => self.views.set(value, View::Tagged, result),
            Repr::Word => self.views.set(value, View::Word, result),
            Repr::Single | Repr::Double => self.views.set(value, View::Float, result),
        }
    }
}
