use funcl_fco::{Block, Code, Constant, ConstantId, FunctionInfo, Object, ReferenceId, Relocation, Step, Target};

use super::{link_objects, run_object};
use crate::layout::slot;
use crate::symbols::{Global, Status};
use crate::testing::with_thread;
use crate::{Thread, Value};

fn symbol(object: &mut Object, package: &str, name: &str) -> ConstantId {
    object.add_constant(Constant::Symbol { package: package.into(), name: name.into() })
}

/// Adds a step that runs code which stores its argument in the value cell of `variable`.
fn assign(object: &mut Object, variable: ConstantId, argument: ConstantId) {
    let name = ReferenceId(0);
    let code = Code {
        lines: None,
        // `mov [cell], rdi`, `mov rax, rdi`, `clc` and `ret`.
        bytes: vec![0x48, 0x89, 0x3C, 0x25, 0, 0, 0, 0, 0x48, 0x89, 0xF8, 0xF8, 0xC3],
        functions: vec![FunctionInfo { offset: 0, size: 13, frame_words: 0, name, role: funcl_fco::Role::Local }],
        safepoints: vec![],
        relocations: vec![Relocation { offset: 4, target: Target::ValueCell(name) }],
    };
    let block = object.add_block(Block { code, references: vec![variable], function_names: vec!["ASSIGN".into()] });
    let function = object.add_constant(Constant::Function(block));
    object.steps.push(Step { function, arguments: vec![argument], result: None });
}

fn keyword_value(thread: &mut Thread, name: &str) -> Value {
    thread.keyword(name).slot(slot::symbol::VALUE)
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
        assert_eq!(thread.find_package("LATER"), None);
        let package = thread.make_package("LATER");
        assert_eq!(thread.find_symbol("ADOPTED", package), None);
        let imported = thread.make_symbol("IMPORTED");
        thread.add_symbol(imported, package, Status::Internal);

        super::linked::run(thread, thread.global(Global::LinkedObjects).car()).unwrap();
        let (adopted, _) = thread.find_symbol("ADOPTED", package).unwrap();
        assert_eq!([adopted, imported].map(|symbol| thread.symbol_value(symbol)), [1, 2].map(Value::fixnum));
    });
}
