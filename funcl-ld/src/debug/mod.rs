//! What debuggers and profilers read: the names of functions, and DWARF tables of lines and frames.
//! None of it is mapped, and `strip` removes all of it.

mod frames;
mod lines;
mod names;
mod stack_effects;

use std::collections::BTreeMap;

use anyhow::Result;
use funcl_fco::Lines;
use funcl_rt::code::Block;
use gimli::write::{EndianVec, Sections, Writer};
use gimli::{LittleEndian, SectionId};

/// A function of the image.
pub struct Function<'a> {
    pub name: String,
    pub address: u64,
    pub bytes: &'a [u8],
    pub frame_bytes: u32,
    /// Their offsets count from its address.
    pub lines: Option<Lines>,
}

/// The runtime's routines in assembly language, through which Lisp and Rust call each other.
pub struct Stubs<'a> {
    /// The segment that holds them.
    pub address: u64,
    pub bytes: &'a [u8],
    pub entries: Vec<u64>,
}

/// The runtime's table for unwinding, where nothing but a debugger would read it.
pub struct Unwinding<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

/// The contents of DWARF sections, by name.
pub type DebugSections<Bytes> = BTreeMap<String, Bytes>;

/// The functions of a block whose code is to be at `code_address`.
pub fn functions(block: Block, code_address: u64) -> impl Iterator<Item = Function<'static>> {
    let lines = block.lines();
    block.functions().zip(names::of_block(block)).map(move |(function, name)| {
        let start = function.offset() as u32;
        Function {
            name,
            address: code_address + u64::from(start),
            bytes: function.bytes(),
            frame_bytes: 8 * function.frame_words() as u32,
            lines: lines.as_ref().map(|lines| lines.within(start..start + function.bytes().len() as u32)),
        }
    })
}

/// The runtime's own sections, with the description of the Lisp code after them.
pub fn sections(
    own: &DebugSections<&[u8]>,
    unwinding: Option<&Unwinding>,
    stubs: Option<Stubs>,
    functions: &[Function],
) -> Result<DebugSections<Vec<u8>>> {
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    sections.for_each_mut(|id, section| section.write(own.get(id.name()).copied().unwrap_or_default()))?;
    lines::describe(functions).write(&mut sections)?;
    if let Some(unwinding) = unwinding {
        frames::of_unwind_section(unwinding)?.write_debug_frame(&mut sections.debug_frame)?;
    }
    frames::describe(stubs, functions).write_debug_frame(&mut sections.debug_frame)?;

    let mut all = DebugSections::new();
    sections.for_each_mut(|id: SectionId, section| {
        all.extend((section.len() > 0).then(|| (id.name().to_owned(), section.take())));
        anyhow::Ok(())
    })?;
    for (name, bytes) in own {
        all.entry(name.clone()).or_insert_with(|| bytes.to_vec());
    }
    Ok(all)
}
