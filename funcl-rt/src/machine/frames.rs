//! Walking the stack and the chain of records on it, while Rust runs.

use super::stubs;
use crate::layout::space;
use crate::{Thread, Value};

/// The frame of a stub that saves every register.
pub(super) const SAVED_WORDS: usize = 30;
/// The previous record, a [`RecordKind`] and a value.
pub const RECORD_WORDS: usize = 3;

/// The second word of a record. In a binding it is the binding's offset in the thread, and the third the old value.
#[repr(u8)]
pub(super) enum RecordKind {
    Catch,
    Exit,
    Cleanup,
    Rust,
}

/// The activation of a compiled function.
pub struct Frame {
    pub return_address: usize,
    /// Its stack pointer, from which a safepoint counts slots.
    pub slots: *mut Value,
    /// The general registers by number, if it called a stub that saves them; otherwise null.
    pub registers: *mut Value,
}

fn word_at(address: usize) -> usize {
    // SAFETY: The walks stay within the frames and records that the stubs and the compiler lay out.
    unsafe { (address as *const usize).read() }
}

/// A position in a walk of the stack, which goes from the innermost frame outwards.
pub struct StackWalk(usize);

impl StackWalk {
    /// The next frame. Pass its size to [`StackWalk::skip`] before asking again.
    pub fn next_frame(&mut self) -> Option<Frame> {
        let mut registers = std::ptr::null_mut();
        while self.0 != 0 {
            let return_address = word_at(self.0);
            self.0 += 8;
            if space::CODE.contains(&return_address) {
                return Some(Frame { return_address, slots: self.0 as *mut Value, registers });
            } else if stubs::saving_stubs().contains(&return_address) {
                registers = self.0 as *mut Value;
                self.0 += 8 * SAVED_WORDS;
            } else if return_address == stubs::rust_return_address() {
                self.0 = word_at(self.0 + 16);
            } else {
                self.0 += 8 * RECORD_WORDS;
            }
        }
        None
    }

    pub fn skip(&mut self, frame_words: usize) {
        self.0 += 8 * frame_words;
    }
}

impl Thread {
    pub fn walk_stack(&self) -> StackWalk {
        StackWalk(self.exit_frame)
    }

    /// The words of the chain's records that hold values: tags, and the old values of bindings.
    pub fn chain_slots(&self) -> impl Iterator<Item = *mut Value> + use<> {
        std::iter::successors(Some(self.chain), |&record| (record != 0).then(|| word_at(record)))
            .filter(|&record| record != 0 && word_at(record + 8) != RecordKind::Rust as usize)
            .map(|record| (record + 16) as *mut Value)
    }
}
