//! What a compiled file holds: a flat graph of constants, blocks of code, and the calls that loading it makes.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::encoding::{ENCODING, Error, decode};
use crate::fingerprints::{Fingerprints, Subject};
use crate::lines::Lines;
use crate::names::{Name, SourceHash};

/// An index into [`Object::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConstantId(pub u32);

/// An index into [`Object::packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PackageId(pub u32);

/// An index into [`Object::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BlockId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// It comes first, so that it can be read alone.
    pub source_hash: SourceHash,
    /// The files that must run before this one, where they are linked with it.
    pub predecessors: Vec<SourceHash>,
    pub definitions: Definitions,
    /// Only a file has them. The linker has checked those of the objects in an executable.
    #[serde(skip)]
    pub fingerprints: Fingerprints,
    /// The names of the packages that its constants name.
    pub packages: Vec<Name>,
    pub constants: Vec<Constant>,
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
}

/// The names that a file defines, from which the linker orders objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definitions {
    /// Symbols and `setf` records.
    pub functions: Vec<ConstantId>,
    pub variables: Vec<ConstantId>,
    pub packages: Vec<Name>,
}

/// A node of the graph. Conses, arrays and structures may name any constant, so they can be shared or circular.
///
/// A constant is made once, when the first step that reaches it is about to run. `Symbol`, `SetfRecord`, `Package`
/// and `Layout` stand for names instead: every step that reaches one looks it up again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// The bits of a value that is no pointer: a fixnum, a character, `NIL` or a float that needs no box.
    Immediate(u64),
    /// The magnitude is low word first.
    Bignum {
        negative: bool,
        magnitude: Vec<u64>,
    },
    /// The bits of a double.
    Double(u64),
    Ratio {
        numerator: ConstantId,
        denominator: ConstantId,
    },
    Complex {
        real: ConstantId,
        imaginary: ConstantId,
    },
    /// An interned symbol, by the name of its home package.
    Symbol {
        package: PackageId,
        name: Name,
    },
    Uninterned(Name),
    /// The record of the `setf` function of a `Symbol`, an `Uninterned` or `NIL`.
    SetfRecord(ConstantId),
    Package(PackageId),
    Cons {
        car: ConstantId,
        cdr: ConstantId,
    },
    /// A simple vector of element type `t`.
    Vector(Vec<ConstantId>),
    /// A simple vector of element type `character`.
    String(Name),
    /// A simple vector of any other kind, with the bytes of its storage.
    RawVector {
        kind: u8,
        length: u64,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// A simple array whose rank is not 1. `data` is a simple vector of its elements.
    Array {
        dimensions: Vec<u64>,
        data: ConstantId,
    },
    /// The layout of a structure definition. `name` is a symbol.
    Layout {
        name: ConstantId,
        fingerprint: i64,
    },
    /// An instance of a structure. The parts are its `Layout` and then its slots, of which so many from that one on are
    /// raw doubles.
    Structure {
        parts: Vec<ConstantId>,
        raw_start: u8,
        raw_count: u8,
    },
    /// Conses, arrays and structures that are each named only once, as [`crate::Items`]. No part is a tree.
    Tree {
        parts: Box<[ConstantId]>,
        #[serde(with = "serde_bytes")]
        items: Box<[u8]>,
    },
    /// The first function of a block. A block can refer only to the functions of earlier blocks.
    Function(BlockId),
    /// The value of the earlier step that has this constant as its `result`.
    Result,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub code: Code,
    /// What each `ReferenceId` of the code stands for.
    pub references: Vec<ConstantId>,
    /// A printable name for each function of the code, for tools such as `objdump`.
    pub function_names: Vec<String>,
}

/// A call that loading makes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// A function, or a symbol or `setf` record that names one.
    pub function: ConstantId,
    pub arguments: Vec<ConstantId>,
    /// The [`Constant::Result`] that receives its first value.
    pub result: Option<ConstantId>,
}

impl Object {
    pub fn add_constant(&mut self, constant: Constant) -> ConstantId {
        self.constants.push(constant);
        ConstantId(self.constants.len() as u32 - 1)
    }

    /// It is added only if it is not there.
    pub fn add_package(&mut self, name: Name) -> PackageId {
        let index = self.packages.iter().position(|other| *other == name).unwrap_or_else(|| {
            self.packages.push(name);
            self.packages.len() - 1
        });
        PackageId(index as u32)
    }

    pub fn add_symbol(&mut self, package: Name, name: Name) -> ConstantId {
        let package = self.add_package(package);
        self.add_constant(Constant::Symbol { package, name })
    }

    pub fn add_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// The constants that one refers to directly, in order.
    #[inline]
    pub fn parts(&self, id: ConstantId) -> impl DoubleEndedIterator<Item = ConstantId> + '_ {
        let (few, many): ([Option<ConstantId>; 2], &[ConstantId]) = match self[id] {
            Constant::Ratio { numerator: first, denominator: second }
            | Constant::Complex { real: first, imaginary: second }
            | Constant::Cons { car: first, cdr: second } => ([Some(first), Some(second)], &[]),
            Constant::SetfRecord(part) | Constant::Array { data: part, .. } | Constant::Layout { name: part, .. } => {
                ([Some(part), None], &[])
            }
            Constant::Vector(ref parts) | Constant::Structure { ref parts, .. } => ([None; 2], parts),
            Constant::Tree { ref parts, .. } => ([None; 2], parts),
            Constant::Function(block) => ([None; 2], &self[block].references),
            _ => ([None; 2], &[]),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }

    /// The documentation string and the name in the label of a function. See [`crate::FunctionInfo::name`].
    pub fn split_label(&self, label: ConstantId) -> (Option<ConstantId>, ConstantId) {
        match self[label] {
            Constant::Cons { car, cdr } if matches!(self[car], Constant::RawVector { .. } | Constant::String(_)) => {
                (Some(car), cdr)
            }
            _ => (None, label),
        }
    }

    /// The text by which messages and ELF symbols refer to a symbol or a `setf` record.
    pub fn symbol_text(&self, id: ConstantId) -> String {
        match &self[id] {
            Constant::Symbol { package, name } => format!("{}::{name}", self[*package]),
            Constant::Uninterned(name) => format!("#:{name}"),
            Constant::SetfRecord(symbol) => format!("(SETF {})", self.symbol_text(*symbol)),
            Constant::Immediate(_) => "COMMON-LISP::NIL".to_owned(),
            _ => format!("constant {}", id.0),
        }
    }
}

impl Index<ConstantId> for Object {
    type Output = Constant;

    #[inline]
    fn index(&self, id: ConstantId) -> &Constant {
        &self.constants[id.0 as usize]
    }
}

impl Index<PackageId> for Object {
    type Output = Name;

    #[inline]
    fn index(&self, id: PackageId) -> &Name {
        &self.packages[id.0 as usize]
    }
}

impl Index<BlockId> for Object {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }
}

impl Object {
    /// The object alone, without its fingerprints and the ELF around it, as an executable keeps it.
    pub fn encode(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, ENCODING).expect("an object encodes")
    }

    /// The inverse of [`Object::encode`]. It does not check the object.
    pub fn decode(mut bytes: &[u8]) -> Result<Object, Error> {
        decode(&mut bytes)
    }
}

impl Object {
    /// Why the object is refused, where `rival` tells which definition holds instead of the one that it assumes.
    /// The message reads on from the name of the file.
    pub fn staleness(&self, subject: &Subject, rival: &str) -> String {
        let file = self.blocks.iter().find_map(|block| Lines::unpack(&block.code.lines.as_ref()?.0, u32::MAX)?.file);
        let source = file.as_deref().unwrap_or("its source");
        format!("was compiled against another definition of {subject} than {rival}. Recompile {source}.")
    }
}
