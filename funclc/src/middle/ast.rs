//! What the expander makes of one top-level lambda: a tree that names no Lisp object and needs no environment.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use funcl_abi::InstanceShape;
use funcl_fco::{Purpose, SourceHash, UseKind};
use rustc_hash::FxHashSet;
use serde::Deserialize;

pub use super::ids::{ExitId, FunctionId, LiteralId, NameId, VariableId};
use crate::middle::foreign::Foreign;
use crate::middle::types::Type;
use funcl_abi::Routine;

pub struct Unit {
    pub functions: PrimaryMap<FunctionId, Lambda>,
    /// For each variable, a type that all its values have. The expander checks what is stored, where it must.
    pub variables: PrimaryMap<VariableId, Type>,
    pub literals: PrimaryMap<LiteralId, Literal>,
    /// The name of each block, and `TAGBODY` for a tagbody, for the report of an exit that has expired.
    pub exits: PrimaryMap<ExitId, Constant>,
    /// The top-level lambda. Like every other, it may refer to itself by [`Node::Function`].
    pub root: FunctionId,
    /// Whether compiling quickly matters more than running quickly.
    pub runs_once: bool,
    /// Whether the root is a routine. See [`Routine`].
    pub is_routine: bool,
    /// False under `(optimize (funcl:optimizer 0))`, whose plain code is what the optimised code is tested against.
    pub optimizes: bool,
    /// The global functions that it must call as they are. `None` stands for all, as `(debug 2)` asks.
    pub not_inlined: Option<FxHashSet<LiteralId>>,
    /// The widest format of the floats that are written in it, or before it in its file.
    pub likely_float: Option<FloatFormat>,
    /// `None` for the library, whose code does not describe itself.
    pub notes: Option<Notes>,
    /// The names of its structures' layouts, if it is to be searched for type errors.
    pub structure_names: Option<Vec<(LiteralId, String)>>,
    /// The calls whose arguments do not suit their functions. Only those that can be reached are reported.
    pub conflicts: Vec<Conflict>,
}

impl Unit {
    /// Whether it declares floats, words or arrays of numbers.
    pub fn is_numeric(&self) -> bool {
        self.variables.values().any(Type::is_numeric) || self.functions[self.root].entry_types().any(Type::is_numeric)
    }
}

/// A form that signals an error whenever it runs.
#[derive(Clone)]
pub struct Conflict {
    pub position: Position,
    pub message: String,
    /// False if it rests on a definition that may be replaced before it runs.
    pub is_certain: bool,
}

/// What debuggers and editors are to be told of a unit.
#[derive(Default)]
pub struct Notes {
    /// The name and the hash of the file that its positions are in.
    pub source: Option<(String, SourceHash)>,
    pub names: PrimaryMap<NameId, VariableName>,
    pub variables: SecondaryMap<VariableId, Option<NameId>>,
    pub uses: Vec<Use>,
}

#[derive(Clone)]
pub struct SymbolName {
    pub package: String,
    pub name: String,
}

#[derive(Clone)]
pub struct VariableName {
    pub symbol: SymbolName,
    pub purpose: Purpose,
    /// Whether its value is held for as long as it is in scope, as `(debug 2)` asks.
    pub is_kept: bool,
}

/// A use of a global name.
pub struct Use {
    pub kind: UseKind,
    pub symbol: SymbolName,
    /// The label of the outermost named function around it.
    pub user: Option<Constant>,
    pub position: u32,
}

/// A call that backtraces show although it has no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlinedCall {
    pub name: LiteralId,
    /// Whether the callee's forms have positions of their own.
    pub has_lines: bool,
}

/// Where a form is in its file. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The line that it starts on, counted from 1.
    pub line: u32,
    /// Indices of characters.
    pub start: u32,
    pub end: u32,
    /// It is in a branch that a macro or an inlined function has brought, which its user may never mean to take.
    pub is_in_hidden_branch: bool,
    /// The form is this call, and its node is the callee's body.
    pub inlined: Option<InlinedCall>,
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub kind: LiteralKind,
    pub ty: Type,
    /// Whether it is a name that the program may give a function.
    pub is_definable: bool,
}

impl Literal {
    pub fn new(kind: LiteralKind, ty: Type) -> Literal {
        Literal { kind, ty, is_definable: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    /// A symbol or a `setf` record. It is `NIL` only where a symbol's cells are meant; see [`Constant::Immediate`].
    Symbol,
    /// The layout of a structure.
    Layout,
    /// Anything else, the value of a `load-time-value` too.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Constant {
    /// The bits of `NIL`, a marker, a character or a single float.
    Immediate(u64),
    True,
    /// Every integer of at most 100 bits is written so.
    Integer(i128),
    /// The bits of a double.
    Double(u64),
    Literal(LiteralId),
}

impl Constant {
    pub const NIL: Constant = Constant::Immediate(funcl_abi::immediate::NIL);
    pub const UNBOUND: Constant = Constant::Immediate(funcl_abi::immediate::UNBOUND);
    pub const MISSING: Constant = Constant::Immediate(funcl_abi::immediate::MISSING);
}

/// The parameters are plain variables that nothing assigns a default to: one that is not supplied holds the missing
/// marker. The body binds the program's own variables from them, with their defaults, types and special bindings.
#[derive(Clone)]
pub struct Lambda {
    /// The label of its code. See [`funcl_fco::FunctionInfo::name`].
    pub name: Constant,
    pub position: Position,
    pub required: Vec<VariableId>,
    pub optional: Vec<VariableId>,
    pub rest: Option<VariableId>,
    pub keys: Option<Keys>,
    /// Whether it checks all its results against a proclaimed type itself, so that its callers here can trust them.
    pub ensures_result: bool,
    /// How backtraces show it where it is compiled in place of a call.
    pub inlined: Option<InlinedCall>,
    /// If it is a global function that calls itself, the library's function that makes such a call for `trace`.
    pub tracer: Option<LiteralId>,
    /// Whether it gets a body of its own, however few its calls are.
    pub stays_apart: bool,
    pub body: Node,
}

#[derive(Clone)]
pub struct Keys {
    /// Distinct keywords.
    pub parameters: Vec<(Constant, VariableId)>,
    /// The keyword `:allow-other-keys`, unless the lambda list allows other keys anyway.
    pub check_with: Option<Constant>,
}

#[derive(Clone, Debug)]
pub enum Node {
    Constant(Constant),
    Local(VariableId),
    SetLocal(VariableId, Box<Node>),
    /// The value of a special variable, which is checked to be bound. `Primitive::Set(Place::SymbolValue)` sets it.
    Special(LiteralId, IfUnbound),
    /// The function of a symbol or a `setf` record, which is checked to be defined.
    GlobalFunction(LiteralId),
    /// A function of an enclosing `Labels`, or the root.
    Function(FunctionId),
    /// Brings functions into scope, also in each other. A `lambda` is `Labels([f], Function(f))`.
    Labels(Vec<FunctionId>, Box<Node>),
    /// Binds in order.
    Let(Vec<(VariableId, Node)>, Box<Node>),
    /// Binds a special variable: the symbol, the value and the body.
    Bind(Box<[Node; 3]>),
    If(Box<[Node; 3]>),
    /// Never empty.
    Progn(Vec<Node>),
    /// With `spread`, the last argument is a list of further ones.
    Call {
        callee: Callee,
        arguments: Vec<Node>,
        spread: bool,
    },
    /// Has exactly one value.
    Primitive(Primitive, Vec<Node>),
    /// `T` if the value is of the type, which denotes exactly the objects meant; otherwise `NIL`.
    Is(Type, Box<Node>),
    /// `T` if inference proves the value to be of the type; otherwise `NIL`.
    IsKnown(Type, Box<Node>),
    /// Passes all values on, but signals unless the first is of the exact type that `specifier` names.
    Check {
        ty: Type,
        specifier: Constant,
        value: Box<Node>,
    },
    /// Passes all values on, trusting the first few to be of these types. An empty type means it never returns.
    Assume(Vec<Type>, Box<Node>),
    /// A call of a function that has a proclaimed result type, within the code that checks the result. The function
    /// may have been compiled without that proclamation, so only code that passes the result on can omit the check.
    ResultCheck(Box<Node>),
    /// A form of the source file. It must compile exactly as its inner node does.
    At(Position, Box<Node>),
    Values(Vec<Node>),
    ValuesList(Box<Node>),
    /// A missing value is `NIL`.
    MultipleValueBind(Vec<VariableId>, Box<[Node; 2]>),
    /// A fresh list of the values. A general `multiple-value-call` is a spread call of such lists, joined.
    MultipleValueList(Box<Node>),
    /// Keeps the values of the first node while the second runs, with the variable bound to the first value.
    KeepValues(Option<VariableId>, Box<[Node; 2]>),
    Block(ExitId, Box<Node>),
    ReturnFrom(ExitId, Box<Node>),
    /// The segments between tags, each running on into the next. The first has no tag. Its value is `NIL`.
    Tagbody(ExitId, Vec<Node>),
    /// Goes to the segment of that index, which is not 0.
    Go(ExitId, usize),
    /// The tag and the body.
    Catch(Box<[Node; 2]>),
    /// The tag and the values.
    Throw(Box<[Node; 2]>),
    /// The protected form and the cleanup.
    UnwindProtect(Box<[Node; 2]>),
}

impl Node {
    /// The node inside any [`Node::At`].
    pub fn bare(&self) -> &Node {
        if let Node::At(_, node) = self { node.bare() } else { self }
    }

    /// Its direct parts, and how many of the last ones have its values with nothing left to do.
    pub fn parts_mut(&mut self) -> (Vec<&mut Node>, usize) {
        match self {
            Node::Constant(_) | Node::Local(_) | Node::Special(..) | Node::GlobalFunction(_) => (Vec::new(), 0),
            Node::Function(_) | Node::Go(..) => (Vec::new(), 0),
            Node::Labels(_, part) | Node::At(_, part) | Node::Block(_, part) => (vec![part], 1),
            Node::Let(bindings, body) => {
                (bindings.iter_mut().map(|(_, value)| value).chain([&mut **body]).collect(), 1)
            }
            Node::Progn(parts) => (parts.iter_mut().collect(), 1),
            Node::MultipleValueBind(_, parts) => (parts.iter_mut().collect(), 1),
            Node::If(parts) => (parts.iter_mut().collect(), 2),
            Node::SetLocal(_, part) | Node::Is(_, part) | Node::IsKnown(_, part) | Node::ValuesList(part) => {
                (vec![part], 0)
            }
            Node::Check { value: part, .. } | Node::Assume(_, part) | Node::ResultCheck(part) => (vec![part], 0),
            Node::MultipleValueList(part) | Node::ReturnFrom(_, part) => (vec![part], 0),
            Node::Call { callee: Callee::Value(callee), arguments, .. } => {
                ([&mut **callee].into_iter().chain(arguments).collect(), 0)
            }
            Node::Call { arguments: parts, .. } | Node::Primitive(_, parts) | Node::Values(parts) => {
                (parts.iter_mut().collect(), 0)
            }
            Node::Tagbody(_, parts) => (parts.iter_mut().collect(), 0),
            Node::Bind(parts) => (parts.iter_mut().collect(), 0),
            Node::KeepValues(_, parts) | Node::Catch(parts) | Node::Throw(parts) | Node::UnwindProtect(parts) => {
                (parts.iter_mut().collect(), 0)
            }
        }
    }

    /// The call in a [`Node::ResultCheck`].
    pub fn unchecked(&self) -> &Node {
        match self {
            Node::ResultCheck(node) | Node::Check { value: node, .. } | Node::Assume(_, node) => node.unchecked(),
            Node::KeepValues(_, parts) => parts[0].unchecked(),
            _ => self,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// A symbol or a `setf` record.
    Global(LiteralId),
    /// The same, for a function of the library that takes the rare cases of an inlined one.
    SlowPath(LiteralId),
    /// The same, for one that may enter the debugger. The caller's registers are kept for that to show.
    Debugger(LiteralId),
    /// The same, for one whose earlier definition is inlined beside the call.
    Replaced(LiteralId),
    /// A function designator, evaluated before the arguments.
    Value(Box<Node>),
}

/// A word that `Primitive::Get` reads and `Primitive::Set` writes. The comments give the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Place {
    /// A cons.
    Car,
    Cdr,
    /// An object, whose word of that index in `funcl_abi::slot` never changes once others can see it.
    Fixed(usize),
    /// An object, whose word of that index may change.
    Slot(usize),
    /// A symbol, `NIL` too, and that word of its record.
    SymbolSlot(usize),
    /// A symbol. Its current binding, or the unbound marker.
    SymbolValue,
    /// An array header. Its data vector.
    ArrayData,
    /// An array header and an axis.
    ArrayDimension,
    /// An instance and an index.
    InstanceSlot,
    InstanceDouble,
    InstanceLayout,
    /// A simple vector and an index. With `checked`, `Set` checks that the vector can hold the value.
    Element {
        checked: bool,
    },
    /// Any object, and an index from the word after its header. The bits that are there, as an unsigned word.
    Word,
}

/// Generic operations check their operands and handle every number. The rest check nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Primitive {
    Get(Place),
    /// The new value is the first operand and the result.
    Set(Place),
    /// The expected value, the new one, and the operands of a place that holds a value or a word. It gives what was there.
    CompareAndSwap(Place),
    /// `car` and `cdr` of a list, `NIL` too, which they check if asked.
    ListCar {
        checked: bool,
    },
    ListCdr {
        checked: bool,
    },
    Cons,
    /// `list*` of at least one operand.
    ListStar,
    /// The layout and the slots.
    MakeInstance(InstanceShape),
    /// The elements of a simple vector.
    Vector,
    Routine(Routine),
    MakeRatio,
    MakeComplex,
    /// Predicates, of two operands, that give `T` or `NIL`.
    Eq,
    Eql,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    NumberEqual,
    /// A predicate of no operands: whether the symbol or `setf` record still has that function.
    IsCurrent(LiteralId, LiteralId),
    /// The same for whether the root is being traced.
    IsTraced,
    /// Generic, of two operands.
    Add,
    Subtract,
    Multiply,
    Divide,
    Logand,
    Logior,
    Logxor,
    Ash,
    Mod,
    Rem,
    TruncateQuotient,
    FloorQuotient,
    /// Generic, of one operand.
    Negate,
    ToDouble,
    ToSingle,
    MultiplyHigh,
    /// Three words. The first, plus one if the second is below the third, modulo 2^64.
    AddBelow,
    /// The high and the low word of a dividend, and a divisor that is above the first. It gives the quotient.
    DivideWide,
    WordLength,
    /// How many bits of a word are set.
    Population,
    /// Of an integer whose low word is not zero.
    TrailingZeros,
    Float(FloatFormat, FloatOperation),
    CharCode,
    CodeChar,
    VectorLength,
    /// Of a simple vector or an array header.
    ArrayKind,
    ArrayRank,
    InstanceLength,
    /// The array, the index and the bound. It gives the index, after checking it if asked.
    CheckIndex {
        checked: bool,
    },
    Address,
    /// The bits of a value, which hold only until a safepoint.
    Bits,
    /// Only for a routine. A count of words. It gives an object of that size, all of whose words are still to be set.
    AllocateWords,
    IsYoung,
    /// The fixnum at that offset in the thread, which any safepoint can change.
    ThreadFixnum(i32),
    Foreign(Foreign),
    /// The datum and the type that it is not of, which is left out if it is `list`. It never returns.
    TypeError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub enum FloatFormat {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum FloatOperation {
    Sqrt,
    Math(funcl_abi::MathFunction),
    Abs,
    Truncate,
    Round,
    /// The bits, as a signed integer.
    Bits,
    FromBits,
}

/// What reading a special variable does if it has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum IfUnbound {
    /// Gives the unbound marker.
    Marker,
    /// Signals an error that cannot be resumed. That takes the least code.
    Trap,
    /// Calls the library, which signals an error and returns the value that a handler supplies.
    Ask,
}

impl Node {
    pub const NIL: Node = Node::Constant(Constant::NIL);
    pub const TRUE: Node = Node::Constant(Constant::True);
}
