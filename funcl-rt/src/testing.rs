//! What the unit tests share.

use crate::gc::Heap;
use crate::symbols::Global;
use crate::{Thread, Value, primitives};

/// Runs `body` in a new heap that has the library's packages and the primitives.
pub fn with_thread<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
    Thread::run(Heap::new(), primitives::all(), |thread| {
        thread.initialize_empty_heap(include_str!("../../stdlib/packages.txt"));
        body(thread)
    })
}

impl Thread {
    pub fn test_symbol(&mut self, name: &str) -> Value {
        self.find_or_intern(name, self.global(Global::InternalPackage))
    }
}
