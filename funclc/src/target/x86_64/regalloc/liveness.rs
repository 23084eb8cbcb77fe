//! Which registers and stack slots hold live tagged values. It works on the allocated code, so it sees every copy.

use cranelift_entity::EntityRef;
use regalloc2::{Allocation, Block, Edit, Function as _, Inst, InstOrEdit, OperandKind, Output, RegClass};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Program;
use crate::middle::ast::IfUnbound;
use crate::middle::foreign::Foreign;
use crate::middle::ir::{Conversion, Function, Op, Repr, Test, ValueId};

const REGISTERS: usize = 16;

/// A bit for each general register, and then for each stack slot.
#[derive(Clone, PartialEq, Eq)]
pub struct Locations(SmallVec<[u64; 2]>);

impl Locations {
    pub fn registers(&self) -> u16 {
        self.0[0] as u16
    }

    pub fn slots(&self) -> Vec<u32> {
        let bits = (REGISTERS..64 * self.0.len()).filter(|bit| self.0[bit / 64] >> (bit % 64) & 1 == 1);
        bits.map(|bit| (bit - REGISTERS) as u32).collect()
    }

    pub(super) fn none(output: &Output) -> Locations {
        Locations(smallvec![0; (REGISTERS + output.num_spillslots).div_ceil(64)])
    }

    fn bit(location: Allocation) -> Option<usize> {
        match location.as_reg() {
            Some(register) => (register.class() == RegClass::Int).then(|| register.hw_enc()),
            None => Some(REGISTERS + location.as_stack()?.index()),
        }
    }

    pub(super) fn contains(&self, location: Allocation) -> bool {
        Locations::bit(location).is_some_and(|bit| self.0[bit / 64] >> (bit % 64) & 1 == 1)
    }

    /// Returns whether the location was in the set.
    pub(super) fn set(&mut self, location: Allocation, is_live: bool) -> bool {
        let Some(bit) = Locations::bit(location) else { return false };
        let (word, mask) = (&mut self.0[bit / 64], 1 << (bit % 64));
        let was_live = *word & mask != 0;
        *word = if is_live { *word | mask } else { *word & !mask };
        was_live
    }
}

fn can_collect(op: Op) -> bool {
    matches!(
        op,
        Op::Call(..)
            | Op::Foreign(Foreign::Call(_))
            | Op::Allocate(_)
            | Op::Poll
            | Op::Routine(_)
            | Op::Listify(_)
            | Op::Generic(..)
            | Op::GlobalFunction(_)
            | Op::Special { if_unbound: IfUnbound::Ask, .. }
            | Op::Convert(Conversion::BoxSigned | Conversion::BoxUnsigned | Conversion::BoxDouble)
            | Op::Branch(Test::Numbers(..))
    )
}

pub fn safepoints(function: &Function, program: &Program, output: &Output) -> FxHashMap<Inst, Locations> {
    let empty = Locations::none(output);
    let mut live_in = vec![empty.clone(); program.blocks.len()];
    let mut is_stale = vec![true; program.blocks.len()];
    let (mut safepoints, mut steps) = (FxHashMap::default(), Vec::new());
    while is_stale.contains(&true) {
        for (index, block) in program.blocks.iter().enumerate().rev() {
            if !std::mem::take(&mut is_stale[index]) {
                continue;
            }
            let mut live = empty.clone();
            for successor in &block.successors {
                live.0.iter_mut().zip(&live_in[successor.index()].0).for_each(|(word, other)| *word |= other);
            }
            steps.extend(output.block_insts_and_edits(program, Block::new(index)));
            while let Some(step) = steps.pop() {
                match step {
                    InstOrEdit::Edit(&Edit::Move { from, to }) if live.set(to, false) => _ = live.set(from, true),
                    InstOrEdit::Edit(_) => {}
                    InstOrEdit::Inst(inst) => pass(function, program, output, inst, &mut live, &mut safepoints),
                }
            }
            if live != live_in[index] {
                live_in[index] = live;
                block.predecessors.iter().for_each(|from| is_stale[from.index()] = true);
            }
        }
    }
    safepoints
}

/// Takes `live` from after an instruction to before it.
fn pass(
    function: &Function,
    program: &Program,
    output: &Output,
    inst: Inst,
    live: &mut Locations,
    safepoints: &mut FxHashMap<Inst, Locations>,
) {
    let operands = || program.inst_operands(inst).iter().zip(output.inst_allocs(inst));
    let op = program.insts[inst.index()].map(|value| function.op(value));
    for (_, &location) in operands().filter(|(operand, _)| operand.kind() == OperandKind::Def) {
        live.set(location, false);
    }
    // Only an allocation reads its arguments after the collector has run.
    let keeps_arguments = matches!(op, Some(Op::Allocate(_)));
    if op.is_some_and(can_collect) && !keeps_arguments {
        safepoints.insert(inst, live.clone());
    }
    for (operand, &location) in operands().filter(|(operand, _)| operand.kind() == OperandKind::Use) {
        if function.values[ValueId::new(operand.vreg().vreg())].repr == Repr::Tagged {
            live.set(location, true);
        }
    }
    if keeps_arguments {
        safepoints.insert(inst, live.clone());
    }
}
