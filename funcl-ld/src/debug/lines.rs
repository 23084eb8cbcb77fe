//! A DWARF unit for each source file, with its functions, their lines and the calls that are inlined in them.

use std::collections::BTreeMap;

use funcl_fco::{InlineId, LineRow};
use gimli::write::{
    Address, AttributeValue, Dwarf, FileId, LineProgram, LineString, Range, RangeList, Unit, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding};

use super::variables::{self, Types};
use super::{Function, Tables};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// Code names no folder, so that it is the same wherever it is built.
const FOLDER: &str = ".";

/// DWARF ends a name at a NUL, and a list of names at an empty one.
pub fn name_bytes(name: &str) -> Vec<u8> {
    if name.is_empty() { "?".into() } else { name.replace('\0', "?").into() }
}

impl Function<'_> {
    /// Its offsets in its block.
    pub(super) fn extent(&self) -> std::ops::Range<u32> {
        self.offset..self.offset + self.bytes.len() as u32
    }

    pub(super) fn address_of(&self, offset: u32) -> Address {
        Address::Constant(self.address + u64::from(offset - self.offset))
    }
}

pub fn describe(functions: &[Function]) -> Dwarf {
    let mut files = BTreeMap::<&str, Vec<(&Function, &Tables)>>::new();
    let (packed, mapped): (Vec<_>, Vec<_>) = functions.iter().partition(|function| function.is_packed);
    for function in mapped {
        if let Some(tables) = function.tables.as_deref() {
            files.entry(&tables.file).or_default().push((function, tables));
        }
    }
    let mut dwarf = Dwarf::new();
    for (file, functions) in files {
        dwarf.units.add(unit(file, &functions));
    }
    if !packed.is_empty() {
        dwarf.units.add(unit_of_names(&packed));
    }
    dwarf
}

/// Compressed functions have only their names. A debugger cannot set a breakpoint in one before the program has
/// started, and would refuse to run it if a line that was asked for had code there too.
fn unit_of_names(functions: &[&Function]) -> Unit {
    let mut unit = empty_unit("compressed", LineProgram::none(), functions.iter().copied());
    functions.iter().for_each(|function| _ = add_subprogram(&mut unit, function));
    unit
}

fn empty_unit<'a>(name: &str, lines: LineProgram, functions: impl Iterator<Item = &'a Function<'a>>) -> Unit {
    let mut unit = Unit::new(ENCODING, lines);
    let extent = |function: &Function| Range::StartLength {
        begin: Address::Constant(function.address),
        length: function.bytes.len() as u64,
    };
    let (root, ranges) = (unit.root(), unit.ranges.add(RangeList(functions.map(extent).collect())));
    let entry = unit.get_mut(root);
    entry.set(gimli::DW_AT_producer, AttributeValue::String(concat!("funcl ", env!("CARGO_PKG_VERSION")).into()));
    entry.set(gimli::DW_AT_name, AttributeValue::String(name_bytes(name)));
    entry.set(gimli::DW_AT_comp_dir, AttributeValue::String(FOLDER.into()));
    entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    unit
}

fn add_subprogram(unit: &mut Unit, function: &Function) -> UnitEntryId {
    let id = unit.add(unit.root(), gimli::DW_TAG_subprogram);
    let entry = unit.get_mut(id);
    entry.set(gimli::DW_AT_name, AttributeValue::String(name_bytes(&function.name)));
    entry.set(gimli::DW_AT_external, AttributeValue::Flag(true));
    entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(function.address)));
    entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(function.bytes.len() as u64));
    id
}

/// A debugger stops at the end of the prologue, which is where the arguments can first be seen.
fn add_rows(program: &mut LineProgram, file: FileId, function: &Function, tables: &Tables) {
    let mut rows = tables.lines.rows_within(function.extent()).to_vec();
    let prologue_end = variables::first_offset(function, tables);
    if let Some(offset) = prologue_end
        && let Err(index) = rows.binary_search_by_key(&offset, |row| row.offset)
    {
        rows.insert(index, LineRow { offset, ..tables.lines.row_at(offset) });
    }
    program.begin_sequence(Some(Address::Constant(function.address)));
    for row in rows {
        let next = program.row();
        (next.file, next.address_offset, next.line) = (file, (row.offset - function.offset).into(), row.line.into());
        next.prologue_end = Some(row.offset) == prologue_end;
        program.generate_row();
    }
    program.end_sequence(function.bytes.len() as u64);
}

fn unit(file_name: &str, functions: &[(&Function, &Tables)]) -> Unit {
    let (folder, file) = (LineString::String(FOLDER.into()), LineString::String(name_bytes(file_name)));
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, file.clone(), None);
    let file = program.add_file(file, program.default_directory(), None);
    functions.iter().for_each(|&(function, tables)| add_rows(&mut program, file, function, tables));

    let mut unit = empty_unit(file_name, program, functions.iter().map(|&(function, _)| function));
    let types = Types::add_to(&mut unit);
    for &(function, tables) in functions {
        let id = add_subprogram(&mut unit, function);
        let entry = unit.get_mut(id);
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(tables.lines.row_at(function.offset).line.into()));
        let scopes = add_inlined_calls(&mut unit, id, file, function, tables);
        variables::add(&mut unit, &types, &scopes, function, tables);
    }
    unit
}

/// Returns the entry of each inlined call, and that of the function for `None`.
fn add_inlined_calls(
    unit: &mut Unit,
    own: UnitEntryId,
    file: FileId,
    function: &Function,
    tables: &Tables,
) -> BTreeMap<Option<InlineId>, UnitEntryId> {
    let rows = tables.lines.rows_within(function.extent());
    let mut stretches = BTreeMap::<InlineId, Vec<std::ops::Range<u32>>>::new();
    for (row, end) in rows.iter().zip(rows.iter().skip(1).map(|next| next.offset).chain([function.extent().end])) {
        for id in std::iter::successors(row.inlined, |&id| tables.lines.inline(id).caller) {
            let ranges = stretches.entry(id).or_default();
            let start = ranges.pop_if(|last| last.end == row.offset).map_or(row.offset, |last| last.start);
            ranges.push(start..end);
        }
    }
    let mut entries = BTreeMap::from([(None, own)]);
    for (id, ranges) in stretches {
        let range = |it: std::ops::Range<u32>| Range::StartLength {
            begin: function.address_of(it.start),
            length: it.len() as u64,
        };
        let (inline, ranges) =
            (tables.lines.inline(id), unit.ranges.add(RangeList(ranges.into_iter().map(range).collect())));
        let origin = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(origin);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name_bytes(&tables.inlined_names[id.0 as usize])));
        entry.set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        let call = unit.add(entries[&inline.caller], gimli::DW_TAG_inlined_subroutine);
        let entry = unit.get_mut(call);
        entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(inline.call_line.into()));
        entries.insert(Some(id), call);
    }
    entries
}
