//! The bytes of ELF64 records and string tables.

use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Header, ProgramHeader, SectionHeader, Sym};

use super::PAGE_SIZE;

pub(super) const FILE_HEADER_SIZE: u64 = 64;
pub(super) const PROGRAM_HEADER_SIZE: u64 = 56;
pub(super) const SECTION_HEADER_SIZE: u64 = 64;
pub(super) const SYMBOL_SIZE: u64 = 24;

macro_rules! put {
    ($out:expr; $($field:expr),+) => { $($out.extend_from_slice(&$field.to_le_bytes());)+ };
}

pub(super) fn load_header(p_offset: u64, address: u64, size: u64, p_flags: u32) -> ProgramHeader {
    ProgramHeader {
        p_type: PT_LOAD,
        p_flags,
        p_offset,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align: PAGE_SIZE,
    }
}

pub(super) fn file_header(out: &mut Vec<u8>, header: &Header) {
    out.extend_from_slice(&header.e_ident);
    put!(out; header.e_type, header.e_machine, header.e_version, header.e_entry, header.e_phoff);
    put!(out; header.e_shoff, header.e_flags, header.e_ehsize, header.e_phentsize, header.e_phnum);
    put!(out; header.e_shentsize, header.e_shnum, header.e_shstrndx);
}

pub(super) fn program_header(out: &mut Vec<u8>, header: &ProgramHeader) {
    put!(out; header.p_type, header.p_flags, header.p_offset, header.p_vaddr, header.p_paddr);
    put!(out; header.p_filesz, header.p_memsz, header.p_align);
}

pub(super) fn section_header(out: &mut Vec<u8>, header: &SectionHeader) {
    put!(out; header.sh_name as u32, header.sh_type, header.sh_flags, header.sh_addr, header.sh_offset);
    put!(out; header.sh_size, header.sh_link, header.sh_info, header.sh_addralign, header.sh_entsize);
}

pub(super) fn symbol(out: &mut Vec<u8>, symbol: &Sym) {
    put!(out; symbol.st_name as u32, symbol.st_info, symbol.st_other, symbol.st_shndx as u16);
    put!(out; symbol.st_value, symbol.st_size);
}

pub(super) struct StringTable(pub Vec<u8>);

impl StringTable {
    pub fn new() -> Self {
        Self(vec![0])
    }

    /// Returns the offset of `name`. A NUL would end the name early, so it becomes `?`.
    pub fn add(&mut self, name: &[u8]) -> usize {
        if name.is_empty() {
            return 0;
        }
        let offset = self.0.len();
        self.0.extend(name.iter().map(|&byte| if byte == 0 { b'?' } else { byte }));
        self.0.push(0);
        offset
    }
}
