//! Running the objects that were linked into the executable.

use crate::heap::Global;
use crate::{Value, load};

crate::primitives! {
    /// The objects that the linker left to run, in order. The next call returns `NIL`.
    "%TAKE-LINKED-OBJECTS" fn take_linked_objects(thread) {
        let objects = thread.lock_heap().global(Global::LinkedObjects);
        thread.lock().set_global(Global::LinkedObjects, Value::NIL);
        Ok(objects)
    }

    /// Runs one of the objects that `%take-linked-objects` returned.
    "%RUN-LINKED-OBJECT" fn run_linked_object(thread, object) {
        load::run_linked(thread, object)?;
        Ok(Value::NIL)
    }
}
