//! Room for Rust that recurses to a depth that it knows beforehand.

use std::panic::{self, AssertUnwindSafe};

use super::stubs;
use crate::os;

/// The end of a Lisp stack, kept for Rust and for the handlers of its exhaustion.
pub(crate) const STACK_RESERVE: usize = 4 << 20;
/// What Rust can count on wherever Lisp calls it, and what any other thread that comes here must have.
pub const CERTAIN_BYTES: usize = STACK_RESERVE / 16;

/// Runs `body`, which does not call Lisp, with at least that many bytes of stack.
pub fn with_room<R>(bytes: usize, body: impl FnOnce() -> R) -> R {
    if bytes <= CERTAIN_BYTES {
        return body();
    }
    let bytes = (bytes + CERTAIN_BYTES).next_multiple_of(os::PAGE_BYTES);
    let mut map = || os::map_anywhere(bytes).ok();
    let start = map().or_else(|| os::reserve::insist(bytes, &mut map));
    let start = start.unwrap_or_else(|| os::refused("a stack for deeply nested code"));
    let (mut body, mut result) = (Some(body), None);
    // A panic cannot cross the change of stacks.
    stubs::on_stack(start + bytes, &mut || {
        result = body.take().map(|body| panic::catch_unwind(AssertUnwindSafe(body)))
    });
    // SAFETY: Nothing runs on that stack any more.
    unsafe { os::unmap(start..start + bytes) };
    result.expect("the body ran").unwrap_or_else(|payload| panic::resume_unwind(payload))
}
