//! From an [`Object`] to the bytes of its file.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

use faerie::{Artifact, Decl, Link, Reloc, SectionKind};
use funcl_abi::target::{ARCHITECTURE, ELF_ADDRESS_RELOCATION};
use funcl_abi::{slot, tag};
use target_lexicon::{BinaryFormat, Environment, OperatingSystem, Triple, Vendor};

use crate::container::{CHECKSUM_BYTES, METADATA_SECTION, Sections};
use crate::encoding::{ENCODING, STAMP};
use crate::validate::validate;
use crate::{ConstantId, Object, Target};

/// What relocations of kind 1 and kind 2 add to the address of a symbol's record.
const SYMBOL_ADDEND: i32 = tag::OBJECT as i32;
const VALUE_CELL_ADDEND: i32 = 8 * slot::symbol::VALUE as i32;
/// ELF numbers fewer than 65,280 sections, and code takes two. Beyond this, functions share sections.
const MOST_TEXT_SECTIONS: usize = 30_000;

fn triple() -> Triple {
    Triple {
        architecture: ARCHITECTURE.parse().expect("the architecture is a known one"),
        vendor: Vendor::Unknown,
        operating_system: OperatingSystem::Linux,
        environment: Environment::Gnu,
        binary_format: BinaryFormat::Elf,
    }
}

/// The file of an object. It panics if the object breaks a rule of the format, which is a bug in the compiler.
pub fn write(object: Object) -> Vec<u8> {
    if let Err(complaint) = validate(&object) {
        panic!("the compiler made a malformed object: {complaint}");
    }
    let mut artifact = Artifact::new(triple(), "funcl".to_owned());
    add_code(&mut artifact, &object).expect("the names of code are unique");
    artifact
        .declare_with(METADATA_SECTION, Decl::section(SectionKind::Debug), metadata(object))
        .expect("no function has the name of the metadata");
    let mut file = artifact.emit().expect("writing to memory succeeds");
    let sections = Sections::find(&file).expect("the file has the sections just added");
    let checksum = sections.checksum(&file);
    file[sections.checksum_range()].copy_from_slice(&checksum);
    file
}

/// It takes the code out of the object.
fn metadata(mut object: Object) -> Vec<u8> {
    let sizes: Vec<_> = object.blocks.iter_mut().map(|block| std::mem::take(&mut block.code.bytes).len()).collect();
    let mut bytes = vec![0; CHECKSUM_BYTES];
    let contents = (STAMP, sizes, &object.fingerprints, &object);
    bincode::serde::encode_into_std_write(contents, &mut bytes, ENCODING).expect("an object encodes");
    bytes
}

/// The code of all blocks end to end, with the start and name of each function, and the sites that name symbols.
#[derive(Default)]
struct Text<'a> {
    bytes: Vec<u8>,
    functions: Vec<(usize, &'a str)>,
    sites: Vec<(usize, ConstantId, i32)>,
}

impl<'a> Text<'a> {
    fn of(object: &'a Object) -> Self {
        let mut text = Text::default();
        for block in &object.blocks {
            let base = text.bytes.len();
            text.bytes.extend_from_slice(&block.code.bytes);
            let starts = [0].into_iter().chain(block.code.functions[1..].iter().map(|info| info.offset as usize));
            text.functions.extend(starts.zip(&block.function_names).map(|(start, name)| (base + start, name.as_str())));
            for relocation in &block.code.relocations {
                let (reference, addend) = match relocation.target {
                    Target::Symbol(reference) | Target::Callee(reference) => (reference, SYMBOL_ADDEND),
                    Target::ValueCell(reference) => (reference, VALUE_CELL_ADDEND),
                    _ => continue,
                };
                text.sites.push((base + relocation.offset as usize, block.references[reference.0 as usize], addend));
            }
        }
        text.sites.sort_unstable();
        text
    }

    /// The name and extent of each text section. A number keeps equal names apart.
    fn sections(&self) -> Vec<(String, Range<usize>)> {
        let firsts = self.functions.iter().step_by(self.functions.len().div_ceil(MOST_TEXT_SECTIONS).max(1));
        let ends = firsts.clone().skip(1).map(|&(start, _)| start).chain([self.bytes.len()]);
        let section = |(index, (&(start, name), end)): (usize, (&(usize, &str), usize))| {
            (format!("{index}.{}", name.replace(char::is_control, "?")), start..end)
        };
        firsts.zip(ends).enumerate().map(section).collect()
    }
}

fn add_code(artifact: &mut Artifact, object: &Object) -> Result<(), faerie::ArtifactError> {
    let text = Text::of(object);
    let sections = text.sections();
    for (name, range) in &sections {
        artifact.declare_with(name, Decl::function(), text.bytes[range.clone()].to_vec())?;
    }
    let mut imports = HashMap::new();
    for &(offset, symbol, addend) in &text.sites {
        if let Entry::Vacant(import) = imports.entry(symbol) {
            let name = object.symbol_text(symbol);
            // A leading digit marks the name of a function.
            let name = if name.starts_with(|first: char| first.is_ascii_digit()) { format!("\\{name}") } else { name };
            artifact.declare(&name, Decl::data_import())?;
            import.insert(name);
        }
        let (from, range) = &sections[sections.partition_point(|(_, range)| range.end <= offset)];
        let link = Link { from, to: &imports[&symbol], at: (offset - range.start) as u64 };
        artifact.link_with(link, Reloc::Raw { reloc: ELF_ADDRESS_RELOCATION, addend })?;
    }
    Ok(())
}
