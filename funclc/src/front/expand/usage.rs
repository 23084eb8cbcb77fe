//! Warnings about how names are used: those that are undefined or unused, and wrong counts of arguments.

use funcl_abi::slot;
use funcl_fco::Arity;
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::{Expander, has_function};
use super::lambda_list::{LambdaExpression, LambdaList};
use super::scope::{FunctionName, Scope};
use crate::middle::ast::{Conflict, Node};

/// The arguments that a lambda list takes.
pub struct Acceptance {
    arity: Arity,
    /// Where keyword arguments start, and their keywords unless any will do.
    keywords: Option<(usize, Option<Vec<Value>>)>,
}

impl Acceptance {
    pub fn of(list: &LambdaList) -> Self {
        let keywords = list.keys.as_ref().map(|keys| {
            let known = (!list.allows_other_keys).then(|| keys.iter().map(|&(keyword, _)| keyword).collect());
            (list.required.len() + list.optional.len(), known)
        });
        Acceptance { arity: list.arity(), keywords }
    }
}

fn counts(arity: Arity) -> [Value; 2] {
    [Some(arity.least), arity.most].map(|count| count.map_or(Value::NIL, |count| Value::fixnum(count.into())))
}

impl Expander<'_> {
    /// Calls one of the library's hooks with the enclosing forms as its last argument.
    /// An inline definition has had its warnings where it was defined.
    pub fn note(&mut self, hook: Value, arguments: &[Value], scope: &Scope) -> Outcome<()> {
        if self.warns && !scope.is_inline_copy {
            let arguments = [arguments, &[self.enclosing_forms()]].concat();
            self.thread.call(hook, &arguments)?;
        }
        Ok(())
    }

    /// Notes a use of a global function, with the count of its arguments if that is known.
    pub fn note_function(&mut self, name: FunctionName, count: Option<usize>, scope: &Scope) -> Outcome<()> {
        let record = self.record(name);
        if !has_function(record) {
            if self.noted_functions.insert(name) && !name.setf && self.fact(record, self.words.macro_key).is_none() {
                let symbol = self.root(name.symbol);
                self.undefined.push(symbol);
            }
        } else if !self.warns || self.is_library_symbol(name.symbol) && self.accepts(record, count) {
            return Ok(());
        }
        let name = self.name_object(name);
        self.note(self.words.note_call, &[name, count.map_or(Value::NIL, Value::from_index)], scope)
    }

    fn accepts(&self, record: Value, count: Option<usize>) -> bool {
        let arity = self.thread.lock_heap().code.function_arity(record.record().slot(slot::symbol::FUNCTION));
        arity.zip(count).is_none_or(|(arity, count)| arity.accepts(count))
    }

    /// Notes what a definition of a global function accepts, and the declared types of its required parameters.
    pub fn note_definition(&mut self, name: FunctionName, lambda: &LambdaExpression) -> Outcome<()> {
        if self.warns {
            let declared = |parameter: &Value| {
                let declaration = lambda.declarations.types.iter().find(|(name, _)| name == parameter);
                declaration.map_or(self.words.t, |&(_, specifier)| self.get(specifier))
            };
            let types: Vec<Value> = lambda.parameters.required.iter().map(declared).collect();
            let ([least, most], types) = (counts(lambda.parameters.arity()), self.thread.list(&types));
            let name = self.name_object(name);
            self.thread.call(self.words.note_arity, &[name, least, most, types])?;
        }
        Ok(())
    }

    /// Has the library compare the arguments in a call of a global function with the types that it takes.
    pub fn check_arguments(&mut self, name: FunctionName, form: Handle, scope: &Scope) -> Outcome<()> {
        if self.warns && self.has_source && !scope.is_inline_copy && scope.operators.find(name).is_none() {
            let message =
                self.thread.call(self.words.call_conflict, &[self.get(form), self.environment_list(scope)])?;
            if message != Value::NIL {
                let (message, is_certain) = (message.to_vector().text(), self.thread.nth_value(1) != Value::NIL);
                self.conflicts.push(Conflict { position: self.position, message, is_certain });
            }
        }
        Ok(())
    }

    /// Checks a call of a local function or a lambda expression.
    pub fn check_call(
        &mut self,
        name: FunctionName,
        acceptance: &Acceptance,
        arguments: &[Node],
        scope: &Scope,
    ) -> Outcome<()> {
        if !self.warns || scope.is_inline_copy {
            return Ok(());
        }
        if !acceptance.arity.accepts(arguments.len()) {
            let ([least, most], name) = (counts(acceptance.arity), self.name_object(name));
            return self.note(
                self.words.note_wrong_count,
                &[name, Value::from_index(arguments.len()), least, most],
                scope,
            );
        }
        let Some((start, keywords)) = &acceptance.keywords else { return Ok(()) };
        let (pairs, odd) = arguments.get(*start..).unwrap_or_default().as_chunks();
        let given: Option<Vec<Value>> = pairs.iter().map(|[key, _]| self.constant_symbol(key)).collect();
        let given = given.filter(|given| !given.contains(&self.words.allow_other_keys)).unwrap_or_default();
        let name = self.name_object(name);
        match given.into_iter().find(|key| keywords.as_ref().is_some_and(|known| !known.contains(key))) {
            _ if !odd.is_empty() => {
                self.warn(self.words.warning, "~S is called with a keyword that has no value", &[name])
            }
            Some(key) => self.warn(self.words.warning, "~S is called with the unknown keyword ~S", &[name, key]),
            None => Ok(()),
        }
    }
}
