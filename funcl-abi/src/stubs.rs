//! What compiled code reaches through its thread. Each target writes the stubs in assembly, and documents them there.

use serde::Deserialize;

use crate::routines::Routine;

/// The bound on arguments and on values.
pub const BUFFER_WORDS: usize = 1 << 18;
/// How many symbols can have dynamic bindings.
pub const BINDING_WORDS: usize = 1 << 20;

/// Calls a macro on `Variant = label` for each stub. The first ten have the shortest calls.
#[macro_export]
macro_rules! with_stubs {
    ($receiver:ident) => {
        $receiver! {
            Trap = funcl_trap,
            Collect = funcl_collect,
            Poll = funcl_poll,
            Remember = funcl_remember,
            SlowCall = funcl_slow_call,
            Primitive = funcl_primitive,
            SlowCallWithoutFloats = funcl_slow_call_without_floats,
            WrongCount = funcl_wrong_count,
            Listify = funcl_listify,
            Spread = funcl_spread,
            CallDesignator = funcl_call_designator,
            Inherits = funcl_inherits,
            Eql = funcl_eql,
            BoxSigned = funcl_box_signed,
            BoxUnsigned = funcl_box_unsigned,
            BoxDouble = funcl_box_double,
            BindingIndex = funcl_binding_index,
            Catch = funcl_catch,
            CatchExit = funcl_catch_exit,
            Protect = funcl_protect,
            Throw = funcl_throw,
            ThrowExit = funcl_throw_exit,
            Unwind = funcl_unwind,
            Rejoin = funcl_rejoin,
            LongForeignCall = funcl_long_foreign_call,
            Math = funcl_math
        }
    };
}

macro_rules! declare_stubs {
    ($($variant:ident = $label:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
        pub enum Stub { $($variant),* }

        impl Stub {
            pub const ALL: [Stub; [$(Stub::$variant),*].len()] = [$(Stub::$variant),*];
        }
    };
}

with_stubs!(declare_stubs);

/// The size of a thread's table of entry points: the commonest stubs, the routines, and the other stubs.
pub const ENTRY_POINTS: usize = Stub::ALL.len() + Routine::ALL.len();
const COMMONEST_STUBS: usize = 10;

impl Stub {
    /// Its place among the entry points.
    pub const fn index(self) -> usize {
        self as usize + if (self as usize) < COMMONEST_STUBS { 0 } else { Routine::ALL.len() }
    }
}

impl Routine {
    /// Its place among the entry points.
    pub const fn index(self) -> usize {
        COMMONEST_STUBS + self as usize
    }
}

/// The C library's commonest functions of doubles, which [`Stub::Math`] calls without a box or a primitive. The caller
/// keeps the arguments within the range where the result is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum MathFunction {
    Sine,
    Cosine,
    Tangent,
    ArcTangent,
    Exponential,
    Logarithm,
    BinaryLogarithm,
    DecimalLogarithm,
    ArcSine,
    ArcCosine,
    HyperbolicSine,
    HyperbolicCosine,
    HyperbolicTangent,
    /// These take two doubles.
    Power,
    Angle,
}
