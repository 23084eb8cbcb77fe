//! The library's functions whose common cases a stub handles. A call of one keeps every register.

use funcl_rt::machine::stubs::Stub;

macro_rules! routines {
    ($($stub:ident = $name:literal, $arity:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine { $($stub),* }

        impl Routine {
            pub const ALL: &[Routine] = &[$(Routine::$stub),*];

            /// The function that takes the cases which the stub declines.
            pub fn name(self) -> &'static str {
                match self { $(Routine::$stub => $name),* }
            }

            pub fn arity(self) -> usize {
                match self { $(Routine::$stub => $arity),* }
            }

            pub fn stub(self) -> Stub {
                match self { $(Routine::$stub => Stub::$stub),* }
            }
        }
    };
}

routines! {
    VectorRef = "%GENERAL-VECTOR-REF", 2;
    VectorSet = "%GENERAL-VECTOR-SET", 3;
    ArrayRef = "%AREF-1", 2;
    ArraySet = "%SET-AREF-1", 3;
    StringRef = "%CHAR", 2;
    StringSet = "%SET-CHAR", 3;
    SequenceLength = "%SEQUENCE-LENGTH", 1;
    MakeVector = "%MAKE-VECTOR", 2;
    VectorCopy = "%VECTOR-COPY", 5;
    MultiplyModulo = "%MULTIPLY-MODULO", 3;
}
