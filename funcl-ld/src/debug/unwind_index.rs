//! The frame tables in the form of `.eh_frame`, after their sorted index. `perf` reads no other form, and reads this
//! one only from memory that the program has mapped. The format is in the Linux Standard Base, "Exception Frames".

use anyhow::Result;
use gimli::write::{EhFrame, EndianVec, FrameTable};
use gimli::{BaseAddresses, CieOrFde, LittleEndian, UnwindSection};

use super::Unwinding;

/// The bytes of the index that come before its entries.
pub const HEADER_SIZE: usize = 12;
const ENTRY_SIZE: usize = 8;

/// The index and the tables of the runtime and of the Lisp code, to be mapped at `address`.
pub fn write(address: u64, runtime: Option<&Unwinding>, lisp: &FrameTable) -> Result<Vec<u8>> {
    let runtime_from = |base| runtime.map_or(Ok(FrameTable::default()), |it| super::of_unwind_section(it, base));
    let count = runtime_from(0)?.fde_count() + lisp.fde_count();
    let start = (HEADER_SIZE + count * ENTRY_SIZE) as u64;
    let mut tables = EhFrame(EndianVec::new(LittleEndian));
    runtime_from(address + start)?.write_eh_frame(&mut tables)?;
    lisp.write_eh_frame(&mut tables)?;

    let section = gimli::EhFrame::new(tables.slice(), LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(address + start);
    let (mut reader, mut entries) = (section.entries(&bases), Vec::with_capacity(count));
    while let Some(entry) = reader.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let entry = partial.parse(gimli::EhFrame::cie_from_offset)?;
            let code = i32::try_from(entry.initial_address().wrapping_sub(address) as i64)?;
            entries.push([code, i32::try_from(start + entry.offset() as u64)?]);
        }
    }
    entries.sort_unstable();

    let relative = |base: gimli::DwEhPe| base.0 | gimli::DW_EH_PE_sdata4.0;
    let mut bytes =
        vec![1, relative(gimli::DW_EH_PE_pcrel), gimli::DW_EH_PE_udata4.0, relative(gimli::DW_EH_PE_datarel)];
    let numbers = [start as i32 - 4, count as i32].into_iter().chain(entries.into_iter().flatten());
    bytes.extend(numbers.flat_map(i32::to_le_bytes));
    bytes.extend(tables.slice());
    Ok(bytes)
}
