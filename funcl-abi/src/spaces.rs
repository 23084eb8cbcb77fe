//! Where things are in memory.

/// Fixed address ranges, mapped as they fill. All that code names lies below 2 GiB, in reach of 32-bit operands.
pub mod space {
    use std::ops::Range;

    /// The next three, where an executable holds them compressed.
    pub const RUNTIME_PACK: Range<usize> = 0x100_0000..0x180_0000;
    /// The parts of a runtime that only the compiler uses: see `funcl-rt/build/fixed-address.ld`.
    pub const COMPILER_CODE: Range<usize> = 0x180_0000..0x300_0000;
    pub const COMPILER_CONSTANTS: Range<usize> = 0x300_0000..0x380_0000;
    /// The code that many runs do without. Valgrind puts shared libraries in any gap above it.
    pub const SELDOM_CODE: Range<usize> = 0x380_0000..0x400_0000;
    /// The lowest range of the heap, so that one comparison tells a young object from the rest.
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
    /// The parts of the image that an executable holds compressed.
    pub const IMAGE_PACK: Range<usize> = 0x40_0000_0000..0x60_0000_0000;
    /// Mapped and never touched. The heap gives it up when the system refuses memory.
    pub const RESERVE: Range<usize> = 0x80_0000_0000..0x100_0000_0000;
    pub const OLD: Range<usize> = 0x100_0000_0000..0x200_0000_0000;
    // The next 2 TiB are never mapped. Stale foreign pointers lead there: see `stdlib/foreign/pointers.lisp`.
    /// What is compressed is unpacked here, at its own address from the start, and then moved into place.
    pub const STAGING: Range<usize> = 0x400_0000_0000..0x440_0000_0000;
}
