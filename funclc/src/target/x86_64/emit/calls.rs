//! Entering, calling and leaving functions.

use dynasmrt::{DynasmApi, dynasm};
use funcl_abi::Stub;
use funcl_abi::{ObjectType, slot, tag};
use regalloc2::Function as _;

use super::assembler::{Alu, Size};
use super::block::Link;
use super::dynamic::buffer;
use super::instructions::entry_point;
use super::memory::object_word;
use super::{ARGUMENT_REGISTERS, Emitter, Reg};
use crate::middle::ast::{Constant, LiteralId};
use crate::middle::closures::BodyId;
use crate::middle::ir::{Callee, Op, Passing, ValueId};
use crate::target::Reference;
use crate::target::x86_64::operand::{Condition, Operand};
use funcl_abi::Routine;

impl Emitter<'_> {
    fn frame_bytes(&self) -> i32 {
        8 * self.frame_words as i32
    }

    fn open_frame(&mut self) {
        if self.frame_words > 0 {
            self.asm.alu(Alu::Sub, Reg::RSP, self.frame_bytes());
        }
    }

    /// Leaves the carry flag clear if there is a frame.
    fn close_frame(&mut self) {
        if self.frame_words > 0 {
            self.asm.alu(Alu::Add, Reg::RSP, self.frame_bytes());
        }
    }

    pub(super) fn prologue(&mut self) {
        if let Some(arity) = self.function.arity {
            let wrong = self.defer(|emitter| {
                emitter.open_frame();
                emitter.asm.call_stub(Stub::WrongCount);
            });
            let mut refuse = |count: u32, condition| {
                self.asm.sized_alu(Size::Double, Alu::Cmp, Reg::RAX.into(), u64::from(count).into());
                self.asm.jump_if(condition, wrong);
            };
            if arity.most == Some(arity.least) {
                refuse(arity.least, Condition::NotEqual);
            } else {
                if arity.least > 0 {
                    refuse(arity.least, Condition::Below);
                }
                arity.most.into_iter().for_each(|most| refuse(most, Condition::Above));
                let first = self.function.first_in_buffer.map_or(usize::MAX, |index| index as usize);
                let spilled = ARGUMENT_REGISTERS.into_iter().zip(0..).skip(first);
                spilled.for_each(|(register, index)| self.asm.mov(buffer(index), register));
            }
        }
        if self.unit.is_routine {
            self.asm.mov(buffer(0), Reg::R10);
            self.asm.mov(buffer(1), Reg::R11);
        }
        self.direct_entry = self.asm.position();
        self.open_frame();
        let program = &self.allocated.program;
        for (operand, &place) in
            program.inst_operands(self.inst).iter().zip(self.allocated.output.inst_allocs(self.inst))
        {
            match self.function.op(ValueId::from_u32(operand.vreg().vreg() as u32)) {
                Op::Closure => self.asm.mov(self.location(place), Reg::R10),
                Op::Argument(index) if self.unit.is_routine => {
                    self.asm.mov(self.location(place), [Reg::R10, Reg::R11][usize::from(index)]);
                }
                _ => {}
            }
        }
    }

    /// Puts the operands, the arguments and their count where the callee expects them.
    fn prepare_call(&mut self, callee: Callee, passing: Passing, args: &[Operand]) {
        match callee {
            Callee::Global(symbol) | Callee::SlowPath(symbol) | Callee::Replaced(symbol) | Callee::Keeping(symbol) => {
                let symbol = self.symbol(Reference::Constant(Constant::Literal(symbol)));
                self.asm.mov(Reg::R10, symbol);
            }
            Callee::Value { .. } | Callee::Direct { closure: true, .. } => self.asm.mov(Reg::R10, args[0]),
            Callee::Direct { closure: false, .. } => {}
            Callee::Guarded(_, body) => {
                self.asm.mov(Reg::R11, args[0]);
                self.entry_address(body);
            }
        }
        let args = &args[callee.operands()..];
        if let Passing::Fixed(count) = passing {
            let (general, floats) = args.split_at(ARGUMENT_REGISTERS.len().min(count as usize));
            ARGUMENT_REGISTERS.into_iter().zip(general).for_each(|(register, &it)| self.asm.mov(register, it));
            (0..).zip(floats).for_each(|(number, &float)| self.asm.mov(Operand::Xmm(Reg(number)), float));
            if !matches!(callee, Callee::Direct { .. } | Callee::Guarded(..) | Callee::Keeping(_)) {
                self.asm.mov(Reg::RAX, u64::from(count));
            }
        } else {
            self.asm.mov(Reg::RAX, args[0]);
            ARGUMENT_REGISTERS.into_iter().zip(0..).for_each(|(register, index)| self.asm.mov(register, buffer(index)));
        }
    }

    fn link(&mut self, body: BodyId, is_direct: bool) {
        self.links.push((self.asm.position(), Link { body, is_direct }));
        self.asm.push_i32(0);
    }

    /// Loads `r10` with the address of a body.
    pub(super) fn entry_address(&mut self, body: BodyId) {
        // lea r10, [rip + body]
        self.asm.extend([0x4C, 0x8D, 0x15]);
        self.link(body, false);
    }

    fn transfer(&mut self, callee: Callee, is_call: bool) {
        let mut resume = None;
        match callee {
            Callee::Global(_) | Callee::SlowPath(_) | Callee::Replaced(_) | Callee::Keeping(_) => {
                self.asm.transfer(is_call, object_word(Reg::R10, slot::symbol::ENTRY));
            }
            Callee::Value { is_function } => {
                if !is_function {
                    let (other, after) = self.detour(move |emitter| {
                        emitter.asm.transfer(is_call, entry_point(Stub::CallDesignator.index()));
                        if is_call {
                            emitter.safepoint();
                        }
                    });
                    resume = Some(after);
                    self.asm.test_tag(Reg::R10, tag::OBJECT);
                    self.asm.jump_if(Condition::NotEqual, other);
                    self.asm.cmp_byte(object_word(Reg::R10, 0), ObjectType::Function as u8);
                    self.asm.jump_if(Condition::NotEqual, other);
                }
                self.asm.transfer(is_call, object_word(Reg::R10, slot::function::ENTRY));
            }
            Callee::Direct { body, .. } => {
                self.asm.push(if is_call { 0xE8 } else { 0xE9 });
                self.link(body, true);
            }
            Callee::Guarded(stub, _) => self.asm.call_stub(stub),
        }
        resume.into_iter().for_each(|label| self.asm.bind(label));
    }

    pub(super) fn call(&mut self, callee: Callee, passing: Passing, args: &[Operand], wants_count: bool) {
        self.prepare_call(callee, passing, args);
        self.transfer(callee, true);
        self.safepoint();
        if wants_count {
            dynasm!(self.asm; .arch x64; mov r11d, 1; cmovnc edx, r11d);
        }
    }

    pub(super) fn keeping_call(&mut self, symbol: LiteralId, args: &[Operand], result: Reg, count: Option<Operand>) {
        (0..).zip(args).for_each(|(index, &argument)| self.asm.mov(buffer(index), argument));
        self.prepare_call(Callee::Keeping(symbol), Passing::Fixed(0), &[]);
        self.asm.mov(Reg::R11, args.len() as u64);
        self.call_collecting_stub(self.keeping_stub);
        self.asm.mov(result, Reg::R11);
        count.into_iter().for_each(|count| self.asm.mov(count, Reg::R10));
    }

    pub(super) fn routine(&mut self, routine: Routine, result: Reg, args: &[Operand]) {
        (0..).zip(args).skip(2).for_each(|(index, &argument)| self.asm.mov(buffer(index), argument));
        [Reg::R10, Reg::R11].into_iter().zip(args).for_each(|(register, &argument)| self.asm.mov(register, argument));
        self.asm.call_routine(routine);
        let (declined, done) = self.detour(move |emitter| emitter.slow_call(routine.name()));
        self.asm.jump_if(Condition::Below, declined);
        self.asm.bind(done);
        self.asm.mov(result, Reg::R11);
    }

    pub(super) fn tail_call(&mut self, callee: Callee, passing: Passing, args: &[Operand]) {
        self.prepare_call(callee, passing, args);
        self.close_frame();
        self.transfer(callee, false);
    }

    pub(super) fn return_values(&mut self, args: &[Operand]) {
        if self.unit.is_routine {
            return self.return_from_routine(args[0]);
        }
        self.asm.mov(if self.function.result.is_float() { Operand::Xmm(Reg(0)) } else { Reg::RAX.into() }, args[0]);
        self.close_frame();
        if let Some(&count) = args.get(1) {
            self.asm.mov(Reg::RDX, count);
            dynasm!(self.asm; .arch x64; stc);
        } else if self.frame_words == 0 {
            dynasm!(self.asm; .arch x64; clc);
        }
        dynasm!(self.asm; .arch x64; ret);
    }
}
