//! Where each operation needs its arguments and leaves its result.

use regalloc2::{MachineEnv, Operand, PReg, PRegSet, RegClass};

use super::vreg;
use crate::middle::ast::Primitive;
use crate::middle::foreign::{Destination, Foreign};
use crate::middle::ir::{Binary, BlockId, Callee, Function, Inst, Op, Passing, Test, ValueId};
use crate::target::x86_64::operand::{ARGUMENT_REGISTERS, Reg, vector_register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Register,
    /// A register that the instruction does not write.
    LateRegister,
    /// These four take a constant as it is.
    RegisterOrConstant,
    Fixed(Reg),
    FixedFloat(u8),
    Anywhere,
}

fn general(register: Reg) -> PReg {
    PReg::new(register.0.into(), RegClass::Int)
}

fn float(number: u8) -> PReg {
    PReg::new(number.into(), RegClass::Float)
}

fn set_of(registers: &[Reg]) -> PRegSet {
    registers.iter().fold(PRegSet::empty(), |set, &register| set.with(general(register)))
}

fn floats() -> PRegSet {
    (0..Reg::XMM14.0).fold(PRegSet::empty(), |set, number| set.with(float(number)))
}

const ALLOCATABLE: [Reg; 11] =
    [Reg::RAX, Reg::RCX, Reg::RDX, Reg::RBX, Reg::RBP, Reg::RSI, Reg::RDI, Reg::R8, Reg::R9, Reg::R12, Reg::R13];

/// Moves may pass through it, and any instruction may overwrite it.
pub fn is_scratch(register: PReg) -> bool {
    [general(Reg::R11), float(Reg::XMM14.0)].contains(&register)
}

pub fn allocatable() -> PRegSet {
    set_of(&ALLOCATABLE) | floats()
}

/// A routine has to save every register but two float ones, so it keeps to few.
pub fn machine_for_routine() -> MachineEnv {
    let free_floats = PRegSet::empty().with(float(Reg::XMM14.0)).with(float(Reg::XMM15.0));
    MachineEnv {
        preferred_regs_by_class: [set_of(&ALLOCATABLE[..2]), free_floats, PRegSet::empty()],
        non_preferred_regs_by_class: [set_of(&ALLOCATABLE[2..]), floats(), PRegSet::empty()],
        scratch_by_class: [Some(general(Reg::R11)), None, None],
        fixed_stack_slots: Vec::new(),
    }
}

pub fn machine() -> MachineEnv {
    MachineEnv {
        preferred_regs_by_class: [set_of(&ALLOCATABLE), floats(), PRegSet::empty()],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [Some(general(Reg::R11)), Some(float(Reg::XMM14.0)), None],
        fixed_stack_slots: Vec::new(),
    }
}

/// Whether it works in `rax` and `rdx`.
fn is_wide(op: Op) -> bool {
    use Primitive::{FloorQuotient, Mod, Rem, TruncateQuotient};
    match op {
        Op::Generic(generic, _) => matches!(generic.primitive, Mod | Rem | FloorQuotient | TruncateQuotient),
        op => matches!(op, Op::Divide(_) | Op::MultiplyHigh | Op::DivideWide),
    }
}

fn need(function: &Function, inst: &Inst, index: usize) -> Need {
    let is_constant = function.op(inst.args[index]).is_constant();
    let is_float = |&it: &ValueId| function.values[it].repr.is_float();
    match (inst.op, index) {
        (Op::Call(Callee::Keeping(_), _) | Op::Routine(_), _) | (Op::Select(_), 2..) | (Op::Trap(_), 1) => {
            Need::Anywhere
        }
        (Op::Keep | Op::SetScalar(_), _) => Need::Anywhere,
        (Op::Kernel(_), 1..) => Need::LateRegister,
        (Op::DivideWide, 0) => Need::Fixed(Reg::RDX),
        (Op::DivideWide, 1) => Need::Fixed(Reg::RAX),
        (Op::AddBelow, 2) | (Op::AllocateWords, _) => Need::RegisterOrConstant,
        (Op::Math(_), index) => Need::FixedFloat(index as _),
        (Op::Binary(Binary::SetBit | Binary::ClearBit), _) => Need::Register,
        (Op::Branch(Test::NoCommonBits) | Op::Select(Test::NoCommonBits), 1) => Need::RegisterOrConstant,
        (Op::Select(Test::Signed(_) | Test::Unsigned(_)), _) => Need::RegisterOrConstant,
        (Op::Call(callee, passing) | Op::TailCall(callee, passing), _) => match index.checked_sub(callee.operands()) {
            None => Need::Anywhere,
            Some(_) if passing == Passing::Spread => Need::Fixed(Reg::RAX),
            Some(_) if is_float(&inst.args[index]) => {
                Need::FixedFloat(inst.args[..index].iter().filter(|it| is_float(it)).count() as u8)
            }
            Some(position) => Need::Fixed(ARGUMENT_REGISTERS[position]),
        },
        (Op::Foreign(Foreign::Call(signature)), _) => match signature.destination(index) {
            Destination::Integer(position) => Need::Fixed(ARGUMENT_REGISTERS[position]),
            Destination::Float(number) => Need::FixedFloat(number),
            Destination::Callee | Destination::Stack(_) => Need::Anywhere,
        },
        (Op::Foreign(_), 1) if matches!(function.op(inst.args[1]), Op::Raw(0..0x1000_0000)) => Need::RegisterOrConstant,
        (Op::Return, 0) if function.is_routine => Need::Anywhere,
        (Op::Return, 0) if function.result.is_float() => Need::FixedFloat(0),
        (Op::Return | Op::Leave(_), 0) => Need::Fixed(Reg::RAX),
        (Op::Return | Op::Leave(_), 1) => Need::Fixed(Reg::RDX),
        (Op::Leave(_) | Op::Copy | Op::SetBuffer(_) | Op::Allocate(_) | Op::Spread(_) | Op::Listify(_), _) => {
            Need::Anywhere
        }
        (op, 1) if is_wide(op) && is_constant => Need::RegisterOrConstant,
        (op, _) if is_wide(op) => Need::LateRegister,
        (Op::Binary(Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightSigned) | Op::Shift { .. }, 1) => {
            Need::Fixed(Reg::RCX)
        }
        (Op::Binary(_) | Op::Generic(..) | Op::Float(_), 1) | (Op::CheckIndex(_), 2) => Need::RegisterOrConstant,
        (Op::Branch(Test::Signed(_) | Test::Unsigned(_) | Test::Floats(_) | Test::Numbers(..)), _) => {
            Need::RegisterOrConstant
        }
        (Op::CompareAndSwap { .. }, 0) => Need::Fixed(Reg::RAX),
        (Op::CompareAndSwap { .. }, _) => Need::LateRegister,
        (Op::Store { .. } | Op::Bind(..), 0) => Need::RegisterOrConstant,
        _ => Need::Register,
    }
}

/// Copies the constants that an instruction cannot take as they are, just before it.
pub fn load_constants(function: &mut Function, block: BlockId) {
    for value in std::mem::take(&mut function.blocks[block].insts) {
        for index in 0..function.values[value].args.len() {
            let argument = function.values[value].args[index];
            if function.op(argument).is_constant()
                && matches!(need(function, &function.values[value], index), Need::Register | Need::LateRegister)
            {
                let copy = function.append(block, Op::Copy, function.values[argument].repr, &[argument]);
                function.values[value].args[index] = copy;
            }
        }
        function.blocks[block].insts.push(value);
    }
}

pub fn entry_operands(function: &Function, operands: &mut Vec<Operand>) {
    operands.extend(function.blocks[Function::ENTRY].insts.iter().filter_map(|&value| match function.op(value) {
        Op::Argument(_) if function.is_routine => Some(Operand::reg_def(vreg(function, value))),
        Op::Argument(index) if function.values[value].repr.is_float() => {
            Some(Operand::reg_fixed_def(vreg(function, value), float(index)))
        }
        Op::Argument(index) => {
            Some(Operand::reg_fixed_def(vreg(function, value), general(ARGUMENT_REGISTERS[usize::from(index)])))
        }
        Op::ArgumentCount => Some(Operand::reg_fixed_def(vreg(function, value), general(Reg::RAX))),
        Op::Closure => Some(Operand::reg_def(vreg(function, value))),
        _ => None,
    }));
}

/// Adds the operands of an instruction, and returns the other registers that it overwrites.
pub fn operands(function: &Function, value: ValueId, next: Option<ValueId>, operands: &mut Vec<Operand>) -> PRegSet {
    let inst = &function.values[value];
    if matches!(inst.op, Op::Jump | Op::Argument(_) | Op::ArgumentCount | Op::Closure | Op::ValueCount) {
        return PRegSet::empty();
    }
    for (index, &argument) in inst.args.iter().enumerate().filter(|&(_, &it)| !function.op(it).is_constant()) {
        let argument = vreg(function, argument);
        operands.push(match need(function, inst, index) {
            Need::Register | Need::RegisterOrConstant => Operand::reg_use(argument),
            Need::LateRegister => Operand::reg_use_at_end(argument),
            Need::Fixed(register) => Operand::reg_fixed_use(argument, general(register)),
            Need::FixedFloat(number) => Operand::reg_fixed_use(argument, float(number)),
            Need::Anywhere => Operand::any_use(argument),
        });
    }
    let (result, mut clobbers) = (vreg(function, value), PRegSet::empty());
    match inst.op {
        _ if inst.repr == crate::middle::ir::Repr::None => {}
        Op::Call(Callee::Keeping(_), _) => {
            operands.push(Operand::reg_def(result));
            let count = next.filter(|&next| function.op(next) == Op::ValueCount);
            operands.extend(count.map(|count| Operand::reg_def(vreg(function, count))));
        }
        Op::Call(..) | Op::Foreign(Foreign::Call(_)) => {
            let register = if result.class() == RegClass::Float { float(0) } else { general(Reg::RAX) };
            clobbers = allocatable();
            clobbers.remove(register);
            operands.push(Operand::reg_fixed_def(result, register));
            if let Some(count) = next.filter(|&next| function.op(next) == Op::ValueCount) {
                operands.push(Operand::reg_fixed_def(vreg(function, count), general(Reg::RDX)));
                clobbers.remove(general(Reg::RDX));
            }
        }
        Op::Kernel(id) => {
            let vectors = (0..function.kernels[id].slots()).map(|slot| float(vector_register(slot).0));
            clobbers = vectors.fold(clobbers, PRegSet::with) & floats();
            operands.push(Operand::reg_reuse_def(result, 0));
        }
        Op::Math(_) => {
            clobbers = set_of(&ARGUMENT_REGISTERS).with(general(Reg::RAX));
            clobbers.union_from(floats());
            clobbers.remove(float(0));
            operands.push(Operand::reg_fixed_def(result, float(0)));
        }
        op if is_wide(op) => {
            clobbers = set_of(&[Reg::RDX]);
            operands.push(Operand::reg_fixed_def(result, general(Reg::RAX)));
        }
        Op::CompareAndSwap { .. } => operands.push(Operand::reg_fixed_def(result, general(Reg::RAX))),
        Op::Binary(Binary::Add) => operands.push(Operand::reg_def(result)),
        Op::Binary(_) | Op::Float(_) | Op::AddBelow => operands.push(Operand::reg_reuse_def(result, 0)),
        _ => operands.push(Operand::reg_def(result)),
    }
    clobbers
}
