//! Takes a runtime executable apart, leaving out whatever an earlier link added to it. Anything else that it would
//! have to leave out is an error.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::ET_EXEC;
use goblin::elf::program_header::{PT_GNU_EH_FRAME, PT_INTERP, PT_LOAD, PT_PHDR};
use goblin::elf::section_header::{SHF_INFO_LINK, SHN_LORESERVE, SHT_NOBITS, SHT_SYMTAB};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader, Sym, Symtab};

use super::encode::SYMBOL_SIZE;
use super::{HEADERS_END, HEADERS_SIZE, SEGMENTS_BASE, UNWIND_INDEX, UNWIND_INDEX_ADDRESS};
use crate::debug::{DebugSections, Unwinding};
use crate::target::Stubs;

/// The section that tells how much of each DWARF section is the runtime's own. A line is a name and a size.
pub(super) const OWN_DEBUG_SIZES: &str = ".debug_funcl_runtime";
/// The segment that only keeps the C heap away from Lisp's, as an image does. See `funcl-rt/build/fixed-address.ld`.
const PLACEHOLDER: Range<u64> = 0x8000_0000..0x8000_0008;
/// The names of its section and of an image's start like this.
const OWN_SECTION_PREFIX: &[u8] = b".funcl.";
const STUB_PREFIX: &[u8] = b"funcl_";
/// See `funcl-rt/build/without_backtraces.rs`.
const SLIM_RUNTIME_SYMBOL: &[u8] = b"print_no_backtrace";
/// The sections that come just before `.eh_frame`, and are of no use without it.
const UNWIND_INDICES: [&[u8]; 2] = [b".gcc_except_table", UNWIND_INDEX];

const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };

/// The parts of a runtime. File offsets and name offsets in its headers mean nothing.
pub(super) struct Runtime<'a> {
    pub header: Header,
    /// The mapped segments, in address order.
    pub loads: Vec<(ProgramHeader, &'a [u8])>,
    /// The program headers that only describe parts of `loads`.
    pub annotations: Vec<ProgramHeader>,
    /// The null section and all others but the symbol table, the string tables and DWARF. Section indices count in
    /// this list, and the symbol table's is its length.
    pub sections: Vec<Section<'a>>,
    /// The symbols after the null one, local ones first.
    pub symbols: Vec<(&'a [u8], Sym)>,
    pub debug: DebugSections<&'a [u8]>,
}

pub(super) struct Section<'a> {
    pub name: &'a [u8],
    pub header: SectionHeader,
    pub bytes: &'a [u8],
}

impl<'a> Runtime<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let header = Elf::parse_header(file)?;
        ensure!(
            header.e_type == ET_EXEC && header.e_machine == funcl_abi::target::ELF_MACHINE,
            "it is not an {} executable with a fixed address",
            funcl_abi::target::NAME
        );
        let mut runtime = Self {
            header,
            loads: vec![],
            annotations: vec![],
            sections: vec![],
            symbols: vec![],
            debug: DebugSections::new(),
        };
        runtime.take_sections(file)?;
        runtime.take_segments(file)?;
        runtime.drop_added_debug_information();
        Ok(runtime)
    }

    fn drop_added_debug_information(&mut self) {
        let Some(sizes) = self.debug.remove(OWN_DEBUG_SIZES) else { return };
        let own = |line: &str| {
            let (name, size) = line.split_once(' ')?;
            Some((name.to_owned(), self.debug.get(name)?.get(..size.parse().ok()?)?))
        };
        self.debug = String::from_utf8_lossy(sizes).lines().filter_map(own).collect();
    }

    /// Its tables for unwinding, which this unmaps if it can.
    pub fn take_unwind_tables(&mut self) -> Option<Unwinding<'a>> {
        let section = self.sections.iter().find(|section| section.name == b".eh_frame")?;
        let (address, bytes) = (section.header.sh_addr, section.bytes);
        let is_mapped = self.unmap_unwind_tables().is_none();
        if let Some(index) = self.sections.iter_mut().find(|section| section.name == UNWIND_INDEX) {
            index.name = b".eh_frame_hdr.runtime";
        }
        Some(Unwinding { is_mapped, address, bytes })
    }

    /// A slim runtime aborts on a panic and prints no backtrace of its own, so only debuggers read its tables for
    /// unwinding. If those end a segment, this cuts them off. The static C library registers them.
    fn unmap_unwind_tables(&mut self) -> Option<()> {
        let is_slim = self.symbols.iter().any(|(name, _)| *name == SLIM_RUNTIME_SYMBOL);
        let is_dynamic = self.annotations.iter().any(|segment| segment.p_type == PT_INTERP);
        let last = self.sections.iter().position(|section| section.name == b".eh_frame")?;
        let first = self.sections[..last].iter().rposition(|section| !UNWIND_INDICES.contains(&section.name))? + 1;
        let end = self.sections[last].header.sh_addr + self.sections[last].header.sh_size;
        let (segment, bytes) = self
            .loads
            .iter_mut()
            .find(|(load, _)| load.p_vaddr + load.p_memsz == end)
            .filter(|_| is_slim && is_dynamic)?;
        let cut = self.sections[first].header.sh_addr;
        (segment.p_filesz, segment.p_memsz) = (cut - segment.p_vaddr, cut - segment.p_vaddr);
        *bytes = &bytes[..segment.p_filesz as usize];
        self.annotations.retain(|segment| segment.p_type != PT_GNU_EH_FRAME);
        // The others keep their indices.
        for section in &mut self.sections[first..=last] {
            *section = Section { name: b"", header: SectionHeader::default(), bytes: &[] };
        }
        self.symbols.retain(|(_, symbol)| !(first..=last).contains(&symbol.st_shndx));
        Some(())
    }

    /// `None` if the runtime has been stripped.
    pub fn stubs(&self) -> Option<Stubs<'a>> {
        let stubs = self.symbols.iter().filter(|(name, symbol)| symbol.is_function() && name.starts_with(STUB_PREFIX));
        let mut entries: Vec<u64> = stubs.map(|(_, symbol)| symbol.st_value).collect();
        let first = *entries.iter().min()?;
        let (segment, bytes) = self.loads.iter().rfind(|(segment, _)| segment.p_vaddr <= first)?;
        entries.sort_unstable();
        Some(Stubs { address: segment.p_vaddr, bytes, entries })
    }

    fn take_segments(&mut self, file: &'a [u8]) -> Result<()> {
        let (offset, count) = (self.header.e_phoff as usize, self.header.e_phnum.into());
        let lowest = self.sections.iter().filter(|it| it.header.is_alloc()).map(|it| it.header.sh_addr).min();
        let has_only_headers = |segment: &ProgramHeader| {
            segment.p_offset == 0
                && lowest.is_some_and(|lowest| lowest >= segment.p_vaddr.saturating_add(segment.p_memsz))
        };
        for segment in ProgramHeader::parse(file, offset, count, ELF64)? {
            match segment.p_type {
                PT_LOAD if segment.p_vaddr == UNWIND_INDEX_ADDRESS => {}
                PT_LOAD if segment.p_vaddr < SEGMENTS_BASE && !has_only_headers(&segment) => {
                    let room = UNWIND_INDEX_ADDRESS.saturating_sub(segment.p_vaddr);
                    ensure!(segment.p_memsz <= room, "it reaches {UNWIND_INDEX_ADDRESS:#x}");
                    let bytes = slice(file, segment.p_offset, segment.p_filesz)?;
                    self.loads.push((segment, bytes));
                }
                PT_LOAD if segment.p_vaddr >= SEGMENTS_BASE => {
                    let addresses = segment.p_vaddr..segment.p_vaddr.saturating_add(segment.p_memsz);
                    ensure!(
                        addresses == PLACEHOLDER || funcl_rt::image::SPACES.contains(&(addresses.start as usize)),
                        "it has a segment at {addresses:#x?}, which would be lost; expected all below {SEGMENTS_BASE:#x}"
                    );
                }
                PT_LOAD | PT_PHDR => {}
                _ => self.annotations.push(segment),
            }
        }
        ensure!(self.loads.first().is_some_and(|(first, _)| first.p_vaddr > HEADERS_SIZE), "it has no code to load");
        Ok(())
    }

    fn take_sections(&mut self, file: &'a [u8]) -> Result<()> {
        let (offset, count) = (self.header.e_shoff as usize, self.header.e_shnum.into());
        let all = if count == 0 { vec![] } else { SectionHeader::parse(file, offset, count, ELF64)? };
        let contents = |index: usize| match all.get(index) {
            Some(section) if section.sh_type != SHT_NOBITS => slice(file, section.sh_offset, section.sh_size),
            _ => Ok(&[][..]),
        };
        let names_index = usize::from(self.header.e_shstrndx);
        let symbols_index = all.iter().position(|section| section.sh_type == SHT_SYMTAB);
        let strings_index = symbols_index.map(|index| all[index].sh_link as usize);

        let names = contents(names_index)?;
        // Once `patchelf` has put sections among the headers, their segment is the runtime's like any other.
        let lowest = all.iter().filter(|section| section.is_alloc()).map(|section| section.sh_addr).min();
        let mut new_indices = vec![None; all.len()];
        self.sections.push(Section { name: b"", header: SectionHeader::default(), bytes: &[] });
        for (index, header) in all.iter().enumerate().skip(1) {
            let name = string_at(names, header.sh_name)?;
            let is_rebuilt = [Some(names_index), symbols_index, strings_index].contains(&Some(index))
                || header.sh_addr == UNWIND_INDEX_ADDRESS
                || (name == HEADERS_END.as_bytes() && Some(header.sh_addr) == lowest);
            if name.starts_with(b".debug_") && !header.is_alloc() {
                self.debug.insert(String::from_utf8_lossy(name).into(), contents(index)?);
            } else if !is_rebuilt && header.sh_addr < SEGMENTS_BASE {
                new_indices[index] = Some(self.sections.len());
                self.sections.push(Section { name, header: header.clone(), bytes: contents(index)? });
            } else if !is_rebuilt && header.sh_size != 0 && !name.starts_with(OWN_SECTION_PREFIX) {
                let (name, address) = (String::from_utf8_lossy(name), header.sh_addr);
                bail!("its section {name} at {address:#x} would be lost; expected all below {SEGMENTS_BASE:#x}");
            }
        }
        if let Some(index) = symbols_index {
            new_indices[index] = Some(self.sections.len());
        }
        let renumber = |index: usize| new_indices.get(index).copied().flatten();
        for Section { header, .. } in &mut self.sections {
            header.sh_link = renumber(header.sh_link as usize).unwrap_or(0) as u32;
            if header.sh_flags & u64::from(SHF_INFO_LINK) != 0 {
                header.sh_info = renumber(header.sh_info as usize).unwrap_or(0) as u32;
            }
        }

        let Some((symbols_index, strings_index)) = symbols_index.zip(strings_index) else { return Ok(()) };
        let (table, strings) = (contents(symbols_index)?, contents(strings_index)?);
        for mut symbol in Symtab::parse(table, 0, table.len() / SYMBOL_SIZE as usize, ELF64)?.iter().skip(1) {
            if (1..SHN_LORESERVE as usize).contains(&symbol.st_shndx) {
                let Some(index) = renumber(symbol.st_shndx) else { continue };
                symbol.st_shndx = index;
            }
            self.symbols.push((string_at(strings, symbol.st_name)?, symbol));
        }
        Ok(())
    }
}

fn slice(file: &[u8], offset: u64, size: u64) -> Result<&[u8]> {
    file.get(offset as usize..).and_then(|rest| rest.get(..size as usize)).context("it is cut short")
}

fn string_at(table: &[u8], offset: usize) -> Result<&[u8]> {
    let name = table.get(offset..).and_then(|rest| rest.split(|&byte| byte == 0).next());
    name.context("a name lies outside its string table")
}
