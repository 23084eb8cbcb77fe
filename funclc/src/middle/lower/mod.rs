//! From the tree to SSA form. Each node is lowered towards a [`Target`], which says what becomes of its values.

mod calls;
mod control;
mod entry;
mod nodes;
mod scopes;
mod variables;

use funcl_abi::Trap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::middle::ast::{Constant, ExitId, FunctionId, NameId, Node, Unit};
use crate::middle::closures::{BodyId, Name, Plan, SharedTypes, Signatures};
use crate::middle::ir::{Arguments, Block, BlockId, Failure, Function, Op, Origin, Repr, ScopeId, Test, ValueId};
use crate::middle::types::Type;

/// A block whose parameters are the assigned variables in scope, and then any values.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Label {
    block: BlockId,
    variables: usize,
    bindings: u32,
    scope: Option<ScopeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Return,
    /// The label takes so many values.
    Values(Label, usize),
    /// The label takes the first value and the count, and the rest are in the buffer.
    All(Label),
    Test(Label, Label),
}

#[derive(Clone)]
struct Target<'a> {
    exit: Exit,
    /// The `Check` and `Assume` nodes that the values pass on the way, outermost first.
    guards: SmallVec<[&'a Node; 2]>,
}

impl From<Exit> for Target<'_> {
    fn from(exit: Exit) -> Self {
        Target { exit, guards: SmallVec::new() }
    }
}

/// A function whose text is being lowered. A call of it from its tail goes back to `start`.
struct Open {
    function: FunctionId,
    start: Label,
    exit: Exit,
}

struct Builder<'a> {
    unit: &'a Unit,
    plan: &'a Plan<'a>,
    shared: &'a SharedTypes,
    signatures: &'a Signatures,
    body: BodyId,
    function: Function,
    block: BlockId,
    ranks: u32,
    /// The present value, or the box, of what is in scope.
    names: FxHashMap<Name, ValueId>,
    /// The variables in scope that change and have no box, with their types.
    assigned: Vec<(Name, Type)>,
    /// How many special bindings this body has in effect.
    bindings: u32,
    blocks: FxHashMap<ExitId, Target<'a>>,
    tags: FxHashMap<ExitId, Vec<Label>>,
    open: Vec<Open>,
    /// The blocks that end in a jump to each forward label that has yet to be placed.
    forward_jumps: FxHashMap<BlockId, Vec<BlockId>>,
    /// The scope that was last completed, the values that it was given, and the result.
    completed: (Option<ScopeId>, Vec<(NameId, ValueId)>, Option<ScopeId>),
    /// The latest instruction for each `Check` node.
    checks: FxHashMap<*const Node, ValueId>,
    scope: Option<ScopeId>,
    /// Whether any of the unit's variables is held for debuggers.
    keeps_variables: bool,
}

pub fn lower<'a>(
    unit: &'a Unit,
    plan: &'a Plan<'a>,
    shared: &'a SharedTypes,
    signatures: &'a Signatures,
    body: BodyId,
) -> Function {
    let mut function = Function::default();
    function.result = signatures[body].as_ref().map_or(Repr::Tagged, |it| it.result.repr);
    let block = function.blocks.push(Block::default());
    let mut builder = Builder {
        unit,
        plan,
        shared,
        signatures,
        body,
        function,
        block,
        ranks: 0,
        names: FxHashMap::default(),
        assigned: Vec::new(),
        bindings: 0,
        blocks: FxHashMap::default(),
        tags: FxHashMap::default(),
        open: Vec::new(),
        forward_jumps: FxHashMap::default(),
        completed: Default::default(),
        checks: FxHashMap::default(),
        scope: None,
        keeps_variables: unit.notes.iter().flat_map(|notes| notes.names.values()).any(|name| name.is_kept),
    };
    builder.function.origin.position = plan.bodies[body].position;
    builder.lower_body();
    builder.function.origin = Origin::default();
    builder.function
}

impl<'a> Builder<'a> {
    fn constant(&mut self, constant: Constant) -> ValueId {
        self.function.constant(constant)
    }

    fn integer(&mut self, number: usize) -> ValueId {
        self.constant(Constant::Integer(number as i128))
    }

    fn append(&mut self, op: Op, repr: Repr, args: &[ValueId]) -> ValueId {
        self.complete_scope();
        self.function.append(self.block, op, repr, args)
    }

    fn emit(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        self.append(op, Repr::Tagged, args)
    }

    fn effect(&mut self, op: Op, args: &[ValueId]) {
        self.append(op, Repr::None, args);
    }

    fn assume(&mut self, value: ValueId, ty: &Type) {
        if ty.is_empty() {
            self.terminate(Op::Trap(Trap::Unreachable), &[], &[]);
        } else if *ty != Type::ANY {
            let ty = self.function.intern_type(ty);
            self.effect(Op::Assume(ty), &[value]);
        }
    }

    fn start_block(&mut self, block: BlockId) {
        self.ranks += 1;
        self.function.blocks[block].rank = self.ranks;
        self.block = block;
    }

    /// Ends the block. Until another is started, instructions go to one that nothing reaches.
    fn terminate(&mut self, op: Op, args: &[ValueId], targets: &[BlockId]) {
        self.complete_scope();
        if targets.is_empty() {
            self.keep_until_here(None);
        }
        self.effect(op, args);
        self.function.blocks[self.block].targets = SmallVec::from_slice(targets);
        self.block = self.function.blocks.push(Block::default());
    }

    fn parameter(&mut self, ty: Type) -> ValueId {
        let ty = self.function.intern_type(&ty);
        self.function.add(Op::Param(ty), Repr::Tagged, &[])
    }

    fn label_with(&mut self, mut params: Vec<ValueId>, values: usize) -> Label {
        params.extend((0..values).map(|_| self.parameter(Type::ANY)));
        let block = self.function.blocks.push(Block { params, ..Block::default() });
        Label { block, variables: self.assigned.len(), bindings: self.bindings, scope: self.scope }
    }

    fn label(&mut self, values: usize) -> Label {
        let params = (0..self.assigned.len()).map(|index| self.parameter(self.assigned[index].1)).collect();
        self.label_with(params, values)
    }

    /// A label to which all jumps come before it is placed. It then gets parameters only for the variables in which they
    /// differ, so that a large function does not take its variables times its forms.
    fn forward_label(&mut self, values: usize) -> Label {
        let label = self.label_with(Vec::new(), values);
        self.forward_jumps.insert(label.block, Vec::new());
        label
    }

    /// Gives the variables their values at a forward label, and returns how many have become parameters.
    fn merge(&mut self, block: BlockId, sources: &[BlockId]) -> usize {
        let jumps: Vec<ValueId> = sources.iter().map(|&source| self.function.terminator(source)).collect();
        let (mut params, mut is_passed) = (Vec::new(), Vec::new());
        for index in 0..self.assigned.len() {
            let (name, ty) = self.assigned[index];
            let mut incoming = jumps.iter().map(|&jump| self.function.values[jump].args[index]);
            let first = incoming.next().unwrap_or(self.names[&name]);
            is_passed.push(incoming.any(|value| value != first));
            let value = if is_passed[index] { self.parameter(ty) } else { first };
            params.extend(is_passed[index].then_some(value));
            self.names.insert(name, value);
        }
        for jump in jumps {
            let (args, mut is_passed) = (&mut self.function.values[jump].args, is_passed.iter());
            args.retain(|_| is_passed.next() != Some(&false));
            args.shrink_to_fit();
        }
        let count = params.len();
        self.function.blocks[block].params.splice(..0, params);
        count
    }

    /// Goes on at the label, and returns its values.
    fn place(&mut self, label: Label) -> Arguments {
        self.start_block(label.block);
        self.assigned.truncate(label.variables);
        self.bindings = label.bindings;
        self.set_scope(label.scope);
        let variables = match self.forward_jumps.remove(&label.block) {
            Some(sources) => self.merge(label.block, &sources),
            None => {
                let params = self.function.blocks[label.block].params.iter().copied();
                self.names.extend(self.assigned.iter().map(|&(name, _)| name).zip(params));
                label.variables
            }
        };
        SmallVec::from_slice(&self.function.blocks[label.block].params[variables..])
    }

    fn unbind_to(&mut self, bindings: u32) {
        (bindings..self.bindings).rev().for_each(|record| self.effect(Op::Unbind(record), &[]));
    }

    fn jump(&mut self, label: Label, values: &[ValueId]) {
        self.unbind_to(label.bindings);
        let is_loop = self.function.blocks[label.block].rank != 0;
        self.keep_until_here(label.scope.filter(|_| !is_loop));
        let variables = self.assigned[..label.variables].iter().map(|(name, _)| self.names[name]);
        let args: Arguments = variables.chain(values.iter().copied()).collect();
        self.forward_jumps.entry(label.block).and_modify(|sources| sources.push(self.block));
        self.terminate(Op::Jump, &args, &[label.block]);
    }

    /// A jump that polls if it goes back to a label that has been placed.
    fn go(&mut self, label: Label, values: &[ValueId]) {
        if self.function.blocks[label.block].rank != 0 {
            self.effect(Op::Poll, &[]);
        }
        self.jump(label, values);
    }

    /// Runs `then`, which must end its block, where the test holds, and goes on where it does not.
    fn when(&mut self, test: Test, args: &[ValueId], then: impl FnOnce(&mut Self)) {
        let targets = [(); 2].map(|()| self.function.blocks.push(Block::default()));
        self.terminate(Op::Branch(test), args, &targets);
        self.start_block(targets[0]);
        then(self);
        self.start_block(targets[1]);
    }

    fn branch(&mut self, test: Test, args: &[ValueId], yes: Label, no: Label) {
        self.when(test, args, |builder| builder.jump(yes, &[]));
        self.jump(no, &[]);
    }

    fn apply_guards(&mut self, target: &Target<'a>, values: &[ValueId]) {
        for guard in target.guards.iter().rev() {
            match guard {
                Node::Check { ty, specifier, .. } => {
                    let first = values.first().copied().unwrap_or_else(|| self.constant(Constant::NIL));
                    let (ty, known) = (self.function.intern_type(ty), self.function.intern_type(&Type::ANY));
                    let check = Op::Check(ty, known, Failure::Type(*specifier));
                    let check = self.append(check, Repr::None, &[first]);
                    if let Some(other) = self.checks.insert(std::ptr::from_ref(*guard), check) {
                        self.function.partial_checks.extend([other, check]);
                    }
                }
                Node::Assume(types, _) => values.iter().zip(types).for_each(|(&value, ty)| self.assume(value, ty)),
                _ => unreachable!("only checks and assumptions are guards"),
            }
        }
    }

    /// Ends the block by passing exactly these values to the target.
    fn deliver(&mut self, values: &[ValueId], target: &Target<'a>) {
        self.apply_guards(target, values);
        let nil = self.constant(Constant::NIL);
        match target.exit {
            Exit::Return if values.len() == 1 => {
                self.unbind_to(0);
                self.terminate(Op::Return, values, &[]);
            }
            Exit::Return | Exit::All(_) => {
                let first =
                    self.emit(Op::StoreValues, if values.is_empty() { std::slice::from_ref(&nil) } else { values });
                let count = self.integer(values.len());
                self.deliver_counted(first, count, &target.exit.into());
            }
            Exit::Values(label, count) => {
                let padded: Arguments = values.iter().copied().chain(std::iter::repeat(nil)).take(count).collect();
                self.jump(label, &padded);
            }
            Exit::Test(yes, no) => match *values.first().unwrap_or(&nil) {
                first if first == nil => self.jump(no, &[]),
                first if self.function.op(first) == Op::Constant(Constant::True) => self.jump(yes, &[]),
                first => self.branch(Test::Eq, &[first, nil], no, yes),
            },
        }
    }

    /// The same for `count` values, all but the first of which are in the buffer.
    fn deliver_counted(&mut self, first: ValueId, count: ValueId, target: &Target<'a>) {
        match target.exit {
            Exit::Return => {
                self.apply_guards(target, &[first]);
                self.unbind_to(0);
                self.terminate(Op::Return, &[first, count], &[]);
            }
            Exit::All(label) => {
                self.apply_guards(target, &[first]);
                let first = self.emit(Op::FirstValue, &[first, count]);
                self.jump(label, &[first, count]);
            }
            Exit::Values(_, wanted) => {
                let nil = funcl_rt::Value::NIL.bits();
                let rest = (1..wanted).map(|index| self.emit(Op::BufferOr(index as u32, nil), &[count]));
                let values: Arguments = std::iter::once(first).chain(rest).collect();
                self.deliver(&values, target);
            }
            Exit::Test(..) => self.deliver(&[first], target),
        }
    }
}
