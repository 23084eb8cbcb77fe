//! Lambda expressions, as functions of the unit and as bindings in place of a call.

use funcl_fco::Purpose;
use funcl_rt::{Handle, Value};

use super::bindings::Binder;
use super::diagnostics::Outcome;
use super::expander::Expander;
use super::lambda_list::{LambdaExpression, LambdaList, Parameter};
use super::nodes::{bind, branch, not, primitive};
use super::open_coded::list_of;
use super::positions::at;
use super::scope::{FunctionName, Scope};
use super::types::ResultType;
use super::usage::Acceptance;
use crate::middle::ast::{Callee, Constant, FunctionId, Keys, Lambda, Node, Primitive, VariableId};

/// Where a parameter's argument comes from.
pub enum Supply {
    Given(Node),
    Absent,
    /// A variable, which holds the unbound marker if there is no argument.
    Possible(VariableId),
}

/// The sources of the required and optional parameters, of the rest list and of the keyword parameters.
pub struct Supplies {
    pub positional: Vec<Supply>,
    pub rest: Option<Node>,
    pub keys: Vec<Supply>,
    /// Whether backtraces show the call, and so have a place for its arguments.
    pub are_shown: bool,
}

fn is_missing(variable: VariableId) -> Node {
    primitive(Primitive::Eq, [Node::Local(variable), Node::Constant(Constant::MISSING)])
}

impl Expander<'_> {
    pub fn closure(&mut self, lambda: &LambdaExpression, scope: &Scope) -> Outcome<Node> {
        let id = self.new_function();
        self.define_function(id, lambda, scope)?;
        Ok(Node::Labels(vec![id], Box::new(Node::Function(id))))
    }

    pub fn define_function(&mut self, id: FunctionId, lambda: &LambdaExpression, scope: &Scope) -> Outcome<()> {
        let list = &lambda.parameters;
        let label = self.label(lambda)?;
        let name = self.constant(label);
        let required: Vec<_> = list.required.iter().map(|_| self.temporary()).collect();
        for (&variable, &name) in required.iter().zip(&list.required) {
            self.name_variable(variable, name, self.debug_level(&lambda.declarations, scope), scope);
            self.name_parameter(Some(variable), Purpose::Positional, None);
        }
        let optional: Vec<_> = list.optional.iter().map(|_| self.temporary()).collect();
        let rest = list.rest.map(|_| self.temporary());
        let (keys, key_supplies) = self.key_parameters(list);
        let given = required.iter().map(|&variable| Supply::Given(Node::Local(variable)));
        let positional = given.chain(optional.iter().copied().map(Supply::Possible)).collect();
        let (mut scope, outer_user) = (scope.clone(), self.user);
        if self.get(lambda.name) != self.words.lambda {
            self.user = outer_user.or(Some(name));
            self.publish(&mut scope, self.words.named_lambda, self.words.named_lambda, self.get(lambda.name));
        }
        if let Some(global) = lambda.global {
            scope.definitions.push((global, id));
            self.note_definition(global, lambda)?;
        }
        let supplies = Supplies { positional, rest: rest.map(Node::Local), keys: key_supplies, are_shown: true };
        let position = self.locate(lambda.form)?.unwrap_or(self.position);
        let mut body = self.instantiate(lambda, supplies, &scope)?.0;
        self.user = outer_user;
        self.not_inlined.take_if(|_| lambda.declarations.debug.unwrap_or(self.global_debug) > 1);
        // Such a function makes no tail calls.
        if lambda.declarations.debug.unwrap_or(self.global_debug) == 3 {
            body = Node::KeepValues(None, Box::new([body, Node::NIL]));
        }
        let body = at(self.has_source.then_some(position), body);
        let inlined = self.inlined_call(lambda)?;
        self.functions[id] =
            Lambda { name, position, required, optional, rest, keys, inlined, body, ..self.functions[id] };
        Ok(())
    }

    /// The name of the function, in a cons after the text of its documentation and lambda list if it has those.
    fn label(&mut self, lambda: &LambdaExpression) -> Outcome<Value> {
        let mut notes = lambda.declarations.documentation.map_or(Value::NIL, |text| self.get(text));
        if self.thread.symbol_value(self.words.booting).is_nil() && !self.get(lambda.list).is_nil() {
            let arguments = [notes, self.get(lambda.list), self.written_declarations(&lambda.declarations)];
            notes = self.thread.call(self.words.function_notes, &arguments)?;
        }
        Ok(if notes.is_nil() { self.get(lambda.name) } else { self.thread.cons(notes, self.get(lambda.name)) })
    }

    fn key_parameters(&mut self, list: &LambdaList) -> (Option<Keys>, Vec<Supply>) {
        let Some(keys) = &list.keys else { return (None, Vec::new()) };
        let (mut parameters, mut supplies) = (Vec::<(Constant, VariableId)>::new(), Vec::new());
        for &(keyword, _) in keys {
            let keyword = self.constant(keyword);
            let index = parameters.iter().position(|&(other, _)| other == keyword).unwrap_or_else(|| {
                parameters.push((keyword, self.temporary()));
                parameters.len() - 1
            });
            supplies.push(Supply::Possible(parameters[index].1));
        }
        let check_with = (!list.allows_other_keys).then(|| self.constant(self.words.allow_other_keys));
        (Some(Keys { parameters, check_with }), supplies)
    }

    /// Binds the lambda's variables around its body. The flag tells whether anything may look at the rest list.
    pub fn instantiate(
        &mut self,
        lambda: &LambdaExpression,
        supplies: Supplies,
        scope: &Scope,
    ) -> Outcome<(Node, bool)> {
        let list = &lambda.parameters;
        self.forms.push(lambda.form);
        let safe = lambda.declarations.safe.unwrap_or(self.is_safe(scope));
        let signature = lambda.global.and_then(|name| self.signature(name)).unwrap_or_default();
        let mut binder = Binder::new(list.variables(), &lambda.declarations, scope);
        let is_typed = |name: Value| lambda.declarations.types.iter().any(|&(declared, _)| declared == name);
        let purpose = |purpose| if supplies.are_shown { purpose } else { Purpose::Local };
        for (index, supply) in supplies.positional.into_iter().enumerate() {
            let parameter = index.checked_sub(list.required.len()).map(|index| &list.optional[index]);
            // Libraries rely on a function taking all that it declares itself, where its `ftype` says less.
            let name = parameter.map_or_else(|| list.required[index], |parameter| parameter.name);
            let ty = signature.arguments.get(index).filter(|_| !is_typed(name)).map(|&specifier| (specifier, safe));
            let same_as = if let Supply::Given(Node::Local(argument)) = supply { self.name_of(argument) } else { None };
            let variable = self.bind_parameter(&mut binder, parameter, supply, ty)?;
            self.name_parameter(variable, purpose(Purpose::Positional), same_as);
        }
        let rest = supplies.rest.map(|rest| self.bind_next(&mut binder, rest)).transpose()?;
        self.name_parameter(rest.flatten(), purpose(Purpose::Rest), None);
        for ((_, parameter), supply) in list.keys.iter().flatten().zip(supplies.keys) {
            let variable = self.bind_parameter(&mut binder, Some(parameter), supply, None)?;
            self.name_parameter(variable, purpose(Purpose::Key), None);
        }
        for &(_, form) in &list.auxiliary {
            let value = self.expand_optional(form, &binder.scope)?;
            self.bind_next(&mut binder, value)?;
        }
        let mut body = self.finish_binding(binder, lambda.block, &lambda.body)?;
        if let (Some(name), Some(specifier)) = (lambda.global, signature.result)
            && !self.is_library_symbol(name.symbol)
        {
            let function = scope.definitions.find(name).copied();
            self.enforce_result(&mut body, ResultType { specifier, safe, function })?;
        }
        self.forms.pop();
        let is_read = |variable: Option<VariableId>| variable.is_none_or(|id| self.used_variables.contains(id));
        Ok((body, rest.is_some_and(is_read) || list.rest.is_some_and(is_typed)))
    }

    /// `parameter` is `None` for a required one. `ty` is the proclaimed type of an argument, and whether to check it.
    fn bind_parameter(
        &mut self,
        binder: &mut Binder,
        parameter: Option<&Parameter>,
        supply: Supply,
        ty: Option<(Handle, bool)>,
    ) -> Outcome<Option<VariableId>> {
        let (missing, argument) = match supply {
            Supply::Given(node) => (Node::NIL, node),
            Supply::Absent => (Node::TRUE, Node::NIL),
            Supply::Possible(variable) => (is_missing(variable), Node::Local(variable)),
        };
        let argument = match ty {
            Some((specifier, safe)) => self.enforce(argument, specifier, safe)?,
            None => argument,
        };
        let is_given = matches!(missing, Node::Constant(Constant::NIL));
        let default = parameter.and_then(|parameter| parameter.default).filter(|_| !is_given);
        let default = self.expand_optional(default, &binder.scope)?;
        let variable = self.bind_next(binder, branch(missing.clone(), default, argument))?;
        if parameter.is_some_and(|parameter| parameter.supplied.is_some()) {
            self.bind_next(binder, not(missing))?;
        }
        Ok(variable)
    }

    /// A call of a lambda expression.
    pub fn lambda_call(&mut self, lambda: Handle, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let lambda = self.parse_lambda(lambda)?;
        let arguments = self.expand_all(arguments, scope)?;
        self.check_call(
            FunctionName::plain(self.words.lambda),
            &Acceptance::of(&lambda.parameters),
            &arguments,
            scope,
        )?;
        if self.arguments_fit(&lambda.parameters, &arguments) {
            return self.inline_call(&lambda, arguments, scope);
        }
        let callee = Callee::Value(Box::new(self.closure(&lambda, scope)?));
        Ok(self.call(callee, arguments, false))
    }

    pub fn constant_symbol(&self, node: &Node) -> Option<Value> {
        let Node::Constant(constant) = *node else { return None };
        self.constant_object(constant).filter(|object| object.is_symbol())
    }

    /// Whether the call is plainly valid, and it is plain which parameter each argument is for.
    pub fn arguments_fit(&self, list: &LambdaList, arguments: &[Node]) -> bool {
        let others = arguments.get(list.required.len() + list.optional.len()..).unwrap_or_default();
        arguments.len() >= list.required.len()
            && match &list.keys {
                None => others.is_empty() || list.rest.is_some(),
                Some(keys) => {
                    let accepts = |symbol| list.allows_other_keys || keys.iter().any(|&(key, _)| key == symbol);
                    others.chunks(2).all(|pair| pair.len() == 2 && self.constant_symbol(&pair[0]).is_some_and(accepts))
                }
            }
    }

    /// The body of a lambda, in its own `scope`, with its variables bound to arguments that fit.
    pub fn inline_call(&mut self, lambda: &LambdaExpression, mut arguments: Vec<Node>, scope: &Scope) -> Outcome<Node> {
        let list = &lambda.parameters;
        let temporaries = self.evaluate_first(&mut arguments);
        let count = list.required.len() + list.optional.len();
        let others = arguments.split_off(count.min(arguments.len()));
        let mut positional: Vec<_> = arguments.into_iter().map(Supply::Given).collect();
        positional.resize_with(count, || Supply::Absent);
        let key_supply = |&(keyword, _): &(Value, Parameter)| {
            let pair = others.chunks(2).find(|pair| self.constant_symbol(&pair[0]) == Some(keyword));
            pair.map_or(Supply::Absent, |pair| Supply::Given(pair[1].clone()))
        };
        let keys = list.keys.iter().flatten().map(key_supply).collect();
        let inlined = self.inlined_call(lambda)?;
        let rest = list.rest.map(|_| list_of(others));
        let body =
            self.instantiate(lambda, Supplies { positional, rest, keys, are_shown: inlined.is_some() }, scope)?.0;
        Ok(bind(temporaries, self.as_inlined(inlined, body)))
    }
}
