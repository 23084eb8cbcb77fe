//! How an object is kept in ELF. The code is in the text sections, which lie end to end. The metadata section holds a
//! checksum of the whole file, the version stamp, the size of each block's code, the fingerprints, and the rest of the
//! object.

use std::ops::Range;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{ELFMAG, ET_REL};
use goblin::elf::{Elf, SectionHeader};

use crate::encoding::Error;

pub(crate) const METADATA_SECTION: &str = ".funcl.meta";
pub(crate) const CHECKSUM_BYTES: usize = 4;
/// Where the parts of an object lie in its file.
pub(crate) struct Sections {
    pub metadata: Range<usize>,
    pub text: Range<usize>,
}

impl Sections {
    pub fn find(file: &[u8]) -> Result<Self, Error> {
        if !ELFMAG.starts_with(&file[..file.len().min(ELFMAG.len())]) {
            return Err(Error::Foreign);
        }
        let header = Elf::parse_header(file).map_err(|_| Error::CutShort)?;
        if header.e_type != ET_REL || header.e_machine != funcl_abi::target::ELF_MACHINE {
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
        let mut text = sections.iter().filter(|section| section.is_executable()).map(range);
        let (first, last) = (text.next().unwrap_or(Ok(0..0))?, text.next_back().transpose()?);
        Ok(Sections { metadata, text: first.start..last.map_or(first.end, |last| last.end.max(first.end)) })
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
