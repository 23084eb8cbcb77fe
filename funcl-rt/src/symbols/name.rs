//! The name of a symbol or a package, however its characters are stored.

use crate::Thread;
use crate::value::Vector;
use funcl_abi::{Kind, slot};

/// The bits of a hash. Tables index by the low ones, and keep the highest to rule out most comparisons.
pub(super) const HASH_BITS: u32 = 40;
pub(super) const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Spreads a word over the bits of a hash.
pub(super) fn scramble(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(MULTIPLIER) >> (64 - HASH_BITS)
}

/// Takes four codes in each step. The last step takes the last four, some of which it may have had.
#[inline(never)]
fn hash_codes<T: Copy + Into<u64>>(codes: &[T]) -> u64 {
    let step = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(MULTIPLIER);
    let word = |codes: &[T]| codes.iter().fold(0, |word: u64, &code| (word << 16).wrapping_add(code.into()));
    let hash = codes.as_chunks::<4>().0.iter().fold(step(1, codes.len() as u64), |hash, four| step(hash, word(four)));
    scramble(step(hash, codes.last_chunk::<4>().map_or_else(|| word(codes), |four| word(four))))
}

#[cold]
fn hash_text(text: &str) -> u64 {
    hash_codes(&text.chars().map(u32::from).collect::<Vec<_>>())
}

#[cold]
fn is_text(text: &str, string: Vector) -> bool {
    text.chars().map(u32::from).eq(string.characters())
}

/// Compares four at a time, like [`hash_codes`]. There are as many of each.
#[inline(never)]
fn have_same_codes(bytes: &[u8], codes: &[u32]) -> bool {
    let are_same = |(bytes, codes): (&[u8; 4], &[u32; 4])| bytes.map(u32::from) == *codes;
    match bytes.last_chunk().zip(codes.last_chunk()) {
        Some(last) => are_same(last) && bytes.as_chunks().0.iter().zip(codes.as_chunks().0).all(are_same),
        None => bytes.iter().zip(codes).all(|(&byte, &code)| u32::from(byte) == code),
    }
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
    #[inline(always)]
    pub fn prefix(string: Vector, length: usize) -> Self {
        let (kind, data) = ((string.value().header() >> 8) as u8, string.value().slot_address(slot::vector::DATA));
        assert!(length <= string.length());
        // SAFETY: The string has so many elements. Like the string itself, the name is used only until Lisp runs.
        Name(unsafe {
            if kind == Kind::Character as u8 {
                Characters::Codes(std::slice::from_raw_parts(data.cast(), length))
            } else {
                assert!(kind == Kind::BaseChar as u8 || length == 0);
                Characters::Base(std::slice::from_raw_parts(data.cast(), length))
            }
        })
    }

    /// It depends only on the character codes.
    #[inline]
    pub fn hash(self) -> u64 {
        match self.0 {
            Characters::Base(bytes) => hash_codes(bytes),
            Characters::Codes(codes) => hash_codes(codes),
            Characters::Text(text) => hash_text(text),
        }
    }

    /// Whether the string has exactly these characters.
    #[inline]
    pub fn matches(self, string: Vector) -> bool {
        match (self.0, Name::from(string).0) {
            (Characters::Base(left), Characters::Base(right)) => left == right,
            (Characters::Codes(left), Characters::Codes(right)) => left == right,
            (Characters::Base(bytes), Characters::Codes(codes))
            | (Characters::Codes(codes), Characters::Base(bytes)) => {
                bytes.len() == codes.len() && have_same_codes(bytes, codes)
            }
            (Characters::Text(text), _) => is_text(text, string),
            (_, Characters::Text(_)) => false,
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
    #[inline(always)]
    fn from(string: Vector) -> Self {
        Name::prefix(string, string.length())
    }
}
