//! Tells each instruction which of the user's variables are in scope, and which inlined calls it is in.

use funcl_fco::{Form, Path};
use smallvec::smallvec;

use super::Builder;
use crate::middle::ast::{NameId, VariableId};
use crate::middle::closures::Name;
use crate::middle::ir::{Arguments, Entry, Holder, Holders, Op, Repr, ScopeId, ValueId};

fn tagged(value: ValueId) -> Holders {
    smallvec![Holder { value, form: Form::Tagged }]
}

impl Builder<'_> {
    fn name_of(&self, variable: VariableId) -> Option<NameId> {
        self.unit.notes.as_ref()?.variables[variable]
    }

    fn is_kept(&self, name: NameId) -> bool {
        self.unit.notes.as_ref().is_some_and(|notes| notes.names[name].is_kept)
    }

    pub(super) fn open_scope(&mut self, entry: Entry) {
        if self.unit.notes.is_some() {
            let scope = self.function.scopes.add(self.scope, entry);
            self.set_scope(Some(scope));
        }
    }

    /// The variables that change have their present values added when the next instruction needs them.
    pub(super) fn set_scope(&mut self, scope: Option<ScopeId>) {
        (self.scope, self.function.origin.scope) = (scope, None);
    }

    pub(super) fn complete_scope(&mut self) {
        if self.function.origin.scope.is_none() && self.scope.is_some() {
            let values = self.assigned_values();
            if self.completed.0 != self.scope || self.completed.1 != values {
                let add =
                    |scope, &(name, value)| Some(self.function.scopes.add(scope, Entry::Assigned(name, tagged(value))));
                let scope = values.iter().fold(self.scope, add);
                self.completed = (self.scope, values, scope);
            }
            self.function.origin.scope = self.completed.2;
        }
    }

    fn assigned_values(&self) -> Vec<(NameId, ValueId)> {
        let named = |(name, _): &(Name, _)| match *name {
            Name::Variable(variable) => Some((self.name_of(variable)?, self.names[name])),
            _ => None,
        };
        self.assigned.iter().filter_map(named).collect()
    }

    /// Brings a variable into scope that this body has just bound, or has been handed.
    pub(super) fn show(&mut self, variable: VariableId) {
        let (Some(id), name) = (self.name_of(variable), Name::Variable(variable)) else { return };
        let mut path = Path { captured: None, is_boxed: self.plan.is_boxed(variable) };
        let holders = match self.names.get(&name) {
            Some(_) if self.plan.usage.assigned[variable] && !path.is_boxed => Holders::new(),
            Some(&value) => tagged(value),
            None => {
                path.captured = self.plan.bodies[self.body].free.get_index_of(&name).map(|index| index as u32);
                tagged(self.names[&Name::Closure(self.body)])
            }
        };
        self.open_scope(Entry::Variable(id, path, holders));
    }

    /// The same for a parameter of a function that is about to be called.
    pub(super) fn show_as(&mut self, variable: VariableId, value: ValueId) {
        if let Some(id) = self.name_of(variable) {
            self.open_scope(Entry::Variable(id, Path { captured: None, is_boxed: false }, tagged(value)));
        }
    }

    pub(super) fn show_free_variables(&mut self) {
        // They are the variables of a call that has no part in this body.
        self.open_scope(Entry::Call(None, self.function.origin.position));
        for &name in &self.plan.bodies[self.body].free {
            if let Name::Variable(variable) = name {
                self.show(variable);
            }
        }
        self.open_scope(Entry::Start);
    }

    /// Notes that a variable is about to change.
    pub(super) fn replace_shown(&mut self, variable: VariableId) {
        let Some(name) = self.name_of(variable) else { return };
        if self.is_kept(name) {
            self.effect(Op::Keep, &[self.names[&Name::Variable(variable)]]);
        }
        self.set_scope(self.scope);
    }

    /// Has the variables that `(debug 2)` keeps live until here, except those of the scope `staying`.
    pub(super) fn keep_until_here(&mut self, staying: Option<ScopeId>) {
        if !self.keeps_variables {
            return;
        }
        let (assigned, mut values) = (self.assigned_values(), Arguments::new());
        for (_, entry) in self.function.scopes.entries(self.scope).take_while(|&(id, _)| Some(id) != staying) {
            if let Entry::Variable(name, _, holders) = entry
                && self.is_kept(*name)
            {
                values.extend(holders.iter().map(|holder| holder.value));
                values.extend(assigned.iter().filter(|(other, _)| other == name).map(|&(_, value)| value));
            }
        }
        if !values.is_empty() {
            self.function.append(self.block, Op::Keep, Repr::None, &values);
        }
    }
}
