//! Gives a kernel the addresses of its streams, and its scalars.

use super::Specializer;
use crate::middle::ir::kernel::Lane;
use crate::middle::ir::{Arguments, Binary, KernelId, Op, Repr, ValueId};

fn lane_repr(lane: Lane) -> Repr {
    match lane {
        Lane::Single => Repr::Single,
        Lane::Double => Repr::Double,
        Lane::Bytes(_) => Repr::Word,
    }
}

impl Specializer<'_> {
    pub(super) fn kernel_fold(&mut self, id: KernelId) -> ValueId {
        let lane = self.old.kernels[id].lane;
        let (result, spare_bits) = (self.emit(Op::KernelFold(id), lane_repr(lane), &[]), 64 - 8 * lane.bytes() as u64);
        let shifts = [Binary::ShiftLeft, Binary::ShiftRightSigned].into_iter().filter(|_| spare_bits > 0);
        shifts.fold(result, |word, shift| self.binary_with(shift, Repr::Word, word, spare_bits))
    }

    /// The addresses come last, since no safepoint may lie between them and the kernel.
    pub(super) fn kernel(&mut self, id: KernelId, args: &[ValueId]) -> ValueId {
        let (kinds, repr) = (self.old.kernels[id].streams.clone(), lane_repr(self.old.kernels[id].lane));
        let (streams, scalars) = args[2..].split_at(2 * kinds.len());
        let scalars: Arguments =
            scalars.iter().map(|&it| if repr == Repr::Word { self.word(it) } else { self.coerced(it, repr) }).collect();
        let mut operands: Arguments = args[..2].iter().map(|&it| self.word(it)).collect();
        let streams: Vec<_> = streams.chunks(2).map(|stream| (self.tagged(stream[0]), self.word(stream[1]))).collect();
        (0..).zip(scalars).for_each(|(index, scalar)| self.effect(Op::SetScalar(index), &[scalar]));
        for ((vector, offset), kind) in streams.into_iter().zip(kinds) {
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
