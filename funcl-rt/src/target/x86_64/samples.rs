//! Small pieces of code, for the tests that have no compiler.

use funcl_abi::{slot, tag};
use funcl_fco::{Code, FunctionInfo, ReferenceId, Relocation, Role, Safepoint, Target};

/// One function, which reference 0 names.
fn code(bytes: &[&[u8]], frame_words: u32, site: Relocation, safepoints: Vec<Safepoint>) -> Code {
    let bytes = bytes.concat();
    let size = bytes.len() as u32;
    let function = FunctionInfo { offset: 0, size, frame_words, name: ReferenceId(0), role: Role::Local };
    Code { bytes, functions: vec![function], safepoints, relocations: vec![site], lines: None }
}

/// `clc` and `ret`
const RETURN: &[u8] = &[0xF8, 0xC3];

/// Returns the word at its site.
pub fn load(target: Target) -> Code {
    // mov rax, [site]
    code(&[&[0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0], RETURN], 0, Relocation { offset: 4, target }, Vec::new())
}

/// Stores its argument at its site, and returns it.
pub fn store(target: Target) -> Code {
    // mov [site], rdi; mov rax, rdi
    let bytes: [&[u8]; 3] = [&[0x48, 0x89, 0x3C, 0x25, 0, 0, 0, 0], &[0x48, 0x89, 0xF8], RETURN];
    code(&bytes, 0, Relocation { offset: 4, target }, Vec::new())
}

/// Keeps its argument in the last word of its frame while it calls reference 1 on it, and then returns it.
pub fn keep_across_call(frame_words: u8) -> Code {
    let (frame, last) = (8 * u32::from(frame_words), 8 * u32::from(frame_words - 1));
    let entry = (8 * slot::symbol::ENTRY - tag::OBJECT as usize) as u32;
    let instructions: [&[u8]; 12] = [
        &[0x41, 0xBA, 0, 0, 0, 0], // mov r10d, site
        &[0x48, 0x81, 0xEC],       // sub rsp, frame
        &frame.to_le_bytes(),
        &[0x48, 0x89, 0xBC, 0x24], // mov [rsp + last], rdi
        &last.to_le_bytes(),
        &[0x41, 0xFF, 0x92], // call [r10 + entry]
        &entry.to_le_bytes(),
        &[0x48, 0x8B, 0x84, 0x24], // mov rax, [rsp + last]
        &last.to_le_bytes(),
        &[0x48, 0x81, 0xC4], // add rsp, frame
        &frame.to_le_bytes(),
        RETURN,
    ];
    let offset = instructions[..7].concat().len() as u32;
    let safepoint = Safepoint { offset, registers: 0, slots: vec![last / 8] };
    code(&instructions, frame / 8, Relocation { offset: 2, target: Target::Symbol(ReferenceId(1)) }, vec![safepoint])
}
