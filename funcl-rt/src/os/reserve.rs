//! Address space that is held back for what cannot fail.
//!
//! Under `ulimit -v`, or where the system does not overcommit, threads and C can take all that there is. A collection
//! and Rust's allocations must then still go on until the program can be told. So the heap keeps a mapping that nothing
//! touches, and they give up as much of it as they need.

use std::sync::{Mutex, PoisonError};

use super::{HUGE_PAGE_BYTES, Region};
use funcl_abi::space::RESERVE;

static HELD: Mutex<Region> = Mutex::new(Region::data(RESERVE, RESERVE.start));

/// Makes the reserve that large, or as large as the system allows, and returns its size.
pub fn hold(bytes: usize) -> usize {
    let (mut held, end) = (HELD.lock().unwrap_or_else(PoisonError::into_inner), RESERVE.start + bytes);
    if !held.try_reach(end) {
        let mut reached = held.end();
        while reached < end && held.try_reach(reached + 1) {
            reached = held.end();
        }
    }
    held.shrink(end) - RESERVE.start
}

/// After a refusal of so many bytes, repeats the attempt while there is some of the reserve to give up for it.
#[cold]
#[inline(never)]
pub fn insist(bytes: usize, attempt: &mut dyn FnMut() -> Option<usize>) -> Option<usize> {
    loop {
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        let end = held.end();
        let is_smaller = held.shrink(end.saturating_sub(bytes.max(HUGE_PAGE_BYTES)).max(RESERVE.start)) < end;
        drop(held);
        match attempt() {
            None if is_smaller => {}
            result => return result,
        }
    }
}
