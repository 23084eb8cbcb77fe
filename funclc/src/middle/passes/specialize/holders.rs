//! Carries the user's variables over to the new function. Any view that has the whole of a value can stand for it.

use cranelift_entity::SecondaryMap;
use funcl_fco::Form;

use super::Specializer;
use super::views::View;
use crate::middle::ir::{Arguments, Function, Holder, Holders, Op, Repr, ValueId};
use crate::middle::types::{Range, Type};

/// For each old value that a variable has, the new ones that hold it.
pub type NewHolders = SecondaryMap<ValueId, Option<Holders>>;

pub fn none_yet(old: &Function) -> NewHolders {
    let mut holders = NewHolders::new();
    old.scopes.held_values().for_each(|value| holders[value] = Some(Holders::new()));
    holders
}

impl Specializer<'_> {
    /// Notes a view as a holder of a variable's value if it is one, and then returns it.
    fn note_view(&mut self, old: ValueId, view: View) -> Option<ValueId> {
        self.holders[old].as_ref()?;
        // A constant may be what the value is in this branch alone.
        let value = self.views.get(old, view).filter(|&new| !self.new.op(new).is_constant())?;
        let range = self.facts.ty(old).as_range();
        let form = match view {
            View::Tagged | View::Exact => Form::Tagged,
            View::Wrapped if self.is(old, &Type::FIXNUM) => Form::Tagged,
            View::Word | View::Modular if range.is_some_and(|it| it.is_within(Range::SIGNED_WORD)) => Form::Signed,
            View::Word | View::Modular if range.is_some_and(Range::fits_word) => Form::Unsigned,
            View::Word if self.is(old, &Type::CHARACTER) => Form::CharacterCode,
            View::Float if self.new.values[value].repr == Repr::Single => Form::Single,
            View::Float => Form::Double,
            _ => return None,
        };
        let (holders, holder) = (self.holders[old].as_mut()?, Holder { value, form });
        if !holders.contains(&holder) {
            holders.push(holder);
        }
        Some(value)
    }

    /// Notes the views that have been made since it was last called.
    pub(super) fn note_new_views(&mut self) {
        while let Some((old, view)) = self.views.fresh.pop() {
            self.note_view(old, view);
        }
    }

    /// Notes a value that has just been defined, if it is a constant.
    pub(super) fn note_constant(&mut self, old: ValueId) {
        if self.holders[old].is_some()
            && let Some(constant) = self.known_constant(old)
        {
            self.holders[old] =
                Some(Holders::from_buf([Holder { value: self.new.constant(constant), form: Form::Tagged }]));
        }
    }

    /// It makes no view, since the buffer may be in use.
    pub(super) fn keep(&mut self, values: &[ValueId]) {
        const VIEWS: [View; 6] = [View::Float, View::Tagged, View::Word, View::Wrapped, View::Modular, View::Exact];
        let mut kept = Arguments::new();
        for &old in values {
            kept.extend(match self.old.op(old) {
                op if op.is_constant() => Some(self.new.floating(op, Repr::Tagged)),
                _ => VIEWS.into_iter().find_map(|view| self.note_view(old, view)),
            });
        }
        self.effect(Op::Keep, &kept);
    }

    pub(super) fn give_variables_new_holders(&mut self) {
        let constants: Vec<_> = self.old.scopes.held_values().filter(|&old| self.old.op(old).is_constant()).collect();
        for old in constants {
            let value = self.new.floating(self.old.op(old), Repr::Tagged);
            self.holders[old] = Some(Holders::from_buf([Holder { value, form: Form::Tagged }]));
        }
        for holders in self.new.scopes.holders_mut() {
            *holders = holders.iter().flat_map(|old| self.holders[old.value].iter().flatten()).copied().collect();
            holders.sort_by_key(|holder| holder.form);
        }
    }
}
