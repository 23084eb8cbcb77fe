//! The library's functions whose common cases compiled code hands to a **routine**: Lisp that keeps its caller's
//! registers, and never calls or collects. A routine may decline, and then the function itself is called.

use serde::Deserialize;

/// Each row gives the name of the function, and how many arguments it takes.
macro_rules! routines {
    ($($routine:ident = $name:literal, $arity:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
        pub enum Routine { $($routine),* }

        impl Routine {
            pub const ALL: [Routine; [$($arity),*].len()] = [$(Routine::$routine),*];

            pub const fn name(self) -> &'static str {
                match self { $(Routine::$routine => $name),* }
            }

            pub const fn arity(self) -> usize {
                match self { $(Routine::$routine => $arity),* }
            }
        }
    };
}

// The first two have the shortest calls.
routines! {
    Add = "%ADD", 2;
    Less = "%LESS", 2;
    Subtract = "%SUBTRACT", 2;
    Multiply = "%MULTIPLY", 2;
    Divide = "%DIVIDE", 2;
    TruncateQuotient = "%GENERAL-TRUNCATE-QUOTIENT", 2;
    FloorQuotient = "%GENERAL-FLOOR-QUOTIENT", 2;
    Mod = "%MOD", 2;
    Rem = "%REM", 2;
    Ash = "%ASH", 2;
    Logand = "%LOGAND", 2;
    Logior = "%LOGIOR", 2;
    Logxor = "%LOGXOR", 2;
    LessOrEqual = "%LESS-OR-EQUAL", 2;
    NumberEqual = "%NUMBER-EQUAL", 2;
    ToDouble = "%GENERAL-TO-DOUBLE", 1;
    ToSingle = "%GENERAL-TO-SINGLE", 1;
    MultiplyModulo = "%MULTIPLY-MODULO", 3;
    Ldb = "%GENERAL-LDB", 3;
    IntegerLength = "%GENERAL-INTEGER-LENGTH", 1;
    VectorRef = "%GENERAL-VECTOR-REF", 2;
    VectorSet = "%GENERAL-VECTOR-SET", 3;
    ArrayRef = "%AREF-1", 2;
    ArraySet = "%SET-AREF-1", 3;
    StringRef = "%CHAR", 2;
    StringSet = "%SET-CHAR", 3;
    SequenceLength = "%SEQUENCE-LENGTH", 1;
    MakeVector = "%MAKE-VECTOR", 2;
    MakeArrayHeader = "%MAKE-ARRAY-HEADER", 3;
    VectorCopy = "%VECTOR-COPY", 5;
}
