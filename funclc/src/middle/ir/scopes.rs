//! Which variables of the source are in scope at each instruction, and which values hold them.
//!
//! A scope is no use of its values, so the code is the same with scopes as without. A pass that replaces a value
//! tells [`Scopes::rename`]. A value that has merely been dropped is never found anywhere, and so is not shown.

use cranelift_entity::{PrimaryMap, entity_impl};
use funcl_fco::{Form, Path};
use smallvec::SmallVec;

use super::ValueId;
use crate::middle::ast::{InlinedCall, NameId, Position};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

/// Where an instruction comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin {
    pub position: Position,
    pub scope: Option<ScopeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Holder {
    pub value: ValueId,
    pub form: Form,
}

/// Any one of them will do.
pub type Holders = SmallVec<[Holder; 1]>;

#[derive(Clone)]
pub enum Entry {
    /// A body's own text starts here. The outer entries are its free variables.
    Start,
    Variable(NameId, Path, Holders),
    /// The present value of an outer variable that changes.
    Assigned(NameId, Holders),
    /// The body of a function starts here, in place of a call. Backtraces may show it.
    Call(Option<InlinedCall>, Position),
}

/// Each scope is an outer one and one more entry.
#[derive(Clone, Default)]
pub struct Scopes(PrimaryMap<ScopeId, (Option<ScopeId>, Entry)>);

impl Entry {
    fn holders_mut(&mut self) -> Option<&mut Holders> {
        match self {
            Entry::Variable(_, _, holders) | Entry::Assigned(_, holders) => Some(holders),
            Entry::Start | Entry::Call(..) => None,
        }
    }

    /// Gives each holder the value that `rename` returns, or drops it.
    fn rename(&mut self, rename: &mut impl FnMut(ValueId) -> Option<ValueId>) {
        let Some(holders) = self.holders_mut() else { return };
        holders.retain(|holder| rename(holder.value).map(|value| holder.value = value).is_some());
    }
}

impl Scopes {
    pub fn add(&mut self, outer: Option<ScopeId>, entry: Entry) -> ScopeId {
        self.0.push((outer, entry))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries of a scope, innermost first.
    pub fn entries(&self, scope: Option<ScopeId>) -> impl Iterator<Item = (ScopeId, &Entry)> {
        std::iter::successors(scope, |&id| self.0[id].0).map(|id| (id, &self.0[id].1))
    }

    pub fn held_values(&self) -> impl Iterator<Item = ValueId> {
        let holders = self.0.values().flat_map(|(_, entry)| match entry {
            Entry::Variable(_, _, holders) | Entry::Assigned(_, holders) => &holders[..],
            Entry::Start | Entry::Call(..) => &[],
        });
        holders.map(|holder| holder.value)
    }

    pub fn holders_mut(&mut self) -> impl Iterator<Item = &mut Holders> {
        self.0.values_mut().filter_map(|(_, entry)| entry.holders_mut())
    }

    /// `rename` returns `None` for a value that no longer holds what it did.
    pub fn rename(&mut self, mut rename: impl FnMut(ValueId) -> Option<ValueId>) {
        self.0.values_mut().for_each(|(_, entry)| entry.rename(&mut rename));
    }

    /// Lets the values that `others` gives hold whatever a value holds, where that value itself is not to be found.
    pub fn add_holders<'a>(&mut self, others: impl Fn(ValueId) -> Option<&'a [ValueId]>) {
        for holders in self.holders_mut() {
            for Holder { value, form } in holders.clone() {
                holders.extend(others(value).into_iter().flatten().map(|&value| Holder { value, form }));
            }
        }
    }
}
