//! The primitives that read object files. An object may use anything, so only the runtime with the compiler has them.

use funcl_fco::{Name, Object};

use crate::load::{load_object, read_object};
use crate::{Thread, Unwind, Value};

fn read_or_signal(thread: &mut Thread, octets: Value, name: Value) -> Result<Object, Unwind> {
    read_object(thread.bytes(octets.to_vector()))
        .map_err(|error| thread.error(&format!("{} {error}", name.to_vector().text())))
}

crate::primitives! {
    /// Runs the object in a vector of octets. `name` is the file's, for messages.
    "%LOAD-OBJECT" fn load_octets(thread, octets, name) {
        let object = read_or_signal(thread, octets, name)?;
        load_object(thread, &object, &name.to_vector().text())?;
        Ok(Value::NIL)
    }

    /// The hash of the source that the object was compiled from.
    "%OBJECT-SOURCE-HASH" fn object_source_hash(thread, octets, name) {
        let hash = funcl_fco::read_source_hash(thread.bytes(octets.to_vector()));
        hash.map(|hash| Value::fixnum(hash.0))
            .map_err(|error| thread.error(&format!("{} {error}", name.to_vector().text())))
    }

    /// The names of the packages whose symbols the object names.
    "%OBJECT-PACKAGES" fn object_packages(thread, octets, name) {
        let object = read_or_signal(thread, octets, name)?;
        let text = |package: &Name| package.0.iter().filter_map(|&code| char::from_u32(code)).collect::<String>();
        let names: Vec<Value> = object.packages.iter().map(|package| thread.string(&text(package))).collect();
        Ok(thread.list(&names))
    }
}
