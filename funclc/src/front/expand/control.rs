//! The special operators that transfer control or pass multiple values.

use funcl_rt::{Handle, Value};
use rustc_hash::FxHashMap;

use super::diagnostics::Outcome;
use super::expander::Expander;
use super::lambda::{Supplies, Supply};
use super::lambda_list::{LambdaExpression, Parameter};
use super::nodes::{bind, primitive, progn};
use super::scope::{FunctionName, Scope, Tag};
use crate::middle::ast::{Callee, Constant, Node, Primitive};

impl Expander<'_> {
    pub fn form_and_body(
        &mut self,
        arguments: &[Handle],
        scope: &Scope,
        make: fn(Box<[Node; 2]>) -> Node,
    ) -> Outcome<Node> {
        let first = self.expand(arguments[0], scope)?;
        Ok(make(Box::new([first, self.expand_body(&arguments[1..], scope)?])))
    }

    pub fn block_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let name = self.get(arguments[0]);
        if !name.is_symbol() {
            return self.malformed("BLOCK has the name ~S; expected a symbol", &[name]);
        }
        self.block(name, &arguments[1..], scope)
    }

    pub fn block(&mut self, name: Value, body: &[Handle], scope: &Scope) -> Outcome<Node> {
        let exit = self.exits.push(Constant::NIL);
        let body = self.expand_body(body, &Scope { blocks: scope.blocks.with((name, exit)), ..scope.clone() })?;
        if !self.used_exits.contains(exit) {
            return Ok(body);
        }
        self.exits[exit] = self.constant(name);
        Ok(Node::Block(exit, Box::new(body)))
    }

    pub fn return_from_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let name = self.get(arguments[0]);
        let Some(&(_, exit)) = scope.blocks.iter().find(|(block, _)| *block == name) else {
            return self.malformed("RETURN-FROM names ~S, but no enclosing block has that name", &[name]);
        };
        self.used_exits.insert(exit);
        Ok(Node::ReturnFrom(exit, Box::new(self.expand_optional(arguments.get(1).copied(), scope)?)))
    }

    pub fn tagbody_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let mut tags = FxHashMap::default();
        let mut segments = vec![Vec::new()];
        for &item in arguments {
            let (value, count) = (self.get(item), segments.len());
            if value.is_cons() {
                segments[count - 1].push(item);
                continue;
            }
            let Some(tag) = Tag::new(value) else {
                return self.malformed("TAGBODY has ~S; expected a symbol, an integer or a compound form", &[value]);
            };
            if tags.insert(tag, count).is_some() {
                return self.malformed("TAGBODY has the tag ~S more than once", &[value]);
            }
            segments.push(Vec::new());
        }
        let exit = self.exits.push(Constant::NIL);
        let scope = Scope { tagbodies: scope.tagbodies.with((tags, exit)), ..scope.clone() };
        let mut nodes = Vec::with_capacity(segments.len());
        for segment in segments {
            nodes.push(self.expand_body(&segment, &scope)?);
        }
        if !self.used_exits.contains(exit) {
            nodes.push(Node::NIL);
            return Ok(progn(nodes));
        }
        self.exits[exit] = self.constant(self.words.tagbody);
        Ok(Node::Tagbody(exit, nodes))
    }

    pub fn go_form(&mut self, tag: Handle, scope: &Scope) -> Outcome<Node> {
        let find = |tag| scope.tagbodies.iter().find_map(|(tags, exit)| Some((*exit, *tags.get(&tag)?)));
        let Some((exit, segment)) = Tag::new(self.get(tag)).and_then(find) else {
            return self.malformed("GO names ~S, but no enclosing tagbody has that tag", &[self.get(tag)]);
        };
        self.used_exits.insert(exit);
        Ok(Node::Go(exit, segment))
    }

    pub fn multiple_value_call_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (function, forms) = (arguments[0], &arguments[1..]);
        if let &[form] = forms {
            let name = self.sole_argument(self.get(function), self.words.function);
            if name == Some(self.words.list) && scope.operators.find(FunctionName::plain(self.words.list)).is_none() {
                return Ok(Node::MultipleValueList(Box::new(self.expand(form, scope)?)));
            }
            if let Some(lambda) = self.lambda_of(function) {
                let lambda = self.parse_lambda(lambda)?;
                if self.only_receives_values(&lambda) {
                    return self.receive_values(&lambda, form, scope);
                }
            }
        }
        let callee = Callee::Value(Box::new(self.expand(function, scope)?));
        let lists = self.expand_all(forms, scope)?.into_iter().map(|node| Node::MultipleValueList(Box::new(node)));
        let joined = lists.rev().reduce(|rest, list| self.library_call(self.words.append, vec![list, rest]));
        Ok(Node::Call { callee, spread: joined.is_some(), arguments: joined.into_iter().collect() })
    }

    /// Whether the lambda takes any number of values, and treats a missing one like `NIL`.
    fn only_receives_values(&self, lambda: &LambdaExpression) -> bool {
        let is_plain = |parameter: &Parameter| {
            parameter.supplied.is_none() && parameter.default.is_none_or(|form| self.get(form).is_nil())
        };
        let list = &lambda.parameters;
        list.required.is_empty() && list.rest.is_some() && list.keys.is_none() && list.optional.iter().all(is_plain)
    }

    fn receive_values(&mut self, lambda: &LambdaExpression, form: Handle, scope: &Scope) -> Outcome<Node> {
        let values = self.expand(form, scope)?;
        let variables: Vec<_> = lambda.parameters.optional.iter().map(|_| self.temporary()).collect();
        let rest = self.temporary();
        let positional = variables.iter().map(|&variable| Supply::Given(Node::Local(variable))).collect();
        let supplies = Supplies { positional, rest: Some(Node::Local(rest)), keys: Vec::new(), are_shown: false };
        let (body, uses_rest) = self.instantiate(lambda, supplies, scope)?;
        if !uses_rest {
            return Ok(Node::MultipleValueBind(variables, Box::new([values, bind(vec![(rest, Node::NIL)], body)])));
        }
        let mut list = Node::MultipleValueList(Box::new(values));
        let mut bindings = Vec::new();
        for variable in variables {
            let tail = self.temporary();
            bindings.push((tail, list));
            bindings.push((variable, primitive(Primitive::ListCar { checked: false }, [Node::Local(tail)])));
            list = primitive(Primitive::ListCdr { checked: false }, [Node::Local(tail)]);
        }
        bindings.push((rest, list));
        Ok(bind(bindings, body))
    }
}
