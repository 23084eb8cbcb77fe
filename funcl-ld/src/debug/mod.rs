//! What debuggers and profilers read: the names of functions, and DWARF tables of lines, variables and frames.
//! The program reads none of it, and `strip` removes it.

mod lines;
mod names;
mod unwind_index;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use funcl_fco::{Details, Lines};
use funcl_rt::code::Block;
use gimli::write::{Address, EndianVec, FrameTable, Sections, Writer};
use gimli::{LittleEndian, SectionId};
pub use names::of_activation as activation_name;
pub use unwind_index::HEADER_SIZE as UNWIND_HEADER_SIZE;

use crate::target::{self, Framed, Stubs};

/// A function of the image.
pub struct Function<'a> {
    pub name: String,
    pub address: u64,
    pub bytes: &'a [u8],
    pub frame_bytes: u32,
    /// Where it starts in its block, from which the tables count.
    pub offset: u32,
    pub tables: Option<Rc<Tables>>,
    /// The file holds it compressed. It has no section of its own, since `patchelf` fails on one that is in no segment.
    pub is_packed: bool,
}

impl<'a> Function<'a> {
    fn framed(&self) -> Framed<'a> {
        Framed { address: self.address, bytes: self.bytes, frame_bytes: self.frame_bytes }
    }
}

/// What a block that comes from a file says of itself.
pub struct Tables {
    pub file: String,
    pub lines: Lines,
    pub details: Details,
    /// One for each inlined call.
    pub inlined_names: Vec<String>,
}

impl Tables {
    fn of(block: Block) -> Option<Tables> {
        let lines = block.lines()?;
        let inlined_names = lines.inlines.iter().map(|inline| names::of_inlined(block.referent(inline.name))).collect();
        let details = Details::unpack(&lines.details).unwrap_or_default();
        Some(Tables { file: lines.file.clone()?, lines, details, inlined_names })
    }
}

/// The runtime's table for unwinding.
pub struct Unwinding<'a> {
    /// False where nothing but a debugger would read it.
    pub is_mapped: bool,
    pub address: u64,
    pub bytes: &'a [u8],
}

/// The contents of DWARF sections, by name.
pub type DebugSections<Bytes> = BTreeMap<String, Bytes>;

/// The functions of a block whose code is to be at `code_address`.
pub fn functions(block: Block, code_address: u64) -> impl Iterator<Item = Function<'static>> {
    let tables = Tables::of(block).map(Rc::new);
    block.functions().zip(names::of_block(block)).map(move |(function, name)| {
        let start = function.offset() as u32;
        Function {
            name,
            address: code_address + u64::from(start),
            bytes: function.bytes(),
            frame_bytes: 8 * function.frame_words() as u32,
            offset: start,
            tables: tables.clone(),
            is_packed: false,
        }
    })
}

/// The runtime's own sections, with the description of the Lisp code after them, and what `perf` is to find at
/// `index_address`.
pub fn sections(
    own: &DebugSections<&[u8]>,
    unwinding: Option<&Unwinding>,
    stubs: Option<Stubs>,
    functions: &[Function],
    index_address: u64,
) -> Result<(DebugSections<Vec<u8>>, Vec<u8>)> {
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    sections.for_each_mut(|id, section| section.write(own.get(id.name()).copied().unwrap_or_default()))?;
    lines::describe(functions).write(&mut sections)?;
    if let Some(unwinding) = unwinding.filter(|it| !it.is_mapped) {
        of_unwind_section(unwinding, 0)?.write_debug_frame(&mut sections.debug_frame)?;
    }
    let frames = target::frame_table(stubs, functions.iter().map(Function::framed));
    frames.write_debug_frame(&mut sections.debug_frame)?;

    let mut all = DebugSections::new();
    sections.for_each_mut(|id: SectionId, section| {
        all.extend((section.len() > 0).then(|| (id.name().to_owned(), section.take())));
        anyhow::Ok(())
    })?;
    for (name, bytes) in own {
        all.entry(name.clone()).or_insert_with(|| bytes.to_vec());
    }
    Ok((all, unwind_index::write(index_address, unwinding, &frames)?))
}

/// The table in an `.eh_frame` section, to be written into a section at `base`.
fn of_unwind_section(section: &Unwinding, base: u64) -> Result<FrameTable> {
    let absolute = |offset: u64| Some(Address::Constant(offset.wrapping_add(section.address).wrapping_sub(base)));
    Ok(FrameTable::from(&gimli::EhFrame::new(section.bytes, gimli::LittleEndian), &absolute)?)
}
