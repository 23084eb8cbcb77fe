//! Objects inside an executable. The linker installs their code against reserved symbols, so that running them
//! patches a site only if its name has come to mean something else.
//!
//! Each is a list of its name, its encoding without the code, and the first function of each of its blocks.

use funcl_fco::{Code, Constant, ConstantId, Object};

use super::constants::Loader;
use super::names::{Absent, Names};
use crate::code::Block;
use crate::heap::Global;
use crate::{Thread, Unwind, Value};

/// Reserves a record for each name in the object. Returns what each constant is expected to be when the object
/// runs, or `UNBOUND` for one that is made only then.
pub fn reserve_names(thread: &mut Thread, object: &Object) -> Vec<Value> {
    (0..object.constants.len() as u32).map(|index| expected_value(thread, object, ConstantId(index))).collect()
}

fn expected_value(thread: &mut Thread, object: &Object, id: ConstantId) -> Value {
    let symbol = match object[id] {
        Constant::Immediate(bits) => return Value::immediate(bits).expect("the object has been checked"),
        Constant::Symbol { .. } | Constant::Package(_) => Value::NIL,
        Constant::SetfRecord(name) | Constant::Layout { name, .. } => expected_value(thread, object, name),
        _ => Value::UNBOUND,
    };
    if symbol == Value::UNBOUND {
        return Value::UNBOUND;
    }
    Names::new(object).look_up(thread, id, symbol, Absent::Reserve).expect("any name can be reserved")
}

/// Leaves the named objects in the heap for the program to run, in this order.
pub fn link_objects(thread: &mut Thread, objects: impl IntoIterator<Item = (String, Object)>) {
    let linked: Vec<_> = objects.into_iter().map(|(name, object)| link(thread, &name, object)).collect();
    let linked = thread.list(&linked);
    thread.lock().set_global(Global::LinkedObjects, linked);
}

fn link(thread: &mut Thread, name: &str, mut object: Object) -> Value {
    let expected = reserve_names(thread, &object);
    let mut functions = Vec::new();
    for index in 0..object.blocks.len() {
        let references = &object.blocks[index].references;
        let mut values: Vec<_> = references.iter().map(|reference| expected[reference.0 as usize]).collect();
        for function in &object.blocks[index].code.functions {
            let label = function.name.0 as usize;
            values[label] = expected[object.split_label(references[label]).1.0 as usize];
        }
        let block = &mut object.blocks[index];
        // A name that is a list is made only when the object runs. Until then its text stands in, for debuggers.
        for (function, text) in block.code.functions.iter().zip(&block.function_names) {
            if values[function.name.0 as usize] == Value::UNBOUND {
                values[function.name.0 as usize] = thread.string(text);
            }
        }
        functions.push(thread.lock().install_code(&block.code, &values));
        block.code = Code { functions: block.code.functions[..1].to_vec(), ..Code::default() };
        block.function_names.clear();
    }
    let head = [thread.string(name), thread.octets(&object.encode())];
    thread.list(&[&head, functions.as_slice()].concat())
}

pub(crate) fn run(thread: &mut Thread, linked: Value) -> Result<(), Unwind> {
    let name = linked.car().to_vector().text();
    let object = Object::decode(thread.bytes(linked.cdr().car().to_vector()))
        .map_err(|error| thread.error(&format!("{name} {error}")))?;
    let placed = linked.cdr().cdr().items().zip(&object.blocks).map(|(function, block)| {
        let entry = function.entry();
        Some(Block::with_code_at(entry - block.code.functions[0].offset as usize))
    });
    let placed = placed.collect();
    thread.root(linked);
    Loader::new(&object, placed).run(thread, &name)
}
