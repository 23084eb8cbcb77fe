//! Lays out and writes an executable. Offsets follow from addresses and sizes alone, never from where the
//! input kept things, so a runtime gives the same output whether or not it was linked before.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, ensure};
use goblin::elf::program_header::{PF_R, PF_W, PF_X, PT_INTERP, PT_PHDR};
use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_PROGBITS, SHT_STRTAB, SHT_SYMTAB};
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STT_FUNC};
use goblin::elf::{Header, ProgramHeader, SectionHeader, Sym};

use super::build_id::identified_loads;
use super::encode::{
    self, FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE, SECTION_HEADER_SIZE, SYMBOL_SIZE, StringTable, load_header,
};
use super::runtime::{OWN_DEBUG_SIZES, READY_PACK, Runtime, Section};
use super::{Access, HEADERS_END, HEADERS_SIZE, PAGE_SIZE, SEGMENTS_BASE, Segment, UNWIND_INDEX, UNWIND_INDEX_ADDRESS};
use crate::debug::{self, Function};

/// The symbol table, its strings and the section names come between the runtime's sections and the added ones.
const TABLE_SECTIONS: usize = 3;

/// Writes `runtime` with `segments` mapped and `functions` described. `runtime` is an executable with a fixed
/// address, or the output of this function, whose added segments and descriptions are then replaced.
pub fn write_executable(
    mut runtime: Runtime,
    segments: &[Segment],
    functions: &[Function],
    out: &mut impl Write,
) -> Result<()> {
    let unwinding = runtime.take_unwind_tables();
    let segments: Vec<_> = segments.iter().filter(|segment| !segment.bytes.is_empty()).collect();
    check_addresses(&segments)?;

    let (mut debug, unwind_index) =
        debug::sections(&runtime.debug, unwinding.as_ref(), runtime.stubs(), functions, UNWIND_INDEX_ADDRESS)?;
    let contents = identified_loads(&runtime, &segments);
    let mut layout = Layout { pieces: Vec::new(), end: HEADERS_SIZE };
    let runtime_start = runtime.loads[0].0.p_vaddr / PAGE_SIZE * PAGE_SIZE;
    let mut loads = vec![load_header(0, runtime_start - HEADERS_SIZE, HEADERS_SIZE, PF_R | PF_W)];
    for ((header, _), bytes) in runtime.loads.iter().zip(&contents) {
        let p_offset = layout.place(bytes, header.p_vaddr, PAGE_SIZE);
        loads.push(ProgramHeader { p_offset, p_align: PAGE_SIZE, ..header.clone() });
    }
    let offset = layout.place(&unwind_index, UNWIND_INDEX_ADDRESS, PAGE_SIZE);
    loads.push(load_header(offset, UNWIND_INDEX_ADDRESS, unwind_index.len() as u64, PF_R));
    for segment in &segments {
        let offset = layout.place(&segment.bytes, segment.address, PAGE_SIZE);
        let flags = match segment.access {
            Access::Read => PF_R,
            Access::ReadWrite => PF_R | PF_W,
            Access::ReadExecute => PF_R | PF_X,
        };
        loads.push(load_header(offset, segment.address, segment.bytes.len() as u64, flags));
    }
    layout.end = layout.end.next_multiple_of(PAGE_SIZE);

    let symbols = SymbolTable::new(&runtime, &segments, functions)?;
    let own_sizes = runtime.debug.iter().map(|(name, bytes)| format!("{name} {}\n", bytes.len()));
    debug.insert(OWN_DEBUG_SIZES.into(), own_sizes.collect::<String>().into());
    debug.extend(runtime.ready_pack.map(|bytes| (READY_PACK.into(), bytes.into())));
    let mut sections = runtime.sections;
    let names_index = sections.len() + TABLE_SECTIONS - 1;
    sections.extend(symbols.sections(sections.len()));
    sections.push(table_section(b".shstrtab", SHT_STRTAB, &[]));
    sections.extend(segments.iter().map(|segment| segment_section(segment)));
    sections.extend([headers_end_section(runtime_start), unwind_index_section(&unwind_index)]);
    sections.extend(debug.iter().map(|(name, bytes)| table_section(name.as_bytes(), SHT_PROGBITS, bytes)));
    let mut names = StringTable::new();
    for section in &mut sections {
        section.header.sh_name = names.add(section.name);
    }
    sections[names_index].bytes = &names.0;
    sections[names_index].header.sh_size = names.0.len() as u64;

    let mut section_table = Vec::new();
    for (index, Section { header, bytes, .. }) in sections.iter_mut().enumerate() {
        header.sh_offset = if index == 0 || header.is_alloc() {
            offset_of(&loads, header.sh_addr)
        } else {
            layout.place(bytes, 0, header.sh_addralign.clamp(1, PAGE_SIZE))
        };
        encode::section_header(&mut section_table, header);
    }
    let header = Header {
        e_shoff: layout.place(&section_table, 0, 8),
        e_shentsize: SECTION_HEADER_SIZE as u16,
        e_shnum: sections.len() as u16,
        e_shstrndx: names_index as u16,
        ..runtime.header
    };
    let first_page = header_page(header, loads, runtime.annotations)?;
    layout.pieces.insert(0, (0, &first_page));
    Ok(layout.write(out)?)
}

fn check_addresses(segments: &[&Segment]) -> Result<()> {
    let mut lowest = SEGMENTS_BASE;
    for Segment { name, address, bytes, .. } in segments {
        ensure!(
            address.is_multiple_of(PAGE_SIZE) && *address >= lowest,
            "segment {name} is at {address:#x}; expected a page boundary at or above {lowest:#x}"
        );
        lowest = address.saturating_add(bytes.len() as u64);
    }
    Ok(())
}

/// The pieces of the output, in order, with their offsets. Zeros fill the gaps.
struct Layout<'a> {
    pieces: Vec<(u64, &'a [u8])>,
    end: u64,
}

impl<'a> Layout<'a> {
    /// Puts `bytes` at the next offset that equals `address` modulo `alignment`, and returns that offset.
    fn place(&mut self, bytes: &'a [u8], address: u64, alignment: u64) -> u64 {
        let offset = self.end + address.wrapping_sub(self.end) % alignment;
        self.pieces.push((offset, bytes));
        self.end = offset + bytes.len() as u64;
        offset
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut position = 0;
        for &(offset, bytes) in &self.pieces {
            io::copy(&mut io::repeat(0).take(offset - position), out)?;
            out.write_all(bytes)?;
            position = offset + bytes.len() as u64;
        }
        Ok(())
    }
}

fn offset_of(loads: &[ProgramHeader], address: u64) -> u64 {
    let load = loads.iter().rfind(|load| load.p_vaddr <= address);
    load.map_or(0, |load| load.p_offset + (address - load.p_vaddr))
}

/// The file header and the program headers. The runtime has no room for more of those, so they start a segment
/// of their own, which is the first of `loads`.
fn header_page(header: Header, loads: Vec<ProgramHeader>, mut annotations: Vec<ProgramHeader>) -> Result<Vec<u8>> {
    for annotation in &mut annotations {
        annotation.p_offset = offset_of(&loads, annotation.p_vaddr);
    }
    let count = 1 + loads.len() + annotations.len();
    let table_size = count as u64 * PROGRAM_HEADER_SIZE;
    ensure!(FILE_HEADER_SIZE + table_size <= PAGE_SIZE, "{count} program headers do not fit in a page");

    let own = load_header(FILE_HEADER_SIZE, loads[0].p_vaddr + FILE_HEADER_SIZE, table_size, PF_R);
    let mut table = vec![ProgramHeader { p_type: PT_PHDR, p_align: 8, ..own }];
    table.extend(annotations.extract_if(.., |annotation| annotation.p_type == PT_INTERP));
    table.extend(loads);
    table.extend(annotations);

    let mut page = Vec::new();
    encode::file_header(&mut page, &Header { e_phoff: FILE_HEADER_SIZE, e_phnum: count as u16, ..header });
    for entry in &table {
        encode::program_header(&mut page, entry);
    }
    Ok(page)
}

fn segment_section(segment: &Segment) -> Section<'_> {
    let access = match segment.access {
        Access::Read => 0,
        Access::ReadWrite => SHF_WRITE,
        Access::ReadExecute => SHF_EXECINSTR,
    };
    let mut section = table_section(segment.name.as_bytes(), SHT_PROGBITS, &segment.bytes);
    section.header.sh_flags = u64::from(SHF_ALLOC | access);
    section.header.sh_addr = segment.address;
    section.header.sh_addralign = PAGE_SIZE;
    section
}

fn headers_end_section(end: u64) -> Section<'static> {
    let mut section = table_section(HEADERS_END.as_bytes(), SHT_PROGBITS, &[0]);
    section.header.sh_flags = u64::from(SHF_ALLOC | SHF_WRITE);
    section.header.sh_addr = end - 1;
    section
}

fn unwind_index_section(bytes: &[u8]) -> Section<'_> {
    let mut section = table_section(UNWIND_INDEX, SHT_PROGBITS, &bytes[..debug::UNWIND_HEADER_SIZE]);
    section.header.sh_flags = u64::from(SHF_ALLOC);
    section.header.sh_addr = UNWIND_INDEX_ADDRESS;
    section
}

fn table_section<'a>(name: &'a [u8], sh_type: u32, bytes: &'a [u8]) -> Section<'a> {
    let header = SectionHeader { sh_type, sh_size: bytes.len() as u64, sh_addralign: 1, ..Default::default() };
    Section { name, header, bytes }
}

struct SymbolTable {
    entries: Vec<u8>,
    strings: StringTable,
    first_global: usize,
}

impl SymbolTable {
    fn new(runtime: &Runtime, segments: &[&Segment], functions: &[Function]) -> Result<Self> {
        let locals = runtime.symbols.iter().take_while(|(_, symbol)| symbol.st_bind() == STB_LOCAL).count();
        let mut table = Self { entries: Vec::new(), strings: StringTable::new(), first_global: 1 + locals };
        table.add(b"", Sym::default());
        for &(name, symbol) in &runtime.symbols {
            table.add(name, symbol);
        }
        for Function { name, address, bytes, .. } in functions {
            // A compressed function lies past the end of its section, which is where `perf` is told that it is.
            let index = segments
                .iter()
                .rposition(|segment| segment.address <= *address)
                .with_context(|| format!("function {name} at {address:#x} is in no segment"))?;
            let symbol = Sym {
                st_info: STB_GLOBAL << 4 | STT_FUNC,
                st_shndx: runtime.sections.len() + TABLE_SECTIONS + index,
                st_value: *address,
                st_size: bytes.len() as u64,
                ..Sym::default()
            };
            table.add(name.as_bytes(), symbol);
        }
        Ok(table)
    }

    fn add(&mut self, name: &[u8], symbol: Sym) {
        let st_name = self.strings.add(name);
        encode::symbol(&mut self.entries, &Sym { st_name, ..symbol });
    }

    /// The table's section, which will have the number `index`, and that of its strings.
    fn sections(&self, index: usize) -> [Section<'_>; 2] {
        let mut entries = table_section(b".symtab", SHT_SYMTAB, &self.entries);
        entries.header.sh_link = index as u32 + 1;
        entries.header.sh_info = self.first_global as u32;
        entries.header.sh_addralign = 8;
        entries.header.sh_entsize = SYMBOL_SIZE;
        [entries, table_section(b".strtab", SHT_STRTAB, &self.strings.0)]
    }
}
