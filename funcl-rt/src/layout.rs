//! The one description of tags, objects and address ranges. The compiler, the collector and the linker read it.

/// The low three bits of a value that is not a fixnum. A fixnum is its number shifted left by one.
pub mod tag {
    pub const MASK: u64 = 7;
    pub const CONS: u64 = 1;
    pub const OBJECT: u64 = 3;
    /// A double of ordinary size: its bits plus [`DOUBLE_BIAS`], rotated left by [`DOUBLE_ROTATION`].
    /// A double is boxed exactly when that does not give this tag.
    pub const DOUBLE: u64 = 5;
    pub const IMMEDIATE: u64 = 7;

    pub const DOUBLE_BIAS: u64 = 11 << 58;
    pub const DOUBLE_ROTATION: u32 = 5;
}

/// The low byte of an immediate.
pub mod immediate {
    pub const NIL: u64 = 0x07;
    /// The code is in the bits from 8 up.
    pub const CHARACTER: u64 = 0x0F;
    pub const UNBOUND: u64 = 0x17;
    /// The float is in the high half.
    pub const SINGLE: u64 = 0x1F;
    /// Marks a thread's slot for a variable that it has not bound. It is never a value.
    pub const NO_BINDING: u64 = 0x27;
    /// What a parameter holds until it gets its default. It is never a value.
    pub const MISSING: u64 = 0x2F;
}

/// The low byte of a header. In the heap no value has such a byte, so a word that is no header starts a cons.
///
/// The high half of a header is the number of words that follow it, except where a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ObjectType {
    /// In the symbol space. The high half is its index among a thread's bindings, or 0.
    Symbol = 0x05,
    /// Byte 1 is 1 if it is negative. The words are its magnitude, low first, without high zeros.
    Bignum = 0x37,
    Ratio = 0x3F,
    /// One raw word.
    BoxedDouble = 0x47,
    Complex = 0x4F,
    /// Byte 1 is the [`Kind`]. The rest of the header is zero, but for a [`crate::gc::weak::Weakness`] in the high half.
    /// Unused bits of the last word are zero.
    Vector = 0x57,
    /// Byte 1 is the [`Kind`], byte 2 the rank, and byte 3 is 1 if the array is simple.
    ArrayHeader = 0x5F,
    /// Byte 1 is 1 for a funcallable instance. The entry point is even, so it looks like a fixnum.
    Function = 0x67,
    /// See [`InstanceShape`]. The high half is the layout, as a tagged value.
    Instance = 0x77,
    /// Holds a variable that is both assigned and captured.
    Box = 0x7F,
    Package = 0x87,
    /// In the symbol space.
    Layout = 0x8F,
}

impl ObjectType {
    /// The type that a header starts with, or `None` if the word is a value.
    #[inline]
    pub const fn of_header(word: u64) -> Option<Self> {
        Some(match word as u8 {
            0x37 => Self::Bignum,
            0x3F => Self::Ratio,
            0x47 => Self::BoxedDouble,
            0x4F => Self::Complex,
            0x57 => Self::Vector,
            0x5F => Self::ArrayHeader,
            0x67 => Self::Function,
            0x77 => Self::Instance,
            0x7F => Self::Box,
            0x87 => Self::Package,
            0x8F => Self::Layout,
            _ => return None,
        })
    }

    /// The header of an object with that byte 1 and so many words after the header.
    pub const fn header(self, variant: u8, words: usize) -> u64 {
        self as u64 | (variant as u64) << 8 | (words as u64) << 32
    }
}

/// The low half of an instance's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceShape {
    /// The number of slots, below 4096.
    pub length: u32,
    /// The slots from `raw_start` up to `raw_start + raw_count` hold raw doubles. Both are below 64.
    pub raw_start: u32,
    pub raw_count: u32,
}

impl InstanceShape {
    pub const fn bits(self) -> u32 {
        ObjectType::Instance as u32 | self.length << 8 | self.raw_start << 20 | self.raw_count << 26
    }

    pub const fn of_header(header: u64) -> Self {
        let bits = header as u32;
        Self { length: bits >> 8 & 0xFFF, raw_start: bits >> 20 & 63, raw_count: bits >> 26 }
    }
}

macro_rules! kinds {
    ($($kind:ident)*) => {
        /// The element type of an array. Elements of every kind but `T` are stored untagged.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: [Kind; [$(Kind::$kind),*].len()] = [$(Kind::$kind),*];
        }
    };
}

kinds! {
    T Nil BaseChar Character Bit U7 U8 S8 U15 U16 S16 U31 U32 S32 U62 Fixnum U63 U64 S64 Single Double DoubleComplex
}

impl Kind {
    #[inline]
    pub const fn element_bits(self) -> usize {
        use Kind::*;
        match self {
            Nil => 0,
            Bit => 1,
            BaseChar | U7 | U8 | S8 => 8,
            U15 | U16 | S16 => 16,
            Character | U31 | U32 | S32 | Single => 32,
            T | U62 | Fixnum | U63 | U64 | S64 | Double => 64,
            DoubleComplex => 128,
        }
    }

    /// The size of a whole vector of this kind.
    #[inline]
    pub const fn vector_words(self, length: usize) -> usize {
        slot::vector::DATA + (length * self.element_bits()).div_ceil(64)
    }
}

/// The indices of the words of objects. Word 0 is the header, except in a cons.
pub mod slot {
    macro_rules! slots {
        ($($(#[$doc:meta])* $object:ident { $($name:ident = $index:expr),* })*) => {
            $($(#[$doc])* pub mod $object { $(pub const $name: usize = $index;)* })*
        };
    }

    /// The distance in words from a symbol's record to the side record that holds the rest of its cells.
    const SIDE: usize = (super::space::SIDE_RECORDS.start - super::space::SYMBOLS.start) / 8;

    slots! {
        cons { CAR = 0, CDR = 1 }
        /// `ENTRY` is raw: the code that a call through the symbol jumps to. `HASH` and `FLAGS` are fixnums.
        symbol {
            NAME = 1, PACKAGE = 2, VALUE = 3, FUNCTION = 4,
            ENTRY = super::SIDE, PLIST = super::SIDE + 1, INFO = super::SIDE + 2, HASH = super::SIDE + 3,
            FLAGS = super::SIDE + 4
        }
        /// From `LINEAGE` on are a structure's first `LINEAGE_LENGTH` ancestors, root first, ending with itself or
        /// padded with `NIL`.
        layout { NAME = 1, PARENT = 2, DESCRIPTOR = 3, HASH = 4, LINEAGE = super::SIDE + 1, LINEAGE_LENGTH = 4 }
        ratio { NUMERATOR = 1, DENOMINATOR = 2 }
        complex { REAL = 1, IMAGINARY = 2 }
        /// `LENGTH` is a fixnum.
        vector { LENGTH = 1, DATA = 2 }
        array { DATA = 1, FILL_POINTER = 2, DISPLACED_TO = 3, OFFSET = 4, TOTAL_SIZE = 5, DIMENSIONS = 6 }
        function { ENTRY = 1, CAPTURED = 2 }
        funcallable { FUNCTION = 2, LAYOUT = 3, SLOTS = 4, HASH = 5 }
        /// A function written in Rust. `INDEX` is its place in the table; any further words are its own.
        primitive { INDEX = 2, NAME = 3, DATA = 4 }
        instance { SLOTS = 1 }
        boxed { CONTENTS = 1 }
        /// The words from `PRIVATE` on belong to the symbol table.
        package {
            NAME = 1, NICKNAMES = 2, USE_LIST = 3, USED_BY_LIST = 4, SHADOWING_SYMBOLS = 5, LOCAL_NICKNAMES = 6,
            DOCUMENTATION = 7, PRIVATE = 8
        }
    }
}

/// The bits of a symbol's flags that Lisp knows.
pub mod symbol_flag {
    pub const SPECIAL: i64 = 1;
    pub const CONSTANT: i64 = 2;
    pub const SETF_RECORD: i64 = 4;
}

/// The size of a symbol, of its side record and of a layout.
pub const RECORD_BYTES: usize = 40;
/// The low half of a symbol's header.
pub const SYMBOL_HEADER: u64 = (RECORD_BYTES as u64) << 8 | ObjectType::Symbol as u64;
/// The hidden record that holds the cells of `NIL`, as a tagged value.
pub const NIL_RECORD: u64 = space::SYMBOLS.start as u64 + tag::OBJECT;

/// Fixed address ranges, mapped as they fill. All that code names lies below 2 GiB, in reach of 32-bit operands.
pub mod space {
    use std::ops::Range;

    /// The lowest range, so that one comparison tells a young object from the rest.
    pub const NURSERY: Range<usize> = 0x1000_0000..0x2000_0000;
    /// It starts with [`crate::machine::trampolines::BYTES`].
    pub const CODE: Range<usize> = 0x2000_0000..0x4000_0000;
    pub const SYMBOLS: Range<usize> = 0x4000_0000..0x5800_0000;
    /// The entry points of callbacks, which no image holds.
    pub const CALLBACKS: Range<usize> = 0x5800_0000..0x6000_0000;
    pub const SIDE_RECORDS: Range<usize> = 0x6000_0000..0x7800_0000;
    /// The cells from which code loads its constants.
    pub const CELLS: Range<usize> = 0x7800_0000..0x8000_0000;
    /// The heap of the image. Its objects neither move nor die.
    pub const IMAGE: Range<usize> = 0x1_0000_0000..0x40_0000_0000;
    /// Mapped and never touched. See [`crate::os::reserve`].
    pub const RESERVE: Range<usize> = 0x80_0000_0000..0x100_0000_0000;
    pub const OLD: Range<usize> = 0x100_0000_0000..0x200_0000_0000;
    // The next 2 TiB are never mapped. Stale foreign pointers lead there: see `stdlib/foreign/pointers.lisp`.
}
