//! The system's names and arguments as Lisp strings. They are UTF-8, and a byte that is not becomes the character
//! U+DC00 plus that byte, which valid text never has. So any name makes the trip there and back.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::Vector;

const ESCAPE: u32 = 0xDC00;

impl Vector {
    pub fn native_text(self) -> OsString {
        let mut bytes = Vec::with_capacity(self.length());
        for code in self.characters() {
            match (char::from_u32(code), u8::try_from(code.wrapping_sub(ESCAPE))) {
                (None, Ok(byte @ 0x80..)) => bytes.push(byte),
                (character, _) => {
                    let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
                    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                }
            }
        }
        OsString::from_vec(bytes)
    }
}

/// The codes of the characters that stand for a name of the system.
pub fn native_codes(text: &OsStr) -> impl Iterator<Item = u32> + Clone {
    text.as_bytes().utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(u32::from).chain(chunk.invalid().iter().map(|&byte| ESCAPE + u32::from(byte)))
    })
}
