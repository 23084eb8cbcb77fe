//! Loading compiled objects, from a file or from the executable that they were linked into.

#[cfg(test)]
mod code_tests;
mod constants;
mod data;
mod install;
mod linked;
mod names;
#[cfg(test)]
mod tests;

use funcl_fco::{Constant, Error, Fingerprint, Object};

use self::constants::Loader;
pub(crate) use self::linked::run as run_linked;
pub use self::linked::{link_objects, reserve_names};
use crate::os::allocator::recycling;
use crate::{Thread, Unwind, Value};

/// Reads an object, and checks the constants whose form the runtime decides.
pub fn read_object(bytes: &[u8]) -> Result<Object, Error> {
    let object = funcl_fco::read(bytes)?;
    let is_sound = |constant: &Constant| match *constant {
        Constant::Immediate(bits) => Value::immediate(bits).is_some(),
        Constant::RawVector { kind, length, ref bytes } => data::raw_kind(kind, length, bytes).is_some(),
        Constant::SetfRecord(name) | Constant::Layout { name, .. } => {
            !matches!(object[name], Constant::Immediate(bits) if bits != Value::NIL.bits())
        }
        _ => true,
    };
    if object.constants.iter().all(is_sound) { Ok(object) } else { Err(Error::Damaged("a constant is malformed")) }
}

/// Runs the steps of an object that messages call `name`, unless it is stale.
pub fn load_object(thread: &mut Thread, object: &Object, name: &str) -> Result<(), Unwind> {
    if let Some(stale) = object.fingerprints.assumed.iter().find(|assumed| is_contradicted(thread, assumed)) {
        return Err(thread.error(&format!("{name} {}", object.staleness(&stale.subject, "the one that is loaded"))));
    }
    run_object(thread, object, name)
}

/// What has no definition yet contradicts nothing. Code checks the layout of each instance, whatever comes later.
fn is_contradicted(thread: &mut Thread, Fingerprint { subject, hash }: &Fingerprint) -> bool {
    let key = thread.lock().keyword(subject.namespace.key());
    let package = thread.lock_heap().find_package(subject.package.0.as_slice());
    let symbol = package.and_then(|package| thread.lock_heap().find_symbol(subject.name.0.as_slice(), package));
    symbol
        .and_then(|(symbol, _)| thread.lock_heap().info(symbol, key).as_fixnum())
        .is_some_and(|current| current != *hash)
}

/// The same for an object that has been read.
pub fn run_object(thread: &mut Thread, object: &Object, name: &str) -> Result<(), Unwind> {
    recycling(|| thread.scope(|thread| Loader::new(object, vec![None; object.blocks.len()]).run(thread, name)))
}
