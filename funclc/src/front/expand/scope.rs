//! What names mean at one point of a program. A scope shares its structure with the scopes around it.

use std::hash::Hash;
use std::rc::Rc;

use archery::RcK;
use funcl_rt::{Handle, Value};
use rpds::HashTrieMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lambda_list::LambdaExpression;
use super::usage::Acceptance;
use crate::middle::ast::{ExitId, FunctionId, VariableId};

/// A persistent list, innermost first.
pub struct Chain<T>(Option<Rc<(T, Chain<T>)>>);

impl<T> Clone for Chain<T> {
    fn clone(&self) -> Self {
        Chain(self.0.clone())
    }
}

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Chain(None)
    }
}

impl<T> Chain<T> {
    pub fn with(&self, item: T) -> Self {
        Chain(Some(Rc::new((item, self.clone()))))
    }

    pub fn push(&mut self, item: T) {
        *self = self.with(item);
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |(_, rest)| rest.0.as_deref()).map(|(item, _)| item)
    }
}

/// A persistent map, in which a later entry hides an earlier one. An empty one costs nothing to make.
pub struct Names<K: Eq + Hash, T>(Option<HashTrieMap<K, T, RcK, FxBuildHasher>>);

impl<K: Eq + Hash, T> Clone for Names<K, T> {
    fn clone(&self) -> Self {
        Names(self.0.clone())
    }
}

impl<K: Eq + Hash, T> Default for Names<K, T> {
    fn default() -> Self {
        Names(None)
    }
}

impl<K: Eq + Hash, T> Names<K, T> {
    pub fn push(&mut self, (name, item): (K, T)) {
        self.0.get_or_insert_with(|| HashTrieMap::new_with_hasher_and_ptr_kind(FxBuildHasher)).insert_mut(name, item);
    }

    pub fn find(&self, name: K) -> Option<&T> {
        self.0.as_ref()?.get(&name)
    }
}

impl<T> Chain<(FunctionName, T)> {
    pub fn find(&self, name: FunctionName) -> Option<&T> {
        self.iter().find(|(key, _)| *key == name).map(|(_, item)| item)
    }
}

/// A symbol, or `(setf symbol)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionName {
    pub symbol: Value,
    pub setf: bool,
}

impl FunctionName {
    pub fn plain(symbol: Value) -> Self {
        FunctionName { symbol, setf: false }
    }
}

/// How many `macrolet` expanders enclose a form. Each is a unit of its own, which cannot use the ids of another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Level(u32);

#[derive(Clone, Copy)]
pub enum Meaning {
    Lexical(VariableId, Level),
    Special,
    SymbolMacro(Handle),
}

#[derive(Clone)]
pub struct Variable {
    pub name: Value,
    pub meaning: Meaning,
    /// The type specifiers that an assignment must satisfy.
    pub stored_types: Chain<Handle>,
    /// Those of them that code elsewhere may not know, so that a reference must enforce them too.
    pub read_types: Chain<Handle>,
}

impl Variable {
    pub fn new(name: Value, meaning: Meaning) -> Self {
        Variable { name, meaning, stored_types: Chain::default(), read_types: Chain::default() }
    }
}

pub struct LocalFunction {
    pub id: FunctionId,
    pub level: Level,
    pub acceptance: Acceptance,
    /// The definition and its scope, if the function is declared inline.
    pub inline: Option<Box<(LambdaExpression, Scope)>>,
}

pub enum LocalOperator {
    Function(LocalFunction),
    Macro(Handle),
}

/// A `go` tag, in a form that stays the same when objects move.
#[derive(PartialEq, Eq, Hash)]
pub enum Tag {
    Fixed(Value),
    Bignum(bool, Vec<u64>),
}

impl Tag {
    pub fn new(value: Value) -> Option<Tag> {
        match value.is_negative_bignum() {
            Some(negative) => Some(Tag::Bignum(negative, value.words().skip(1).collect())),
            None => (value.is_symbol() || value.as_fixnum().is_some()).then_some(Tag::Fixed(value)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    Inline,
    Notinline,
    Unspecified,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Names<Value, Variable>,
    pub operators: Names<FunctionName, LocalOperator>,
    pub inlining: Names<FunctionName, Inlining>,
    pub blocks: Chain<(Value, ExitId)>,
    /// For each tagbody, the segment that each tag starts.
    pub tagbodies: Chain<(FxHashMap<Tag, usize>, ExitId)>,
    /// The global functions whose definitions enclose this point.
    pub definitions: Chain<(FunctionName, FunctionId)>,
    /// The global functions whose inline definitions enclose this point.
    pub inlined: Chain<FunctionName>,
    /// Whether this is in the definition of a function that is expanded again at a call.
    pub is_inline_copy: bool,
    /// Whether a declaration has made `safety` positive, or zero.
    pub safe: Option<bool>,
    /// The level of `debug` that a declaration has set.
    pub debug: Option<i64>,
    /// The environment as macros see it.
    pub list: Option<Handle>,
    pub level: Level,
}

impl Scope {
    pub fn variable(&self, name: Value) -> Option<&Variable> {
        self.variables.find(name)
    }

    pub fn add_variable(&mut self, variable: Variable) {
        self.variables.push((variable.name, variable));
    }

    /// The scope of the expander of a local macro that is defined here.
    pub fn for_expander(&self) -> Scope {
        Scope {
            variables: self.variables.clone(),
            operators: self.operators.clone(),
            inlining: self.inlining.clone(),
            // A macro call that does not fit its lambda list is an error in any policy.
            safe: Some(true),
            list: self.list,
            level: Level(self.level.0 + 1),
            ..Scope::default()
        }
    }

    /// The scope of the inline definition of a global function that is called here.
    pub fn for_inline_definition(&self, name: FunctionName) -> Scope {
        Scope {
            inlined: self.inlined.with(name),
            is_inline_copy: true,
            safe: self.safe,
            debug: self.debug,
            level: self.level,
            ..Scope::default()
        }
    }
}
