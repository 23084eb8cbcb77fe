//! Any symbol of the library, by its name. This is for the linker and the compiler, which have all of the library.

use funcl_rt::heap::Global;
use funcl_rt::{Thread, Unwind, Value};

pub trait LibraryNames {
    /// The symbol of that name in `FUNCL-INTERNALS`.
    fn internal_symbol(&mut self, name: &str) -> Value;

    /// Calls the library's function of that name.
    fn call_library(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Unwind>;
}

impl LibraryNames for Thread {
    fn internal_symbol(&mut self, name: &str) -> Value {
        let package = self.lock_heap().global(Global::InternalPackage);
        self.lock().find_or_intern(name, package)
    }

    fn call_library(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Unwind> {
        let symbol = self.internal_symbol(name);
        self.call_required(symbol, arguments)
    }
}
