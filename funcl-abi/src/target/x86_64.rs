//! x86-64.
//!
//! A call passes six arguments in `rdi rsi rdx rcx r8 r9`, any others in the thread's buffer at their own index,
//! the count in `eax`, and the function or its symbol in `r10`. The first value returns in `rax`. If the carry
//! flag is set, `edx` counts the values and the buffer holds those after the first. A call preserves only `r14`,
//! the thread, and `r15`, the allocation pointer. `r10`, `r11`, `xmm14` and `xmm15` never hold a live value.
//!
//! Within a code block, a function whose callers are all known may take words in those registers and floats from `xmm0`
//! on, and may return a word in `rax` or a float in `xmm0`.
//!
//! A routine takes two arguments in `r10` and `r11`, and any others in the buffer. It changes no other register but
//! `xmm14`, `xmm15` and `r15`. It returns with the carry flag clear and the result in `r11`, or it declines: the flag
//! is set, and `r11` counts the arguments, which are all in the buffer.

pub const NAME: &str = "x86-64";

/// How many of the arguments of a call are not in the buffer.
pub const REGISTER_ARGUMENTS: usize = 6;
/// The same for the floats of a direct call.
pub const FLOAT_ARGUMENTS: usize = 8;
/// The same for a routine.
pub const ROUTINE_ARGUMENTS: usize = 2;
/// The registers that can hold values, which a frame map has a bit for.
pub const VALUE_REGISTERS: u32 = 14;

/// ELF's number for the machine, and for a relocation to a 32-bit address.
pub const ELF_MACHINE: u16 = 62;
pub const ELF_ADDRESS_RELOCATION: u32 = 10;
/// Its name in a target triple.
pub const ARCHITECTURE: &str = "x86_64";

/// The first byte of `test eax, imm32`, which does nothing, and that of the `jmp rel32` which has the same size.
pub const IDLE_OPCODE: u8 = 0xA9;
pub const JUMP_OPCODE: u8 = 0xE9;

/// What a loop on vectors has to work with, where the processor has AVX2: the size of a vector, how many there are, and
/// how many addresses and scalars it can be given.
pub const VECTOR_BYTES: usize = 32;
pub const VECTOR_SLOTS: u8 = 16;
pub const VECTOR_ADDRESSES: usize = 8;
pub const VECTOR_SCALARS: usize = 32;

/// Changes what look like the 32-bit distances in some code: that of a `call`, and that from `rip` in a `mov`, a
/// `lea` or an indirect jump or call.
/// `change` takes one and the offset of its end. Which bytes count is the same afterwards, so the change can be undone.
#[inline]
pub fn change_distances(code: &mut [u8], change: impl Fn(u32, usize) -> u32) {
    /// Only a distance that fits in 28 bits with its sign counts, and it still does after the change.
    fn narrowed(distance: u32) -> u32 {
        ((distance << 4) as i32 >> 4) as u32
    }
    let (mut before, mut next) = (0, 0);
    while let Some((&mut byte, rest)) = code[next..].split_first_mut()
        && let Some(operand) = rest.first_chunk_mut()
    {
        next += 1;
        if byte == 0xE8 || (matches!(before, 0x10 | 0x28 | 0x6F | 0x8B | 0x8D | 0xFF) && byte & 0xC7 == 0x05) {
            next += 4;
            let distance = u32::from_le_bytes(*operand);
            if narrowed(distance) == distance {
                *operand = narrowed(change(distance, next)).to_le_bytes();
            }
        }
        before = byte;
    }
}

/// Changes the low half of the distance of what look like the long jumps in some code, if that is short enough. Most
/// lead to the rare cases at the end of a function, one after another.
/// `change` takes that half and the offset of the jump's end. This too can be undone.
#[inline]
pub fn change_jumps(code: &mut [u8], mut change: impl FnMut(u16, usize) -> u16) {
    const EACH: u64 = u64::MAX / 255;
    /// The lowest bit that it sets is the high one of the first byte that is zero.
    fn zero_bytes(word: u64) -> u64 {
        word.wrapping_sub(EACH) & !word & (EACH * 0x80)
    }
    // Eight bytes are tried at a time as the last of an opcode, with room for a distance after each.
    let mut next = 1;
    while let Some(window) = code.get_mut(next - 1..).and_then(<[u8]>::first_chunk_mut::<13>) {
        let [before, bytes] = [0, 1].map(|start| u64::from_le_bytes(*window[start..].first_chunk().expect("eight")));
        let conditional = zero_bytes((before ^ (EACH * 0x0F)) | ((bytes & (EACH * 0xF0)) ^ (EACH * 0x80)));
        let place = ((zero_bytes(bytes ^ (EACH * 0xE9)) | conditional).trailing_zeros() / 8) as usize;
        next += if place == 8 { place } else { place + 5 };
        if let Some([low, middle, 0, 0] | [low, middle, 0xFF, 0xFF]) = window.get_mut(place + 2..place + 6) {
            [*low, *middle] = change(u16::from_le_bytes([*low, *middle]), next).to_le_bytes();
        }
    }
}
