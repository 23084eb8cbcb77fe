//! The declarations at the start of a body.

use funcl_fco::Purpose;
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::{Expander, has_function, limited_level};
use super::literals::type_of;
use super::scope::{FunctionName, Inlining, Meaning, Scope, Variable};
use crate::middle::types::STRING_KINDS;
use crate::middle::types::Type;

/// The declarations that change what is compiled or reported.
#[derive(Clone, Default)]
pub struct Declarations {
    pub documentation: Option<Handle>,
    /// A list of all the specifiers as they were written, if there are any. Macros can see it.
    pub written: Option<Handle>,
    /// Whether the program has defined the meaning of one of them.
    has_handlers: bool,
    pub specials: Vec<Value>,
    /// The variables that need not be used.
    pub ignorable: Vec<Value>,
    /// Variables and their type specifiers.
    pub types: Vec<(Value, Handle)>,
    pub inlining: Vec<(FunctionName, Inlining)>,
    /// Whether `safety` is positive, if it is declared.
    pub safe: Option<bool>,
    /// The level of `debug`, if it is declared.
    pub debug: Option<i64>,
    /// The variables that a macro binds from the function's arguments, and that debuggers show as those.
    pub parameters: Vec<(Value, Purpose)>,
}

impl Expander<'_> {
    /// The declarations of a body, and its forms.
    pub fn parse_body<'b>(&mut self, body: &'b [Handle], documented: bool) -> Outcome<(Declarations, &'b [Handle])> {
        let (mut declarations, mut forms, mut may_document) = (Declarations::default(), body, documented);
        let mut specifiers = Vec::new();
        while let [first, rest @ ..] = forms {
            let form = self.get(*first);
            if may_document
                && !rest.is_empty()
                && type_of(form).is_subtype_of(&Type::arrays(STRING_KINDS, Some(1), false))
            {
                (may_document, declarations.documentation) = (false, Some(*first));
            } else if form.car() == self.words.declare {
                for specifier in self.arguments(*first)? {
                    self.parse_declaration(specifier, &mut declarations)?;
                    specifiers.push(specifier);
                }
            } else {
                break;
            }
            forms = rest;
        }
        declarations.written = (!specifiers.is_empty()).then(|| self.make_form(&[], &specifiers));
        Ok((declarations, forms))
    }

    fn parse_declaration(&mut self, specifier: Handle, declarations: &mut Declarations) -> Outcome<()> {
        let words = self.words;
        // Macros write `NIL` for a declaration that they leave out.
        if self.get(specifier).is_nil() {
            return Ok(());
        }
        let parts = self.elements(self.get(specifier)).unwrap_or_default();
        let Some((&head, items)) = parts.split_first() else {
            let control = "~S is not a declaration; expected a proper list that starts with an identifier";
            return self.malformed(control, &[self.get(specifier)]);
        };
        let identifier = self.get(head);
        let ignored = [words.dynamic_extent, words.ftype, words.declaration];
        if ignored.contains(&identifier) || identifier == words.values {
            Ok(())
        } else if identifier == words.parameters {
            for (&names, purpose) in items.iter().zip([Purpose::Positional, Purpose::Rest, Purpose::Key]) {
                declarations.parameters.extend(self.get(names).items().map(|name| (name, purpose)));
            }
            Ok(())
        } else if let Some(meaning) = self.proclaimed_declaration(identifier) {
            declarations.has_handlers |= meaning != words.t;
            Ok(())
        } else if identifier == words.ignore || identifier == words.ignorable {
            declarations.ignorable.extend(items.iter().map(|&item| self.get(item)).filter(|item| item.is_symbol()));
            Ok(())
        } else if identifier == words.special {
            for &item in items {
                let name = self.variable_name(self.get(item), identifier)?;
                declarations.specials.push(name);
            }
            Ok(())
        } else if identifier == words.inline || identifier == words.notinline {
            let inlining = if identifier == words.inline { Inlining::Inline } else { Inlining::Notinline };
            for &item in items {
                declarations.inlining.push((self.expect_function_name(self.get(item), identifier)?, inlining));
            }
            Ok(())
        } else if identifier == words.optimize {
            items.iter().try_for_each(|&item| self.parse_quality(self.get(item), declarations))
        } else if identifier == words.type_declaration {
            items.split_first().map_or(Ok(()), |(&specifier, names)| self.declare_type(specifier, names, declarations))
        } else if !identifier.is_symbol() || self.names_type(identifier)? {
            self.declare_type(head, items, declarations)
        } else {
            let control = "the declaration ~S is ignored, since ~S names no declaration and no type";
            self.warn(words.style_warning, control, &[self.get(specifier), identifier])
        }
    }

    /// `T`, or the handler of a declaration that `define-declaration` has defined.
    fn proclaimed_declaration(&self, identifier: Value) -> Option<Value> {
        identifier.is_symbol().then(|| self.fact(identifier, self.words.declaration_key))?
    }

    fn names_type(&mut self, symbol: Value) -> Outcome<bool> {
        let words = self.words;
        Ok(self.vocabulary.type_names.contains_key(&symbol)
            || self.fact(symbol, words.deftype).or(self.fact(symbol, words.structure)).is_some()
            || !self.options.minimal
                && has_function(words.type_name_p)
                && !self.thread.call(words.type_name_p, &[symbol])?.is_nil())
    }

    fn declare_type(&mut self, specifier: Handle, names: &[Handle], declarations: &mut Declarations) -> Outcome<()> {
        for &name in names {
            let name = self.get(name);
            if !name.is_symbol() {
                let control = "the type ~S is declared for ~S; expected the name of a variable";
                return self.malformed(control, &[self.get(specifier), name]);
            }
            declarations.types.push((name, specifier));
        }
        Ok(())
    }

    fn parse_quality(&mut self, item: Value, declarations: &mut Declarations) -> Outcome<()> {
        let (quality, level) = match item.as_cons() {
            None => (item, Some(3)),
            Some((quality, Value::NIL)) => (quality, Some(3)),
            Some((quality, _)) => (quality, self.sole_argument(item, quality).and_then(Value::as_fixnum)),
        };
        let Some(level @ 0..=3) = level.filter(|_| quality.is_symbol()) else {
            let control = "OPTIMIZE has ~S; expected a quality, or a list of one and a level from 0 to 3";
            return self.warn(self.words.warning, control, &[item]);
        };
        let level = limited_level(self.thread, self.words, quality, level);
        if quality == self.words.debug {
            declarations.debug = Some(level);
        }
        if quality == self.words.safety {
            declarations.safe = Some(level > 0);
        }
        Ok(())
    }

    /// Adds to the scope what the declarations say of anything but the variables in `bound`.
    pub fn apply_free_declarations(
        &mut self,
        declarations: &Declarations,
        bound: &[Value],
        scope: &mut Scope,
    ) -> Outcome<()> {
        for &name in declarations.specials.iter().filter(|name| !bound.contains(name)) {
            if !matches!(scope.variable(name), Some(Variable { meaning: Meaning::Special, .. })) {
                scope.add_variable(self.special_variable(name));
                self.publish(scope, self.words.variable, name, self.written_declarations(declarations));
            }
        }
        for &(name, specifier) in declarations.types.iter().filter(|(name, _)| !bound.contains(name)) {
            let mut variable = self.variable(name, scope);
            variable.stored_types.push(specifier);
            variable.read_types.push(specifier);
            scope.add_variable(variable);
        }
        for &name in declarations.ignorable.iter().filter(|name| !bound.contains(name)) {
            if let Some(&Variable { meaning: Meaning::Lexical(id, level), .. }) = scope.variable(name)
                && level == scope.level
            {
                self.used_variables.insert(id);
            }
        }
        for &entry in &declarations.inlining {
            scope.inlining.push(entry);
        }
        scope.safe = declarations.safe.or(scope.safe);
        scope.debug = declarations.debug.or(scope.debug);
        if let Some(specifiers) = declarations.written {
            self.publish(scope, self.words.declare, self.words.policy, self.get(specifiers));
        }
        if declarations.has_handlers && !self.options.minimal {
            let list = self.thread.call(self.words.run_handlers, &[self.environment_list(scope)])?;
            scope.list = Some(self.root(list));
        }
        Ok(())
    }

    pub fn written_declarations(&self, declarations: &Declarations) -> Value {
        declarations.written.map_or(Value::NIL, |specifiers| self.get(specifiers))
    }

    pub fn inlining(&mut self, name: FunctionName, scope: &Scope) -> Inlining {
        scope.inlining.find(name).copied().unwrap_or_else(|| match self.function_fact(name, self.words.inline_key) {
            Some(fact) if fact == self.words.inline_key => Inlining::Inline,
            Some(fact) if fact == self.words.notinline_key => Inlining::Notinline,
            _ => Inlining::Unspecified,
        })
    }
}
