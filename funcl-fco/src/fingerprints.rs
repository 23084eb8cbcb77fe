//! The definitions that an object makes, and those of other files that its code was compiled against.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Name, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Namespace {
    /// A structure type or a `deftype`.
    Type,
    Constant,
    /// A structure that is a list or a vector. It is no type, so a type may have its name.
    Structure,
}

impl Namespace {
    pub const ALL: [Namespace; 3] = [Namespace::Type, Namespace::Constant, Namespace::Structure];

    /// The name of the keyword under which a symbol's facts have its fingerprint.
    pub fn key(self) -> &'static str {
        match self {
            Namespace::Type => "TYPE-FINGERPRINT",
            Namespace::Constant => "CONSTANT-FINGERPRINT",
            Namespace::Structure => "STRUCTURE-FINGERPRINT",
        }
    }
}

/// What is defined: a symbol, by the name of its home package, in one of its meanings.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub namespace: Namespace,
    pub package: Name,
    pub name: Name,
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let noun = match self.namespace {
            Namespace::Type => "type",
            Namespace::Constant => "constant",
            Namespace::Structure => "structure",
        };
        write!(out, "the {noun} {}::{}", self.package, self.name)
    }
}

/// One definition of a subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    pub subject: Subject,
    pub hash: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    pub defined: Vec<Fingerprint>,
    /// None has a subject that the object defines.
    pub assumed: Vec<Fingerprint>,
}

impl Object {
    /// Why the object is refused, where `rival` tells which definition holds instead of the one that it assumes.
    /// The message reads on from the name of the file.
    pub fn staleness(&self, subject: &Subject, rival: &str) -> String {
        let file = self.blocks.iter().find_map(|block| block.code.lines.as_ref()?.file.as_deref());
        let source = file.unwrap_or("its source");
        format!("was compiled against another definition of {subject} than {rival}. Recompile {source}.")
    }
}
