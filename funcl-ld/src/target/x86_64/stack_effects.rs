//! Where the caller's frame is at each instruction, found by following what machine code does to `rsp`.
//! So neither the compiler nor the runtime's stubs have to keep a table for it.

use std::collections::VecDeque;
use std::ops::Range;

use funcl_rt::code::Function;
use funcl_rt::target::SAVED_WORDS;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

/// The registers that C expects back unchanged, and then the others that a stub saves for Lisp.
pub const KEPT: [Register; 27] = {
    use Register::*;
    [
        RBX, RBP, R12, R13, R14, R15, RAX, RCX, RDX, RSI, RDI, R8, R9, XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7,
        XMM8, XMM9, XMM10, XMM11, XMM12, XMM13,
    ]
};
const KEPT_BY_C: usize = 6;
const SAVING_DEPTH: i32 = 8 + 8 * SAVED_WORDS as i32;

/// Distances are down from the caller's stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// That of `rsp`, while it is known.
    depth: Option<i32>,
    /// A kept register that holds an earlier `rsp`, and its distance.
    copy: Option<(Register, i32)>,
    /// Where each kept register has been saved, or 0.
    pub saved: [i32; KEPT.len()],
}

impl Frame {
    /// With so many bytes below the return address.
    pub const fn of(bytes: u32) -> Frame {
        Frame { depth: Some(8 + bytes as i32), copy: None, saved: [0; KEPT.len()] }
    }

    /// A register, and how far below the caller's stack pointer it points.
    pub fn base(&self) -> Option<(Register, i32)> {
        self.depth.map(|depth| (Register::RSP, depth)).or(self.copy)
    }

    fn grow(&mut self, bytes: i32) {
        self.depth = self.depth.map(|depth| depth + bytes);
    }

    fn apply(&mut self, instruction: &Instruction) {
        let register = |index| (instruction.op_kind(index) == OpKind::Register).then(|| instruction.op_register(index));
        let (target, immediate) = (register(0), || instruction.try_immediate(1).ok().map(|bits| bits as i32));
        let kept = KEPT[..KEPT_BY_C].iter().position(|&kept| Some(kept) == target);
        match (instruction.mnemonic(), target == Some(Register::RSP)) {
            (Mnemonic::Push, _) => {
                self.grow(8);
                if let Some(index) = kept.filter(|&index| self.saved[index] == 0) {
                    self.saved[index] = self.depth.unwrap_or(0);
                }
            }
            (Mnemonic::Pop, _) => {
                if let Some(index) = kept.filter(|&index| Some(self.saved[index]) == self.depth) {
                    self.saved[index] = 0;
                }
                self.grow(-8);
            }
            (Mnemonic::Leave, _) => *self = Frame::of(0),
            (Mnemonic::Cmp | Mnemonic::Test, _) => {}
            (Mnemonic::Sub, true) => self.depth = self.depth.zip(immediate()).map(|(depth, bytes)| depth + bytes),
            (Mnemonic::Add, true) => {
                self.depth = self.depth.zip(immediate()).map(|(depth, bytes)| depth - bytes);
                self.saved.iter_mut().filter(|saved| self.depth < Some(**saved)).for_each(|saved| *saved = 0);
            }
            (Mnemonic::Mov | Mnemonic::Movsd, false)
                if self.depth == Some(SAVING_DEPTH)
                    && target.is_none()
                    && instruction.memory_base() == Register::RSP =>
            {
                if let Some(index) = KEPT.iter().position(|&kept| Some(kept) == register(1)) {
                    self.saved[index] = SAVING_DEPTH - instruction.memory_displacement64() as i32;
                }
            }
            (Mnemonic::Lea, true) if instruction.memory_base() == Register::RSP => {
                self.grow(-(instruction.memory_displacement64() as i32));
            }
            (Mnemonic::Mov, true) => {
                self.depth = self.copy.filter(|&(copy, _)| Some(copy) == register(1)).map(|(_, depth)| depth);
            }
            (Mnemonic::Mov, false) if kept.is_some() && register(1) == Some(Register::RSP) => {
                self.copy = target.zip(self.depth);
            }
            (_, true) => self.depth = None,
            _ => {}
        }
    }
}

/// The stretches of `code` that can be reached from `entries`, in order, with the frame during each.
pub fn frames(code: &[u8], entries: impl Iterator<Item = usize>) -> Vec<(Range<usize>, Frame)> {
    let mut pending: VecDeque<(usize, Frame)> = entries.map(|entry| (entry, Frame::of(0))).collect();
    let (mut decoder, mut instruction) = (Decoder::new(64, code, DecoderOptions::NONE), Instruction::default());
    let (mut seen, mut stretches) = (vec![false; code.len()], Vec::new());
    while let Some((mut start, mut frame)) = pending.pop_front() {
        let mut next = start;
        while seen.get_mut(next).is_some_and(|seen| !std::mem::replace(seen, true)) && frame.base().is_some() {
            decoder.set_position(next).expect("it is inside the code");
            decoder.set_ip(next as u64);
            decoder.decode_out(&mut instruction);
            next += instruction.len();
            let before = frame;
            frame.apply(&instruction);
            if frame != before {
                stretches.push((std::mem::replace(&mut start, next)..next, before));
            }
            match instruction.mnemonic() {
                // A call may not return, so what follows it is taken last.
                Mnemonic::Call => {
                    pending.push_back((next, frame));
                    break;
                }
                Mnemonic::Ret | Mnemonic::Int3 | Mnemonic::Ud2 | Mnemonic::INVALID => break,
                _ if instruction.op0_kind() == OpKind::NearBranch64 => {
                    pending.push_front((instruction.near_branch_target() as usize, frame));
                }
                _ => {}
            }
            if instruction.mnemonic() == Mnemonic::Jmp {
                break;
            }
        }
        stretches.extend((start < next).then_some((start..next, frame)));
    }
    stretches.sort_unstable_by_key(|(range, _)| range.start);
    stretches
}

/// How many bytes of its frame a function has opened when it is at that offset.
pub fn open_frame_bytes(function: Function, offset: usize) -> usize {
    let whole = 8 * function.frame_words();
    let known = if whole == 0 { Vec::new() } else { frames(function.bytes(), [0].into_iter()) };
    let depth = known.iter().find(|(range, _)| range.contains(&offset)).and_then(|(_, frame)| frame.depth);
    depth.map_or(whole, |depth| depth as usize - 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bases(code: &[u8]) -> Vec<(usize, Option<(Register, i32)>)> {
        let mut bases: Vec<_> = frames(code, [0].into_iter()).iter().map(|(at, it)| (at.start, it.base())).collect();
        bases.dedup_by_key(|(_, base)| *base);
        bases
    }

    #[test]
    fn a_jump_says_more_than_a_call_that_may_not_return() {
        // jne 9; sub rsp, 16; call [r14]; 9: ret
        let code = [0x75, 0x07, 0x48, 0x83, 0xEC, 0x10, 0x41, 0xFF, 0x16, 0xC3];
        let rsp = |depth| Some((Register::RSP, depth));
        assert_eq!(bases(&code), [(0, rsp(8)), (6, rsp(24)), (9, rsp(8))]);
    }

    #[test]
    fn a_copy_stands_in_while_the_stack_is_aligned() {
        // mov rbx, rsp; and rsp, -16; mov rsp, rbx; ret
        let code = [0x48, 0x89, 0xE3, 0x48, 0x83, 0xE4, 0xF0, 0x48, 0x89, 0xDC, 0xC3];
        let at_entry = |register| Some((register, 8));
        assert_eq!(
            bases(&code),
            [(0, at_entry(Register::RSP)), (7, at_entry(Register::RBX)), (10, at_entry(Register::RSP))]
        );
    }
}
