//! The DWARF frame table, with which a debugger or a profiler walks the stack.

use std::ops::Range;

use gimli::write::{Address, CallFrameInstruction, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, X86_64};
use iced_x86::Register;

use super::stack_effects::{Frame, KEPT, frames};
use crate::target::{Framed, Stubs};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };

pub fn dwarf_register(register: Register) -> gimli::Register {
    match register {
        Register::RCX => X86_64::RCX,
        Register::RDX => X86_64::RDX,
        Register::RBP => X86_64::RBP,
        Register::RSP => X86_64::RSP,
        Register::RSI => X86_64::RSI,
        Register::RDI => X86_64::RDI,
        float if float >= Register::XMM0 => gimli::Register(X86_64::XMM0.0 + float as u16 - Register::XMM0 as u16),
        numbered => gimli::Register(numbered as u16 - Register::RAX as u16),
    }
}

/// The entry for the code at `address`, whose frame changes at those offsets.
fn entry(address: u64, size: usize, changes: impl Iterator<Item = (usize, Frame)>) -> FrameDescriptionEntry {
    let (mut entry, mut old) = (FrameDescriptionEntry::new(Address::Constant(address), size as u32), Frame::of(0));
    for (offset, new) in changes {
        if let Some((register, depth)) = new.base().filter(|&base| Some(base) != old.base()) {
            entry.add_instruction(offset as u32, CallFrameInstruction::Cfa(dwarf_register(register), depth));
        }
        for index in (0..KEPT.len()).filter(|&index| new.saved[index] != old.saved[index]) {
            let rule = match (dwarf_register(KEPT[index]), new.saved[index]) {
                (register, 0) => CallFrameInstruction::SameValue(register),
                (register, depth) => CallFrameInstruction::Offset(register, -depth),
            };
            entry.add_instruction(offset as u32, rule);
        }
        old = new;
    }
    entry
}

/// What only a computed jump reaches has the function's whole frame.
fn function_entry(function: &Framed) -> FrameDescriptionEntry {
    let known = if function.frame_bytes == 0 { Vec::new() } else { frames(function.bytes, [0].into_iter()) };
    let changes = known.iter().enumerate().flat_map(|(index, (range, frame))| {
        let has_gap = known.get(index + 1).is_none_or(|(next, _)| next.start > range.end);
        let gap = (has_gap && range.end < function.bytes.len()).then(|| (range.end, Frame::of(function.frame_bytes)));
        [(range.start, *frame)].into_iter().chain(gap)
    });
    entry(function.address, function.bytes.len(), changes)
}

pub fn frame_table<'a>(stubs: Option<Stubs>, functions: impl Iterator<Item = Framed<'a>>) -> FrameTable {
    let mut common = CommonInformationEntry::new(ENCODING, 1, -8, X86_64::RA);
    common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    if let Some(Stubs { address, bytes, entries }) = stubs {
        let known = frames(bytes, entries.iter().map(|entry| (entry - address) as usize));
        for run in known.chunk_by(|(first, _), (second, _)| first.end == second.start) {
            let Range { start, end } = run[0].0.start..run[run.len() - 1].0.end;
            let changes = run.iter().map(|(range, frame)| (range.start - start, *frame));
            table.add_fde(common, entry(address + start as u64, end - start, changes));
        }
    }
    functions.for_each(|function| table.add_fde(common, function_entry(&function)));
    table
}
