//! The symbols that the expander dispatches on. They are looked up once, since symbols never move.

use std::cell::Cell;

use funcl_ld::LibraryNames;
use funcl_rt::layout::{Kind, slot};
use funcl_rt::machine::math::MathFunction;
use funcl_rt::machine::thread::field;
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashMap;

use super::foreign::ForeignOperator;
use crate::middle::ast::{FloatFormat, FloatOperation, Place, Primitive};
use crate::middle::foreign;
use crate::middle::types::{ALL_KINDS, Range, Type, class};

macro_rules! words {
    ($($lookup:ident { $($field:ident = $name:literal),* $(,)? })*) => {
        pub struct Words {
            $($(pub $field: Value,)*)*
        }

        impl Words {
            fn new(thread: &mut Thread) -> Self {
                Words { $($($field: thread.$lookup($name),)*)* }
            }
        }
    };
}

words! {
    internal_symbol {
        t = "T", star = "*", setf = "SETF", setq = "SETQ", the = "THE",
        function = "FUNCTION", funcall = "FUNCALL", apply = "APPLY", list = "LIST",
        lambda = "LAMBDA", named_lambda = "%NAMED-LAMBDA", values = "VALUES", tagbody = "TAGBODY",
        eval = "EVAL", compile = "COMPILE", load = "LOAD",
        cons = "CONS", number = "NUMBER", real = "REAL", integer = "INTEGER",
        signed_byte = "SIGNED-BYTE", unsigned_byte = "UNSIGNED-BYTE",
        declare = "DECLARE", special = "SPECIAL", type_declaration = "TYPE", inline = "INLINE", notinline = "NOTINLINE",
        optimizer = "OPTIMIZER",
        optimize = "OPTIMIZE", safety = "SAFETY", policy = "*POLICY*", policy_limits = "*POLICY-LIMITS*", ignore = "IGNORE", ignorable = "IGNORABLE",
        dynamic_extent = "DYNAMIC-EXTENT", ftype = "FTYPE", declaration = "DECLARATION",
        and_optional = "&OPTIONAL", and_rest = "&REST", and_key = "&KEY", and_allow_other_keys = "&ALLOW-OTHER-KEYS",
        and_aux = "&AUX", and_body = "&BODY", and_whole = "&WHOLE", and_environment = "&ENVIRONMENT",
        progv = "%PROGV", typep = "%TYPEP", library_class_typep = "%LIBRARY-CLASS-TYPEP",
        type_name_p = "%TYPE-NAME-P",
        append = "%APPEND-2", macro_lambda = "%MACRO-LAMBDA", expand_for_compiler = "%EXPAND-FOR-COMPILER",
        compiler_diagnostic = "%COMPILER-DIAGNOSTIC", compilation = "*COMPILATION*",
        source_text = "*SOURCE-TEXT*", form_position = "%FORM-POSITION", recorded_source = "%RECORDED-SOURCE",
        describing_code = "*DESCRIBING-CODE*", note_definition = "%NOTE-DEFINING-FORM", call_traced = "%CALL-TRACED",
        break_function = "BREAK", cerror = "CERROR", parameters = "%PARAMETERS",
        note_undefined_variable = "%NOTE-UNDEFINED-VARIABLE", note_unused_variable = "%NOTE-UNUSED-VARIABLE",
        note_call = "%NOTE-CALL", note_arity = "%NOTE-ARITY", note_wrong_count = "%NOTE-WRONG-COUNT",
        unit_definitions = "*UNIT-DEFINITIONS*", written_as = "%WRITTEN-AS",
        upgraded_kind = "%UPGRADED-KIND", typep_function = "TYPEP",
        debug = "DEBUG", call_conflict = "%CALL-CONFLICT",
        booting = "*BOOTING*", function_notes = "%MAKE-FUNCTION-NOTES", run_handlers = "%RUN-DECLARATION-HANDLERS",
    }
    keyword {
        global = "GLOBAL", macro_key = "MACRO", compiler_macro = "COMPILER-MACRO", source_transform = "SOURCE-TRANSFORM",
        inline_key = "INLINE", notinline_key = "NOTINLINE", inline_definition = "INLINE-DEFINITION",
        ftype_key = "FTYPE", type_key = "TYPE", symbol_macro = "SYMBOL-MACRO", deftype = "DEFTYPE",
        assumption = "ASSUMPTION", type_fingerprint = "TYPE-FINGERPRINT", constant_fingerprint = "CONSTANT-FINGERPRINT",
        class_key = "CLASS", slow_path = "SLOW-PATH", definer = "DEFINER",
        structure = "STRUCTURE", declaration_key = "DECLARATION", function_key = "FUNCTION", variable = "VARIABLE",
        error = "ERROR", warning = "WARNING", style_warning = "STYLE-WARNING", allow_other_keys = "ALLOW-OTHER-KEYS",
        execute = "EXECUTE", compile_toplevel = "COMPILE-TOPLEVEL", load_toplevel = "LOAD-TOPLEVEL",
    }
}

impl Words {
    pub fn is_lambda_list_keyword(&self, word: Value) -> bool {
        let ordinary = [self.and_optional, self.and_rest, self.and_key, self.and_allow_other_keys, self.and_aux];
        ordinary.contains(&word) || [self.and_body, self.and_whole, self.and_environment].contains(&word)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    Block,
    Catch,
    EvalWhen,
    Flet,
    Function,
    Go,
    If,
    Labels,
    Let,
    LetStar,
    LoadTimeValue,
    Locally,
    Macrolet,
    MultipleValueCall,
    MultipleValueProg1,
    Progn,
    Progv,
    Quote,
    ReturnFrom,
    Setq,
    SymbolMacrolet,
    Tagbody,
    The,
    Throw,
    UnwindProtect,
    TrulyThe,
    KnownTypep,
    Layout,
    Bind,
    KeepValues,
}

/// The open-coded functions that are more than one primitive.
#[derive(Clone, Copy)]
pub enum Standard {
    Not,
    NotEqual,
    Lognot,
    List,
    ListStar,
    Vector,
    Values,
    ValuesList,
    Typep,
    TypeError,
    /// `rplaca` or `rplacd`.
    Replace(Place),
    /// An operation on any number of arguments, and its identity.
    Fold(Primitive, i128),
    /// `-` or `/`.
    Inverse(Primitive),
    Compare(Primitive),
    Unbound,
    MakeInstance,
    Foreign(ForeignOperator),
}

#[derive(Clone, Copy)]
pub struct PrimitiveRow {
    pub primitive: Primitive,
    pub arity: usize,
    pub result: Type,
    /// Whether it has a `setf` function.
    pub writable: bool,
}

#[derive(Clone, Copy)]
pub enum Operator {
    /// With the least and the greatest number of arguments.
    Special(Special, usize, usize),
    Funcall,
    Apply,
    Standard(Standard),
    Primitive(PrimitiveRow),
    /// A function that is called, and the type of its result.
    Returns(Type),
}

#[derive(Clone, Copy)]
pub enum TypeName {
    /// It takes no arguments.
    Atomic(Type),
    /// It takes two bounds.
    Real(Type),
    UnsignedByte,
    SignedByte,
    Mod,
    Bignum,
    Boolean,
    Keyword,
    StandardChar,
    Cons,
    Complex,
    Function,
    Values,
    And,
    Or,
    Not,
    Member,
    Eql,
    Satisfies,
    /// The three parts of a pinned type, which `stdlib/types/pinning.lisp` describes.
    Definition,
    Unpinned,
    WrittenAs,
    Array {
        simple: bool,
    },
    Vector,
    /// It takes a length.
    VectorOf {
        kinds: u32,
        simple: bool,
    },
}

pub struct Vocabulary {
    pub words: Words,
    operators: FxHashMap<Value, Operator>,
    pub type_names: FxHashMap<Value, TypeName>,
}

impl Vocabulary {
    pub fn get(thread: &mut Thread) -> &'static Vocabulary {
        thread_local!(static CACHE: Cell<Option<(*const Thread, &'static Vocabulary)>> = const { Cell::new(None) });
        if let Some((_, vocabulary)) = CACHE.get().filter(|&(owner, _)| std::ptr::eq(owner, thread)) {
            return vocabulary;
        }
        let operators = [special_operators(), standard_functions(), accessors(), operations(), result_types()];
        let vocabulary = Box::leak(Box::new(Vocabulary {
            words: Words::new(thread),
            operators: by_symbol(thread, operators.concat()),
            type_names: by_symbol(thread, type_names()),
        }));
        CACHE.set(Some((std::ptr::from_ref(thread), vocabulary)));
        vocabulary
    }

    pub fn operator(&self, symbol: Value) -> Option<&Operator> {
        self.operators.get(&symbol)
    }
}

type Table<T> = Vec<(&'static str, T)>;

fn by_symbol<T>(thread: &mut Thread, table: Table<T>) -> FxHashMap<Value, T> {
    table.into_iter().map(|(name, item)| (thread.internal_symbol(name), item)).collect()
}

const CHARACTER_KINDS: u32 = 1 << Kind::BaseChar as u32 | 1 << Kind::Character as u32;
pub const STRING_KINDS: u32 = CHARACTER_KINDS | 1 << Kind::Nil as u32;
const HEADERS: Type = Type { simple_headers: ALL_KINDS, complex_headers: ALL_KINDS, ..Type::EMPTY };

fn special_operators() -> Table<Operator> {
    use Special::*;
    let between = Operator::Special;
    let exactly = |operator, count| between(operator, count, count);
    let at_least = |operator, count| between(operator, count, usize::MAX);
    vec![
        ("BLOCK", at_least(Block, 1)),
        ("CATCH", at_least(Catch, 1)),
        ("EVAL-WHEN", at_least(EvalWhen, 1)),
        ("FLET", at_least(Flet, 1)),
        ("FUNCTION", exactly(Function, 1)),
        ("GO", exactly(Go, 1)),
        ("IF", between(If, 2, 3)),
        ("LABELS", at_least(Labels, 1)),
        ("LET", at_least(Let, 1)),
        ("LET*", at_least(LetStar, 1)),
        ("LOAD-TIME-VALUE", between(LoadTimeValue, 1, 2)),
        ("LOCALLY", at_least(Locally, 0)),
        ("MACROLET", at_least(Macrolet, 1)),
        ("MULTIPLE-VALUE-CALL", at_least(MultipleValueCall, 1)),
        ("MULTIPLE-VALUE-PROG1", at_least(MultipleValueProg1, 1)),
        ("PROGN", at_least(Progn, 0)),
        ("PROGV", at_least(Progv, 2)),
        ("QUOTE", exactly(Quote, 1)),
        ("RETURN-FROM", between(ReturnFrom, 1, 2)),
        ("SETQ", at_least(Setq, 0)),
        ("SYMBOL-MACROLET", at_least(SymbolMacrolet, 1)),
        ("TAGBODY", at_least(Tagbody, 0)),
        ("THE", exactly(The, 2)),
        ("THROW", exactly(Throw, 2)),
        ("UNWIND-PROTECT", at_least(UnwindProtect, 1)),
        ("%TRULY-THE", exactly(TrulyThe, 2)),
        ("%KNOWN-TYPEP", exactly(KnownTypep, 2)),
        ("%LAYOUT", exactly(Layout, 2)),
        ("%BIND", at_least(Bind, 2)),
        ("%KEEP-VALUES", at_least(KeepValues, 2)),
        ("FUNCALL", Operator::Funcall),
        ("APPLY", Operator::Apply),
    ]
}

fn standard_functions() -> Table<Operator> {
    use Standard::*;
    let table = [
        ("NOT", Not),
        ("NULL", Not),
        ("/=", NotEqual),
        ("LOGNOT", Lognot),
        ("LIST", List),
        ("LIST*", ListStar),
        ("%VECTOR", Vector),
        ("%TYPE-ERROR", TypeError),
        ("VALUES", Values),
        ("VALUES-LIST", ValuesList),
        ("TYPEP", Typep),
        ("RPLACA", Replace(Place::Car)),
        ("RPLACD", Replace(Place::Cdr)),
        ("+", Fold(Primitive::Add, 0)),
        ("*", Fold(Primitive::Multiply, 1)),
        ("LOGAND", Fold(Primitive::Logand, -1)),
        ("LOGIOR", Fold(Primitive::Logior, 0)),
        ("LOGXOR", Fold(Primitive::Logxor, 0)),
        ("-", Inverse(Primitive::Subtract)),
        ("/", Inverse(Primitive::Divide)),
        ("=", Compare(Primitive::NumberEqual)),
        ("<", Compare(Primitive::Less)),
        (">", Compare(Primitive::Greater)),
        ("<=", Compare(Primitive::LessOrEqual)),
        (">=", Compare(Primitive::GreaterOrEqual)),
        ("%UNBOUND", Unbound),
        ("%MAKE-INSTANCE", MakeInstance),
        ("%FOREIGN-LOAD", Foreign(ForeignOperator::Load)),
        ("%FOREIGN-STORE", Foreign(ForeignOperator::Store)),
        ("%FOREIGN-CALL", Foreign(ForeignOperator::Call)),
    ];
    table.map(|(name, function)| (name, Operator::Standard(function))).into()
}

fn accessors() -> Table<Operator> {
    use Place::*;
    let row = |place, arity, result, writable| {
        Operator::Primitive(PrimitiveRow { primitive: Primitive::Get(place), arity, result, writable })
    };
    let reader = |place, result| row(place, 1, result, false);
    let typed = |place, result| row(place, 1, result, true);
    let plain = |place| typed(place, Type::ANY);
    vec![
        ("%CAR", plain(Car)),
        ("%CDR", plain(Cdr)),
        ("%SYMBOL-NAME", reader(SymbolSlot(slot::symbol::NAME), Type::vectors(CHARACTER_KINDS))),
        ("%SYMBOL-HASH", reader(SymbolSlot(slot::symbol::HASH), Type::FIXNUM)),
        ("%SYMBOL-PACKAGE", typed(SymbolSlot(slot::symbol::PACKAGE), Type::of(class::PACKAGE | class::NIL))),
        ("%SYMBOL-PLIST", plain(SymbolSlot(slot::symbol::PLIST))),
        ("%SYMBOL-INFO", typed(SymbolSlot(slot::symbol::INFO), Type::LIST)),
        ("%SYMBOL-FLAGS", typed(SymbolSlot(slot::symbol::FLAGS), Type::FIXNUM)),
        ("%SYMBOL-GLOBAL-VALUE", plain(SymbolSlot(slot::symbol::VALUE))),
        ("%SYMBOL-VALUE", plain(SymbolValue)),
        ("%SYMBOL-FUNCTION", reader(SymbolSlot(slot::symbol::FUNCTION), Type::of(class::FUNCTION | class::UNBOUND))),
        ("%PACKAGE-NAME", plain(Slot(slot::package::NAME))),
        ("%PACKAGE-NICKNAMES", plain(Slot(slot::package::NICKNAMES))),
        ("%PACKAGE-USE-LIST", plain(Slot(slot::package::USE_LIST))),
        ("%PACKAGE-USED-BY-LIST", plain(Slot(slot::package::USED_BY_LIST))),
        ("%PACKAGE-SHADOWING-SYMBOLS", plain(Slot(slot::package::SHADOWING_SYMBOLS))),
        ("%PACKAGE-LOCAL-NICKNAMES", plain(Slot(slot::package::LOCAL_NICKNAMES))),
        ("%PACKAGE-DOCUMENTATION", plain(Slot(slot::package::DOCUMENTATION))),
        ("%INSTANCE-REF", row(InstanceSlot, 2, Type::ANY, true)),
        ("%INSTANCE-DOUBLE", row(InstanceDouble, 2, Type::DOUBLE, true)),
        ("%INSTANCE-LAYOUT", typed(InstanceLayout, Type::of(class::LAYOUT))),
        ("%LAYOUT-NAME", plain(Slot(slot::layout::NAME))),
        ("%LAYOUT-PARENT", reader(Slot(slot::layout::PARENT), Type::of(class::LAYOUT | class::NIL))),
        ("%LAYOUT-DESCRIPTOR", plain(Slot(slot::layout::DESCRIPTOR))),
        ("%LAYOUT-HASH", reader(Fixed(slot::layout::HASH), Type::FIXNUM)),
        ("%FUNCALLABLE-FUNCTION", plain(Slot(slot::funcallable::FUNCTION))),
        ("%FUNCALLABLE-LAYOUT", plain(Slot(slot::funcallable::LAYOUT))),
        ("%FUNCALLABLE-SLOTS", plain(Slot(slot::funcallable::SLOTS))),
        ("%FUNCALLABLE-HASH", plain(Slot(slot::funcallable::HASH))),
        ("%VECTOR-REF", row(Element { checked: false }, 2, Type::ANY, true)),
        ("%ARRAY-DATA", plain(ArrayData)),
        ("%ARRAY-FILL-POINTER", plain(Slot(slot::array::FILL_POINTER))),
        ("%ARRAY-DISPLACED-TO", plain(Slot(slot::array::DISPLACED_TO))),
        ("%ARRAY-OFFSET", plain(Slot(slot::array::OFFSET))),
        ("%ARRAY-TOTAL-SIZE", typed(Slot(slot::array::TOTAL_SIZE), Type::INDEX)),
        ("%ARRAY-DIMENSION", row(ArrayDimension, 2, Type::INDEX, true)),
        ("%RATIO-NUMERATOR", reader(Fixed(slot::ratio::NUMERATOR), Type::INTEGER)),
        ("%RATIO-DENOMINATOR", reader(Fixed(slot::ratio::DENOMINATOR), Type::integers(Range::new(2, Range::INFINITY)))),
        ("%COMPLEX-REAL", reader(Fixed(slot::complex::REAL), Type::REAL)),
        ("%COMPLEX-IMAGINARY", reader(Fixed(slot::complex::IMAGINARY), Type::REAL)),
    ]
}

/// Inference knows the results of these.
fn operations() -> Table<Operator> {
    use FloatFormat::{Double, Single};
    use FloatOperation::*;
    use Primitive::*;
    let table = [
        ("EQ", Eq, 2),
        ("EQL", Eql, 2),
        ("CONS", Cons, 2),
        ("CAR", ListCar { checked: false }, 1),
        ("CDR", ListCdr { checked: false }, 1),
        ("ASH", Ash, 2),
        ("MOD", Mod, 2),
        ("REM", Rem, 2),
        ("%SWAP-CAR", CompareAndSwap(Place::Car), 3),
        ("%SWAP-CDR", CompareAndSwap(Place::Cdr), 3),
        ("%SWAP-INSTANCE-REF", CompareAndSwap(Place::InstanceSlot), 4),
        ("%SWAP-SVREF", CompareAndSwap(Place::Element { checked: false }), 4),
        ("%SWAP-SYMBOL-GLOBAL-VALUE", CompareAndSwap(Place::SymbolSlot(slot::symbol::VALUE)), 3),
        ("%SWAP-SYMBOL-INFO", CompareAndSwap(Place::SymbolSlot(slot::symbol::INFO)), 3),
        ("%SWAP-SYMBOL-PLIST", CompareAndSwap(Place::SymbolSlot(slot::symbol::PLIST)), 3),
        ("%INSTANCE-LENGTH", InstanceLength, 1),
        ("%VECTOR-LENGTH", VectorLength, 1),
        ("%VECTOR-KIND", ArrayKind, 1),
        ("%ARRAY-KIND", ArrayKind, 1),
        ("%ARRAY-RANK", ArrayRank, 1),
        ("%CHECK-INDEX", CheckIndex { checked: false }, 3),
        ("%CHAR-CODE", CharCode, 1),
        ("%CODE-CHAR", CodeChar, 1),
        ("%MAKE-RATIO", MakeRatio, 2),
        ("%MAKE-COMPLEX", MakeComplex, 2),
        ("%MULTIPLY-HIGH", MultiplyHigh, 2),
        ("%WORD-LENGTH", WordLength, 1),
        ("%TRAILING-ZEROS", TrailingZeros, 1),
        ("%TRUNCATE-QUOTIENT", TruncateQuotient, 2),
        ("%FLOOR-QUOTIENT", FloorQuotient, 2),
        ("%TO-DOUBLE", ToDouble, 1),
        ("%TO-SINGLE", ToSingle, 1),
        ("%DOUBLE-SQRT", Float(Double, Sqrt), 1),
        ("%DIRECT-SIN", Float(Double, Math(MathFunction::Sine)), 1),
        ("%DIRECT-COS", Float(Double, Math(MathFunction::Cosine)), 1),
        ("%DIRECT-TAN", Float(Double, Math(MathFunction::Tangent)), 1),
        ("%DIRECT-ATAN", Float(Double, Math(MathFunction::ArcTangent)), 1),
        ("%DIRECT-EXP", Float(Double, Math(MathFunction::Exponential)), 1),
        ("%DIRECT-LOG", Float(Double, Math(MathFunction::Logarithm)), 1),
        ("%DOUBLE-ABS", Float(Double, Abs), 1),
        ("%DOUBLE-TRUNCATE", Float(Double, Truncate), 1),
        ("%DOUBLE-ROUND", Float(Double, Round), 1),
        ("%DOUBLE-BITS", Float(Double, Bits), 1),
        ("%BITS-DOUBLE", Float(Double, FromBits), 1),
        ("%SINGLE-SQRT", Float(Single, Sqrt), 1),
        ("%SINGLE-ABS", Float(Single, Abs), 1),
        ("%SINGLE-TRUNCATE", Float(Single, Truncate), 1),
        ("%SINGLE-ROUND", Float(Single, Round), 1),
        ("%SINGLE-BITS", Float(Single, Bits), 1),
        ("%BITS-SINGLE", Float(Single, FromBits), 1),
        ("%ADDRESS", Address, 1),
        ("%YOUNG-P", IsYoung, 1),
        ("%COLLECTION-COUNT", ThreadFixnum(field::COLLECTIONS), 0),
        ("%FULL-COLLECTION-COUNT", ThreadFixnum(field::FULL_COLLECTIONS), 0),
        ("%SIGNED-WORD", Foreign(foreign::Foreign::SignedWord), 1),
        ("%POINTER-WORD", Foreign(foreign::Foreign::PointerWord), 1),
        ("%FOREIGN-STACK", Foreign(foreign::Foreign::Stack), 0),
    ];
    let row = |primitive, arity| PrimitiveRow { primitive, arity, result: Type::ANY, writable: false };
    let routines = crate::middle::routines::Routine::ALL.iter().map(|&it| (it.name(), Routine(it), it.arity()));
    let rows = table.into_iter().chain(routines);
    rows.map(|(name, primitive, arity)| (name, Operator::Primitive(row(primitive, arity)))).collect()
}

/// The functions of the runtime and the functions that it calls, whose types hold before anything is proclaimed.
fn result_types() -> Table<Operator> {
    use Operator::Returns;
    vec![
        ("%INDEX-ERROR", Returns(Type::EMPTY)),
        ("%PROGRAM-ERROR", Returns(Type::EMPTY)),
        ("%FATAL", Returns(Type::EMPTY)),
        ("%MAKE-SYMBOL", Returns(Type::of(class::SYMBOL))),
        ("%SETF-RECORD", Returns(Type::of(class::SYMBOL))),
        ("%MAKE-ARRAY-HEADER", Returns(HEADERS)),
        ("%ALLOCATE-INSTANCE", Returns(Type::of(class::INSTANCE))),
        ("%COPY-INSTANCE", Returns(Type::of(class::INSTANCE))),
        ("%MAKE-FUNCALLABLE", Returns(Type::of(class::FUNCALLABLE))),
    ]
}

fn type_names() -> Table<TypeName> {
    use TypeName::*;
    let of = |classes| Atomic(Type::of(classes));
    let vector = |kinds, simple| VectorOf { kinds, simple };
    let kind = |kind: Kind| 1 << kind as u32;
    vec![
        ("T", Atomic(Type::ANY)),
        ("NIL", Atomic(Type::EMPTY)),
        ("NULL", Atomic(Type::NULL)),
        ("SYMBOL", Atomic(Type::SYMBOL)),
        ("LIST", Atomic(Type::LIST)),
        ("ATOM", Atomic(Type::ANY.without(&Type::CONS))),
        ("SEQUENCE", Atomic(Type::LIST.join(&Type::arrays(ALL_KINDS, Some(1), false)))),
        ("NUMBER", Atomic(Type::NUMBER)),
        ("FIXNUM", Atomic(Type::FIXNUM)),
        ("BIT", Atomic(Type::integers(Range::unsigned(1)))),
        ("RATIO", of(class::RATIO)),
        ("CHARACTER", of(class::CHARACTER)),
        ("BASE-CHAR", of(class::BASE_CHAR)),
        ("EXTENDED-CHAR", of(class::EXTENDED_CHAR)),
        ("COMPILED-FUNCTION", of(class::PLAIN_FUNCTION)),
        ("PACKAGE", of(class::PACKAGE)),
        ("%INSTANCE", of(class::INSTANCE)),
        ("%LAYOUT", of(class::LAYOUT)),
        ("%FUNCALLABLE", of(class::FUNCALLABLE)),
        ("%ARRAY-HEADER", Atomic(HEADERS)),
        ("INTEGER", Real(Type::INTEGER)),
        ("RATIONAL", Real(Type::RATIONAL)),
        ("REAL", Real(Type::REAL)),
        ("FLOAT", Real(Type::of(class::SINGLE | class::DOUBLE))),
        ("SHORT-FLOAT", Real(Type::SINGLE)),
        ("SINGLE-FLOAT", Real(Type::SINGLE)),
        ("DOUBLE-FLOAT", Real(Type::DOUBLE)),
        ("LONG-FLOAT", Real(Type::DOUBLE)),
        ("UNSIGNED-BYTE", UnsignedByte),
        ("SIGNED-BYTE", SignedByte),
        ("MOD", Mod),
        ("BIGNUM", Bignum),
        ("BOOLEAN", Boolean),
        ("KEYWORD", Keyword),
        ("STANDARD-CHAR", StandardChar),
        ("CONS", Cons),
        ("COMPLEX", Complex),
        ("FUNCTION", Function),
        ("VALUES", Values),
        ("AND", And),
        ("OR", Or),
        ("NOT", Not),
        ("MEMBER", Member),
        ("EQL", Eql),
        ("SATISFIES", Satisfies),
        ("%DEFINITION", Definition),
        ("%UNPINNED", Unpinned),
        ("%WRITTEN-AS", WrittenAs),
        ("ARRAY", Array { simple: false }),
        ("SIMPLE-ARRAY", Array { simple: true }),
        ("VECTOR", Vector),
        ("SIMPLE-VECTOR", vector(kind(Kind::T), true)),
        ("BIT-VECTOR", vector(kind(Kind::Bit), false)),
        ("SIMPLE-BIT-VECTOR", vector(kind(Kind::Bit), true)),
        ("BASE-STRING", vector(kind(Kind::BaseChar), false)),
        ("SIMPLE-BASE-STRING", vector(kind(Kind::BaseChar), true)),
        ("STRING", vector(STRING_KINDS, false)),
        ("SIMPLE-STRING", vector(STRING_KINDS, true)),
    ]
}
