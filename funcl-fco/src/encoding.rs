//! How the tables of an object become bytes, and why bytes may be refused.

use std::fmt;

use serde::de::DeserializeOwned;

/// Compiled code works only with the runtime of the same stamp.
pub const STAMP: &str = concat!("funcl ", env!("CARGO_PKG_VERSION"), ", format 10");

pub(crate) const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Varint,
    bincode::config::Limit<{ 1 << 32 }>,
> = bincode::config::standard().with_limit();

/// Why bytes cannot be used as an object. The message reads on from the name of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Foreign,
    CutShort,
    Stale { found: String },
    Damaged(&'static str),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Foreign => {
                write!(out, "is not a funcl object; expected the output of funclc. Recompile its source.")
            }
            Error::CutShort => write!(out, "is cut short. Recompile its source."),
            Error::Stale { found } => write!(out, "was written by {found}; expected {STAMP}. Recompile its source."),
            Error::Damaged(reason) => write!(out, "is damaged: {reason}. Recompile its source."),
        }
    }
}

impl std::error::Error for Error {}

/// Takes one item from the front of `bytes`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Error> {
    let (item, length) =
        bincode::serde::decode_from_slice(bytes, ENCODING).map_err(|_| Error::Damaged("its metadata is unreadable"))?;
    *bytes = &bytes[length..];
    Ok(item)
}
