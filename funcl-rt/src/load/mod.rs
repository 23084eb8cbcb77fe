//! Loading compiled objects, from a file or from the executable that they were linked into.

mod constants;
pub mod files;
mod linked;
mod names;
#[cfg(test)]
mod tests;

use funcl_fco::{Constant, Error, Fingerprint, Object};

use self::constants::Loader;
pub use self::linked::{link_objects, reserve_names};
use crate::layout::{Kind, ObjectType};
use crate::symbols::Global;
use crate::{Thread, Unwind, Value};

/// Reads an object, and checks the constants whose form the runtime decides.
pub fn read_object(bytes: &[u8]) -> Result<Object, Error> {
    let object = funcl_fco::read(bytes)?;
    let is_sound = |constant: &Constant| match *constant {
        Constant::Immediate(bits) => !Value::from_bits(bits).is_pointer() && ObjectType::of_header(bits).is_none(),
        Constant::RawVector { kind, length, ref bytes } => Kind::ALL.get(usize::from(kind)).is_some_and(|&kind| {
            let bits = (length as usize).checked_mul(kind.element_bits());
            kind != Kind::T && bits.is_some_and(|bits| bits.div_ceil(8) == bytes.len())
        }),
        Constant::SetfRecord(name) | Constant::Layout { name, .. } => {
            !matches!(object[name], Constant::Immediate(bits) if bits != Value::NIL.bits())
        }
        _ => true,
    };
    if object.constants.iter().all(is_sound) { Ok(object) } else { Err(Error::Damaged("a constant is malformed")) }
}

fn read_or_signal(thread: &mut Thread, bytes: &[u8], name: &str) -> Result<Object, Unwind> {
    read_object(bytes).map_err(|error| thread.error(&format!("{name} {error}")))
}

/// Runs the steps of the object in `bytes`, which messages call `name`. It is done with `bytes` before Lisp runs.
pub fn load_object(thread: &mut Thread, bytes: &[u8], name: &str) -> Result<(), Unwind> {
    let object = read_or_signal(thread, bytes, name)?;
    if let Some(stale) = object.fingerprints.assumed.iter().find(|assumed| is_contradicted(thread, assumed)) {
        return Err(thread.error(&format!("{name} {}", object.staleness(&stale.subject, "the one that is loaded"))));
    }
    run_object(thread, &object, name)
}

/// What has no definition yet contradicts nothing. Code checks the layout of each instance, whatever comes later.
fn is_contradicted(thread: &mut Thread, Fingerprint { subject, hash }: &Fingerprint) -> bool {
    let key = thread.keyword(subject.namespace.key());
    let package = thread.find_package(subject.package.0.as_slice());
    let symbol = package.and_then(|package| thread.find_symbol(subject.name.0.as_slice(), package));
    symbol.and_then(|(symbol, _)| thread.info(symbol, key).as_fixnum()).is_some_and(|current| current != *hash)
}

/// The same for an object that has been read.
pub fn run_object(thread: &mut Thread, object: &Object, name: &str) -> Result<(), Unwind> {
    thread.scope(|thread| Loader::new(object, Vec::new()).run(thread, name))
}

crate::primitives! {
    /// The objects that the linker left to run, in order. The next call returns `NIL`.
    "%TAKE-LINKED-OBJECTS" fn take_linked_objects(thread) {
        let objects = thread.global(Global::LinkedObjects);
        thread.set_global(Global::LinkedObjects, Value::NIL);
        Ok(objects)
    }

    /// Runs one of the objects that `%take-linked-objects` returned.
    "%RUN-LINKED-OBJECT" fn run_linked_object(thread, object) {
        linked::run(thread, object)?;
        Ok(Value::NIL)
    }
}
