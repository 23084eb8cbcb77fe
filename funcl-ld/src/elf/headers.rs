//! Reads and checks the file header and the program headers.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{EI_CLASS, EI_DATA, ELFCLASS64, ELFDATA2LSB, ELFMAG, EM_X86_64, ET_EXEC};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, Header, ProgramHeader};

use super::encode::{FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE};
use super::{Access, SEGMENTS_BASE, StoredSegment};

pub(super) const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };

pub(super) fn parse_file_header(bytes: &[u8]) -> Result<Header> {
    ensure!(bytes.starts_with(ELFMAG), "not an ELF file");
    let header = Elf::parse_header(bytes).ok().context("the ELF header is cut short or damaged")?;
    let is_x86_64 = header.e_ident[EI_CLASS] == ELFCLASS64
        && header.e_ident[EI_DATA] == ELFDATA2LSB
        && header.e_machine == EM_X86_64;
    ensure!(is_x86_64, "an ELF file for another processor; expected x86-64");
    ensure!(header.e_type == ET_EXEC, "an ELF file, but not an executable with a fixed address");
    ensure!(u64::from(header.e_phentsize) == PROGRAM_HEADER_SIZE, "the ELF header is damaged");
    Ok(header)
}

/// Lists the segments that `write_executable` added to `file`, in address order, from its headers alone.
pub fn stored_segments(file: &File) -> Result<Vec<StoredSegment>> {
    let file_size = file.metadata()?.len();
    let fits = |offset: u64, size: u64| offset.checked_add(size).is_some_and(|end| end <= file_size);
    let read = |offset: u64, size: u64| -> Result<Vec<u8>> {
        ensure!(fits(offset, size), "the executable is cut short");
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    };
    let header = parse_file_header(&read(0, FILE_HEADER_SIZE.min(file_size))?)?;
    let table = read(header.e_phoff, u64::from(header.e_phnum) * PROGRAM_HEADER_SIZE)?;
    let segments: Vec<_> = ProgramHeader::parse(&table, 0, header.e_phnum.into(), ELF64)?
        .iter()
        .filter(|segment| segment.p_type == PT_LOAD && segment.p_vaddr >= SEGMENTS_BASE)
        .map(|segment| StoredSegment {
            address: segment.p_vaddr,
            offset: segment.p_offset,
            size: segment.p_filesz,
            access: if segment.is_executable() { Access::ReadExecute } else { Access::ReadWrite },
        })
        .collect();
    ensure!(!segments.is_empty(), "an executable that funcl did not link: it holds no Lisp image");
    ensure!(segments.iter().all(|segment| fits(segment.offset, segment.size)), "the executable is cut short");
    Ok(segments)
}
