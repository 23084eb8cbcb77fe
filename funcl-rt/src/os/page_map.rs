//! Which pages of a private mapping of a file the process has written. Those have become anonymous copies.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::PAGE_BYTES;

/// The bits of an entry of `/proc/self/pagemap`.
const PRESENT: u64 = 1 << 63;
const SWAPPED: u64 = 1 << 62;
const OF_A_FILE: u64 = 1 << 61;
const ENTRIES_PER_READ: usize = 512;

/// Where the system does not tell, every page counts as written.
pub struct PageMap(Option<File>);

impl PageMap {
    /// The page at `witness` has been written. A system that says otherwise, as an emulator may, is not believed.
    pub fn open(witness: usize) -> PageMap {
        let map = PageMap(File::open("/proc/self/pagemap").ok());
        if map.for_each_written(witness..witness + 1, &mut drop) > 0 { map } else { PageMap(None) }
    }

    /// Visits what each written page has of a range that starts with a page, and returns the bytes of those parts.
    pub fn for_each_written(&self, range: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) -> usize {
        let (mut buffer, mut bytes) = ([[0; 8]; ENTRIES_PER_READ], 0);
        for start in range.clone().step_by(ENTRIES_PER_READ * PAGE_BYTES) {
            let entries = &mut buffer[..(range.end - start).div_ceil(PAGE_BYTES).min(ENTRIES_PER_READ)];
            let read = |file: &File| file.read_exact_at(entries.as_flattened_mut(), (start / PAGE_BYTES * 8) as u64);
            let is_known = matches!(self.0.as_ref().map(read), Some(Ok(())));
            for (page, &entry) in (start..).step_by(PAGE_BYTES).zip(&*entries) {
                let entry = u64::from_ne_bytes(entry);
                if !is_known || entry & SWAPPED != 0 || entry & (PRESENT | OF_A_FILE) == PRESENT {
                    let part = page..range.end.min(page + PAGE_BYTES);
                    bytes += part.len();
                    visit(part);
                }
            }
        }
        bytes
    }
}
