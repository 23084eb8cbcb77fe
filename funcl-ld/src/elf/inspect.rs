//! What the linker wants to know about a finished executable.

use anyhow::Result;
use goblin::elf::Elf;
use goblin::elf::section_header::SHT_NOBITS;

use super::SEGMENTS_BASE;

pub fn needs_loader(executable: &[u8]) -> Result<bool> {
    Ok(Elf::parse(executable)?.interpreter.is_some())
}

/// A table of the bytes in the runtime, in each added segment, and in what `strip` removes.
pub fn describe_parts(executable: &[u8]) -> Result<String> {
    let elf = Elf::parse(executable)?;
    let mut parts = vec![("the runtime", 0), ("symbols and tables for debuggers, which strip removes", 0)];
    for section in elf.section_headers.iter().filter(|section| section.sh_type != SHT_NOBITS) {
        if section.sh_addr >= SEGMENTS_BASE {
            parts.insert(
                parts.len() - 1,
                (elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default(), section.sh_size),
            );
        } else {
            let index = if section.is_alloc() { 0 } else { parts.len() - 1 };
            parts[index].1 += section.sh_size;
        }
    }
    parts.push(("the whole file", executable.len() as u64));
    let rows: String = parts.iter().map(|(name, bytes)| format!("{bytes:>20}  {name}\n")).collect();
    Ok(format!("{:>20}  part\n{rows}", "bytes"))
}
