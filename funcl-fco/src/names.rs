//! What the parts of an object use to name things.

use std::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::tree::{Items, write_number};

/// An index into the values that come with a block of code when it is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ReferenceId(pub u32);

/// The fixnum that `%source-hash` gives for the text of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceHash(pub i64);

/// The character codes of a name or a string. Unlike Rust text, it may hold surrogates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub Vec<u32>);

/// As one run of bytes, which is quicker to read than a sequence of numbers.
impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        self.0.iter().for_each(|&code| write_number(code.into(), &mut bytes));
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        let (mut rest, mut codes) = (Items(&bytes), Vec::with_capacity(bytes.len()));
        while let Some(code) = rest.number() {
            codes.push(code as u32);
        }
        Ok(Name(codes))
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Name(text.chars().map(u32::from).collect())
    }
}

impl FromIterator<u32> for Name {
    fn from_iter<I: IntoIterator<Item = u32>>(codes: I) -> Self {
        Name(codes.into_iter().collect())
    }
}

/// On one line: a backslash is doubled, and a control character or a surrogate becomes `\u{hex}`.
impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|&code| match char::from_u32(code) {
            Some('\\') => out.write_str("\\\\"),
            Some(character) if !character.is_control() => out.write_char(character),
            _ => write!(out, "\\u{{{code:x}}}"),
        })
    }
}
