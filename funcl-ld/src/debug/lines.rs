//! A DWARF unit for each source file, with its functions and their lines.

use std::collections::BTreeMap;

use funcl_fco::LineRow;
use gimli::write::{Address, AttributeValue, Dwarf, LineProgram, LineString, Range, RangeList, Unit};
use gimli::{Encoding, Format, LineEncoding};

use super::Function;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// Code names no folder, so that it is the same wherever it is built.
const FOLDER: &str = ".";

/// DWARF ends a name at a NUL, and a list of names at an empty one.
fn name_bytes(name: &str) -> Vec<u8> {
    if name.is_empty() { "?".into() } else { name.replace('\0', "?").into() }
}

pub fn describe(functions: &[Function]) -> Dwarf {
    let mut files = BTreeMap::<&str, Vec<(&Function, &[LineRow])>>::new();
    for function in functions {
        if let Some(lines) = function.lines.as_ref().filter(|lines| !lines.rows.is_empty()) {
            files.entry(&lines.file).or_default().push((function, &lines.rows));
        }
    }
    let mut dwarf = Dwarf::new();
    for (file, functions) in files {
        dwarf.units.add(unit(file, &functions));
    }
    dwarf
}

fn unit(file_name: &str, functions: &[(&Function, &[LineRow])]) -> Unit {
    let (folder, file) = (LineString::String(FOLDER.into()), LineString::String(name_bytes(file_name)));
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, file.clone(), None);
    let file = program.add_file(file, program.default_directory(), None);
    for &(function, rows) in functions {
        program.begin_sequence(Some(Address::Constant(function.address)));
        for row in rows {
            let next = program.row();
            (next.file, next.address_offset, next.line) = (file, row.offset.into(), row.line.into());
            program.generate_row();
        }
        program.end_sequence(function.bytes.len() as u64);
    }

    let mut unit = Unit::new(ENCODING, program);
    let extent = |&(function, _): &(&Function, _)| Range::StartLength {
        begin: Address::Constant(function.address),
        length: function.bytes.len() as u64,
    };
    let (root, ranges) = (unit.root(), unit.ranges.add(RangeList(functions.iter().map(extent).collect())));
    let entry = unit.get_mut(root);
    entry.set(gimli::DW_AT_producer, AttributeValue::String(concat!("funcl ", env!("CARGO_PKG_VERSION")).into()));
    entry.set(gimli::DW_AT_name, AttributeValue::String(name_bytes(file_name)));
    entry.set(gimli::DW_AT_comp_dir, AttributeValue::String(FOLDER.into()));
    entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    for &(function, rows) in functions {
        let id = unit.add(root, gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name_bytes(&function.name)));
        entry.set(gimli::DW_AT_external, AttributeValue::Flag(true));
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(rows[0].line.into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(function.address)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(function.bytes.len() as u64));
    }
    unit
}
