//! What only debuggers and editors ask of a block: its forms, its variables, and the global names that it uses.
//! Names are text here, so that they keep no symbol in a program.

use serde::{Deserialize, Serialize};

use crate::encoding::{ENCODING, decode};
use crate::lines::InlineId;
use crate::names::{ReferenceId, SourceHash};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    /// The text in which the positions count characters, if there is one.
    pub source: Option<SourceHash>,
    /// The position of the form that each instruction comes from.
    pub forms: Timeline<u32>,
    /// The position of each of [`crate::Lines::inlines`].
    pub inlined_calls: Vec<u32>,
    pub packages: Vec<String>,
    pub variables: Vec<Variable>,
    pub uses: Vec<Use>,
    pub self_calls: Vec<SelfCall>,
}

/// A fact that changes along the code: how many bytes after the last change each one comes, and what then holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline<T>(Vec<(u32, T)>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SymbolText {
    /// An index into [`Details::packages`].
    pub package: u32,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Rows with one number are one variable of the source. Numbers follow the order of binding.
    pub number: u32,
    pub name: SymbolText,
    pub purpose: Purpose,
    /// The inlined call whose variable it is.
    pub inlined: Option<InlineId>,
    pub path: Path,
    pub presence: Timeline<Presence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Purpose {
    /// A required or an optional parameter.
    Positional,
    Rest,
    Key,
    Local,
}

/// The way from the word that the code holds to the value of a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path {
    /// The word is a closure, and this is an index among what it has captured.
    pub captured: Option<u32>,
    /// What is found so far is a box.
    pub is_boxed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Absent,
    /// A parameter that is in scope, but whose value is no longer held.
    Lost,
    At(Storage, Form),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Register(u8),
    FloatRegister(u8),
    /// A word of the frame, counted from the stack pointer.
    Slot(u32),
    Bits(u64),
    Reference(ReferenceId),
}

/// How a word stands for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Form {
    Tagged,
    Signed,
    Unsigned,
    CharacterCode,
    Single,
    Double,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub kind: UseKind,
    pub name: SymbolText,
    /// The label of the outermost named function around it.
    pub user: Option<ReferenceId>,
    pub position: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UseKind {
    Calls,
    CallsSetf,
    Expands,
    References,
    Binds,
    Sets,
}

/// An instruction that does nothing, in front of a function's call of itself. With the opcode of a jump in place of its
/// own, it leads to a call that `trace` sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SelfCall {
    pub offset: u32,
    /// An index into [`crate::Code::functions`].
    pub callee: u32,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Timeline(Vec::new())
    }
}

impl<T: Copy + PartialEq> Timeline<T> {
    /// Takes offsets that never fall. Of the facts for one offset, the last holds.
    pub fn new(facts: impl IntoIterator<Item = (u32, T)>) -> Self {
        let mut changes: Vec<(u32, T)> = Vec::new();
        for (offset, fact) in facts {
            changes.pop_if(|last| last.0 == offset);
            if changes.last().is_none_or(|last| last.1 != fact) {
                changes.push((offset, fact));
            }
        }
        let mut last = 0;
        changes.iter_mut().for_each(|(offset, _)| *offset -= std::mem::replace(&mut last, *offset));
        Timeline(changes)
    }

    /// Each fact, with the offset from which it holds.
    pub fn changes(&self) -> impl Iterator<Item = (u32, T)> {
        self.0.iter().scan(0, |offset, &(step, fact)| {
            *offset += step;
            Some((*offset, fact))
        })
    }

    pub fn at(&self, offset: u32) -> Option<T> {
        self.changes().take_while(|&(start, _)| start <= offset).last().map(|(_, fact)| fact)
    }
}

impl Details {
    pub fn pack(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, ENCODING).expect("details encode")
    }

    pub fn unpack(mut bytes: &[u8]) -> Option<Details> {
        decode(&mut bytes).ok()
    }

    pub fn package_of(&self, symbol: &SymbolText) -> &str {
        &self.packages[symbol.package as usize]
    }
}
