//! The kinds of arrays: how their elements are stored.

use serde::Deserialize;

/// What an array can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Any,
    Nothing,
    BaseChar,
    Character,
    /// The integers of so many bits.
    Unsigned(u32),
    Signed(u32),
    Single,
    Double,
    SingleComplex,
    DoubleComplex,
}

/// Each row gives the bits of an element, what it can be, and the library's constant for the kind.
macro_rules! kinds {
    ($($kind:ident: $bits:literal, $element:expr, $constant:literal;)*) => {
        /// The element type of an array. Elements of every kind but `T` are stored untagged.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
        #[repr(u8)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: [Kind; [$($bits),*].len()] = [$(Kind::$kind),*];

            #[inline]
            pub const fn element_bits(self) -> usize {
                match self { $(Kind::$kind => $bits),* }
            }

            pub const fn element(self) -> Element {
                use Element::*;
                match self { $(Kind::$kind => $element),* }
            }

            pub(crate) const fn constant_name(self) -> &'static str {
                match self { $(Kind::$kind => $constant),* }
            }
        }
    };
}

// A type is upgraded to the first kind after `T` that holds it.
kinds! {
    T: 64, Any, "+GENERAL-KIND+";
    Nil: 0, Nothing, "+EMPTY-KIND+";
    BaseChar: 8, BaseChar, "+BASE-CHAR-KIND+";
    Character: 32, Character, "+CHARACTER-KIND+";
    Bit: 1, Unsigned(1), "+BIT-KIND+";
    U7: 8, Unsigned(7), "+UNSIGNED-7-KIND+";
    U8: 8, Unsigned(8), "+OCTET-KIND+";
    S8: 8, Signed(8), "+SIGNED-8-KIND+";
    U15: 16, Unsigned(15), "+UNSIGNED-15-KIND+";
    U16: 16, Unsigned(16), "+UNSIGNED-16-KIND+";
    S16: 16, Signed(16), "+SIGNED-16-KIND+";
    U31: 32, Unsigned(31), "+UNSIGNED-31-KIND+";
    U32: 32, Unsigned(32), "+UNSIGNED-32-KIND+";
    S32: 32, Signed(32), "+SIGNED-32-KIND+";
    U62: 64, Unsigned(62), "+UNSIGNED-62-KIND+";
    Fixnum: 64, Signed(63), "+FIXNUM-KIND+";
    U63: 64, Unsigned(63), "+UNSIGNED-63-KIND+";
    U64: 64, Unsigned(64), "+UNSIGNED-64-KIND+";
    S64: 64, Signed(64), "+SIGNED-64-KIND+";
    Single: 32, Single, "+SINGLE-FLOAT-KIND+";
    Double: 64, Double, "+DOUBLE-FLOAT-KIND+";
    DoubleComplex: 128, DoubleComplex, "+DOUBLE-COMPLEX-KIND+";
    SingleComplex: 64, SingleComplex, "+SINGLE-COMPLEX-KIND+";
}

impl Kind {
    /// The words that so many elements take.
    #[inline]
    pub const fn data_words(self, length: usize) -> usize {
        (length * self.element_bits()).div_ceil(64)
    }
}
