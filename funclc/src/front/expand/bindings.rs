//! Binding variables, lexically and dynamically.

use funcl_abi::symbol_flag;
use funcl_fco::UseKind;
use funcl_rt::{Handle, Value};
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::diagnostics::Outcome;
use super::expander::{Expander, has_flag, home};
use super::nodes::bind;
use super::scope::{Meaning, Scope, Variable};
use crate::middle::ast::{Node, VariableId};
use crate::middle::types::Type;

enum Step {
    Lexical(VariableId, Node),
    Dynamic(Value, Node),
}

/// Binds the variables of one form, one after the other.
pub struct Binder<'a> {
    pub scope: Scope,
    declarations: &'a Declarations,
    /// All the variables, in order.
    names: Vec<Value>,
    bound: usize,
    steps: Vec<Step>,
}

impl<'a> Binder<'a> {
    pub fn new(names: Vec<Value>, declarations: &'a Declarations, scope: &Scope) -> Self {
        Binder { scope: scope.clone(), declarations, names, bound: 0, steps: Vec::new() }
    }

    /// Whether the declarations of that variable's name are about it, rather than a later one of the same name.
    fn is_declared(&self, index: usize) -> bool {
        !self.names[index + 1..].contains(&self.names[index])
    }

    fn is_special(&self, index: usize) -> bool {
        let name = self.names[index];
        has_flag(name, symbol_flag::SPECIAL) || self.declarations.specials.contains(&name) && self.is_declared(index)
    }
}

impl Expander<'_> {
    /// Binds the next variable, and returns it if it is lexical.
    pub fn bind_next(&mut self, binder: &mut Binder, value: Node) -> Outcome<Option<VariableId>> {
        let (index, name) = (binder.bound, binder.names[binder.bound]);
        binder.bound += 1;
        let is_special = binder.is_special(index);
        if is_special && self.fact(name, self.words.global).is_some() {
            return self.malformed("~S is a global variable, so it cannot be bound", &[name]);
        }
        let mut variable = if is_special { self.special_variable(name) } else { Variable::new(name, Meaning::Special) };
        for &(declared, specifier) in &binder.declarations.types {
            if declared == name && binder.is_declared(index) {
                variable.stored_types.push(specifier);
            }
        }
        let safe = binder.declarations.safe.unwrap_or(self.is_safe(&binder.scope));
        let value = self.enforce_all(value, &variable.stored_types, safe)?;
        let id = if is_special {
            variable.read_types = variable.stored_types.clone();
            self.note_use(UseKind::Binds, name, &binder.scope);
            binder.steps.push(Step::Dynamic(name, value));
            None
        } else {
            let mut ty = Type::ANY;
            for &specifier in variable.stored_types.iter() {
                ty = ty.meet(&self.upper_bound(specifier)?);
            }
            let id = self.variables.push(ty);
            self.name_variable(id, name, self.debug_level(binder.declarations, &binder.scope), &binder.scope);
            if let Some(&(_, purpose)) = binder.declarations.parameters.iter().find(|it| it.0 == name) {
                self.name_parameter(Some(id), purpose, None);
            }
            self.knowledge.note_binding(id, &value);
            variable.meaning = Meaning::Lexical(id, binder.scope.level);
            binder.steps.push(Step::Lexical(id, value));
            Some(id)
        };
        // A binding of a proclaimed special variable that declares nothing leaves the meaning of its name alone.
        let is_proclaimed = has_flag(name, symbol_flag::SPECIAL) && binder.scope.variable(name).is_none();
        if !is_proclaimed || binder.declarations.types.iter().any(|&(declared, _)| declared == name) {
            binder.scope.add_variable(variable);
        }
        let written =
            if binder.is_declared(index) { self.written_declarations(binder.declarations) } else { Value::NIL };
        self.publish(&mut binder.scope, self.words.variable, name, written);
        Ok(id)
    }

    /// Expands a body, within a block if one is named, and puts the bindings around it.
    pub fn finish_binding(&mut self, binder: Binder, block: Option<Value>, forms: &[Handle]) -> Outcome<Node> {
        let Binder { mut scope, declarations, names, steps, .. } = binder;
        self.apply_free_declarations(declarations, &names, &mut scope)?;
        let body = match block {
            Some(name) => self.block(name, forms, &scope)?,
            None => self.expand_body(forms, &scope)?,
        };
        for (step, &name) in steps.iter().zip(&names) {
            let is_unused = matches!(*step, Step::Lexical(id, _) if !self.used_variables.contains(id));
            if is_unused && !declarations.ignorable.contains(&name) && !home(name).is_nil() {
                self.note(self.words.note_unused_variable, &[name], &scope)?;
            }
        }
        Ok(self.wrap_in_steps(steps, body))
    }

    fn wrap_in_steps(&mut self, steps: Vec<Step>, mut body: Node) -> Node {
        let mut lexical = Vec::new();
        for step in steps.into_iter().rev() {
            match step {
                Step::Lexical(id, value) => lexical.push((id, value)),
                Step::Dynamic(name, value) => {
                    let inner = bind(lexical.drain(..).rev().collect(), body);
                    body = Node::Bind(Box::new([self.quoted(name), value, inner]));
                }
            }
        }
        lexical.reverse();
        bind(lexical, body)
    }

    /// Makes the nodes safe to use later, in any order and repeatedly, by evaluating them in the returned bindings.
    pub fn evaluate_first(&mut self, nodes: &mut [Node]) -> Vec<(VariableId, Node)> {
        let mut bindings = Vec::new();
        for node in nodes.iter_mut().filter(|node| !matches!(node, Node::Constant(_))) {
            let variable = self.temporary();
            self.knowledge.note_binding(variable, node);
            bindings.push((variable, std::mem::replace(node, Node::Local(variable))));
        }
        bindings
    }

    pub fn check_distinct(&mut self, names: &[Value], operator: Value) -> Outcome<()> {
        let mut seen = FxHashSet::default();
        match names.iter().find(|&&name| names.len() > 1 && !seen.insert(name)) {
            Some(&name) => self.malformed("~S binds ~S more than once", &[operator, name]),
            None => Ok(()),
        }
    }

    /// The name and the initial form of `name`, `(name)` or `(name form)`.
    pub fn parse_binding(&mut self, binding: Value, operator: Value) -> Outcome<(Value, Option<Handle>)> {
        let Some((name, forms)) = binding.as_cons() else { return Ok((self.variable_name(binding, operator)?, None)) };
        match forms.proper_length() {
            None => self.malformed("~S binding ~S is not a proper list", &[operator, binding]),
            Some(count @ 2..) => self.malformed(
                "~S binding ~S has ~D initial forms; expected at most 1",
                &[operator, binding, Value::from_index(count)],
            ),
            Some(count) => Ok((self.variable_name(name, operator)?, (count == 1).then(|| self.root(forms.car())))),
        }
    }

    pub fn let_form(&mut self, head: Value, arguments: &[Handle], sequential: bool, scope: &Scope) -> Outcome<Node> {
        let (mut names, mut forms) = (Vec::new(), Vec::new());
        for binding in self.expect_list(self.get(arguments[0]), head)? {
            let (name, form) = self.parse_binding(self.get(binding), head)?;
            names.push(name);
            forms.push(form);
        }
        let (declarations, body) = self.parse_body(&arguments[1..], false)?;
        let mut binder = Binder::new(names, &declarations, scope);
        let mut temporaries = Vec::new();
        if sequential {
            for form in forms {
                let value = self.expand_optional(form, &binder.scope)?;
                self.bind_next(&mut binder, value)?;
            }
        } else {
            self.check_distinct(&binder.names, head)?;
            let values = forms.into_iter().map(|form| self.expand_optional(form, scope));
            let mut values = values.collect::<Outcome<Vec<Node>>>()?;
            // No initial form may see a dynamic binding of the same form.
            if (0..values.len().saturating_sub(1)).any(|index| binder.is_special(index)) {
                temporaries = self.evaluate_first(&mut values);
            }
            for value in values {
                self.bind_next(&mut binder, value)?;
            }
        }
        Ok(bind(temporaries, self.finish_binding(binder, None, body)?))
    }

    pub fn bind_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (symbol, value) = (self.expand(arguments[0], scope)?, self.expand(arguments[1], scope)?);
        Ok(Node::Bind(Box::new([symbol, value, self.expand_body(&arguments[2..], scope)?])))
    }

    pub fn keep_values_form(&mut self, head: Value, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let name = self.variable_name(self.get(arguments[0]), head)?;
        let (values, first, declarations) = (self.expand(arguments[1], scope)?, self.temporary(), Default::default());
        let mut binder = Binder::new(vec![name], &declarations, scope);
        self.bind_next(&mut binder, Node::Local(first))?;
        Ok(Node::KeepValues(Some(first), Box::new([values, self.finish_binding(binder, None, &arguments[2..])?])))
    }

    pub fn progv_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let mut operands = self.expand_all(&arguments[..2], scope)?;
        let function = self.new_function();
        self.functions[function].name = self.constant(self.words.lambda);
        self.functions[function].body = self.expand_body(&arguments[2..], scope)?;
        operands.push(Node::Labels(vec![function], Box::new(Node::Function(function))));
        Ok(self.library_call(self.words.progv, operands))
    }
}
