//! Where things are in memory.

/// Fixed address ranges, mapped as they fill. All that code names lies below 2 GiB, in reach of 32-bit operands.
pub mod space {
    use std::ops::Range;

    /// The lowest range, so that one comparison tells a young object from the rest.
    pub const NURSERY: Range<usize> = 0x1000_0000..0x2000_0000;
    /// It starts with the trampolines.
    pub const CODE: Range<usize> = 0x2000_0000..0x4000_0000;
    pub const SYMBOLS: Range<usize> = 0x4000_0000..0x5800_0000;
    /// The entry points of callbacks, which no image holds.
    pub const CALLBACKS: Range<usize> = 0x5800_0000..0x6000_0000;
    pub const SIDE_RECORDS: Range<usize> = 0x6000_0000..0x7800_0000;
    /// The cells from which code loads its constants.
    pub const CELLS: Range<usize> = 0x7800_0000..0x8000_0000;
    /// The heap of the image. Its objects neither move nor die.
    pub const IMAGE: Range<usize> = 0x1_0000_0000..0x40_0000_0000;
    /// Mapped and never touched. The heap gives it up when the system refuses memory.
    pub const RESERVE: Range<usize> = 0x80_0000_0000..0x100_0000_0000;
    pub const OLD: Range<usize> = 0x100_0000_0000..0x200_0000_0000;
    // The next 2 TiB are never mapped. Stale foreign pointers lead there: see `stdlib/foreign/pointers.lisp`.
}
