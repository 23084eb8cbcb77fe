//! Lays a function out, has `regalloc2` allocate its registers, and finds the values that the collector must see.

mod constraints;
mod liveness;
mod saves;
mod sightings;
mod stores;

use std::cell::RefCell;

use cranelift_entity::{EntityRef, SecondaryMap};
pub use liveness::Locations;
use regalloc2::{Algorithm, Block, Ctx, Inst, InstRange, Operand, PRegSet, RegClass, RegallocOptions, VReg};
use rustc_hash::FxHashMap;
pub use sightings::{Place, Sighting};

use crate::middle::ir::{BlockId, Callee, Function, Graph, Loops, Op, Test, ValueId};

/// The function as `regalloc2` sees it. Its operands are the arguments that are not constants, and then the results.
#[derive(Default)]
pub struct Program {
    /// The blocks in the order of their code.
    pub order: Vec<BlockId>,
    /// `None` is the entry, which defines the arguments.
    pub insts: Vec<Option<ValueId>>,
    blocks: Vec<ProgramBlock>,
    operands: Vec<Operand>,
    /// For each instruction, where its operands end, and what it overwrites.
    operand_ends: Vec<usize>,
    clobbers: Vec<PRegSet>,
    /// For each instruction that ends a block, whether it has successors.
    ends: Vec<Option<bool>>,
    value_count: usize,
}

struct ProgramBlock {
    insts: InstRange,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    params: Vec<VReg>,
    jump_args: Vec<VReg>,
    is_cold: bool,
}

pub struct Allocated {
    pub program: Program,
    pub output: regalloc2::Output,
    /// For each instruction at which the collector can run, where the live values are.
    pub safepoints: FxHashMap<Inst, Locations>,
    pub sightings: sightings::Sightings,
    pub saves: saves::Saves,
}

thread_local! {
    /// The allocator's tables, which cost more to make afresh than a small function costs to allocate.
    static CONTEXT: RefCell<Ctx> = RefCell::default();
}

/// `hastily` accepts more moves for less time.
pub fn allocate(function: &mut Function, hastily: bool) -> Allocated {
    let graph = Graph::new(function);
    graph.order.iter().for_each(|&block| constraints::load_constants(function, block));
    let program = Program::new(function, &graph);
    let algorithm = if hastily { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), verbose_log: false, algorithm };
    let machine = if function.is_routine { constraints::machine_for_routine() } else { constraints::machine() };
    let mut output = CONTEXT.with_borrow_mut(|context| {
        if let Err(error) = regalloc2::run_with_ctx(&program, &machine, &options, context) {
            panic!("register allocation failed: {error:?}\n{function}");
        }
        std::mem::take(&mut context.output)
    });
    if !hastily && output.num_spillslots > 0 {
        stores::drop_repeated_stores(&program, &mut output);
    }
    let mut safepoints = liveness::safepoints(function, &program, &output);
    let sightings = sightings::find(function, &program, &output, &mut safepoints);
    let saves = if function.is_routine { saves::Saves::of_routine(&program, &output) } else { Default::default() };
    Allocated { program, output, safepoints, sightings, saves }
}

fn vreg(function: &Function, value: ValueId) -> VReg {
    VReg::new(value.index(), if function.values[value].repr.is_float() { RegClass::Float } else { RegClass::Int })
}

/// The blocks that lead only to an error, or that a branch takes to call a slow path.
fn cold_blocks(function: &Function, graph: &Graph) -> SecondaryMap<BlockId, bool> {
    let mut cold: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    for &block in graph.order.iter().skip(1).rev() {
        cold[block] = match &function.blocks[block].targets[..] {
            [] => matches!(function.op(function.terminator(block)), Op::Trap(_) | Op::Decline),
            targets => targets.iter().all(|&target| cold[target]),
        };
    }
    for &block in &graph.order {
        let is_slow = |&it: &ValueId| matches!(function.op(it), Op::Call(callee, _) | Op::TailCall(callee @ Callee::Replaced(_), _) if callee.is_rare());
        let predecessors = &graph.predecessors[block];
        if let Op::Branch(Test::IsTraced(_)) = function.op(function.terminator(block)) {
            cold[function.blocks[block].targets[0]] = true;
        }
        cold[block] |= block != Function::ENTRY && predecessors.iter().all(|&from| cold[from])
            || predecessors.len() == 1 && function.blocks[block].insts.iter().any(is_slow);
    }
    cold
}

/// As in the source, but with each innermost loop in one piece, and the cold blocks last.
fn code_order(function: &Function, graph: &Graph, cold: &SecondaryMap<BlockId, bool>) -> Vec<BlockId> {
    let (loops, mut anchors) = (Loops::new(graph), SecondaryMap::<BlockId, Option<BlockId>>::new());
    for it in loops.0.iter().filter(|it| it.is_innermost && it.is_natural) {
        it.blocks.iter().for_each(|&block| anchors[block] = Some(it.head));
    }
    let place = |block: BlockId| (function.blocks[block].rank, graph.position[block]);
    let mut order = graph.order.clone();
    order.sort_by_cached_key(|&block| (cold[block], place(anchors[block].unwrap_or(block)), place(block)));
    order
}

impl Program {
    fn new(function: &Function, graph: &Graph) -> Program {
        let cold = cold_blocks(function, graph);
        let order = code_order(function, graph, &cold);
        let mut indices = SecondaryMap::with_default(Block::invalid());
        order.iter().enumerate().for_each(|(index, &block)| indices[block] = Block::new(index));
        let mut program = Program { value_count: function.values.len(), ..Program::default() };
        for &id in &order {
            let (block, start) = (&function.blocks[id], program.insts.len());
            if id == Function::ENTRY {
                constraints::entry_operands(function, &mut program.operands);
                program.push(None, PRegSet::empty());
            }
            for (index, &value) in block.insts.iter().enumerate() {
                let next = block.insts.get(index + 1).copied();
                let clobbers = constraints::operands(function, value, next, &mut program.operands);
                program.push(Some(value), clobbers);
            }
            *program.ends.last_mut().expect("a block has a terminator") = Some(!block.targets.is_empty());
            let last = &function.values[function.terminator(id)];
            let vregs = |values: &[ValueId]| values.iter().map(|&value| vreg(function, value)).collect();
            program.blocks.push(ProgramBlock {
                insts: InstRange::new(Inst::new(start), Inst::new(program.insts.len())),
                successors: block.targets.iter().map(|&target| indices[target]).collect(),
                predecessors: graph.predecessors[id].iter().map(|&from| indices[from]).collect(),
                params: vregs(&block.params),
                jump_args: if last.op == Op::Jump { vregs(&last.args) } else { Vec::new() },
                is_cold: cold[id],
            });
        }
        program.order = order;
        program
    }

    fn push(&mut self, value: Option<ValueId>, clobbers: PRegSet) {
        self.insts.push(value);
        self.operand_ends.push(self.operands.len());
        self.clobbers.push(clobbers);
        self.ends.push(None);
    }
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].insts
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.ends[inst.index()] == Some(false)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.ends[inst.index()] == Some(true)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].jump_args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        let start = inst.index().checked_sub(1).map_or(0, |previous| self.operand_ends[previous]);
        &self.operands[start..self.operand_ends[inst.index()]]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobbers[inst.index()]
    }

    fn num_vregs(&self) -> usize {
        self.value_count
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
