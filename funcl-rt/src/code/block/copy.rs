//! A block on its way into an image.

use funcl_fco::{Lines, ReferenceId, Target};

use super::{BLOCK_ALIGNMENT, Block, FUNCTION_BYTES, ROW_BYTES, Tables};
use super::{KIND_SHIFT, header, lines_of, relocate, relocation_at, set_word, word};
use crate::Value;

pub struct BlockCopy {
    bytes: Vec<u8>,
    /// What each reference stands for. Those that have no cell come last.
    references: Vec<Value>,
    /// The function objects.
    functions: &'static [Value],
    is_sealed: bool,
}

impl BlockCopy {
    pub fn of(block: Block) -> BlockCopy {
        let (references, functions) = block.cells().split_at(block.reference_count());
        BlockCopy { bytes: block.whole().into_owned(), references: references.to_vec(), functions, is_sealed: false }
    }

    pub fn mark_as_library(&mut self) {
        set_word(&mut self.bytes, 4 * header::LINES, header::LIBRARY as u32);
    }

    /// Leaves of its lines only what a backtrace reads.
    pub fn drop_details(&mut self) {
        self.edit_lines(|_, lines| lines.details.clear());
    }

    fn edit_lines(&mut self, edit: impl FnOnce(&mut BlockCopy, &mut Lines)) {
        let start = word(&self.bytes, 4 * header::LINES) as usize;
        let Some(mut lines) = lines_of(&self.bytes) else { return };
        edit(self, &mut lines);
        self.bytes.splice(start.., lines.pack().0);
        self.bytes.resize(self.bytes.len().next_multiple_of(BLOCK_ALIGNMENT), 0);
        let size = self.bytes.len() as u32;
        set_word(&mut self.bytes, 4 * header::BLOCK_BYTES, size);
    }

    /// Makes it a block that is relocated for the last time. It then needs no table of sites, and cells only for what
    /// its code loads and for the names of its functions, since the symbols of an image never die.
    pub fn seal(&mut self) {
        let tables = Tables::of(&self.bytes);
        let names = (tables.functions..tables.safepoints).step_by(FUNCTION_BYTES).map(|row| row + FUNCTION_BYTES - 4);
        let (mut with_cell, mut without_cell): (Vec<usize>, Vec<usize>) = (names.collect(), Vec::new());
        for row in (tables.relocations..tables.long_maps).step_by(ROW_BYTES) {
            match relocation_at(&self.bytes, row).target {
                Target::Function(_) => {}
                Target::Cell(_) => with_cell.push(row + 4),
                _ => without_cell.push(row + 4),
            }
        }
        let (mut new_indices, old) = (vec![None; self.references.len()], std::mem::take(&mut self.references));
        let mut new_index = |copy: &mut BlockCopy, index: u32| {
            *new_indices[index as usize].get_or_insert_with(|| {
                copy.references.push(old[index as usize]);
                copy.references.len() as u32 - 1
            })
        };
        self.edit_lines(|copy, lines| {
            lines.inlines.iter_mut().for_each(|inline| inline.name = ReferenceId(new_index(copy, inline.name.0)));
        });
        let mut renumber = |copy: &mut BlockCopy, places: Vec<usize>| {
            for place in places {
                let (kind, index) =
                    (word(&copy.bytes, place) >> KIND_SHIFT, word(&copy.bytes, place) % (1 << KIND_SHIFT));
                let index = new_index(copy, index);
                set_word(&mut copy.bytes, place, kind << KIND_SHIFT | index);
            }
        };
        renumber(self, with_cell);
        set_word(&mut self.bytes, 4 * header::REFERENCES, self.references.len() as u32);
        renumber(self, without_cell);
        self.is_sealed = true;
    }

    /// Returns its bytes and its cells, which are to be at `cells`. `value` returns the bits that an object gets, and
    /// `binding_index` a symbol's index among the bindings.
    pub fn relocated(
        mut self,
        cells: usize,
        value: impl Fn(Value) -> u64,
        mut binding_index: impl FnMut(Value) -> usize,
    ) -> (Vec<u8>, Vec<u64>) {
        let references = &self.references;
        relocate(&mut self.bytes, cells, |index| value(references[index]), |index| binding_index(references[index]));
        let with_cells = &references[..word(&self.bytes, 4 * header::REFERENCES) as usize];
        let cells = with_cells.iter().chain(self.functions).map(|&old| value(old)).collect();
        if self.is_sealed {
            self.drop_relocations();
        }
        (self.bytes, cells)
    }

    fn drop_relocations(&mut self) {
        let (tables, lines) = (Tables::of(&self.bytes), word(&self.bytes, 4 * header::LINES) as usize);
        let dropped = self.bytes.drain(tables.relocations..tables.long_maps).len();
        self.bytes.resize(self.bytes.len().next_multiple_of(BLOCK_ALIGNMENT), 0);
        let lines = if lines < header::BYTES { lines } else { lines - dropped };
        for (index, count) in
            [(header::BLOCK_BYTES, self.bytes.len()), (header::RELOCATIONS, 0), (header::LINES, lines)]
        {
            set_word(&mut self.bytes, 4 * index, count as u32);
        }
    }
}
