//! The symbols that the expander dispatches on. They are looked up once, since symbols never move.

use std::cell::Cell;

use funcl_abi::Kind;
use funcl_ld::LibraryNames;
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::foreign::ForeignOperator;
use crate::middle::ast::{Place, Primitive};
use crate::middle::known::{self, Accessor, Syntax};
use crate::middle::types::{ALL_KINDS, Range, STRING_KINDS, Type, class};

macro_rules! words {
    ($($lookup:ident { $($field:ident = $name:literal),* $(,)? })*) => {
        pub struct Words {
            $($(pub $field: Value,)*)*
        }

        impl Words {
            fn new(thread: &mut Thread) -> Self {
                Words { $($($field: $lookup(thread, $name),)*)* }
            }
        }
    };
}

fn keyword(thread: &mut Thread, name: &str) -> Value {
    thread.lock().keyword(name)
}

fn internal_symbol(thread: &mut Thread, name: &str) -> Value {
    thread.internal_symbol(name)
}

words! {
    internal_symbol {
        t = "T", star = "*", setf = "SETF", setq = "SETQ", set = "SET", the = "THE",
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
        debug = "DEBUG", fold_call = "%FOLD-CALL", routine = "%ROUTINE", call_conflict = "%CALL-CONFLICT",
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
    Unbound,
    MakeInstance,
    Foreign(ForeignOperator),
}

#[derive(Clone, Copy)]
pub enum Operator {
    /// With the least and the greatest number of arguments.
    Special(Special, usize, usize),
    Funcall,
    Apply,
    Standard(Standard),
    Primitive(Primitive, Syntax),
    Accessor(Accessor),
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
    /// The name of each special operator, and of `declare`.
    pub special_names: FxHashMap<Value, &'static str>,
    pub type_names: FxHashMap<Value, TypeName>,
    pub foldable: FxHashSet<Value>,
}

impl Vocabulary {
    pub fn get(thread: &mut Thread) -> &'static Vocabulary {
        thread_local!(static CACHE: Cell<Option<(*const Thread, &'static Vocabulary)>> = const { Cell::new(None) });
        if let Some((_, vocabulary)) = CACHE.get().filter(|&(owner, _)| std::ptr::eq(owner, thread)) {
            return vocabulary;
        }
        let special_names = special_operators().into_iter().map(|it| it.0).chain(["DECLARE"]).map(|it| (it, it));
        let operators = [special_operators(), standard_functions(), known_functions()];
        let vocabulary = Box::leak(Box::new(Vocabulary {
            words: Words::new(thread),
            operators: by_symbol(thread, operators.concat()),
            special_names: by_symbol(thread, special_names.collect()),
            type_names: by_symbol(thread, type_names()),
            foldable: foldable_names().map(|name| thread.internal_symbol(name)).collect(),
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
        ("%UNBOUND", Unbound),
        ("%MAKE-INSTANCE", MakeInstance),
        ("%FOREIGN-LOAD", Foreign(ForeignOperator::Load)),
        ("%FOREIGN-STORE", Foreign(ForeignOperator::Store)),
        ("%FOREIGN-CALL", Foreign(ForeignOperator::Call)),
    ];
    table.map(|(name, function)| (name, Operator::Standard(function))).into()
}

fn known_functions() -> Table<Operator> {
    let primitives = known::open_coded().into_iter().map(|(name, it, syntax)| (name, Operator::Primitive(it, syntax)));
    let accessors = known::accessors().into_iter().map(|(name, it)| (name, Operator::Accessor(it)));
    primitives.chain(accessors).chain(known::RESULT_TYPES.map(|(name, ty)| (name, Operator::Returns(ty)))).collect()
}

fn foldable_names() -> impl Iterator<Item = &'static str> {
    let standard =
        known::open_coded().into_iter().filter(|(name, it, _)| it.row().folder.is_some() && !name.starts_with('%'));
    standard.map(|(name, ..)| name).chain(known::FOLDABLE.split_whitespace())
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
        ("%ARRAY-HEADER", Atomic(Type::HEADERS)),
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
