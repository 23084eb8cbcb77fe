//! What kind of form a form is, and the expansion of macros.

use funcl_fco::UseKind;
use funcl_rt::{Handle, Value};

use super::diagnostics::{Failure, Outcome};
use super::expander::{Expander, has_function};
use super::nodes::{assume, branch, progn};
use super::positions::at;
use super::scope::{FunctionName, Inlining, LocalOperator, Meaning, Scope};
use super::vocabulary::{Operator, Special};
use crate::middle::ast::{Constant, Node};

impl Expander<'_> {
    /// A malformed form is reported, and becomes code that signals.
    pub fn expand(&mut self, form: Handle, scope: &Scope) -> Outcome<Node> {
        let value = self.get(form);
        if !value.is_cons() && !value.is_symbol() {
            return Ok(self.quoted(value));
        }
        let (mut position, outer, depth) = (self.locate(form)?, self.position, self.forms.len());
        if let Some(written) = &mut position {
            written.is_in_hidden_branch &= scope.is_inline_copy;
        }
        self.position = position.unwrap_or(outer);
        self.forms.push(form);
        let result = self.check_depth().and_then(|()| match self.get(form) {
            symbol if symbol.is_symbol() => self.variable_reference(symbol, scope),
            _ => self.compound_form(form, scope),
        });
        let result = match result {
            Err(failure @ (Failure::Malformed(..) | Failure::Condition(_))) => Ok(self.recover(failure)?),
            result => result,
        };
        self.forms.truncate(depth);
        self.position = outer;
        result.map(|node| at(position, node))
    }

    /// Expands what the macro or the compiler macro of that name has returned.
    pub fn expand_expansion(&mut self, name: Value, expansion: Handle, scope: &Scope) -> Outcome<Node> {
        let outer_depth = self.macro_depth;
        self.macro_depth += usize::from(!self.is_library_symbol(name));
        let result = self.expand(expansion, scope);
        self.macro_depth = outer_depth;
        result
    }

    pub fn expand_all(&mut self, forms: &[Handle], scope: &Scope) -> Outcome<Vec<Node>> {
        let mut nodes = Vec::with_capacity(forms.len());
        for &form in forms {
            nodes.push(self.expand(form, scope)?);
        }
        Ok(nodes)
    }

    pub fn expand_body(&mut self, forms: &[Handle], scope: &Scope) -> Outcome<Node> {
        self.expand_all(forms, scope).map(progn)
    }

    /// A missing form is `NIL`.
    pub fn expand_optional(&mut self, form: Option<Handle>, scope: &Scope) -> Outcome<Node> {
        form.map_or(Ok(Node::NIL), |form| self.expand(form, scope))
    }

    fn compound_form(&mut self, form: Handle, scope: &Scope) -> Outcome<Node> {
        let head = self.get(form).car();
        if !head.is_symbol() {
            if head.car() != self.words.lambda {
                return self.malformed("~S cannot start a form; expected a symbol or a lambda expression", &[head]);
            }
            let (lambda, arguments) = (self.root(head), self.arguments(form)?);
            return self.lambda_call(lambda, &arguments, scope);
        }
        let name = FunctionName::plain(head);
        if scope.operators.find(name).is_none() {
            if let Some(&Operator::Special(special, least, most)) = self.vocabulary.operator(head) {
                let arguments = self.arguments(form)?;
                self.check_count(head, arguments.len(), least, most)?;
                return self.special_form(special, head, &arguments, scope);
            }
            if head == self.words.declare {
                return self.malformed("~S is not at the start of a body that takes declarations", &[self.get(form)]);
            }
        }
        if self.macro_function(head, scope).is_some()
            && let Some(expansion) = self.macroexpand_1(form, true, scope)?
        {
            return self.expand_expansion(head, expansion, scope);
        }
        let arguments = self.arguments(form)?;
        self.check_arguments(name, form, scope)?;
        self.named_call(name, Some(form), &arguments, scope)
    }

    fn special_form(&mut self, special: Special, head: Value, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        match special {
            Special::Quote => Ok(self.quoted(self.get(arguments[0]))),
            Special::Progn => self.expand_body(arguments, scope),
            Special::If => self.if_form(arguments, scope),
            Special::Let => self.let_form(head, arguments, false, scope),
            Special::LetStar => self.let_form(head, arguments, true, scope),
            Special::Setq => self.setq_form(arguments, scope),
            Special::Function => self.function_form(arguments[0], scope),
            Special::Flet => self.local_functions(head, arguments, false, scope),
            Special::Labels => self.local_functions(head, arguments, true, scope),
            Special::Locally | Special::Macrolet | Special::SymbolMacrolet => {
                self.scoping_form(special, head, arguments, scope)
            }
            Special::The => self.the_form(arguments, scope),
            Special::TrulyThe => self.truly_the_form(arguments, scope),
            Special::KnownTypep => self.known_typep_form(arguments, scope),
            Special::Block => self.block_form(arguments, scope),
            Special::ReturnFrom => self.return_from_form(arguments, scope),
            Special::Tagbody => self.tagbody_form(arguments, scope),
            Special::Go => self.go_form(arguments[0], scope),
            Special::Catch => self.form_and_body(arguments, scope, Node::Catch),
            Special::Throw => self.form_and_body(arguments, scope, Node::Throw),
            Special::UnwindProtect => self.form_and_body(arguments, scope, Node::UnwindProtect),
            Special::MultipleValueProg1 => self.form_and_body(arguments, scope, |parts| Node::KeepValues(None, parts)),
            Special::MultipleValueCall => self.multiple_value_call_form(arguments, scope),
            Special::Progv => self.progv_form(arguments, scope),
            Special::KeepValues => self.keep_values_form(head, arguments, scope),
            Special::Bind => self.bind_form(arguments, scope),
            Special::EvalWhen => self.eval_when_form(head, arguments, scope),
            Special::LoadTimeValue => Ok(Node::Constant(Constant::Literal(self.load_time_literal(arguments[0])))),
            Special::Layout => self.layout_form(arguments),
        }
    }

    fn if_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let test = self.expand(arguments[0], scope)?;
        let marks = self.warns && !self.position.is_in_hidden_branch;
        self.position.is_in_hidden_branch |= marks;
        let position = marks.then_some(self.position);
        let then = at(position, self.expand(arguments[1], scope)?);
        Ok(branch(test, then, at(position, self.expand_optional(arguments.get(2).copied(), scope)?)))
    }

    fn the_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let value = self.expand(arguments[1], scope)?;
        self.enforce_all_values(value, arguments[0], self.is_safe(scope))
    }

    fn truly_the_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let value = self.expand(arguments[1], scope)?;
        Ok(assume(self.value_bounds(arguments[0])?, value))
    }

    fn eval_when_form(&mut self, head: Value, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let words = self.words;
        let mut runs = false;
        for situation in self.expect_list(self.get(arguments[0]), head)? {
            let situation = self.get(situation);
            if [words.execute, words.eval].contains(&situation) {
                runs = true;
            } else if ![words.compile_toplevel, words.load_toplevel, words.compile, words.load].contains(&situation) {
                let control = "EVAL-WHEN has the situation ~S; expected :COMPILE-TOPLEVEL, :LOAD-TOPLEVEL or :EXECUTE";
                return self.malformed(control, &[situation]);
            }
        }
        if runs { self.expand_body(&arguments[1..], scope) } else { Ok(Node::NIL) }
    }

    fn layout_form(&mut self, arguments: &[Handle]) -> Outcome<Node> {
        let (name, fingerprint) = (self.get(arguments[0]), self.get(arguments[1]));
        match fingerprint.as_fixnum().filter(|_| name.is_symbol()) {
            Some(fingerprint) => Ok(Node::Constant(Constant::Literal(self.layout_literal(name, fingerprint)))),
            None => self.malformed("%LAYOUT has ~S and ~S; expected a symbol and a fixnum", &[name, fingerprint]),
        }
    }

    fn macro_function(&self, symbol: Value, scope: &Scope) -> Option<Value> {
        let name = FunctionName::plain(symbol);
        match scope.operators.find(name) {
            Some(&LocalOperator::Macro(function)) => Some(self.get(function)),
            Some(LocalOperator::Function(_)) => None,
            // A function's definition replaces a macro of the same name.
            None => self.fact(symbol, self.words.macro_key).filter(|_| scope.definitions.find(name).is_none()),
        }
    }

    pub fn macroexpand_1(&mut self, form: Handle, compiler_macros: bool, scope: &Scope) -> Outcome<Option<Handle>> {
        let value = self.get(form);
        if value.is_symbol() {
            return Ok(match self.variable(value, scope).meaning {
                Meaning::SymbolMacro(expansion) => Some(expansion),
                Meaning::Lexical(..) | Meaning::Special => None,
            });
        }
        let head = value.car();
        if !value.is_cons() || !head.is_symbol() {
            return Ok(None);
        }
        let name = FunctionName::plain(head);
        if self.macro_function(head, scope).is_some() || self.fact(head, self.words.compiler_macro).is_some() {
            self.check_macro_depth(head)?;
        }
        if scope.operators.find(name).is_none() {
            if let Some(Operator::Special(..)) = self.vocabulary.operator(head) {
                return Ok(None);
            }
            if self.macro_function(head, scope).is_some() {
                self.note_use(UseKind::Expands, head, scope);
                self.note_defining_form(form)?;
            }
            if compiler_macros
                && self.inlining(name, scope) != Inlining::Notinline
                && let Some(expansion) = self.rewrite(name, self.words.compiler_macro, form, scope)?
            {
                return Ok(Some(expansion));
            }
        }
        self.macro_function(head, scope).map(|function| self.call_expander(function, form, scope)).transpose()
    }

    /// Calls the expander of a macro or of a type.
    pub fn call_expander(&mut self, function: Value, form: Handle, scope: &Scope) -> Outcome<Handle> {
        let (form, environment) = (self.get(form), self.environment_list(scope));
        if !self.guards_expanders() {
            let expansion = self.thread.call(function, &[form, environment])?;
            return Ok(self.root(expansion));
        }
        self.call_guarded(function, form, environment)
    }

    pub fn guards_expanders(&self) -> bool {
        !self.options.minimal && has_function(self.words.expand_for_compiler)
    }

    /// Calls a function of two arguments as an expander, so that an error in it becomes a failure.
    pub fn call_guarded(&mut self, function: Value, first: Value, second: Value) -> Outcome<Handle> {
        let expansion = self.thread.call(self.words.expand_for_compiler, &[function, first, second])?;
        match self.thread.nth_value(1) {
            Value::NIL => Ok(self.root(expansion)),
            condition => Err(Failure::Condition(self.root(condition))),
        }
    }

    /// What the compiler macro or the source transform under `key` makes of the form, unless it declines or fails.
    pub fn rewrite(&mut self, name: FunctionName, key: Value, form: Handle, scope: &Scope) -> Outcome<Option<Handle>> {
        let Some(function) = self.function_fact(name, key).filter(|_| !self.options.minimal) else { return Ok(None) };
        match self.call_expander(function, form, scope) {
            Ok(expansion) => Ok((self.get(expansion) != self.get(form)).then_some(expansion)),
            // The function itself signals what is wrong with the call that its transform could not rewrite.
            Err(Failure::Condition(_)) if key == self.words.source_transform => Ok(None),
            Err(failure) => {
                self.diagnose(self.words.warning, failure)?;
                Ok(None)
            }
        }
    }
}
