//! Local functions, local macros and symbol macros, and `locally`.

use funcl_abi::symbol_flag;
use funcl_rt::{Handle, Value};

use super::declarations::Declarations;
use super::diagnostics::Outcome;
use super::expander::{Expander, has_flag};
use super::lambda_list::LambdaExpression;
use super::scope::{FunctionName, Inlining, LocalFunction, LocalOperator, Meaning, Scope, Variable};
use super::usage::Acceptance;
use super::vocabulary::{Operator, Special};
use super::{Environment, Options, expand_lambda};
use crate::middle::ast::Node;

impl Expander<'_> {
    pub fn expect_function_name(&mut self, name: Value, operator: Value) -> Outcome<FunctionName> {
        match self.function_name(name) {
            Some(name) => Ok(name),
            None => self.malformed("~S has ~S as a name; expected a symbol or (SETF symbol)", &[operator, name]),
        }
    }

    /// The name of `(name lambda-list . body)`, and its elements.
    fn local_definition(&mut self, definition: Handle, operator: Value) -> Outcome<(FunctionName, Vec<Handle>)> {
        let definition = self.get(definition);
        match self.elements(definition).filter(|parts| parts.len() >= 2) {
            Some(parts) => Ok((self.expect_function_name(definition.car(), operator)?, parts)),
            None => self.malformed("~S defines ~S; expected (name lambda-list . body)", &[operator, definition]),
        }
    }

    /// `flet`, or `labels` if `recursive`.
    pub fn local_functions(
        &mut self,
        head: Value,
        arguments: &[Handle],
        recursive: bool,
        scope: &Scope,
    ) -> Outcome<Node> {
        let (declarations, forms) = self.parse_body(&arguments[1..], false)?;
        let (mut inner, mut definitions) = (scope.clone(), Vec::new());
        for definition in self.expect_list(self.get(arguments[0]), head)? {
            let (name, parts) = self.local_definition(definition, head)?;
            let lambda = self.parse_definition(definition, parts[0], parts[1], &parts[2..])?;
            let id = self.new_function();
            let function =
                LocalFunction { id, level: scope.level, acceptance: Acceptance::of(&lambda.parameters), inline: None };
            inner.operators.push((name, LocalOperator::Function(function)));
            self.publish(&mut inner, self.words.function_key, self.get(parts[0]), Value::NIL);
            definitions.push((name, id, LambdaExpression { block: Some(name.symbol), ..lambda }));
        }
        let outer = if recursive { inner.clone() } else { scope.clone() };
        let mut ids = Vec::with_capacity(definitions.len());
        for (name, id, lambda) in definitions {
            self.define_function(id, &lambda, &outer)?;
            ids.push(id);
            // Only the body sees this entry, so a recursive function is not inlined into itself.
            if !self.options.minimal && declarations.inlining.contains(&(name, Inlining::Inline)) {
                let acceptance = Acceptance::of(&lambda.parameters);
                let inline = Some(Box::new((lambda, Scope { is_inline_copy: true, ..outer.clone() })));
                inner.operators.push((
                    name,
                    LocalOperator::Function(LocalFunction { id, level: scope.level, acceptance, inline }),
                ));
            }
        }
        self.apply_free_declarations(&declarations, &[], &mut inner)?;
        let body = self.expand_body(forms, &inner)?;
        ids.retain(|&id| self.used_functions.contains(id));
        Ok(if ids.is_empty() { body } else { Node::Labels(ids, Box::new(body)) })
    }

    /// `locally`, `macrolet` or `symbol-macrolet`.
    pub fn scoping_form(&mut self, special: Special, head: Value, parts: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (scope, body) = self.inner_scope(special, head, parts, scope)?;
        self.expand_body(body, &scope)
    }

    /// The scope and the body of such a form at top level.
    pub fn enter(&mut self, form: Handle, scope: &Scope) -> Outcome<(Scope, Vec<Handle>)> {
        let (head, arguments) = (self.get(form).car(), self.arguments(form)?);
        let Some(&Operator::Special(special, least, most)) = self.vocabulary.operator(head) else {
            return self.malformed("~S makes no scope for top-level forms", &[head]);
        };
        self.check_count(head, arguments.len(), least, most)?;
        self.inner_scope(special, head, &arguments, scope).map(|(scope, body)| (scope, body.to_vec()))
    }

    fn inner_scope<'b>(
        &mut self,
        special: Special,
        head: Value,
        arguments: &'b [Handle],
        scope: &Scope,
    ) -> Outcome<(Scope, &'b [Handle])> {
        let (definitions, body) = match special {
            Special::Macrolet | Special::SymbolMacrolet => {
                (self.expect_list(self.get(arguments[0]), head)?, &arguments[1..])
            }
            _ => (Vec::new(), arguments),
        };
        let (declarations, forms) = self.parse_body(body, false)?;
        let mut inner = scope.clone();
        for definition in definitions {
            if special == Special::Macrolet {
                self.define_macro(definition, head, scope, &mut inner)?;
            } else {
                self.define_symbol_macro(self.get(definition), head, &declarations, &mut inner)?;
            }
        }
        self.apply_free_declarations(&declarations, &[], &mut inner)?;
        Ok((inner, forms))
    }

    fn define_macro(&mut self, definition: Handle, head: Value, outer: &Scope, inner: &mut Scope) -> Outcome<()> {
        let (name, parts) = self.local_definition(definition, head)?;
        if name.setf {
            return self.malformed("~S has ~S as a name; expected a symbol", &[head, self.get(parts[0])]);
        }
        let expander = self.compile_expander(name.symbol, self.get(parts[1]), definition, outer)?;
        inner.operators.push((name, LocalOperator::Macro(expander)));
        self.publish(inner, self.words.macro_key, name.symbol, self.get(expander));
        Ok(())
    }

    fn compile_expander(&mut self, name: Value, list: Value, definition: Handle, scope: &Scope) -> Outcome<Handle> {
        let body = self.get(definition).cdr().cdr();
        let arguments = self.thread.list(&[name, list, body]);
        let lambda = if self.guards_expanders() {
            self.call_guarded(self.words.apply, self.words.macro_lambda, arguments)?
        } else {
            let lambda = self.thread.call(self.words.macro_lambda, &[name, list, body])?;
            self.root(lambda)
        };
        let enclosing = self.forms.iter().fold(self.outer_forms.clone(), |chain, &form| chain.with(form));
        let environment =
            Environment { scope: scope.for_expander(), enclosing: enclosing.with(definition), macro_depth: 0 };
        let options = Options { runs_once: true, ..self.options };
        let function = self.thread.scope(|thread| {
            expand_lambda(thread, lambda, &environment, options).and_then(|expanded| (options.load)(thread, expanded))
        })?;
        Ok(self.root(function))
    }

    fn define_symbol_macro(
        &mut self,
        definition: Value,
        head: Value,
        declarations: &Declarations,
        scope: &mut Scope,
    ) -> Outcome<()> {
        let Some(expansion) = self.sole_argument(definition, definition.car()) else {
            return self.malformed("~S defines ~S; expected (symbol expansion)", &[head, definition]);
        };
        let name = self.variable_name(definition.car(), head)?;
        if has_flag(name, symbol_flag::SPECIAL) || declarations.specials.contains(&name) {
            return self.malformed("~S defines ~S, which is a special variable", &[head, name]);
        }
        scope.add_variable(Variable::new(name, Meaning::SymbolMacro(self.root(expansion))));
        self.publish(scope, self.words.symbol_macro, name, expansion);
        Ok(())
    }
}
