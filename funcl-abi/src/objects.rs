//! The layout of each type of object. The emitter's offsets, the collector's tracing and the image writer derive from it.

use serde::Deserialize;

use crate::kinds::Kind;
use crate::spaces::space;
use crate::tags::tag;

/// What a word of an object holds.
#[derive(Clone, Copy)]
enum Holds {
    Value,
    /// Always a fixnum, so the collector may read it or pass over it.
    Fixnum,
    Raw,
    /// What the object's header says.
    Elements,
}

/// Which words of an object can hold pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracing {
    Nothing,
    /// All from that index on.
    From(usize),
    /// The same, but for those that its header says are raw.
    Elements(usize),
    /// These words of a record, some of which are in its side record.
    Record(&'static [usize]),
}

/// The indices of the words that hold values, and how many there are.
const fn value_words<const COUNT: usize>(words: [(usize, Holds); COUNT]) -> ([usize; COUNT], usize) {
    let (mut indices, mut count, mut at) = ([0; COUNT], 0, 0);
    while at < COUNT {
        if let (index, Holds::Value) = words[at] {
            indices[count] = index;
            count += 1;
        }
        at += 1;
    }
    (indices, count)
}

const fn tracing(words: &[(usize, Holds)], values: &'static [usize]) -> Tracing {
    match (words[words.len() - 1], values) {
        ((SIDE.., _), _) => Tracing::Record(values),
        ((index, Holds::Elements), []) => Tracing::Elements(index),
        ((_, Holds::Raw), []) => Tracing::Nothing,
        ((last, Holds::Value), [first, ..]) if last + 1 - *first == values.len() => Tracing::From(*first),
        _ => panic!("outside the symbol space, an object has its values last"),
    }
}

/// Each row gives the low byte of the header, and then the indices of the words. Outside the symbol space, any further
/// words of an object are like the last.
macro_rules! layouts {
    ($($(#[$doc:meta])* $variant:ident = $code:literal, $module:ident { $($name:ident: $holds:ident = $index:expr),* })*) => {
        /// The low byte of a header. In the heap no value has such a byte, so a word that is no header starts a cons.
        ///
        /// The high half of a header is the number of words that follow it, except where a variant says otherwise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum ObjectType { $($(#[$doc])* $variant = $code),* }

        impl ObjectType {
            /// The type that a header starts with, or `None` if the word is a value. A symbol's header looks like a
            /// double, and is only ever found in the symbol space.
            #[inline]
            pub const fn of_header(word: u64) -> Option<Self> {
                match word as u8 {
                    $($code if $code & tag::MASK == tag::IMMEDIATE => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            pub const fn tracing(self) -> Tracing {
                match self {
                    $(Self::$variant => {
                        const WORDS: [(usize, Holds); [$($index),*].len()] = [$(($index, Holds::$holds)),*];
                        const VALUES: &([usize; WORDS.len()], usize) = &value_words(WORDS);
                        const { tracing(&WORDS, VALUES.0.split_at(VALUES.1).0) }
                    })*
                }
            }
        }

        mod declared {
            $(pub mod $module {
                #[allow(unused_imports)]
                use super::super::SIDE;
                $(pub const $name: usize = $index;)*
            })*
        }
    };
}

/// The distance in words from a record to the side record that holds the rest of its cells.
const SIDE: usize = (space::SIDE_RECORDS.start - space::SYMBOLS.start) / 8;

layouts! {
    /// In the symbol space. The high half is its index among a thread's bindings, or 0. `ENTRY` is the code that a call
    /// through the symbol jumps to.
    Symbol = 0x05, symbol {
        NAME: Value = 1, PACKAGE: Value = 2, VALUE: Value = 3, FUNCTION: Value = 4,
        ENTRY: Raw = SIDE, PLIST: Value = SIDE + 1, INFO: Value = SIDE + 2, HASH: Fixnum = SIDE + 3, FLAGS: Fixnum = SIDE + 4
    }
    /// Byte 1 is 1 if it is negative. The words are its magnitude, low first, without high zeros.
    Bignum = 0x37, bignum { DIGITS: Raw = 1 }
    Ratio = 0x3F, ratio { NUMERATOR: Value = 1, DENOMINATOR: Value = 2 }
    BoxedDouble = 0x47, boxed_double { BITS: Raw = 1 }
    Complex = 0x4F, complex { REAL: Value = 1, IMAGINARY: Value = 2 }
    /// Byte 1 is the [`Kind`]. The rest of the header is zero, but for a [`Weakness`] in the high half.
    /// Unused bits of the last word are zero.
    Vector = 0x57, vector { LENGTH: Fixnum = 1, DATA: Elements = 2 }
    /// See [`array_header`].
    ArrayHeader = 0x5F, array {
        DATA: Value = 1, FILL_POINTER: Value = 2, DISPLACED_TO: Value = 3, OFFSET: Value = 4, TOTAL_SIZE: Value = 5,
        DIMENSIONS: Value = 6
    }
    /// Byte 1 is 1 for a funcallable instance.
    Function = 0x67, function { ENTRY: Raw = 1, CAPTURED: Value = 2 }
    /// See [`InstanceShape`]. The high half is the layout, as a tagged value.
    Instance = 0x77, instance { SLOTS: Elements = 1 }
    /// Holds a variable that is both assigned and captured.
    Box = 0x7F, boxed { CONTENTS: Value = 1 }
    /// The words from `PRIVATE` on belong to the symbol table.
    Package = 0x87, package {
        NAME: Value = 1, NICKNAMES: Value = 2, USE_LIST: Value = 3, USED_BY_LIST: Value = 4, SHADOWING_SYMBOLS: Value = 5,
        LOCAL_NICKNAMES: Value = 6, DOCUMENTATION: Value = 7, PRIVATE: Value = 8
    }
    /// In the symbol space. From `LINEAGE` on are a structure's first ancestors, root first, ending with itself or
    /// padded with `NIL`.
    Layout = 0x8F, layout {
        NAME: Value = 1, PARENT: Value = 2, DESCRIPTOR: Value = 3, HASH: Fixnum = 4,
        LINEAGE: Value = SIDE + 1, SECOND: Value = SIDE + 2, THIRD: Value = SIDE + 3, LINEAGE_END: Value = SIDE + 4
    }
}

/// The indices of the words of objects. Word 0 is the header, except in a cons.
pub mod slot {
    pub use super::declared::*;

    /// How many ancestors a layout lists.
    pub const LINEAGE_LENGTH: usize = layout::LINEAGE_END + 1 - layout::LINEAGE;

    pub mod cons {
        pub const CAR: usize = 0;
        pub const CDR: usize = 1;
    }

    /// What a funcallable instance has in place of captured variables.
    pub mod funcallable {
        pub const FUNCTION: usize = super::function::CAPTURED;
        pub const LAYOUT: usize = FUNCTION + 1;
        pub const SLOTS: usize = FUNCTION + 2;
        pub const HASH: usize = FUNCTION + 3;
    }

    /// The same for a function written in Rust. `INDEX` is its place in the table; any further words are its own.
    pub mod primitive {
        pub const INDEX: usize = super::function::CAPTURED;
        pub const NAME: usize = INDEX + 1;
        pub const DATA: usize = INDEX + 2;
    }
}

impl ObjectType {
    /// The header of an object with that byte 1 and so many words after the header.
    pub const fn header(self, variant: u8, words: usize) -> u64 {
        self as u64 | (variant as u64) << 8 | (words as u64) << 32
    }
}

/// Byte 1 is the kind, byte 2 the rank, and byte 3 is 1 if the array is simple.
pub const fn array_header(kind: Kind, rank: u8, is_simple: bool) -> u64 {
    let words = slot::array::DIMENSIONS - 1 + rank as usize;
    ObjectType::ArrayHeader.header(kind as u8, words) | (rank as u64) << 16 | (is_simple as u64) << 24
}

/// The low half of an instance's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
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

/// What must be alive, by other references than the pair's own, for a pair of a weak vector to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weakness {
    Key = 1,
    Value,
    KeyAndValue,
    KeyOrValue,
    Guard,
}

impl Weakness {
    /// The weakness of the object that has this header.
    #[inline(always)]
    pub fn of_header(header: u64) -> Option<Weakness> {
        const ALL: [Weakness; 5] =
            [Weakness::Key, Weakness::Value, Weakness::KeyAndValue, Weakness::KeyOrValue, Weakness::Guard];
        if header as u8 != ObjectType::Vector as u8 {
            return None;
        }
        ALL.into_iter().find(|&weakness| weakness as u64 == header >> 32)
    }

    pub fn keeps(self, key_lives: bool, value_lives: bool) -> bool {
        match self {
            Weakness::Key | Weakness::Guard => key_lives,
            Weakness::Value => value_lives,
            Weakness::KeyAndValue => key_lives && value_lives,
            Weakness::KeyOrValue => key_lives || value_lives,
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

impl Kind {
    /// The size of a whole vector of this kind.
    #[inline]
    pub const fn vector_words(self, length: usize) -> usize {
        slot::vector::DATA + self.data_words(length)
    }
}
