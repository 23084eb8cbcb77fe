//! Which line of source, and which inlined call, each instruction of a block comes from. Backtraces read this.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::encoding::{ENCODING, decode};
use crate::names::ReferenceId;

/// An index into [`Lines::inlines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InlineId(pub u32);

/// [`Lines`] as objects and installed blocks keep them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedLines(#[serde(with = "serde_bytes")] pub Vec<u8>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    /// The name of the source file, without its folder.
    pub file: Option<String>,
    /// In address order. Each holds until the next, and each function starts with one.
    pub rows: Vec<LineRow>,
    /// Each comes after its caller.
    pub inlines: Vec<Inline>,
    /// Packed [`crate::Details`], or nothing in a program that cannot ask for them.
    pub details: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineRow {
    pub offset: u32,
    /// Counted from 1. It is 0 in code that comes from no file.
    pub line: u32,
    /// The innermost inlined call that the code is in.
    pub inlined: Option<InlineId>,
}

/// A call whose place the callee's code has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inline {
    pub name: ReferenceId,
    pub call_line: u32,
    pub caller: Option<InlineId>,
    /// False if the callee is written elsewhere, so that all its code has the line of the call.
    pub has_lines: bool,
}

/// From one row to the next: the bytes, the lines, and the number of the inlined call, counted from 1.
type Step = (u32, i32, u32);

impl Lines {
    /// The row of the instruction that holds that byte.
    pub fn row_at(&self, offset: u32) -> LineRow {
        self.rows.iter().take_while(|row| row.offset <= offset).last().copied().unwrap_or_default()
    }

    pub fn rows_within(&self, function: Range<u32>) -> &[LineRow] {
        let [start, end] = [function.start, function.end].map(|at| self.rows.partition_point(|row| row.offset < at));
        &self.rows[start..end]
    }

    pub fn inline(&self, id: InlineId) -> Inline {
        self.inlines[id.0 as usize]
    }

    /// Its steps mostly take three bytes.
    pub fn pack(&self) -> PackedLines {
        let before = std::iter::once(LineRow::default()).chain(self.rows.iter().copied());
        let step = |(to, from): (&LineRow, LineRow)| {
            let lines = to.line.wrapping_sub(from.line).cast_signed();
            (to.offset.wrapping_sub(from.offset), lines, to.inlined.map_or(0, |id| id.0 + 1))
        };
        let steps: Vec<Step> = self.rows.iter().zip(before).map(step).collect();
        let mut bytes = bincode::serde::encode_to_vec((&self.file, steps, &self.inlines, self.details.len()), ENCODING)
            .expect("lines encode");
        bytes.extend(&self.details);
        PackedLines(bytes)
    }

    /// The inverse of [`Lines::pack`]. Other bytes may follow. Every index in the result is in range, for a block of so
    /// many references.
    pub fn unpack(mut bytes: &[u8], references: u32) -> Option<Lines> {
        let (file, steps, inlines, length): (_, Vec<Step>, Vec<Inline>, usize) = decode(&mut bytes).ok()?;
        let is_sound = |(it, index): (&Inline, u32)| it.name.0 < references && it.caller.is_none_or(|id| id.0 < index);
        if !inlines.iter().zip(0..).all(is_sound) || steps.iter().any(|step| step.2 as usize > inlines.len()) {
            return None;
        }
        let rows = steps.into_iter().scan(LineRow::default(), |row, (bytes, lines, inlined)| {
            let (offset, line) = (row.offset.wrapping_add(bytes), row.line.wrapping_add_signed(lines));
            *row = LineRow { offset, line, inlined: inlined.checked_sub(1).map(InlineId) };
            Some(*row)
        });
        Some(Lines { file, rows: rows.collect(), inlines, details: bytes.get(..length)?.to_vec() })
    }
}
