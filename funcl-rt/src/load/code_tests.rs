use funcl_fco::{Code, ReferenceId, Target};

use crate::target::samples::{self, keep_across_call};
use crate::testing::with_thread;
use crate::{Value, gc};

fn load(target: fn(ReferenceId) -> Target) -> Code {
    samples::load(target(ReferenceId(1)))
}

#[test]
fn a_nearly_full_code_space_is_a_shortage_until_code_dies() {
    with_thread(|thread| {
        let mut large = load(Target::Cell);
        large.bytes.resize(8 << 20, 0xCC);
        let kept = thread.scope(|thread| {
            (1..).find(|_| {
                let function = thread.lock().install_code(&large, &[Value::NIL, Value::NIL]);
                thread.root(function);
                gc::collect(thread, false);
                thread.lock_heap_mut().shortage.take().is_some()
            })
        });
        assert!((60..64).contains(&kept.unwrap()), "{kept:?} blocks of 8 MiB");
        gc::collect(thread, true);
        assert!(thread.lock_heap().shortage.is_none());
    });
}

#[test]
fn constants_follow_their_objects() {
    with_thread(|thread| {
        let (name, constant) = (thread.test_symbol("F"), thread.string("constant"));
        let function = thread.lock().install_code(&load(Target::Cell), &[name, constant]);
        thread.lock().set_function(name, function);
        assert_eq!(thread.lock_heap().code.function_name(function), name);
        for full in [false, true] {
            gc::collect(thread, full);
            let result = thread.call(name, &[]).unwrap();
            assert!(!result.is_young() && result.to_vector().text() == "constant");
        }
    });
}

#[test]
fn rebinding_patches_the_sites() {
    with_thread(|thread| {
        let (t, keyword) = (thread.t(), thread.lock().keyword("OTHER"));
        let block = thread.lock().install_block(&load(Target::ValueCell), &[Value::NIL, t]);
        assert_eq!(thread.call(block.function(), &[]).unwrap(), t);
        thread.lock().rebind_references(block, &[Value::NIL, keyword]);
        assert_eq!(thread.call(block.function(), &[]).unwrap(), keyword);
    });
}

#[test]
fn a_frame_keeps_its_code_and_its_values() {
    with_thread(|thread| {
        for frame_words in [1, 17, 18, 100] {
            let collect = thread.test_symbol("%COLLECT");
            let function = thread.lock().install_code(&keep_across_call(frame_words), &[Value::NIL, collect]);
            let argument = thread.string("kept");
            let result = thread.call(function, &[argument]).unwrap();
            assert!(!result.is_young() && result.to_vector().text() == "kept");
            assert_eq!(thread.lock_heap().code.blocks().count(), 1);
        }
    });
}

#[test]
fn dead_blocks_are_used_again() {
    with_thread(|thread| {
        let mut kept = Vec::new();
        for round in 0..10 {
            for index in 0..100 {
                let function = thread.lock().install_code(&load(Target::Cell), &[Value::NIL, Value::fixnum(round)]);
                if index == 50 {
                    kept.push(thread.root(function));
                }
            }
            gc::collect(thread, true);
        }
        assert_eq!(thread.lock_heap().code.blocks().count(), 10);
        let last = thread.lock_heap().code.blocks().last().unwrap();
        assert!(last.address() < crate::code::FIRST_BLOCK + 110 * last.bytes().len());
        for (round, function) in kept.into_iter().enumerate() {
            assert_eq!(thread.call(thread.get(function), &[]).unwrap(), Value::from_index(round));
        }
    });
}
