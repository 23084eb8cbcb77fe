//! Gives a kernel its addresses and its scalars.

use super::Specializer;
use crate::middle::ir::kernel::Lane;
use crate::middle::ir::{Arguments, Binary, KernelId, Op, Repr, ValueId};

impl Specializer<'_> {
    pub(super) fn kernel_fold(&mut self, lane: Lane, scalar: u8) -> ValueId {
        let (result, spare_bits) = (self.emit(Op::KernelFold(lane, scalar), lane.repr(), &[]), 64 - lane.bits());
        let shifts = [Binary::ShiftLeft, Binary::ShiftRightSigned].into_iter().filter(|_| spare_bits > 0);
        shifts.fold(result, |word, shift| self.binary_with(shift, Repr::Word, word, spare_bits.into()))
    }

    /// The addresses come last, since no safepoint may lie between them and the kernel.
    pub(super) fn kernel(&mut self, id: KernelId, args: &[ValueId]) -> ValueId {
        let kernel = &self.old.kernels[id];
        let (kinds, lanes): (Vec<_>, Vec<_>) = (kernel.addresses().collect(), kernel.scalars().collect());
        let (places, scalars) = args[2..].split_at(2 * kinds.len());
        let scalar = |(number, lane): (u8, Lane)| match (lane.repr(), scalars[usize::from(number)]) {
            (Repr::Word, value) => (number, self.word(value)),
            (repr, value) => (number, self.coerced(value, repr)),
        };
        let scalars: Vec<_> = lanes.into_iter().map(scalar).collect();
        let mut operands: Arguments = args[..2].iter().map(|&it| self.word(it)).collect();
        let places: Vec<_> = places.chunks(2).map(|place| (self.tagged(place[0]), self.word(place[1]))).collect();
        scalars.into_iter().for_each(|(number, scalar)| self.effect(Op::SetScalar(number), &[scalar]));
        for ((vector, offset), kind) in places.into_iter().zip(kinds) {
            let (start, size) = (self.emit(Op::Copy, Repr::Word, &[vector]), kind.element_bits() as u64 / 8);
            let bytes = match self.new.op(offset) {
                Op::Raw(offset) => self.raw(offset.wrapping_mul(size)),
                _ => self.binary_with(Binary::Multiply, Repr::Word, offset, size),
            };
            operands.push(self.binary(Binary::Add, Repr::Word, start, bytes));
        }
        self.emit(Op::Kernel(id), Repr::Word, &operands)
    }
}
