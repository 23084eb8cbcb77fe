//! The name of a symbol or a package, however its characters are stored.

use crate::Thread;
use crate::value::Vector;
use funcl_abi::Kind;

/// The bits of a hash. Tables index by the low ones, and keep the highest to rule out most comparisons.
pub(super) const HASH_BITS: u32 = 40;
pub(super) const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Spreads a word over the bits of a hash.
pub(super) fn scramble(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(MULTIPLIER) >> (64 - HASH_BITS)
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a>(Characters<'a>);

/// The characters of a Lisp string are only read, and no slice of them leaves this module.
#[derive(Clone, Copy, Debug)]
enum Characters<'a> {
    /// Codes below 128.
    Base(&'a [u8]),
    Codes(&'a [u32]),
    Text(&'a str),
}

/// Evaluates `$body` with an iterator over the codes of a name, compiled for each representation.
macro_rules! with_codes {
    ($name:expr, |$codes:ident| $body:expr) => {
        match $name.0 {
            Characters::Base(bytes) => {
                let $codes = bytes.iter().map(|&byte| u32::from(byte));
                $body
            }
            Characters::Codes(codes) => {
                let $codes = codes.iter().copied();
                $body
            }
            Characters::Text(text) => {
                let $codes = text.chars().map(u32::from);
                $body
            }
        }
    };
}

impl Name<'_> {
    /// The first `length` characters of a simple string.
    #[inline]
    pub fn prefix(string: Vector, length: usize) -> Self {
        // SAFETY: Like the string itself, the name is used only until Lisp runs.
        Name(unsafe {
            match string.kind() {
                Kind::BaseChar => Characters::Base(&(&*string.storage())[..length]),
                _ => Characters::Codes(&(&*string.storage())[..length]),
            }
        })
    }

    /// It depends only on the character codes.
    pub fn hash(self) -> u64 {
        let step = |hash: u64, code| (hash.rotate_left(23) ^ u64::from(code)).wrapping_mul(MULTIPLIER);
        scramble(with_codes!(self, |codes| codes.fold(1, step)))
    }

    /// Whether the string has exactly these characters.
    pub fn matches(self, string: Vector) -> bool {
        match (self.0, Name::from(string).0) {
            (Characters::Base(left), Characters::Base(right)) => left == right,
            (Characters::Codes(left), Characters::Codes(right)) => left == right,
            (Characters::Base(bytes), Characters::Codes(codes))
            | (Characters::Codes(codes), Characters::Base(bytes)) => {
                bytes.len() == codes.len() && bytes.iter().zip(codes).all(|(&byte, &code)| u32::from(byte) == code)
            }
            _ => with_codes!(self, |codes| codes.eq(string.characters())),
        }
    }

    /// Copies it into the narrowest string that can hold it, which `allocate` makes from a kind and a length.
    pub(super) fn to_string(self, thread: &mut Thread, allocate: fn(&mut Thread, Kind, usize) -> Vector) -> Vector {
        let (length, bits) =
            with_codes!(self, |codes| codes.fold((0, 0), |(count, bits), code| (count + 1, bits | code)));
        let string = allocate(thread, if bits < 128 { Kind::BaseChar } else { Kind::Character }, length);
        if bits < 128 {
            with_codes!(self, |codes| thread
                .bytes_mut(string)
                .iter_mut()
                .zip(codes)
                .for_each(|(to, code)| *to = code as u8));
        } else {
            with_codes!(self, |codes| thread.codes_mut(string).iter_mut().zip(codes).for_each(|(to, code)| *to = code));
        }
        string
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        Name(if text.is_ascii() { Characters::Base(text.as_bytes()) } else { Characters::Text(text) })
    }
}

impl<'a> From<&'a String> for Name<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a> From<&'a [u32]> for Name<'a> {
    fn from(codes: &'a [u32]) -> Self {
        Name(Characters::Codes(codes))
    }
}

impl From<Vector> for Name<'_> {
    #[inline]
    fn from(string: Vector) -> Self {
        Name::prefix(string, string.length())
    }
}
