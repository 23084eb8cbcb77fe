//! Calls of C functions, and loads and stores at any address.

use dynasmrt::{DynasmApi, dynasm};
use funcl_abi::Kind;
use funcl_abi::Stub;
use funcl_rt::target::Activity;
use funcl_rt::target::field;

use super::dynamic::buffer;
use super::{ARGUMENT_REGISTERS, Emitter, Reg};
use crate::middle::foreign::{Access, Destination, Foreign, Signature, scalar_repr};
use crate::middle::ir::{Address, Function, Op, Repr};
use crate::target::x86_64::operand::{Condition, Operand};

fn scalar(kind: Kind) -> Address {
    let signed = matches!(kind, Kind::S8 | Kind::S16 | Kind::S32);
    Address { offset: 0, scale: 0, bytes: (kind.element_bits() / 8) as u8, signed }
}

/// How to reach the scalar at a base and an offset, and the registers that this takes.
fn place(Access { kind, scale }: Access, operands: &[Operand]) -> (Address, &[Operand]) {
    match operands[1].small() {
        Some(offset) => (Address { offset: offset * i32::from(scale), ..scalar(kind) }, &operands[..1]),
        None => (Address { scale, ..scalar(kind) }, &operands[..2]),
    }
}

/// The frame tables for debuggers take it that a function without a frame pushes nothing, and a call of C does.
pub fn least_frame_words(function: &Function) -> u32 {
    function.values.values().any(|inst| matches!(inst.op, Op::Foreign(Foreign::Call(_)))).into()
}

impl Emitter<'_> {
    pub(super) fn foreign(&mut self, operation: Foreign, result: Reg, args: &[Operand]) {
        match operation {
            Foreign::Load(access) => {
                let (address, registers) = place(access, args);
                self.load(address, scalar_repr(access.kind), result, registers);
            }
            Foreign::Store(access) => {
                let (address, registers) = place(access, args);
                self.store(address, false, &[&args[2..], registers].concat());
            }
            Foreign::Call(signature) => self.foreign_call(signature, args),
            Foreign::Stack => self.asm.lea(result, Reg::THREAD.at(field::FOREIGN_STACK)),
            Foreign::SignedWord | Foreign::PointerWord => unreachable!("{operation:?} is gone after specialisation"),
        }
    }

    /// What `funcl_long_foreign_call` does, where no argument is on the stack. It pushes its own return address, from
    /// which the collector walks the stack meanwhile.
    fn call_c(&mut self) {
        const BYTES_TO_RETURN: i32 = 34;
        dynasm!(self.asm; .arch x64; ldmxcsr [r14 + field::C_FLOAT_MODE]);
        let start = self.asm.offset().0;
        dynasm!(self.asm; .arch x64
            ; lea r10, [rip + BYTES_TO_RETURN]
            ; push r10
            ; mov [DWORD r14 + field::EXIT_FRAME], rsp
            ; mov [DWORD r14 + field::ALLOCATION_POINTER], r15
            ; mov rbx, rsp
            ; and rsp, BYTE -16
            ; mov BYTE [DWORD r14 + field::ACTIVITY], Activity::Outside as i8
            ; call r11
        );
        debug_assert_eq!(self.asm.offset().0 - start, 7 + BYTES_TO_RETURN as usize);
        self.safepoint();
        let (rejoin, rejoined) = self.detour(|emitter| emitter.asm.call_stub(Stub::Rejoin));
        dynasm!(self.asm; .arch x64
            ; stmxcsr [r14 + field::LAST_FLOAT_MODE]
            ; ldmxcsr [r14 + field::LISP_FLOAT_MODE]
            ; mov rsp, rbx
            ; mov BYTE [r14 + field::ACTIVITY], Activity::Running as i8
            ; mov r10d, [r14 + field::LAST_FLOAT_MODE]
            ; xor r10d, [r14 + field::C_FLOAT_MODE]
            ; or r10d, [r14 + field::DUTIES]
        );
        self.asm.jump_if(Condition::NotEqual, rejoin);
        self.asm.bind(rejoined);
        dynasm!(self.asm; .arch x64; mov r15, [r14 + field::ALLOCATION_POINTER]; pop r10);
    }

    fn foreign_call(&mut self, signature: Signature, args: &[Operand]) {
        let operands = || args.iter().enumerate().map(|(index, &it)| (signature.destination(index), it));
        // The registers are filled last, since one that is to take a constant may still hold another operand.
        let mut stack_words = 0;
        for (destination, operand) in operands() {
            if let Destination::Stack(index) = destination {
                self.asm.mov(buffer(index), operand);
                stack_words += 1;
            }
        }
        for (destination, operand) in operands() {
            match destination {
                Destination::Callee => self.asm.mov(Reg::R11, operand),
                Destination::Integer(index) => self.asm.mov(ARGUMENT_REGISTERS[index], operand),
                Destination::Float(number) => self.asm.mov(Operand::Xmm(Reg(number)), operand),
                Destination::Stack(_) => {}
            }
        }
        self.asm.mov(Reg::RAX, u64::from(signature.floats));
        if stack_words == 0 {
            self.call_c();
        } else {
            self.asm.mov(Reg::R10, stack_words);
            self.call_collecting_stub(Stub::LongForeignCall);
        }
        if scalar_repr(signature.result) == Repr::Word {
            let Address { bytes, signed, .. } = scalar(signature.result);
            self.asm.load(bytes, signed, Reg::RAX, Reg::RAX.into());
        }
    }
}
