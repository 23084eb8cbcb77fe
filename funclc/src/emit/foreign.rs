//! Calls of C functions, and loads and stores at any address.

use funcl_rt::layout::Kind;
use funcl_rt::machine::stubs::Stub;
use funcl_rt::machine::thread::field;

use super::dynamic::buffer;
use super::operand::Operand;
use super::{ARGUMENT_REGISTERS, Emitter, Reg};
use crate::foreign::{Destination, Foreign, Signature, scalar_repr};
use crate::ir::{Address, Repr};

fn scalar(kind: Kind) -> Address {
    let signed = matches!(kind, Kind::S8 | Kind::S16 | Kind::S32);
    Address { offset: 0, scale: 1, bytes: (kind.element_bits() / 8) as u8, signed }
}

/// How to reach the scalar at a base and an offset, and the registers that this takes.
fn place(kind: Kind, operands: &[Operand]) -> (Address, &[Operand]) {
    match operands[1].small() {
        Some(offset) => (Address { offset, scale: 0, ..scalar(kind) }, &operands[..1]),
        None => (scalar(kind), &operands[..2]),
    }
}

impl Emitter<'_> {
    pub(super) fn foreign(&mut self, operation: Foreign, result: Reg, args: &[Operand]) {
        match operation {
            Foreign::Load(kind) => {
                let (address, registers) = place(kind, args);
                self.load(address, scalar_repr(kind), result, registers);
            }
            Foreign::Store(kind) => {
                let (address, registers) = place(kind, args);
                self.store(address, false, &[&args[2..], registers].concat());
            }
            Foreign::Call(signature) => self.foreign_call(signature, args),
            Foreign::Stack => self.asm.lea(result, Reg::THREAD.at(field::FOREIGN_STACK)),
            Foreign::SignedWord | Foreign::PointerWord => unreachable!("{operation:?} is gone after specialisation"),
        }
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
            self.call_collecting_stub(Stub::ForeignCall);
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
