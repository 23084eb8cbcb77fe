//! A block of machine code: one top-level lambda with its inner functions, and the tables that describe it.

use serde::{Deserialize, Serialize};

use crate::lines::PackedLines;
use crate::names::ReferenceId;

/// Position-independent machine code. It is installed at a multiple of 16.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// In address order. The first is the top-level lambda, which captures nothing.
    pub functions: Vec<FunctionInfo>,
    /// In address order.
    pub safepoints: Vec<Safepoint>,
    pub relocations: Vec<Relocation>,
    /// `None` for the library.
    pub lines: Option<PackedLines>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionInfo {
    /// Its entry point, a multiple of 16.
    pub offset: u32,
    pub size: u32,
    /// The words between the stack pointer and the return address, wherever the function can be interrupted.
    pub frame_words: u32,
    /// Its label: the name that backtraces show, or a cons of a text and that name. The library makes that text of
    /// the documentation string and the lambda list.
    pub name: ReferenceId,
    pub role: Role,
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Through a function object.
    Callable(Arity),
    /// Only by direct calls from its own block.
    Local,
    /// As the inside of a `catch`, an `unwind-protect` or the like. A backtrace shows it in place of its caller.
    Part,
}

/// The counts of arguments that a function accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arity {
    pub least: u32,
    pub most: Option<u32>,
    /// Where keyword arguments start, if it refuses those that it does not know.
    pub keywords_from: Option<u32>,
}

impl Arity {
    /// Whether it takes `count` or more arguments, of which the first `count` need not be keywords.
    pub fn takes_plain_arguments(self, count: usize) -> bool {
        self.most.or(self.keywords_from).is_none_or(|positional| count <= positional as usize)
    }

    pub fn accepts(self, count: usize) -> bool {
        self.least as usize <= count && self.most.is_none_or(|most| count <= most as usize)
    }
}

/// Where the values are while a call is under way. A return address without a safepoint has no live values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Safepoint {
    /// The return address.
    pub offset: u32,
    /// A bit for each general register that the called stub saves and that holds a value.
    pub registers: u16,
    /// The words of the frame that hold values, counted from the stack pointer.
    pub slots: Vec<u32>,
}

/// Four zero bytes that stand for an address below 2 GiB, or for an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// Kind 1: a symbol or a `setf` record, as a tagged value. For `NIL` it is the hidden record.
    Symbol(ReferenceId),
    /// Kind 2: the address of a symbol's value cell.
    ValueCell(ReferenceId),
    /// The offset from the thread register of a symbol's dynamic binding.
    Binding(ReferenceId),
    /// A layout, as a tagged value.
    Layout(ReferenceId),
    /// The address of a cell that holds the value.
    Cell(ReferenceId),
    /// The address of a cell that holds the function object for this index into `functions`.
    Function(u32),
    /// Kind 1 too, where the code wants only the symbol's function.
    Callee(ReferenceId),
}

impl Target {
    pub fn reference(self) -> Option<ReferenceId> {
        use Target::{Binding, Callee, Cell, Layout, Symbol, ValueCell};
        match self {
            Symbol(id) | Callee(id) | ValueCell(id) | Binding(id) | Layout(id) | Cell(id) => Some(id),
            Target::Function(_) => None,
        }
    }
}
