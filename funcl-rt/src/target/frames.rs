//! Walking the stack and the chain of records on it, while Rust runs.

use funcl_abi::space;

use super::{GENERAL_REGISTERS, SAVED_WORDS, stubs};
use crate::value::Value;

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
#[derive(Clone, Copy)]
pub struct Frame {
    pub return_address: usize,
    /// Its stack pointer, from which a safepoint counts slots.
    pub(crate) slots: *mut Value,
    /// The general registers by number, if it called a stub that saves them; otherwise null.
    pub(crate) registers: *mut Value,
}

impl Frame {
    /// One that has returned since, and has no words.
    pub fn past(return_address: usize) -> Frame {
        Frame { return_address, slots: std::ptr::null_mut(), registers: std::ptr::null_mut() }
    }

    /// A word of the frame.
    pub fn slot(&self, index: u32) -> u64 {
        word_at(self.slots as usize + 8 * index as usize) as u64
    }

    /// A general register, or with `is_float` the low half of a float register, if the function's are saved.
    pub fn register(&self, number: u8, is_float: bool) -> Option<u64> {
        let index = usize::from(number) + if is_float { GENERAL_REGISTERS } else { 0 };
        (!self.registers.is_null()).then(|| word_at(self.registers as usize + 8 * index) as u64)
    }
}

pub(crate) fn word_at(address: usize) -> usize {
    // SAFETY: The walks stay within the frames and records that the stubs and the compiler lay out.
    unsafe { (address as *const usize).read() }
}

/// A position in a walk of the stack, which goes from the innermost frame outwards.
pub struct StackWalk(pub(crate) usize);

impl StackWalk {
    /// The next frame. Pass its size to [`StackWalk::skip`] before asking again.
    pub fn next_frame(&mut self) -> Option<Frame> {
        self.next_frame_if(|address| address != 0)
    }

    /// The same, ending at the first place for a return address that `may_read` refuses.
    #[inline(always)]
    pub(crate) fn next_frame_if(&mut self, mut may_read: impl FnMut(usize) -> bool) -> Option<Frame> {
        let mut registers = std::ptr::null_mut();
        while may_read(self.0) {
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
