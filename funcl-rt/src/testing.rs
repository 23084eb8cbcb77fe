//! What the unit tests share.

use crate::gc::Heap;
use crate::{Thread, primitives};

/// Runs `body` in a new heap that has the library's packages and the primitives.
pub fn with_thread<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
    Thread::run(Heap::new(), primitives::all(), |thread| {
        thread.initialize_empty_heap(include_str!("../../stdlib/packages.txt"));
        body(thread)
    })
}
