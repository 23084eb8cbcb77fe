//! The operations of the SSA form. The comments give the arguments.

use funcl_abi::MathFunction;
use funcl_abi::Stub;
use funcl_abi::Trap;
use funcl_abi::{InstanceShape, Kind};
use serde::Deserialize;

use super::kernel::Lane;
use super::{KernelId, Repr, TableId, TypeId};
use crate::middle::ast::{Constant, IfUnbound, LiteralId, Primitive, VariableId};
use crate::middle::closures::BodyId;
use crate::middle::effect::Effect;
use crate::middle::foreign::Foreign;
use funcl_abi::Routine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Op {
    // These belong to no block.
    Constant(Constant),
    /// Untagged bits.
    Raw(u64),
    /// The function object of a body that captures nothing.
    Function(BodyId),
    /// A parameter of a block, with a type that all its values have.
    Param(TypeId),

    // These start the entry block.
    /// It comes in that general register for arguments, or if it is a float, in that float register.
    Argument(u8),
    /// Only before specialisation. The same for one that comes without a box.
    Unboxed(u8, Repr),
    ArgumentCount,
    Closure,

    // Only before specialisation.
    Primitive(Primitive),
    /// A value that is trusted to be of the type from here on.
    Assume(TypeId),
    /// The one value of a variable that other bodies read. They are told its type.
    Share(VariableId),
    /// The values to return. It puts all but the first in the buffer, and gives the first.
    StoreValues,
    /// The first value and the count, while the others are in the buffer. It is a `Copy` of the first.
    FirstValue,

    /// Its argument, tagged and of no known type, so that nothing boxes it again while the buffer is in use.
    Copy,
    /// A value, which must be of the first type and is known to be of the second.
    Check(TypeId, TypeId, Failure),
    Call(Callee, Passing),
    /// The call just before.
    ValueCount,
    /// That word of the buffer, plus an index if there is an argument.
    Buffer(u32),
    /// A count, and perhaps the argument that stands for the word. That word of the buffer if it is below the count,
    /// and otherwise the immediate.
    BufferOr(u32, u64),
    SetBuffer(u32),
    /// A count. The list of the words of the buffer from that index up to the count.
    Listify(u32),
    /// A list, which is copied to the buffer from that index on. It gives the next index.
    Spread(u32),
    /// Nothing, or a symbol's record. Only a literal symbol is checked to be bound.
    Special {
        symbol: Option<LiteralId>,
        if_unbound: IfUnbound,
    },
    /// The value, and perhaps a record.
    SetSpecial(Option<LiteralId>),
    /// The value, and perhaps a record. The number is that of the record in the frame.
    Bind(Option<LiteralId>, u32),
    Unbind(u32),
    GlobalFunction(LiteralId),
    /// A safepoint that checks the stack, and at which the thread can be stopped or interrupted.
    Poll,
    /// The poll after the arguments are parsed, until a pass moves or drops it.
    EntryPoll,
    /// Any values, which are held until here for debuggers. It has no code.
    Keep,
    NewExitTag,
    /// The word at that offset in the thread.
    ThreadWord(i32),
    /// Where the exit that has reached a cleanup is going, or 0. The thread forgets it.
    TakeUnwindTarget,
    /// The words of the object.
    Allocate(Object),
    /// Runs rounds of a counted loop on vectors, and gives the counter that the loop goes on with. It takes the counter,
    /// and the last from which a whole vector of rounds is left. Before specialisation there follow a vector and an
    /// index for each address, and the scalars. After it there follow the addresses.
    Kernel(KernelId),
    /// What the kernel just before has left in that scalar.
    KernelFold(Lane, u8),

    // Only after specialisation.
    Binary(Binary),
    /// Gives the next kernel its scalar of that number.
    SetScalar(u8),
    /// A word and any count, which is negative for a shift to the right.
    Shift {
        signed: bool,
    },
    /// Two words. The divisor is not zero, and the quotient fits.
    Divide(Division),
    MultiplyHigh,
    /// See the primitives of these three names.
    AddBelow,
    DivideWide,
    AllocateWords,
    WordLength,
    Population,
    TrailingZeros,
    /// The operands of the test, what it gives if that holds, and what if not.
    Select(Test),
    Routine(Routine),
    /// Tagged operands, with what is known of each.
    Generic(Generic, [Fixnum; 2]),
    /// In the format of its result.
    Float(FloatOp),
    Math(MathFunction),
    Convert(Conversion),
    /// An object, and an index if there is a scale. `fixed` says that the word never changes.
    Load {
        address: Address,
        fixed: bool,
    },
    /// The value, an object, and an index if there is a scale. With `barrier` the value may be a young object, which
    /// the store publishes: another thread that reads it must find the object whole.
    Store {
        address: Address,
        barrier: bool,
    },
    /// The expected value, and then as for `Store`. It gives what was there, and orders all accesses around it.
    CompareAndSwap {
        address: Address,
        barrier: bool,
    },
    /// A list. It gives that word of a cons, or `NIL`.
    ListPart {
        slot: u8,
        checked: bool,
    },
    /// A symbol. It gives the record.
    Record,
    /// A string of either kind and a word. It gives a code.
    StringCode,
    /// A code, a string of either kind and a word.
    SetStringElement,
    /// The array, the index and the bound.
    CheckIndex(Fixnum),
    /// A call may do all that a call of Lisp may.
    Foreign(Foreign),

    // Terminators.
    Jump,
    Branch(Test),
    Switch(TableId),
    /// The first value, and a count if there may be other than one.
    Return,
    TailCall(Callee, Passing),
    /// The first value, the count, and the destination and its name, as far as the stub takes them.
    Leave(Stub),
    /// The first register and the datum, as far as the trap has them.
    Trap(Trap),
    /// A routine leaves the case to its function.
    Decline,
}

/// Which operations a function is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Lisp,
    Machine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Failure {
    Type(Constant),
    Element(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Callee {
    Global(LiteralId),
    /// See [`crate::middle::ast::Callee::SlowPath`].
    SlowPath(LiteralId),
    /// See [`crate::middle::ast::Callee::Replaced`].
    Replaced(LiteralId),
    /// The same through a stub that keeps every register. It takes no more arguments than have registers.
    Keeping(LiteralId),
    /// The first argument, which may be a symbol or no designator at all unless it is known to be a function.
    Value {
        is_function: bool,
    },
    /// A body, past its check of the count. With `closure`, the first argument is that. `words` has a bit for each
    /// argument that it takes as a word. Those that it takes as floats come last, and are not counted.
    Direct {
        body: BodyId,
        closure: bool,
        words: u8,
        result: Repr,
        /// See [`crate::middle::closures::Signature::is_closed`].
        closed: bool,
    },
    /// A body, under the stub's record. The first argument is the tag.
    Guarded(Stub, BodyId),
}

impl Callee {
    /// Whether a call of it is expected never to be made.
    pub fn is_rare(self) -> bool {
        matches!(self, Callee::SlowPath(_) | Callee::Replaced(_) | Callee::Keeping(_))
    }

    /// How it returns its first value.
    pub fn result(self) -> Repr {
        if let Callee::Direct { result, .. } = self { result } else { Repr::Tagged }
    }

    /// How many of the call's arguments are not passed to the function.
    pub fn operands(self) -> usize {
        usize::from(matches!(self, Callee::Value { .. } | Callee::Direct { closure: true, .. } | Callee::Guarded(..)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Passing {
    /// So many arguments. After specialisation those that have no register are in the buffer already.
    Fixed(u32),
    /// The last argument is a list of further ones. After specialisation it is the count, and all are in the buffer.
    Spread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Object {
    /// The elements and then the tail.
    List,
    Header(u64),
    /// The layout and then the slots.
    Instance(InstanceShape),
    Closure(BodyId),
}

/// On 64 bits, wrapping. A shift uses the low six bits of its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    /// These four work within the low half, and clear the high one. A count is a constant below 32.
    HalfAdd,
    HalfMultiply,
    HalfShiftLeft,
    HalfRotateLeft,
    /// These take the index of a bit, of which they use the low six bits.
    SetBit,
    ClearBit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Division {
    /// Whether an operand may be negative.
    pub signed: bool,
    /// Whether the dividend may need all 64 bits.
    pub wide: bool,
    pub floor: bool,
    pub remainder: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Fixnum {
    Always,
    Perhaps,
    Never,
}

/// An operation on any numbers. `total` says that it cannot signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Generic {
    pub primitive: Primitive,
    pub total: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Abs,
    Sqrt,
    /// The first if it is less than the second, and otherwise the second.
    Least,
    /// The same if it is greater.
    Most,
}

/// From the representation of the argument to that of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Conversion {
    /// A word as an integer, which may be a bignum.
    BoxSigned,
    BoxUnsigned,
    /// The low 64 bits of any integer.
    LowWord,
    BoxDouble,
    UnboxDouble,
    /// The same number as a float, from a signed word or the other format.
    ToFloat,
    Truncate,
    Round,
    /// The same bits. Those of a single float are sign-extended.
    Bits,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Address {
    pub offset: i32,
    /// What the index is multiplied by, or 0 without one.
    pub scale: u8,
    pub bytes: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Test {
    Eq,
    Eql,
    /// Of any numbers.
    Numbers(Comparison, [Fixnum; 2]),
    /// The type to test for, and what the value is known to be.
    Is(TypeId, TypeId),
    IsKnown(TypeId),
    IsYoung,
    Signed(Comparison),
    Unsigned(Comparison),
    Floats(Comparison),
    NoCommonBits,
    /// Of a word and the index of a bit.
    BitIsClear,
    /// Of nothing. Whether that body is being traced, which is told by patching the branch.
    IsTraced(BodyId),
    /// See the primitive of this name.
    IsCurrent(LiteralId, LiteralId),
}

impl Test {
    /// Whether a `Select` can make it.
    pub fn can_select(self) -> bool {
        matches!(
            self,
            Test::Signed(_)
                | Test::Unsigned(_)
                | Test::NoCommonBits
                | Test::BitIsClear
                | Test::Floats(Comparison::Less | Comparison::LessOrEqual)
        )
    }
}

impl Op {
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Raw(_) | Op::Function(_))
    }

    /// Whether it may run any code at all, and so redefine a function, and then go on.
    pub fn may_redefine(self) -> bool {
        match self {
            Op::Call(callee, _) | Op::TailCall(callee, _) => !matches!(callee, Callee::Direct { closed: true, .. }),
            Op::Primitive(primitive) => matches!(primitive, Primitive::Foreign(_) | Primitive::CompareAndSwap(_)),
            op => matches!(op, Op::GlobalFunction(_)),
        }
    }

    /// The one phase that has it, unless both do.
    pub fn phase(self) -> Option<Phase> {
        use Op::*;
        match self {
            Primitive(_)
            | Unboxed(..)
            | Assume(_)
            | Share(_)
            | StoreValues
            | FirstValue
            | Branch(Test::Eq | Test::IsKnown(_)) => Some(Phase::Lisp),
            Raw(_)
            | Binary(_)
            | Shift { .. }
            | Divide(_)
            | MultiplyHigh
            | AddBelow
            | DivideWide
            | AllocateWords
            | WordLength
            | Population
            | TrailingZeros
            | Select(_)
            | Routine(_)
            | Generic(..)
            | Float(_)
            | Math(_)
            | Convert(_)
            | Load { .. }
            | Store { .. }
            | CompareAndSwap { .. }
            | ListPart { .. }
            | Record
            | StringCode
            | SetStringElement
            | CheckIndex(_)
            | Foreign(_)
            | Switch(_)
            | SetScalar(_)
            | Decline
            | Branch(Test::Signed(_) | Test::Unsigned(_) | Test::Floats(_) | Test::NoCommonBits | Test::BitIsClear) => {
                Some(Phase::Machine)
            }
            _ => None,
        }
    }

    pub fn effect(self) -> Effect {
        match self {
            Op::Primitive(primitive) => primitive.row().effect,
            Op::Binary(_) | Op::Shift { .. } | Op::Divide(_) | Op::MultiplyHigh | Op::WordLength => Effect::Pure,
            Op::AddBelow | Op::DivideWide | Op::Population | Op::TrailingZeros => Effect::Pure,
            Op::Select(_) | Op::Math(_) => Effect::Pure,
            Op::Float(_) | Op::Convert(_) | Op::Record | Op::Load { fixed: true, .. } => Effect::Pure,
            Op::Generic(Generic { total: true, .. }, _) => Effect::Pure,
            Op::Generic(..) | Op::Check(..) | Op::CheckIndex(_) => Effect::Checks,
            Op::Argument(_) | Op::Unboxed(..) | Op::ArgumentCount | Op::Closure => Effect::Reads,
            Op::ValueCount | Op::Copy | Op::FirstValue => Effect::Reads,
            Op::Buffer(_) | Op::BufferOr(..) | Op::Listify(_) | Op::Allocate(_) | Op::NewExitTag => Effect::Reads,
            Op::Load { .. } | Op::StringCode | Op::ListPart { checked: false, .. } => Effect::Reads,
            Op::Special { if_unbound: IfUnbound::Marker, .. } => Effect::Reads,
            _ => Effect::Writes,
        }
    }
}
