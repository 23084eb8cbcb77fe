//! References and assignments to variables.

use funcl_abi::symbol_flag;
use funcl_fco::UseKind;
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::{Expander, has_flag, home};
use super::literals::type_of;
use super::nodes::{assume, primitive, progn};
use super::scope::{Chain, Level, Meaning, Scope, Variable};
use crate::middle::ast::{IfUnbound, Node, Place, Primitive};
use crate::middle::types::Type;

impl Expander<'_> {
    fn is_constant(&self, symbol: Value) -> bool {
        self.evaluates_to_itself(symbol) || has_flag(symbol, symbol_flag::CONSTANT)
    }

    fn evaluates_to_itself(&self, symbol: Value) -> bool {
        symbol.is_nil() || symbol == self.words.t || self.is_keyword(symbol)
    }

    /// Checks that `operator` may bind or assign `name`.
    pub fn variable_name(&mut self, name: Value, operator: Value) -> Outcome<Value> {
        if !name.is_symbol() {
            self.malformed("~S has ~S as a variable; expected a symbol", &[operator, name])
        } else if self.is_constant(name) {
            self.malformed("~S has the constant ~S as a variable", &[operator, name])
        } else {
            Ok(name)
        }
    }

    pub fn variable(&mut self, name: Value, scope: &Scope) -> Variable {
        if let Some(variable) = scope.variable(name) {
            return variable.clone();
        }
        let mut variable = self.special_variable(name);
        if let Some(expansion) = self.fact(name, self.words.symbol_macro) {
            variable.meaning = Meaning::SymbolMacro(self.root(expansion.car()));
        }
        variable
    }

    /// The dynamic variable of that name, with its proclaimed type.
    pub fn special_variable(&mut self, name: Value) -> Variable {
        let mut variable = Variable::new(name, Meaning::Special);
        if let Some(specifier) = self.fact(name, self.words.type_key) {
            variable.stored_types.push(self.root(specifier));
            variable.read_types = variable.stored_types.clone();
        }
        variable
    }

    pub fn enforce_all(&mut self, value: Node, specifiers: &Chain<Handle>, safe: bool) -> Outcome<Node> {
        specifiers.iter().try_fold(value, |value, &specifier| self.enforce(value, specifier, safe))
    }

    pub fn check_level(&mut self, name: Value, level: Level, scope: &Scope) -> Outcome<()> {
        if level == scope.level {
            return Ok(());
        }
        self.malformed("a local macro's expander uses ~S, which is bound only when the program runs", &[name])
    }

    fn note_variable(&mut self, name: Value, scope: &Scope) -> Outcome<()> {
        if has_flag(name, symbol_flag::SPECIAL | symbol_flag::CONSTANT) || scope.variable(name).is_some() {
            return Ok(());
        }
        if !self.warns {
            return Ok(());
        }
        self.note(self.words.note_undefined_variable, &[name, self.environment_list(scope)], scope)
    }

    pub fn variable_reference(&mut self, name: Value, scope: &Scope) -> Outcome<Node> {
        if self.evaluates_to_itself(name) {
            return Ok(self.quoted(name));
        }
        let variable = self.variable(name, scope);
        let mut safe = self.is_safe(scope);
        let value = match variable.meaning {
            Meaning::Lexical(id, level) => {
                self.check_level(name, level, scope)?;
                self.used_variables.insert(id);
                Node::Local(id)
            }
            Meaning::SymbolMacro(expansion) => {
                let value = self.expand(expansion, scope)?;
                return variable.read_types.iter().try_fold(value, |value, &ty| self.enforce_values(value, ty, safe));
            }
            Meaning::Special => {
                self.note_variable(name, scope)?;
                self.note_use(UseKind::References, name, scope);
                // The library proclaims a type before any code can store into the variable.
                safe &= !self.is_library_symbol(name) || scope.variable(name).is_some();
                self.special_reference(name, safe)
            }
        };
        self.enforce_all(value, &variable.read_types, safe)
    }

    fn special_reference(&mut self, name: Value, safe: bool) -> Node {
        let value = self.thread.symbol_value(name);
        if !has_flag(name, symbol_flag::CONSTANT) || value == Value::UNBOUND {
            // The library's variables have values, unless a program that is in error takes them away.
            let if_unbound = if self.is_library_symbol(name) { IfUnbound::Trap } else { IfUnbound::Ask };
            return Node::Special(self.symbol_literal(name), if_unbound);
        }
        self.note_assumption(self.words.constant_fingerprint, name);
        let ty = type_of(value);
        // Loading a compiled file would make another object of anything else.
        if ty.is_subtype_of(&Type::NUMBER.join(&Type::CHARACTER)) || value.is_symbol() && !home(value).is_nil() {
            return self.quoted(value);
        }
        assume(vec![if safe { Type::ANY } else { ty }], Node::Special(self.symbol_literal(name), IfUnbound::Trap))
    }

    pub fn setq_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (pairs, odd) = arguments.as_chunks();
        if let [name] = odd {
            return self
                .malformed("SETQ has no value for ~S; expected an even number of arguments", &[self.get(*name)]);
        }
        let mut nodes = Vec::with_capacity(pairs.len());
        for &[name, form] in pairs {
            let name = self.variable_name(self.get(name), self.words.setq)?;
            nodes.push(self.assignment(name, form, scope)?);
        }
        Ok(progn(nodes))
    }

    fn assignment(&mut self, name: Value, form: Handle, scope: &Scope) -> Outcome<Node> {
        let variable = self.variable(name, scope);
        if let Meaning::SymbolMacro(place) = variable.meaning {
            let words = self.words;
            let form = variable.stored_types.iter().fold(form, |form, &ty| self.make_form(&[words.the], &[ty, form]));
            let form = self.make_form(&[words.setf], &[place, form]);
            return self.expand(form, scope);
        }
        let value = self.expand(form, scope)?;
        let value = self.enforce_all(value, &variable.stored_types, self.is_safe(scope))?;
        if let Meaning::Lexical(id, level) = variable.meaning {
            self.check_level(name, level, scope)?;
            self.used_variables.insert(id);
            self.knowledge.note_assignment(id);
            return Ok(Node::SetLocal(id, Box::new(value)));
        }
        self.note_variable(name, scope)?;
        self.note_use(UseKind::Sets, name, scope);
        Ok(primitive(Primitive::Set(Place::SymbolValue), [value, self.quoted(name)]))
    }
}
