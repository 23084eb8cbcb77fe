//! What the compiler knows of functions. Each has one row, and no other part keeps a list of its own.

mod accessors;
mod folders;
mod results;

pub use accessors::{Accessor, accessors};
use funcl_abi::{Kind, MathFunction, Routine as Common, slot};
use funcl_rt::target::field;

use crate::middle::ast::{Constant, FloatFormat, FloatOperation, Place, Primitive};
use crate::middle::effect::Effect;
use crate::middle::foreign;
use crate::middle::types::{Lineage, Range, Type, class};

/// How the arguments of a call become operands.
#[derive(Clone, Copy)]
pub enum Syntax {
    Takes(usize),
    /// Any number, combined from the left, and what none give.
    Combines(i128),
    /// The same, but one argument gives its inverse.
    Inverts,
    /// Any number, each compared with the next.
    Compares,
}

/// What the type of a result may depend on.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub primitive: Primitive,
    pub first: &'a Type,
    pub last: &'a Type,
    /// Whether the two are one value.
    pub are_same: bool,
}

type Folder = fn(Primitive, &[Constant]) -> Option<Constant>;

pub struct Row {
    /// What it checks all its operands to be.
    pub operands: Type,
    pub result: fn(&Operands) -> Type,
    pub effect: Effect,
    /// Computes it from constants.
    pub folder: Option<Folder>,
    /// What takes the cases that have no code in line.
    pub fallback: Option<Common>,
}

/// A row is `names (operation): operands -> result, effect`, and then perhaps `fold` and `fallback`. A result is a type,
/// or in brackets a function of `results.rs`. A row without a name may stand for several operations.
macro_rules! known_functions {
    ($($($name:literal $syntax:ident $(($count:literal))?)? => $operation:tt: $operands:ident -> $result:tt, $effect:ident
        $(, fold $folder:ident)? $(, fallback $fallback:ident)?;)*) => {
        impl Primitive {
            #[allow(unused_parens)]
            pub fn row(self) -> &'static Row {
                use {FloatFormat::*, FloatOperation::{Abs, FromBits, Math, Round, Sqrt, Truncate}, Primitive::*};
                match self {
                    $($operation => &const { Row {
                        operands: Type::$operands,
                        result: known_functions!(@result $result),
                        effect: Effect::$effect,
                        folder: known_functions!(@option $(folders::$folder)?),
                        fallback: known_functions!(@option $(Common::$fallback)?),
                    } },)*
                }
            }
        }

        /// The functions whose calls become one operation.
        #[allow(unused_parens)]
        pub fn open_coded() -> Vec<(&'static str, Primitive, Syntax)> {
            use {FloatFormat::*, FloatOperation::{Abs, FromBits, Math, Round, Sqrt, Truncate}, Primitive::*};
            [$(known_functions!(@named $operation $($name Syntax::$syntax $(($count))?)?)),*].into_iter().flatten().collect()
        }
    };
    (@result [$rule:ident]) => { results::$rule };
    (@result $ty:ident) => { |_| Type::$ty };
    (@result ($ty:expr)) => { |_| $ty };
    (@option) => { None };
    (@option $item:path) => { Some($item) };
    (@named $operation:tt) => { None };
    (@named $operation:tt $name:literal $syntax:expr) => { Some(($name, $operation, $syntax)) };
}

const WORD: Type = Type::integers(Range::UNSIGNED_WORD);
const SIGNED_WORD: Type = Type::integers(Range::SIGNED_WORD);

known_functions! {
    // Numbers
    "+" Combines(0) => Add: NUMBER -> [arithmetic], Checks, fold arithmetic, fallback Add;
    "*" Combines(1) => Multiply: NUMBER -> [arithmetic], Checks, fold arithmetic, fallback Multiply;
    "-" Inverts => Subtract: NUMBER -> [arithmetic], Checks, fold arithmetic, fallback Subtract;
    "/" Inverts => Divide: NUMBER -> [arithmetic], Checks, fold arithmetic, fallback Divide;
    => Negate: NUMBER -> [negation], Checks, fold arithmetic;
    "LOGAND" Combines(-1) => Logand: INTEGER -> [bitwise], Checks, fold integers, fallback Logand;
    "LOGIOR" Combines(0) => Logior: INTEGER -> [bitwise], Checks, fold integers, fallback Logior;
    "LOGXOR" Combines(0) => Logxor: INTEGER -> [bitwise], Checks, fold integers, fallback Logxor;
    "ASH" Takes(2) => Ash: INTEGER -> [bitwise], Checks, fold integers, fallback Ash;
    "MOD" Takes(2) => Mod: REAL -> [division], Checks, fold integers, fallback Mod;
    "REM" Takes(2) => Rem: REAL -> [division], Checks, fold integers, fallback Rem;
    "%TRUNCATE-QUOTIENT" Takes(2) => TruncateQuotient: REAL -> [division], Checks, fold integers, fallback TruncateQuotient;
    "%FLOOR-QUOTIENT" Takes(2) => FloorQuotient: REAL -> [division], Checks, fold integers, fallback FloorQuotient;
    "%TO-DOUBLE" Takes(1) => ToDouble: REAL -> [conversion], Checks, fold floats, fallback ToDouble;
    "%TO-SINGLE" Takes(1) => ToSingle: REAL -> [conversion], Checks, fold floats, fallback ToSingle;
    "=" Compares => NumberEqual: NUMBER -> SYMBOL, Checks, fallback NumberEqual;
    "<" Compares => Less: REAL -> SYMBOL, Checks, fallback Less;
    "<=" Compares => LessOrEqual: REAL -> SYMBOL, Checks, fallback LessOrEqual;
    ">" Compares => Greater: REAL -> SYMBOL, Checks;
    ">=" Compares => GreaterOrEqual: REAL -> SYMBOL, Checks;
    "%MAKE-RATIO" Takes(2) => MakeRatio: ANY -> (Type::of(class::RATIO)), Checks;
    "%MAKE-COMPLEX" Takes(2) => MakeComplex: ANY -> [complex], Checks;
    "%MULTIPLY-MODULO" Takes(3) => (Routine(Common::MultiplyModulo)): ANY -> ANY, Writes;
    "%GENERAL-LDB" Takes(3) => (Routine(Common::Ldb)): ANY -> INTEGER, Writes;
    "%GENERAL-INTEGER-LENGTH" Takes(1) => (Routine(Common::IntegerLength)): ANY -> INDEX, Writes;

    // Words
    "%MULTIPLY-HIGH" Takes(2) => MultiplyHigh: ANY -> (WORD), Pure;
    "%ADD-BELOW" Takes(3) => AddBelow: ANY -> (WORD), Pure;
    "%DIVIDE-WIDE" Takes(3) => DivideWide: ANY -> (WORD), Checks;
    "%WORD-LENGTH" Takes(1) => WordLength: ANY -> (results::between(0, 64)), Pure;
    "%WORD-POPULATION" Takes(1) => Population: ANY -> (results::between(0, 64)), Pure;
    "%TRAILING-ZEROS" Takes(1) => TrailingZeros: ANY -> (results::between(0, 63)), Pure;

    // Floats of one format
    "%DOUBLE-SQRT" Takes(1) => (Float(Double, Sqrt)): ANY -> (results::floats(Double, false)), Checks, fold floats;
    "%SINGLE-SQRT" Takes(1) => (Float(Single, Sqrt)): ANY -> (results::floats(Single, false)), Checks, fold floats;
    "%DOUBLE-ABS" Takes(1) => (Float(Double, Abs)): ANY -> (results::floats(Double, false)), Pure, fold floats;
    "%SINGLE-ABS" Takes(1) => (Float(Single, Abs)): ANY -> (results::floats(Single, false)), Pure, fold floats;
    "%DOUBLE-TRUNCATE" Takes(1) => (Float(Double, Truncate)): ANY -> (SIGNED_WORD), Checks;
    "%SINGLE-TRUNCATE" Takes(1) => (Float(Single, Truncate)): ANY -> (SIGNED_WORD), Checks;
    "%DOUBLE-ROUND" Takes(1) => (Float(Double, Round)): ANY -> (SIGNED_WORD), Checks;
    "%SINGLE-ROUND" Takes(1) => (Float(Single, Round)): ANY -> (SIGNED_WORD), Checks;
    "%DOUBLE-BITS" Takes(1) => (Float(Double, FloatOperation::Bits)): ANY -> (SIGNED_WORD), Pure;
    "%SINGLE-BITS" Takes(1) => (Float(Single, FloatOperation::Bits)): ANY -> (Type::integers(Range::signed(32))), Pure;
    "%BITS-DOUBLE" Takes(1) => (Float(Double, FromBits)): ANY -> DOUBLE, Pure;
    "%BITS-SINGLE" Takes(1) => (Float(Single, FromBits)): ANY -> SINGLE, Pure;
    "%DIRECT-SIN" Takes(1) => (Float(Double, Math(MathFunction::Sine))): ANY -> DOUBLE, Checks;
    "%DIRECT-COS" Takes(1) => (Float(Double, Math(MathFunction::Cosine))): ANY -> DOUBLE, Checks;
    "%DIRECT-TAN" Takes(1) => (Float(Double, Math(MathFunction::Tangent))): ANY -> DOUBLE, Checks;
    "%DIRECT-ATAN" Takes(1) => (Float(Double, Math(MathFunction::ArcTangent))): ANY -> DOUBLE, Checks;
    "%DIRECT-LOG" Takes(1) => (Float(Double, Math(MathFunction::Logarithm))): ANY -> DOUBLE, Checks;
    "%DIRECT-EXP" Takes(1) => (Float(Double, Math(MathFunction::Exponential))): ANY -> (results::floats(Double, false)), Checks;
    "%DIRECT-LOG2" Takes(1) => (Float(Double, Math(MathFunction::BinaryLogarithm))): ANY -> DOUBLE, Checks;
    "%DIRECT-LOG10" Takes(1) => (Float(Double, Math(MathFunction::DecimalLogarithm))): ANY -> DOUBLE, Checks;
    "%DIRECT-ASIN" Takes(1) => (Float(Double, Math(MathFunction::ArcSine))): ANY -> DOUBLE, Checks;
    "%DIRECT-ACOS" Takes(1) => (Float(Double, Math(MathFunction::ArcCosine))): ANY -> DOUBLE, Checks;
    "%DIRECT-SINH" Takes(1) => (Float(Double, Math(MathFunction::HyperbolicSine))): ANY -> DOUBLE, Checks;
    "%DIRECT-COSH" Takes(1) => (Float(Double, Math(MathFunction::HyperbolicCosine))): ANY -> DOUBLE, Checks;
    "%DIRECT-TANH" Takes(1) => (Float(Double, Math(MathFunction::HyperbolicTangent))): ANY -> DOUBLE, Checks;
    "%DIRECT-POW" Takes(2) => (Float(Double, Math(MathFunction::Power))): ANY -> DOUBLE, Checks;
    "%DIRECT-ATAN2" Takes(2) => (Float(Double, Math(MathFunction::Angle))): ANY -> DOUBLE, Checks;
    => (Float(Single, Math(_))): ANY -> SINGLE, Checks;

    // Conses and characters
    "EQ" Takes(2) => Eq: ANY -> SYMBOL, Pure;
    "EQL" Takes(2) => Eql: ANY -> SYMBOL, Pure;
    "CONS" Takes(2) => Cons: ANY -> CONS, Reads;
    => ListStar: ANY -> CONS, Reads;
    "CAR" Takes(1) => (ListCar { checked: true }): LIST -> [list_part], Writes;
    "CDR" Takes(1) => (ListCdr { checked: true }): LIST -> [list_part], Writes;
    => (ListCar { checked: false } | ListCdr { checked: false }): ANY -> [list_part], Reads;
    "%CHAR-CODE" Takes(1) => CharCode: ANY -> [code], Pure, fold characters;
    "%CODE-CHAR" Takes(1) => CodeChar: ANY -> [character], Pure, fold characters;

    // Arrays
    => Vector: ANY -> (Type::vectors(1 << Kind::T as u32)), Reads;
    "%VECTOR-LENGTH" Takes(1) => VectorLength: ANY -> INDEX, Pure;
    "%VECTOR-KIND" Takes(1) => ArrayKind: ANY -> [kind], Pure;
    "%ARRAY-RANK" Takes(1) => ArrayRank: ANY -> [rank], Pure;
    "%CHECK-INDEX" Takes(3) => (CheckIndex { checked: true }): ANY -> ANY, Checks;
    => (CheckIndex { checked: false }): ANY -> ANY, Checks;
    "%GENERAL-VECTOR-REF" Takes(2) => (Routine(Common::VectorRef)): ANY -> [element], Writes;
    "%GENERAL-VECTOR-SET" Takes(3) => (Routine(Common::VectorSet)): ANY -> ANY, Writes;
    "%AREF-1" Takes(2) => (Routine(Common::ArrayRef)): ANY -> [element], Writes;
    "%SET-AREF-1" Takes(3) => (Routine(Common::ArraySet)): ANY -> ANY, Writes;
    "%CHAR" Takes(2) => (Routine(Common::StringRef)): ANY -> CHARACTER, Writes;
    "%SET-CHAR" Takes(3) => (Routine(Common::StringSet)): ANY -> ANY, Writes;
    "%SEQUENCE-LENGTH" Takes(1) => (Routine(Common::SequenceLength)): ANY -> INDEX, Writes;
    "%MAKE-VECTOR" Takes(2) => (Routine(Common::MakeVector)): ANY -> [new_vector], Writes;
    "%MAKE-ARRAY-HEADER" Takes(3) => (Routine(Common::MakeArrayHeader)): ANY -> ANY, Writes;
    "%VECTOR-COPY" Takes(5) => (Routine(Common::VectorCopy)): ANY -> ANY, Writes;
    => (Routine(_)): ANY -> ANY, Writes;

    // Objects. `accessors.rs` names the places.
    => (Get(Place::Fixed(_))): ANY -> [place], Pure;
    => (Get(_)): ANY -> [place], Reads;
    => (Set(_)): ANY -> ANY, Writes;
    "%SWAP-CAR" Takes(3) => (CompareAndSwap(Place::Car)): ANY -> ANY, Writes;
    "%SWAP-CDR" Takes(3) => (CompareAndSwap(Place::Cdr)): ANY -> ANY, Writes;
    "%SWAP-INSTANCE-REF" Takes(4) => (CompareAndSwap(Place::InstanceSlot)): ANY -> ANY, Writes;
    "%SWAP-SVREF" Takes(4) => (CompareAndSwap(Place::Element { checked: false })): ANY -> ANY, Writes;
    "%SWAP-SYMBOL-GLOBAL-VALUE" Takes(3) => (CompareAndSwap(Place::SymbolSlot(slot::symbol::VALUE))): ANY -> ANY, Writes;
    "%SWAP-SYMBOL-INFO" Takes(3) => (CompareAndSwap(Place::SymbolSlot(slot::symbol::INFO))): ANY -> ANY, Writes;
    "%SWAP-SYMBOL-PLIST" Takes(3) => (CompareAndSwap(Place::SymbolSlot(slot::symbol::PLIST))): ANY -> ANY, Writes;
    "%SWAP-WORD-REF" Takes(4) => (CompareAndSwap(Place::Word)): ANY -> (WORD), Writes;
    => (CompareAndSwap(_)): ANY -> ANY, Writes;
    => (MakeInstance(_)): ANY -> (Type::structure(Lineage::ANY)), Reads;
    "%INSTANCE-LENGTH" Takes(1) => InstanceLength: ANY -> (Type::integers(Range::unsigned(12))), Checks;
    "%ALLOCATE-WORDS" Takes(1) => AllocateWords: ANY -> ANY, Writes;
    "%OBJECT-BITS" Takes(1) => Bits: ANY -> (SIGNED_WORD), Reads;
    "%ADDRESS" Takes(1) => Address: ANY -> (Type::integers(Range::unsigned(62))), Reads;
    "%YOUNG-P" Takes(1) => IsYoung: ANY -> SYMBOL, Reads;
    "%COLLECTION-COUNT" Takes(0) => (ThreadFixnum(field::COLLECTIONS)): ANY -> FIXNUM, Writes;
    "%FULL-COLLECTION-COUNT" Takes(0) => (ThreadFixnum(field::FULL_COLLECTIONS)): ANY -> FIXNUM, Writes;
    => (ThreadFixnum(_)): ANY -> FIXNUM, Writes;
    => (IsCurrent(..) | IsTraced): ANY -> SYMBOL, Reads;
    => TypeError: ANY -> EMPTY, Writes;

    // C or another thread may change foreign memory at any time, so no access is repeated, moved or dropped.
    "%SIGNED-WORD" Takes(1) => (Foreign(foreign::Foreign::SignedWord)): ANY -> [foreign], Pure;
    "%POINTER-WORD" Takes(1) => (Foreign(foreign::Foreign::PointerWord)): ANY -> [foreign], Pure;
    "%FOREIGN-STACK" Takes(0) => (Foreign(foreign::Foreign::Stack)): ANY -> [foreign], Pure;
    => (Foreign(_)): ANY -> [foreign], Writes;
}

/// The functions that are called, whose results have these types before anything is proclaimed.
pub const RESULT_TYPES: [(&str, Type); 9] = [
    ("%INDEX-ERROR", Type::EMPTY),
    ("%PROGRAM-ERROR", Type::EMPTY),
    ("%FATAL", Type::EMPTY),
    ("%MAKE-SYMBOL", Type::of(class::SYMBOL)),
    ("%SETF-RECORD", Type::of(class::SYMBOL)),
    ("%MAKE-ARRAY-HEADER", Type::HEADERS),
    ("%ALLOCATE-INSTANCE", Type::of(class::INSTANCE)),
    ("%COPY-INSTANCE", Type::of(class::INSTANCE)),
    ("%MAKE-FUNCALLABLE", Type::of(class::FUNCALLABLE)),
];

/// The other standard functions that have one value, which depends only on their arguments and is the same on every
/// system. A call of one on constant numbers or characters is made when it is compiled.
pub const FOLDABLE: &str = "1+ 1- ABS MIN MAX GCD LCM EXPT SQRT ISQRT SIGNUM FLOAT RATIONAL NUMERATOR DENOMINATOR \
    COMPLEX REALPART IMAGPART CONJUGATE SCALE-FLOAT FLOAT-SIGN FLOAT-DIGITS LOGNOT LOGEQV LOGNAND LOGNOR LOGANDC1 \
    LOGANDC2 LOGORC1 LOGORC2 LOGCOUNT INTEGER-LENGTH CHAR-CODE CHAR-INT CODE-CHAR CHAR-UPCASE CHAR-DOWNCASE";
