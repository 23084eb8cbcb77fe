//! The SSA form. Lowering writes it with Lisp's operations, and specialisation rewrites it with the machine's.
//!
//! Every instruction is a value. A block ends in its one terminator. Only a `Jump` passes arguments, and the targets
//! of a `Branch` or a `Switch` have no other predecessor. Constants belong to no block.

mod graph;
pub mod kernel;
mod loops;
mod op;
#[cfg(test)]
mod parse;
mod print;
mod reaching;
mod scopes;
mod verify;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
pub use funcl_fco::Arity;
pub use graph::{Graph, Visit};
use indexmap::IndexSet;
pub use loops::{Loop, Loops};
pub use op::*;
pub use reaching::Reaching;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
pub use scopes::{Entry, Holder, Holders, Origin, ScopeId, Scopes};
use smallvec::SmallVec;

use crate::middle::ast::Constant;
pub use crate::middle::effect::Effect;
pub use crate::middle::repr::Repr;
use crate::middle::types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(transparent)]
pub struct TypeId(u32);
entity_impl!(TypeId, "t");

#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(transparent)]
pub struct TableId(u32);
entity_impl!(TableId, "table");

#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(transparent)]
pub struct KernelId(u32);
entity_impl!(KernelId, "kernel");

/// Which of a block's targets a `Switch` takes for each key from `low` on. Any other value takes the first.
#[derive(Clone)]
pub struct JumpTable {
    pub low: u64,
    /// How many low bits all the keys share.
    pub tag_bits: u8,
    pub entries: Vec<u32>,
}

pub type Arguments = SmallVec<[ValueId; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub repr: Repr,
    pub args: Arguments,
}

/// A test of values, and the outcome that is wanted of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Condition {
    pub test: Test,
    pub args: Arguments,
    pub holds: bool,
}

impl Condition {
    pub fn new(test: Test, args: &[ValueId], holds: bool) -> Condition {
        Condition { test, args: SmallVec::from_slice(args), holds }
    }

    pub fn compare(comparison: Comparison, left: ValueId, right: ValueId) -> Condition {
        Condition::new(Test::Numbers(comparison, [Fixnum::Perhaps; 2]), &[left, right], true)
    }
}

#[derive(Clone, Default)]
pub struct Block {
    pub params: Vec<ValueId>,
    pub insts: Vec<ValueId>,
    /// For a `Branch`, where it goes if the test holds and where if not.
    pub targets: SmallVec<[BlockId; 2]>,
    /// Blocks are laid out by rank, which follows the source.
    pub rank: u32,
}

#[derive(Clone, Default)]
pub struct Function {
    pub phase: Phase,
    pub values: PrimaryMap<ValueId, Inst>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Whether it is called as a routine.
    pub is_routine: bool,
    /// `None` if all its callers are known.
    pub arity: Option<Arity>,
    /// If it takes any number of arguments, the index from which they are all in the buffer on entry.
    pub first_in_buffer: Option<u32>,
    /// How it returns its first value.
    pub result: Repr,
    pub tables: PrimaryMap<TableId, JumpTable>,
    pub kernels: PrimaryMap<KernelId, kernel::Kernel>,
    /// How many records of special bindings its frame holds.
    pub binding_records: u32,
    /// The form that each instruction comes from. One that has none counts as part of the code before it.
    pub origins: SecondaryMap<ValueId, Origin>,
    /// The origin that [`Function::add`] gives.
    pub origin: Origin,
    pub scopes: Scopes,
    /// The checks that lowering has made for one branch of a form that has several.
    pub partial_checks: FxHashSet<ValueId>,
    types: IndexSet<Type, FxBuildHasher>,
    constants: FxHashMap<(Op, Repr), ValueId>,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn add(&mut self, op: Op, repr: Repr, args: &[ValueId]) -> ValueId {
        let value = self.values.push(Inst { op, repr, args: SmallVec::from_slice(args) });
        if self.origin != Origin::default() {
            self.origins[value] = self.origin;
        }
        value
    }

    pub fn append(&mut self, block: BlockId, op: Op, repr: Repr, args: &[ValueId]) -> ValueId {
        let value = self.add(op, repr, args);
        self.blocks[block].insts.push(value);
        value
    }

    /// The one value of an operation that belongs to no block.
    pub fn floating(&mut self, op: Op, repr: Repr) -> ValueId {
        let values = &mut self.values;
        *self.constants.entry((op, repr)).or_insert_with(|| values.push(Inst { op, repr, args: SmallVec::new() }))
    }

    pub fn constant(&mut self, constant: Constant) -> ValueId {
        self.floating(Op::Constant(constant), Repr::Tagged)
    }

    pub fn op(&self, value: ValueId) -> Op {
        self.values[value].op
    }

    pub fn terminator(&self, block: BlockId) -> ValueId {
        *self.blocks[block].insts.last().expect("a block has a terminator")
    }

    pub fn replace_terminator(&mut self, block: BlockId, op: Op, args: &[ValueId], targets: &[BlockId]) {
        let last = self.terminator(block);
        self.values[last] = Inst { op, repr: Repr::None, args: SmallVec::from_slice(args) };
        self.blocks[block].targets = SmallVec::from_slice(targets);
    }

    /// Puts an empty block on one edge of a branch, so that others may jump to its target.
    pub fn split_edge(&mut self, block: BlockId, side: usize) {
        let target = self.blocks[block].targets[side];
        let (targets, rank) = (SmallVec::from_slice(&[target]), self.blocks[block].rank);
        let edge = self.blocks.push(Block { targets, rank, ..Block::default() });
        self.append(edge, Op::Jump, Repr::None, &[]);
        self.blocks[block].targets[side] = edge;
    }

    /// An empty block that is laid out with another.
    pub fn add_block_beside(&mut self, other: BlockId) -> BlockId {
        self.blocks.push(Block { rank: self.blocks[other].rank, ..Block::default() })
    }

    /// A new parameter of a block, which may hold any value.
    pub fn add_param(&mut self, block: BlockId) -> ValueId {
        let any = Op::Param(self.intern_type(&Type::ANY));
        let param = self.add(any, Repr::Tagged, &[]);
        self.blocks[block].params.push(param);
        param
    }

    pub fn append_jump(&mut self, block: BlockId, target: BlockId, args: &[ValueId]) {
        self.append(block, Op::Jump, Repr::None, args);
        self.blocks[block].targets.push(target);
    }

    /// Ends a block with a test, and returns the block in which it has had the wanted outcome. Any other leads to a
    /// jump to `otherwise` with those arguments.
    pub fn require(&mut self, block: BlockId, condition: &Condition, otherwise: BlockId, args: &[ValueId]) -> BlockId {
        let (passed, failed) = (self.add_block_beside(block), self.add_block_beside(otherwise));
        self.append(block, Op::Branch(condition.test), Repr::None, &condition.args);
        self.blocks[block].targets = if condition.holds { [passed, failed] } else { [failed, passed] }.into();
        self.append_jump(failed, otherwise, args);
        passed
    }

    /// The test for a type.
    pub fn is(&mut self, value: ValueId, ty: &Type) -> Condition {
        Condition::new(Test::Is(self.intern_type(ty), self.intern_type(&Type::ANY)), &[value], true)
    }

    pub fn integer(&self, value: ValueId) -> Option<i128> {
        if let Op::Constant(Constant::Integer(number)) = self.op(value) { Some(number) } else { None }
    }

    pub fn intern_type(&mut self, ty: &Type) -> TypeId {
        TypeId(self.types.insert_full(*ty).0 as u32)
    }

    pub fn ty(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }

    /// A function of the next phase with the same entry, types, scopes and block ids, and no instructions.
    pub fn empty_copy(&self) -> Function {
        Function {
            phase: Phase::Machine,
            blocks: self.blocks.values().map(|block| Block { rank: block.rank, ..Block::default() }).collect(),
            arity: self.arity,
            result: self.result,
            first_in_buffer: self.first_in_buffer,
            binding_records: self.binding_records,
            types: self.types.clone(),
            kernels: self.kernels.clone(),
            scopes: self.scopes.clone(),
            ..Function::default()
        }
    }
}
