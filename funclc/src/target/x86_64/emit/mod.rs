//! From allocated SSA form to machine code. What rarely runs is put after the rest of its function.

mod arithmetic;
mod assembler;
mod block;
mod branches;
mod calls;
mod description;
mod dynamic;
mod floats;
mod foreign;
mod instructions;
mod kernels;
mod layout;
mod memory;
mod routines;
mod type_tests;

use assembler::{Assembler, Label, Position};
pub use block::CodeBlock;
use cranelift_entity::EntityRef;
use dynasmrt::{DynasmApi, dynasm};
use funcl_abi::Stub;
use funcl_abi::Trap;
use funcl_fco::Target;
use funcl_rt::Value;
use funcl_rt::target::RECORD_WORDS;
use regalloc2::{Allocation, Inst, PRegSet, RegClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::middle::ast::{Constant, LiteralKind, Unit};
use crate::middle::closures::Body;
use crate::middle::ir::{Callee, Function, Op, Repr, ValueId};
use crate::middle::types::Range;
use crate::target::Reference;
use crate::target::x86_64::operand::{ARGUMENT_REGISTERS, Memory, Operand, Reg};
use crate::target::x86_64::regalloc::{Allocated, Locations};

type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>)>;

struct Emitter<'a> {
    unit: &'a Unit,
    function: &'a Function,
    allocated: &'a Allocated,
    code: &'a mut CodeBlock,
    asm: Assembler,
    /// The instruction that is being emitted.
    inst: Inst,
    frame_words: u32,
    /// The stub that keeps the registers that the function uses.
    keeping_stub: Stub,
    deferred: Vec<(Label, Inst, Deferred<'a>)>,
    traps: FxHashMap<(u32, Option<Operand>, Option<Inst>), Label>,
    /// Where a routine declines, for each set of registers that it has to restore.
    declines: Vec<(PRegSet, Label)>,
    marks: description::Marks,
    safepoints: Vec<(Position, &'a Locations)>,
    /// Displacements to other functions of the block.
    links: Vec<(Position, block::Link)>,
    /// Where callers that pass the right count enter.
    direct_entry: Position,
}

/// Adds a function to the block.
pub fn emit(unit: &Unit, function: &Function, allocated: &Allocated, body: &Body, code: &mut CodeBlock) {
    let asm = Assembler::default();
    let has_floats = function.values.values().any(|inst| inst.repr.is_float());
    let mut emitter = Emitter {
        unit,
        function,
        allocated,
        code,
        inst: Inst::new(0),
        frame_words: (if unit.is_routine { 0 } else { allocated.output.num_spillslots as u32 }
            + RECORD_WORDS as u32 * function.binding_records)
            .max(foreign::least_frame_words(function)),
        keeping_stub: if has_floats { Stub::SlowCall } else { Stub::SlowCallWithoutFloats },
        deferred: Vec::new(),
        traps: FxHashMap::default(),
        declines: Vec::new(),
        marks: description::Marks::default(),
        safepoints: Vec::new(),
        links: Vec::new(),
        direct_entry: asm.position(),
        asm,
    };
    emitter.mark_entry(body.position);
    emitter.blocks();
    while !emitter.deferred.is_empty() {
        for (label, inst, emit) in std::mem::take(&mut emitter.deferred) {
            emitter.asm.bind(label);
            emitter.start_instruction(inst);
            emit(&mut emitter);
        }
    }
    // A return address must lie inside its function.
    dynasm!(emitter.asm; .arch x64; int3);
    emitter.finish(body);
}

impl<'a> Emitter<'a> {
    fn start_instruction(&mut self, inst: Inst) {
        self.inst = inst;
        self.mark_start();
    }

    fn instruction(&mut self, value: ValueId, targets: &[Label], next: Option<Label>) {
        let inst = &self.function.values[value];
        if matches!(inst.op, Op::Argument(_) | Op::ArgumentCount | Op::Closure | Op::ValueCount) {
            return;
        }
        let (allocations, is_routine) = (self.allocated.output.inst_allocs(self.inst), self.unit.is_routine);
        let mut locations = allocations.iter().map(|&it| location(it, is_routine));
        let operand = |&argument: &ValueId| match self.function.op(argument) {
            Op::Constant(constant) => self.constant(constant),
            Op::Raw(bits) => Operand::Bits(bits),
            Op::Function(body) => Operand::Memory(Memory::Absolute(Target::Function(body.index() as u32))),
            _ => locations.next().expect("each argument has a location"),
        };
        let args: SmallVec<[Operand; 6]> = inst.args.iter().map(operand).collect();
        let result = locations.next().map_or(Reg::R11, Operand::reg);
        let source_repr = inst.args.first().map_or(inst.repr, |&first| self.function.values[first].repr);
        match inst.op {
            Op::Copy if inst.repr.is_float() => {
                self.asm.mov(Operand::Xmm(result), args[0]);
            }
            Op::Keep => {}
            Op::Copy => self.asm.mov(result, args[0]),
            Op::Check(ty, known, failure) => self.check(args[0].reg(), ty, known, failure),
            Op::Call(Callee::Keeping(symbol), _) => self.keeping_call(symbol, &args, result, locations.next()),
            Op::Math(function) => {
                (0..).zip(&args).for_each(|(index, &argument)| self.asm.mov(Operand::Xmm(Reg(index)), argument));
                self.asm.mov(Reg::R11, function as u64);
                self.asm.call_stub(Stub::Math);
            }
            Op::Routine(routine) => self.routine(routine, result, &args),
            Op::Select(test) => self.select(test, source_repr, result, &args),
            Op::Switch(table) => self.switch(&self.function.tables[table], args[0].reg(), targets),
            Op::TrailingZeros => self.trailing_zeros(result, args[0]),
            Op::Call(callee, passing) => self.call(callee, passing, &args, locations.next().is_some()),
            Op::TailCall(callee, passing) => self.tail_call(callee, passing, &args),
            Op::Return => self.return_values(&args),
            Op::Branch(test) => self.branch(test, source_repr, &args, [targets[0], targets[1]], next),
            Op::Trap(Trap::Unreachable) if self.follows_call() => dynasm!(self.asm; .arch x64; int3),
            Op::Trap(trap) => {
                self.raise(trap.descriptor(args.first().map_or(0, |it| it.reg().0), 0), args.get(1).copied());
            }
            Op::Binary(op) => self.binary(op, result, args[0].reg(), args[1]),
            Op::Shift { signed } => self.shift_either_way(signed, result, args[0].reg(), args[1]),
            Op::Divide(division) => self.divide(division, args[0].reg(), args[1]),
            Op::MultiplyHigh => self.multiply_high(args[0].reg(), args[1]),
            Op::AddBelow => self.add_below(result, args[1].reg(), args[2]),
            Op::DivideWide => self.divide_wide(&args),
            Op::AllocateWords => self.allocate_words(result, args[0]),
            Op::SetScalar(index) => self.asm.mov(kernels::scalar(index), args[0]),
            Op::Kernel(id) => self.kernel(&self.function.kernels[id], result, &args),
            Op::KernelFold(_, number) if inst.repr == Repr::Word => self.asm.mov(result, kernels::scalar(number)),
            Op::KernelFold(_, number) => self.asm.mov(Operand::Xmm(result), kernels::scalar(number)),
            Op::Decline => self.decline(),
            Op::Population => self.population(result, args[0].reg()),
            Op::WordLength => self.word_length(result, args[0]),
            Op::Generic(generic, known) => self.generic(generic.primitive, known, result, &args),
            Op::Float(op) => self.float(op, inst.repr, result, &args),
            Op::Convert(conversion) => self.convert(conversion, source_repr, inst.repr, result, args[0]),
            Op::Load { address, .. } => self.load(address, inst.repr, result, &args),
            Op::Store { address, barrier } => self.store(address, barrier, &args),
            Op::CompareAndSwap { address, barrier } => self.compare_and_swap(address, barrier, &args),
            Op::Allocate(object) => self.allocate(object, result, &args),
            Op::ListPart { slot, checked } => self.list_part(slot, checked, result, args[0].reg()),
            Op::Record => self.record(result, args[0].reg()),
            Op::StringCode => self.string_code(result, args[0].reg(), args[1].reg()),
            Op::SetStringElement => self.set_string_element(args[0].reg(), args[1].reg(), args[2].reg()),
            Op::CheckIndex(known) => self.check_index(known, args[0].reg(), args[1].reg(), args[2]),
            Op::Foreign(operation) => self.foreign(operation, result, &args),
            op => self.thread_operation(op, result, &args),
        }
    }

    /// Only a library function, or one in unsafe code, is trusted never to return.
    fn follows_call(&self) -> bool {
        let previous = self.allocated.program.insts[self.inst.index() - 1];
        previous
            .is_some_and(|value| matches!(self.function.op(value), Op::Call(Callee::Global(_) | Callee::Keeping(_), _)))
    }

    fn jump_unless_next(&mut self, target: Label, next: Option<Label>) {
        if next != Some(target) {
            self.asm.jump(target);
        }
    }

    fn symbol(&mut self, reference: Reference) -> Operand {
        Operand::Relocated(Target::Callee(self.code.reference(reference)))
    }

    fn constant(&mut self, constant: Constant) -> Operand {
        if let Some(bits) = immediate_bits(constant) {
            return Operand::Bits(bits);
        }
        let kind = match constant {
            Constant::True => LiteralKind::Symbol,
            Constant::Literal(literal) => self.unit.literals[literal].kind,
            _ => LiteralKind::Object,
        };
        let id = self.code.reference(Reference::Constant(constant));
        match kind {
            LiteralKind::Symbol => Operand::Relocated(Target::Symbol(id)),
            LiteralKind::Layout => Operand::Relocated(Target::Layout(id)),
            LiteralKind::Object => Operand::Memory(Memory::Absolute(Target::Cell(id))),
        }
    }

    /// The label of code that is emitted after the function's blocks.
    fn defer(&mut self, emit: impl FnOnce(&mut Emitter<'a>) + 'static) -> Label {
        let label = self.asm.label();
        self.deferred.push((label, self.inst, Box::new(emit)));
        label
    }

    /// The same for code that then goes on at the second label, which the caller binds.
    fn detour(&mut self, emit: impl FnOnce(&mut Emitter<'a>) + 'static) -> (Label, Label) {
        let resume = self.asm.label();
        let start = self.defer(move |emitter| {
            emit(emitter);
            emitter.asm.jump(resume);
        });
        (start, resume)
    }

    /// The label of code that reports a failed check. Checks share it where the code does not describe itself.
    fn trap(&mut self, trap: Trap, [first, second]: [Reg; 2], datum: Option<Operand>) -> Label {
        if self.unit.is_routine {
            return self.declining();
        }
        let descriptor = trap.descriptor(first.0, second.0);
        let key = (descriptor, datum, self.unit.notes.as_ref().map(|_| self.inst));
        if let Some(&label) = self.traps.get(&key) {
            return label;
        }
        let label = self.defer(move |emitter| emitter.raise(descriptor, datum));
        self.traps.insert(key, label);
        label
    }

    fn raise(&mut self, descriptor: u32, datum: Option<Operand>) {
        if self.unit.is_routine {
            return self.decline();
        }
        datum.into_iter().for_each(|datum| self.asm.mov(Reg::R10, datum));
        match u8::try_from(descriptor) {
            Ok(byte) if Trap::of_descriptor(byte) != Trap::Index => dynasm!(self.asm; .arch x64; mov r11b, byte as i8),
            _ => self.asm.mov(Reg::R11, u64::from(descriptor)),
        }
        self.asm.call_stub(Stub::Trap);
        // It never returns, so only what a debugger shows is live.
        self.safepoints.extend(self.allocated.safepoints.get(&self.inst).map(|live| (self.asm.position(), live)));
        self.mark_call();
    }

    /// Notes that the call just emitted may collect.
    fn safepoint(&mut self) {
        self.safepoints.push((self.asm.position(), &self.allocated.safepoints[&self.inst]));
        self.mark_call();
    }

    fn call_collecting_stub(&mut self, stub: Stub) {
        if self.unit.is_routine {
            return self.decline();
        }
        self.asm.call_stub(stub);
        self.safepoint();
    }

    fn location(&self, allocation: Allocation) -> Operand {
        location(allocation, self.unit.is_routine)
    }

    fn float_scratch(&self) -> Reg {
        assert!(!self.unit.is_routine, "a routine has no float register to spare");
        Reg::XMM15
    }
}

fn immediate_bits(constant: Constant) -> Option<u64> {
    match constant {
        Constant::Immediate(bits) => Some(bits),
        Constant::Integer(number) if Range::FIXNUM.contains(number) => Some(Value::fixnum(number as i64).bits()),
        Constant::Double(bits) => Value::immediate_double(f64::from_bits(bits)).map(Value::bits),
        _ => None,
    }
}

fn location(allocation: Allocation, is_routine: bool) -> Operand {
    match (allocation.as_reg(), allocation.as_stack().map(|slot| slot.index())) {
        (Some(register), _) if register.class() == RegClass::Int => Operand::Reg(Reg(register.hw_enc() as u8)),
        (Some(register), _) => Operand::Xmm(Reg(register.hw_enc() as u8)),
        (_, Some(index)) if is_routine => routines::spill_slot(index),
        (_, index) => Reg::RSP.at(8 * index.expect("an operand has a location") as i32),
    }
}
