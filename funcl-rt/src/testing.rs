//! What the unit tests share.

use crate::heap::{Global, Heap};
use crate::{Thread, Value, entries, primitives};

/// Runs `body` in a new heap that has the library's packages and the primitives.
pub fn with_thread<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
    entries::run(Heap::new(), primitives::ALL, |thread| {
        thread.lock().initialize_empty_heap(include_str!("../../stdlib/packages.txt"));
        body(thread)
    })
}

impl Thread {
    pub fn test_symbol(&mut self, name: &str) -> Value {
        let package = self.lock_heap().global(Global::InternalPackage);
        self.lock().find_or_intern(name, package)
    }
}
