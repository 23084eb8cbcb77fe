use funcl_fco::{Block, Constant, ConstantId, Object, ReferenceId, Step, Target};

use super::{link_objects, run_object};
use crate::heap::Global;
use crate::symbols::Status;
use crate::target::samples;
use crate::testing::with_thread;
use crate::{Thread, Value};
use funcl_abi::slot;

fn symbol(object: &mut Object, package: &str, name: &str) -> ConstantId {
    object.add_symbol(package.into(), name.into())
}

/// Adds a step that runs code which stores its argument in the value cell of `variable`.
fn assign(object: &mut Object, variable: ConstantId, argument: ConstantId) {
    let code = samples::store(Target::ValueCell(ReferenceId(0)));
    let block = object.add_block(Block { code, references: vec![variable], function_names: vec!["ASSIGN".into()] });
    let function = object.add_constant(Constant::Function(block));
    object.steps.push(Step { function, arguments: vec![argument], result: None });
}

fn keyword_value(thread: &mut Thread, name: &str) -> Value {
    thread.lock().keyword(name).slot(slot::symbol::VALUE)
}

#[test]
fn a_circular_list_is_made_once() {
    const LENGTH: u32 = 1000;
    let mut object = Object::default();
    for index in 0..LENGTH {
        object.add_constant(Constant::Cons { car: ConstantId(LENGTH), cdr: ConstantId((index + 1) % LENGTH) });
    }
    object.add_constant(Constant::Uninterned("G".into()));
    for name in ["FIRST", "SECOND"] {
        let variable = symbol(&mut object, "KEYWORD", name);
        assign(&mut object, variable, ConstantId(0));
    }
    with_thread(|thread| {
        run_object(thread, &object, "test.fco").unwrap();
        let list = keyword_value(thread, "FIRST");
        assert_eq!(keyword_value(thread, "SECOND").bits(), list.bits());
        let period = std::iter::successors(Some(list.cdr()), |rest| Some(rest.cdr())).position(|rest| rest == list);
        assert_eq!(period, Some(LENGTH as usize - 1));
        assert!(list.items().take(LENGTH as usize).all(|item| item == list.car() && item.is_symbol()));
    });
}

#[test]
fn linked_code_adopts_its_reserved_symbol_or_follows_an_import() {
    let mut object = Object::default();
    for (name, number) in [("ADOPTED", 1), ("IMPORTED", 2)] {
        let variable = symbol(&mut object, "LATER", name);
        let number = object.add_constant(Constant::Immediate(Value::fixnum(number).bits()));
        assign(&mut object, variable, number);
    }
    with_thread(|thread| {
        link_objects(thread, [("test.fco".to_owned(), object)]);
        assert_eq!(thread.lock_heap().find_package("LATER"), None);
        let package = thread.lock().make_package("LATER");
        assert_eq!(thread.lock_heap().find_symbol("ADOPTED", package), None);
        let imported = thread.lock().make_symbol("IMPORTED");
        thread.lock().add_symbol(imported, package, Status::Internal);

        super::linked::run(thread, thread.lock_heap().global(Global::LinkedObjects).car()).unwrap();
        let (adopted, _) = thread.lock_heap().find_symbol("ADOPTED", package).unwrap();
        assert_eq!([adopted, imported].map(|symbol| thread.symbol_value(symbol)), [1, 2].map(Value::fixnum));
    });
}

#[test]
fn a_damaged_tree_is_refused_or_makes_a_whole_value() {
    let mut state = 1u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 33) % limit) as u8
    };
    with_thread(|thread| {
        let mut made = 0;
        for _ in 0..50_000 {
            let items: Vec<u8> =
                (0..=below(4)).flat_map(|_| [below(11), [below(3), below(256)][usize::from(below(4) == 0)]]).collect();
            if let Some(value) = super::data::tree(thread, &[thread.t()], &items) {
                thread.root(value);
                made += 1;
            }
        }
        assert!((1000..40_000).contains(&made), "{made} were made");
        assert!(crate::gc::collect(thread, true));
    });
}
