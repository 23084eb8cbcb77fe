//! The running executable, as its loader has mapped it.

use std::sync::Once;

use super::mapping::{PAGE_BYTES, is_mapped, unmap};
use funcl_abi::space;

pub fn own_segments() -> &'static [libc::Elf64_Phdr] {
    // SAFETY: The kernel passes the address and the length of the program's table, which stays mapped.
    unsafe {
        let table = libc::getauxval(libc::AT_PHDR) as *const libc::Elf64_Phdr;
        std::slice::from_raw_parts(table, libc::getauxval(libc::AT_PHNUM) as usize)
    }
}

/// The spaces of the heap grow into the gaps between the executable's segments. Linux leaves those free, but an
/// emulator such as QEMU keeps all of them reserved. This gives them back, and must come before a space is mapped.
pub fn free_gaps_between_segments() {
    static FREED: Once = Once::new();
    FREED.call_once(|| {
        if !is_mapped(space::NURSERY.start) {
            return;
        }
        let mut gap_start = space::NURSERY.start;
        for segment in own_segments().iter().filter(|segment| segment.p_type == libc::PT_LOAD) {
            let gap = gap_start..segment.p_vaddr as usize / PAGE_BYTES * PAGE_BYTES;
            if !gap.is_empty() {
                // SAFETY: The table is in address order, so the gap holds no segment. Nothing else could get in.
                unsafe { unmap(gap) };
            }
            gap_start = gap_start.max(((segment.p_vaddr + segment.p_memsz) as usize).next_multiple_of(PAGE_BYTES));
        }
    });
}

/// Whether the running executable has no dynamic loader, and so cannot use shared libraries.
pub fn is_static() -> bool {
    !own_segments().iter().any(|segment| segment.p_type == libc::PT_INTERP)
}
