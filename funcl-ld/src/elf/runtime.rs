//! Takes a runtime executable apart, leaving out whatever an earlier link added to it. Anything else that it would
//! have to leave out is an error.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use funcl_abi::space;
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::ET_EXEC;
use goblin::elf::program_header::{PF_R, PT_GNU_EH_FRAME, PT_INTERP, PT_LOAD, PT_PHDR};
use goblin::elf::reloc::reloc64::SIZEOF_RELA;
use goblin::elf::section_header::{
    SHF_ALLOC, SHF_INFO_LINK, SHN_LORESERVE, SHT_NOBITS, SHT_PROGBITS, SHT_RELA, SHT_SYMTAB,
};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader, Sym, Symtab};

use super::encode::{SYMBOL_SIZE, load_header};
use super::{Access, HEADERS_END, HEADERS_SIZE, PAGE_SIZE, SEGMENTS_BASE, Segment, UNWIND_INDEX, UNWIND_INDEX_ADDRESS};
use crate::debug::{DebugSections, Unwinding};
use crate::target::Stubs;

/// The section that tells how much of each DWARF section is the runtime's own. A line is a name and a size.
pub(super) const OWN_DEBUG_SIZES: &str = ".debug_funcl_runtime";
/// The section in which the library has [`Runtime::ready_pack`]. Under such a name, `strip` removes it.
pub(super) const READY_PACK: &str = ".debug_funcl_pack";
/// The segment that only keeps the C heap away from Lisp's, as an image does. See `funcl-rt/build/fixed-address.ld`.
const PLACEHOLDER: Range<u64> = 0x8000_0000..0x8000_0008;
/// The names of its section and of an image's start like this.
const OWN_SECTION_PREFIX: &[u8] = b".funcl.";
/// The names of the pack of a runtime that has the compiler, and of one that does not.
const COMPILER_PACK: &[u8] = b".compiler.packed";
const SLIM_PACK: &[u8] = b".runtime.packed";
const STUB_PREFIX: &[u8] = b"funcl_";
/// That of the Rust functions which stubs call. They have frame tables of their own.
const ENTRY_PREFIX: &[u8] = b"funcl_rust_";
/// See `funcl-rt/build/without_backtraces.rs`.
const SLIM_RUNTIME_SYMBOL: &[u8] = b"print_no_backtrace";
/// The sections that come just before `.eh_frame`, and are of no use without it.
const UNWIND_INDICES: [&[u8]; 3] = [b".gcc_except_table", UNWIND_INDEX, OWN_UNWIND_INDEX];
/// What the runtime's own index is called in an output.
const OWN_UNWIND_INDEX: &[u8] = b".eh_frame_hdr.runtime";

const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };

/// The parts of a runtime. File offsets and name offsets in its headers mean nothing.
pub struct Runtime<'a> {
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
    /// What saves the linker from compressing this runtime again.
    pub ready_pack: Option<&'a [u8]>,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub header: SectionHeader,
    pub bytes: &'a [u8],
}

impl<'a> Runtime<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        Self::take_apart(file).context("cannot use the runtime executable")
    }

    fn take_apart(file: &'a [u8]) -> Result<Self> {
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
            ready_pack: None,
        };
        runtime.take_sections(file)?;
        runtime.take_segments(file)?;
        runtime.ready_pack = runtime.debug.remove(READY_PACK);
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

    pub fn is_dynamic(&self) -> bool {
        self.annotations.iter().any(|segment| segment.p_type == PT_INTERP)
    }

    pub fn has_compiler(&self) -> bool {
        self.loads.iter().any(|(load, _)| load.p_vaddr == space::COMPILER_CODE.start as u64)
    }

    /// Takes out the segments that can be compressed, with their sections. [`Runtime::add_pack`] must follow.
    pub fn take_packable(&mut self) -> Vec<Segment> {
        let parts = [
            (space::COMPILER_CODE, Access::ReadExecute),
            (space::COMPILER_CONSTANTS, Access::Read),
            (space::SELDOM_CODE, Access::ReadExecute),
        ];
        let take = |(space, access): (Range<usize>, Access)| {
            let index = self.loads.iter().position(|(load, _)| load.p_vaddr == space.start as u64)?;
            let section = self.sections.iter().position(|section| section.header.sh_addr == space.start as u64);
            let section = section.filter(|_| !self.is_relocated(&space))?;
            if space == space::SELDOM_CODE {
                // Like compressed Lisp functions, these keep their names: they count to the pack, which comes next.
                let (symbols, pack) = (self.symbols.iter_mut().map(|(_, symbol)| symbol), self.sections.len());
                symbols.filter(|symbol| symbol.st_shndx == section).for_each(|symbol| symbol.st_shndx = pack);
            }
            self.blank_sections(section..section + 1);
            Some(Segment::new("", space.start, access, self.loads.remove(index).1.to_vec()))
        };
        parts.into_iter().filter_map(take).collect()
    }

    /// Whether the loader stores something at those addresses before the program starts.
    fn is_relocated(&self, addresses: &Range<usize>) -> bool {
        let tables = self.sections.iter().filter(|section| section.header.sh_type == SHT_RELA);
        let mut rows = tables.flat_map(|section| section.bytes.chunks(SIZEOF_RELA).filter_map(<[u8]>::first_chunk));
        rows.any(|&place| addresses.contains(&usize::from_le_bytes(place)))
    }

    /// Adds the pack that holds those. It is part of the runtime, so an image that the program saves has it too.
    pub fn add_pack(&mut self, bytes: &'a [u8], has_compiler: bool) {
        let (address, size) = (space::RUNTIME_PACK.start as u64, bytes.len() as u64);
        let index = self.loads.partition_point(|(load, _)| load.p_vaddr < address);
        self.loads.insert(index, (load_header(0, address, size, PF_R), bytes));
        let header = SectionHeader {
            sh_type: SHT_PROGBITS,
            sh_flags: SHF_ALLOC.into(),
            sh_addr: address,
            sh_size: size,
            sh_addralign: PAGE_SIZE,
            ..SectionHeader::default()
        };
        // The symbol table comes after the sections.
        let symbols = self.sections.len() as u32;
        self.sections.iter_mut().filter(|it| it.header.sh_link == symbols).for_each(|it| it.header.sh_link += 1);
        self.sections.push(Section { name: if has_compiler { COMPILER_PACK } else { SLIM_PACK }, header, bytes });
    }

    /// Its tables for unwinding, which this unmaps if it can.
    pub fn take_unwind_tables(&mut self) -> Option<Unwinding<'a>> {
        let section = self.sections.iter().find(|section| section.name == b".eh_frame")?;
        let (address, bytes) = (section.header.sh_addr, section.bytes);
        let is_mapped = self.unmap_unwind_tables().is_none();
        if let Some(index) = self.sections.iter_mut().find(|section| section.name == UNWIND_INDEX) {
            index.name = OWN_UNWIND_INDEX;
        }
        Some(Unwinding { is_mapped, address, bytes })
    }

    /// A runtime aborts on a panic. One that is slim or compressed prints no backtrace of its own, so only debuggers
    /// read its tables for unwinding. If those end a segment, this cuts them off. The static C library registers them.
    fn unmap_unwind_tables(&mut self) -> Option<()> {
        let is_slim = self.symbols.iter().any(|(name, _)| *name == SLIM_RUNTIME_SYMBOL)
            || self.sections.iter().any(|section| section.name == COMPILER_PACK);
        let is_dynamic = self.is_dynamic();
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
        self.blank_sections(first..last + 1);
        Some(())
    }

    /// Drops sections and their symbols. The others keep their indices.
    fn blank_sections(&mut self, indices: Range<usize>) {
        self.symbols.retain(|(_, symbol)| !indices.contains(&symbol.st_shndx));
        self.sections[indices].fill_with(|| Section { name: b"", header: SectionHeader::default(), bytes: &[] });
    }

    /// `None` if the runtime has been stripped.
    pub fn stubs(&self) -> Option<Stubs<'a>> {
        let is_stub = |name: &[u8]| name.starts_with(STUB_PREFIX) && !name.starts_with(ENTRY_PREFIX);
        let stubs = self.symbols.iter().filter(|(name, symbol)| symbol.is_function() && is_stub(name));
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
                        addresses == PLACEHOLDER || funcl_rt::image::is_in_image(addresses.start as usize),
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
