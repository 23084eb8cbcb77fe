use funcl_fco::{Code, FunctionInfo, ReferenceId, Relocation, Safepoint, Target};

use crate::Value;
use crate::layout::{slot, tag};
use crate::testing::with_thread;

/// One function named by reference 0, whose one site names reference 1.
fn code(bytes: &[&[u8]], frame_words: u32, site: Relocation, safepoints: Vec<Safepoint>) -> Code {
    let bytes = bytes.concat();
    let function = FunctionInfo {
        offset: 0,
        size: bytes.len() as u32,
        frame_words,
        name: ReferenceId(0),
        role: funcl_fco::Role::Local,
    };
    Code { bytes, functions: vec![function], safepoints, relocations: vec![site], lines: None }
}

/// `mov rax, [site]`, `clc` and `ret`.
fn load(target: fn(ReferenceId) -> Target) -> Code {
    let site = Relocation { offset: 4, target: target(ReferenceId(1)) };
    code(&[&[0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0], &[0xF8, 0xC3]], 0, site, Vec::new())
}

#[test]
fn a_nearly_full_code_space_is_a_shortage_until_code_dies() {
    with_thread(|thread| {
        let mut large = load(Target::Cell);
        large.bytes.resize(8 << 20, 0xCC);
        let kept = thread.scope(|thread| {
            (1..).find(|_| {
                let function = thread.install_code(&large, &[Value::NIL, Value::NIL]);
                thread.root(function);
                thread.collect(false);
                thread.heap.shortage.take().is_some()
            })
        });
        assert!((60..64).contains(&kept.unwrap()), "{kept:?} blocks of 8 MiB");
        thread.collect(true);
        assert!(thread.heap.shortage.is_none());
    });
}

/// Keeps its argument in the last word of its frame while it calls the symbol on it, and then returns it.
fn keep_across_call(frame_words: u8) -> Code {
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
        &[0xF8, 0xC3], // clc; ret
    ];
    let offset = instructions[..7].concat().len() as u32;
    let safepoint = Safepoint { offset, registers: 0, slots: vec![last / 8] };
    code(&instructions, frame / 8, Relocation { offset: 2, target: Target::Symbol(ReferenceId(1)) }, vec![safepoint])
}

#[test]
fn constants_follow_their_objects() {
    with_thread(|thread| {
        let (name, constant) = (thread.test_symbol("F"), thread.string("constant"));
        let function = thread.install_code(&load(Target::Cell), &[name, constant]);
        thread.set_function(name, function);
        assert_eq!(thread.function_name(function), name);
        for full in [false, true] {
            thread.collect(full);
            let result = thread.call(name, &[]).unwrap();
            assert!(!result.is_young() && result.to_vector().text() == "constant");
        }
    });
}

#[test]
fn rebinding_patches_the_sites() {
    with_thread(|thread| {
        let (t, keyword) = (thread.t(), thread.keyword("OTHER"));
        let block = thread.install_block(&load(Target::ValueCell), &[Value::NIL, t]);
        assert_eq!(thread.call(block.function(), &[]).unwrap(), t);
        thread.rebind_references(block, &[Value::NIL, keyword]);
        assert_eq!(thread.call(block.function(), &[]).unwrap(), keyword);
    });
}

#[test]
fn a_frame_keeps_its_code_and_its_values() {
    with_thread(|thread| {
        for frame_words in [1, 17, 18, 100] {
            let collect = thread.test_symbol("%COLLECT");
            let function = thread.install_code(&keep_across_call(frame_words), &[Value::NIL, collect]);
            let argument = thread.string("kept");
            let result = thread.call(function, &[argument]).unwrap();
            assert!(!result.is_young() && result.to_vector().text() == "kept");
            assert_eq!(thread.heap.code.blocks().count(), 1);
        }
    });
}

#[test]
fn dead_blocks_are_used_again() {
    with_thread(|thread| {
        let mut kept = Vec::new();
        for round in 0..10 {
            for index in 0..100 {
                let function = thread.install_code(&load(Target::Cell), &[Value::NIL, Value::fixnum(round)]);
                if index == 50 {
                    kept.push(thread.root(function));
                }
            }
            thread.collect(true);
        }
        assert_eq!(thread.heap.code.blocks().count(), 10);
        let last = thread.heap.code.blocks().last().unwrap();
        assert!(last.address() < super::FIRST_BLOCK + 110 * last.bytes().len());
        for (round, function) in kept.into_iter().enumerate() {
            assert_eq!(thread.call(thread.get(function), &[]).unwrap(), Value::from_index(round));
        }
    });
}
