//! The entry points that the heap refers to. They start the code space, so they are the same in every executable.

use funcl_abi::{Stub, slot, space, tag};

use crate::target::context::field;

/// Enters a primitive, or reports an undefined function if `r10` holds a symbol.
pub const PRIMITIVE: usize = space::CODE.start;
/// A symbol's entry if its function needs its own object: anything with more than an entry point.
pub const CLOSURE: usize = space::CODE.start + 16;
/// The entry of every funcallable instance.
pub const FUNCALLABLE: usize = space::CODE.start + 32;

const fn offset(slot: usize) -> u8 {
    (8 * slot - tag::OBJECT as usize) as u8
}

/// `mov r10, [r10 + slot]` and `jmp [r10 + entry]`.
const fn jump_through(slot: usize) -> [u8; 8] {
    [0x4D, 0x8B, 0x52, offset(slot), 0x41, 0xFF, 0x62, offset(slot::function::ENTRY)]
}

pub const BYTES: [u8; 64] = {
    // The first is `jmp [r14 + stub]`.
    let primitive = [0x41, 0xFF, 0x66, field::entry_point(Stub::Primitive.index()) as u8, 0xCC, 0xCC, 0xCC, 0xCC];
    let pieces = [primitive, jump_through(slot::symbol::FUNCTION), jump_through(slot::funcallable::FUNCTION)];
    let mut bytes = [0xCC; 64];
    let mut index = 0;
    while index < 8 * pieces.len() {
        bytes[index / 8 * 16 + index % 8] = pieces[index / 8][index % 8];
        index += 1;
    }
    bytes
};
