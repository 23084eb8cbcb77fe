//! Calls of standard functions on constant numbers and characters, which are made at once.

use funcl_abi::{ObjectType, slot, symbol_flag};
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::Expander;
use super::scope::{FunctionName, Inlining, Scope};
use crate::middle::ast::Node;

/// So many calls within one another are folded as a whole.
const DEEPEST: usize = 8;

fn is_number_or_character(value: Value) -> bool {
    use ObjectType::{Bignum, Complex, Ratio};
    value.as_fixnum().is_some()
        || value.as_character().is_some()
        || value.as_single().is_some()
        || value.as_double().is_some()
        || matches!(value.object_type(), Some(Bignum | Complex | Ratio))
}

impl Expander<'_> {
    /// The value of a call of a global function, if it can be had now.
    pub(super) fn fold(&mut self, name: FunctionName, arguments: &[Handle], scope: &Scope) -> Outcome<Option<Node>> {
        if name.setf || !self.optimizes || self.options.minimal || !self.vocabulary.foldable.contains(&name.symbol) {
            return Ok(None);
        }
        if !arguments.iter().all(|&argument| self.is_foldable(self.get(argument), scope, DEEPEST)) {
            return Ok(None);
        }
        let form = self.make_form(&[name.symbol], arguments);
        let value = self.thread.call(self.words.fold_call, &[self.get(form)])?;
        if value.is_nil() {
            return Ok(None);
        }
        let constant = self.constant(value);
        // That notes the constants and the functions that the value depends on.
        self.expand_all(arguments, scope)?;
        Ok(Some(Node::Constant(constant)))
    }

    fn is_foldable(&mut self, form: Value, scope: &Scope, depth: usize) -> bool {
        if let Some((head, arguments)) = form.as_cons() {
            let name = FunctionName::plain(head);
            return depth > 0
                && self.vocabulary.foldable.contains(&head)
                && scope.operators.find(name).is_none()
                && self.inlining(name, scope) != Inlining::Notinline
                && arguments.proper_length().is_some()
                && arguments.items().all(|argument| self.is_foldable(argument, scope, depth - 1));
        }
        let is_named =
            form.is_symbol() && form.record().slot(slot::symbol::FLAGS).to_fixnum() & symbol_flag::CONSTANT != 0;
        is_number_or_character(if is_named { self.thread.symbol_value(form) } else { form })
    }
}
