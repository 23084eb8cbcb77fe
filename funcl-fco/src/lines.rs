//! Which line of source each instruction of a block comes from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::container::{ENCODING, decode};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    /// The name of the source file, without its folder.
    pub file: String,
    /// In address order. Each holds until the next, and each function starts with one.
    pub rows: Vec<LineRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineRow {
    pub offset: u32,
    /// Counted from 1.
    pub line: u32,
}

impl Lines {
    /// The line of the instruction that holds that byte.
    pub fn line_at(&self, offset: u32) -> Option<u32> {
        self.rows.iter().take_while(|row| row.offset <= offset).last().map(|row| row.line)
    }

    /// The rows of one function, with offsets from its start.
    pub fn within(&self, function: Range<u32>) -> Lines {
        let rows = self.rows.iter().filter(|row| function.contains(&row.offset));
        let rows = rows.map(|row| LineRow { offset: row.offset - function.start, ..*row });
        Lines { file: self.file.clone(), rows: rows.collect() }
    }

    /// The form that an installed block keeps: the steps from row to row, which mostly take two bytes.
    pub fn pack(&self) -> Vec<u8> {
        let before = std::iter::once(LineRow::default()).chain(self.rows.iter().copied());
        let step = |(to, from): (&LineRow, LineRow)| {
            (to.offset.wrapping_sub(from.offset), to.line.wrapping_sub(from.line).cast_signed())
        };
        let steps: Vec<(u32, i32)> = self.rows.iter().zip(before).map(step).collect();
        bincode::serde::encode_to_vec((&self.file, steps), ENCODING).expect("lines encode")
    }

    /// The inverse of [`Lines::pack`]. Other bytes may follow.
    pub fn unpack(mut bytes: &[u8]) -> Option<Lines> {
        let (file, steps): (String, Vec<(u32, i32)>) = decode(&mut bytes).ok()?;
        let rows = steps.into_iter().scan(LineRow::default(), |row, (bytes, lines)| {
            *row = LineRow { offset: row.offset.wrapping_add(bytes), line: row.line.wrapping_add_signed(lines) };
            Some(*row)
        });
        Some(Lines { file, rows: rows.collect() })
    }
}
