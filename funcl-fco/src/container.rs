//! How an object is kept in ELF. The code is in the text sections, in order. The metadata section holds a checksum
//! of the whole file, the version stamp, the size of each block's code, the fingerprints, and the rest of the object.

use std::fmt;
use std::ops::Range;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{ELFMAG, EM_X86_64, ET_REL};
use goblin::elf::{Elf, SectionHeader};
use serde::de::DeserializeOwned;

use crate::Object;

/// Compiled code works only with the runtime of the same stamp.
pub const STAMP: &str = concat!("funcl ", env!("CARGO_PKG_VERSION"), ", format 9");

pub(crate) const METADATA_SECTION: &str = ".funcl.meta";
pub(crate) const CHECKSUM_BYTES: usize = 4;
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

/// Where the parts of an object lie in its file.
pub(crate) struct Sections {
    pub metadata: Range<usize>,
    pub text: Vec<Range<usize>>,
}

impl Sections {
    pub fn find(file: &[u8]) -> Result<Self, Error> {
        if !ELFMAG.starts_with(&file[..file.len().min(ELFMAG.len())]) {
            return Err(Error::Foreign);
        }
        let header = Elf::parse_header(file).map_err(|_| Error::CutShort)?;
        if header.e_type != ET_REL || header.e_machine != EM_X86_64 {
            return Err(Error::Foreign);
        }
        let elf64 = Ctx::new(Container::Big, Endian::Little);
        let table = file.get(header.e_shoff as usize..).ok_or(Error::CutShort)?;
        let sections =
            SectionHeader::parse_from(table, 0, header.e_shnum.into(), elf64).map_err(|_| Error::CutShort)?;
        let range = |section: &SectionHeader| {
            let end = section.sh_offset.checked_add(section.sh_size).filter(|&end| end <= file.len() as u64);
            Ok(section.sh_offset as usize..end.ok_or(Error::CutShort)? as usize)
        };
        let names = &file[range(sections.get(usize::from(header.e_shstrndx)).ok_or(Error::Foreign)?)?];
        let is_metadata = |section: &&SectionHeader| {
            let name = names.get(section.sh_name..).and_then(|rest| rest.split(|&byte| byte == 0).next());
            name == Some(METADATA_SECTION.as_bytes())
        };
        let metadata = range(sections.iter().find(is_metadata).ok_or(Error::Foreign)?)?;
        if metadata.len() < CHECKSUM_BYTES {
            return Err(Error::CutShort);
        }
        let text = sections.iter().filter(|section| section.is_executable()).map(range).collect::<Result<_, _>>()?;
        Ok(Sections { metadata, text })
    }

    pub fn checksum_range(&self) -> Range<usize> {
        self.metadata.start..self.metadata.start + CHECKSUM_BYTES
    }

    /// The checksum of every byte of the file but the checksum's own.
    pub fn checksum(&self, file: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&file[..self.checksum_range().start]);
        hasher.update(&file[self.checksum_range().end..]);
        hasher.finalize().to_le_bytes()
    }
}

impl Object {
    /// The object alone, without its fingerprints and the ELF around it, as an executable keeps it.
    pub fn encode(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, ENCODING).expect("an object encodes")
    }

    /// The inverse of [`Object::encode`]. It does not check the object.
    pub fn decode(mut bytes: &[u8]) -> Result<Object, Error> {
        decode(&mut bytes)
    }
}

/// Takes one item from the front of `bytes`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Error> {
    let (item, length) =
        bincode::serde::decode_from_slice(bytes, ENCODING).map_err(|_| Error::Damaged("its metadata is unreadable"))?;
    *bytes = &bytes[length..];
    Ok(item)
}
