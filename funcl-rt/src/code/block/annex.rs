//! The relocations and the lines of a block, kept apart from it. Running code reads neither, so they can be compressed.
//!
//! An annex has three words: the bytes of the whole block, the number of its relocations, and where its lines started.
//! Then come the relocations, each with its offset from the one before, and the rest of the block from the lines on.

use std::borrow::Cow;

use super::{BLOCK_ALIGNMENT, Block, ROW_BYTES, Tables, header, set_word, word};

const HEADER_BYTES: usize = 12;

/// Takes the annex out of a block's bytes. They are of no use until [`set_distance`] has said where it is.
pub fn split(block: &mut Vec<u8>) -> Vec<u8> {
    let (tables, lines) = (Tables::of(block), word(block, 4 * header::LINES) as usize);
    let cut = if lines < header::BYTES { block.len() } else { lines };
    let mut words = vec![block.len() as u32, word(block, 4 * header::RELOCATIONS), cut as u32];
    let mut last = 0;
    for row in block[tables.relocations..tables.long_maps].chunks(ROW_BYTES) {
        words.extend([word(row, 0).wrapping_sub(last), word(row, 4)]);
        last = word(row, 0);
    }
    let annex = words.into_iter().flat_map(u32::to_le_bytes).chain(block.drain(cut..)).collect();
    block.drain(tables.relocations..tables.long_maps);
    block.resize(block.len().next_multiple_of(BLOCK_ALIGNMENT), 0);
    let size = block.len() as u32;
    set_word(block, 4 * header::BLOCK_BYTES, size);
    annex
}

/// Tells a block that its annex starts so many bytes after it.
pub fn set_distance(block: &mut [u8], distance: usize) {
    set_word(block, 4 * header::RELOCATIONS, (header::ANNEXED | distance) as u32);
}

impl Block {
    /// Its bytes as they were before any annex was taken out.
    pub(super) fn whole(self) -> Cow<'static, [u8]> {
        let Some(distance) = self.field(header::RELOCATIONS).checked_sub(header::ANNEXED) else {
            return self.bytes().into();
        };
        // SAFETY: The annex is in the code space of the executable, and says how long it is.
        let annex = |bytes| unsafe { std::slice::from_raw_parts((self.0 + distance) as *const u8, bytes) };
        let [size, sites, cut] = [0, 4, 8].map(|offset| word(annex(HEADER_BYTES), offset) as usize);
        let rows_end = HEADER_BYTES + ROW_BYTES * sites;
        let (before, after) = self.bytes().split_at(Tables::of(self.bytes()).relocations);
        let (mut whole, mut offset) = (before.to_vec(), 0u32);
        for row in annex(rows_end)[HEADER_BYTES..].chunks(ROW_BYTES) {
            offset = offset.wrapping_add(word(row, 0));
            whole.extend([offset, word(row, 4)].map(u32::to_le_bytes).as_flattened());
        }
        whole.extend(&after[..cut - whole.len()]);
        whole.extend(&annex(rows_end + size - cut)[rows_end..]);
        set_word(&mut whole, 4 * header::BLOCK_BYTES, size as u32);
        set_word(&mut whole, 4 * header::RELOCATIONS, sites as u32);
        whole.into()
    }
}
