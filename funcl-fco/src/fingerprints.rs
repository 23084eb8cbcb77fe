//! The definitions that an object makes, and those of other files that its code was compiled against.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::names::Name;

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
