//! The code that enforces declared types, and that `typep` becomes.

use funcl_rt::Handle;

use super::predicate::{Predicate, is};
use crate::front::expand::diagnostics::Outcome;
use crate::front::expand::expander::Expander;
use crate::front::expand::known::Known;
use crate::front::expand::nodes::{any, assume, bind, branch, first_value, has_one_value, progn};
use crate::front::expand::scope::Scope;
use crate::middle::ast::Node;
use crate::middle::types::Type;

impl Expander<'_> {
    /// The first value of a node, which is checked to be of a type if `safe`, and otherwise trusted to be.
    pub fn enforce(&mut self, value: Node, specifier: Handle, safe: bool) -> Outcome<Node> {
        self.enforce_first(value, specifier, safe, false)
    }

    fn enforce_first(&mut self, value: Node, specifier: Handle, safe: bool, keeps_values: bool) -> Outcome<Node> {
        let Some(parsed) = self.declared_type(specifier)? else { return Ok(value) };
        let bound = vec![parsed.upper_bound];
        let reported = match parsed.predicate {
            _ if !safe => return Ok(assume(bound, value)),
            Predicate::Exact(Type::ANY) => return Ok(value),
            Predicate::Exact(ty) if matches!(value.bare(), Node::Assume(types, _) if types[0].is_subtype_of(&ty)) => {
                return Ok(value);
            }
            _ if self.is_checked_result(&value, specifier)? => return Ok(value),
            _ if self.get(specifier).car() == self.words.written_as => self.constant(self.get(specifier).cdr().car()),
            Predicate::Exact(Type::FUNCTION) if parsed.is_only_declarable => self.constant(self.words.function),
            _ => self.constant(self.get(specifier)),
        };
        if let Predicate::Exact(ty) = parsed.predicate {
            return Ok(Node::Check { ty, specifier: reported, value: Box::new(value) });
        }
        let object = self.temporary();
        let error = self.type_error(vec![Node::Local(object), Node::Constant(reported)]);
        let check = branch(self.test(&parsed.predicate, object), Node::NIL, error);
        Ok(if keeps_values && !has_one_value(&value) {
            assume(bound, Node::KeepValues(Some(object), Box::new([value, check])))
        } else {
            first_value(bind(vec![(object, value)], progn(vec![check, assume(bound, Node::Local(object))])))
        })
    }

    /// All the values of a node, under a type that may be a `values` type. Values after the first are checked only
    /// where they are written out, and are otherwise not relied on.
    pub fn enforce_values(&mut self, value: Node, specifier: Handle, safe: bool) -> Outcome<Node> {
        if !safe {
            return Ok(assume(self.value_bounds(specifier)?, value));
        }
        let specifiers = self.value_types(specifier);
        match (value, specifiers.first()) {
            (value, None) => Ok(value),
            (Node::At(position, values), _) if matches!(*values, Node::Values(_)) => {
                Ok(Node::At(position, Box::new(self.enforce_values(*values, specifier, safe)?)))
            }
            (Node::Values(mut values), Some(_)) if !values.is_empty() => {
                // A check may signal, so none is made until every value has been computed.
                let temporaries = if values.len() > 1 { self.evaluate_first(&mut values) } else { Vec::new() };
                for (value, &specifier) in values.iter_mut().zip(&specifiers) {
                    *value = self.enforce(std::mem::replace(value, Node::NIL), specifier, true)?;
                }
                Ok(bind(temporaries, Node::Values(values)))
            }
            (value, Some(&first)) => self.enforce_first(value, first, true, true),
        }
    }

    /// The code for a call of `typep` with two arguments, which takes them; or `None` if the type is not constant.
    pub fn typep_call(&mut self, arguments: &mut Vec<Node>) -> Outcome<Option<Node>> {
        let Some(Known::Constant(constant)) = self.knowledge.value(&arguments[1]) else { return Ok(None) };
        let Some(specifier) = self.constant_object(constant) else { return Ok(None) };
        self.knowledge.rely_on(&arguments[1]);
        let specifier = self.root(specifier);
        let parsed = self.declared_type(specifier)?;
        if parsed.as_ref().is_some_and(|parsed| parsed.is_only_declarable) {
            return Ok(Some(self.library_call(self.words.typep_function, std::mem::take(arguments))));
        }
        let opaque = Predicate::Opaque(specifier);
        let predicate = parsed.as_ref().map_or(&opaque, |parsed| &parsed.predicate);
        let (type_node, object) = (arguments.remove(1), arguments.remove(0));
        if let (&Predicate::Exact(ty), Node::Constant(_)) = (predicate, &type_node) {
            return Ok(Some(self.exact_typep(ty, object)));
        }
        let variable = self.temporary();
        Ok(Some(bind(vec![(variable, object)], progn(vec![type_node, self.test(predicate, variable)]))))
    }

    /// Deciding this for a known function lets it be followed through the library's handling of designators.
    fn exact_typep(&mut self, ty: Type, object: Node) -> Node {
        if Type::FUNCTION.is_subtype_of(&ty) && matches!(self.knowledge.value(&object), Some(Known::Function(_))) {
            self.knowledge.rely_on(&object);
            return progn(vec![object, Node::TRUE]);
        }
        is(ty, object)
    }

    pub fn known_typep_form(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (object, type_node) = (self.expand(arguments[0], scope)?, self.expand(arguments[1], scope)?);
        let specifier = if let Node::Constant(constant) = type_node { self.constant_object(constant) } else { None };
        let Some(specifier) = specifier else {
            return self.malformed("%KNOWN-TYPEP has the type ~S; expected a constant", &[self.get(arguments[1])]);
        };
        let specifier = self.root(specifier);
        let parsed = self.parsed_type(specifier)?;
        let known = |predicate: &Predicate| if let Predicate::Exact(ty) = *predicate { Some(ty) } else { None };
        let alternatives: Vec<Type> = match &parsed.predicate {
            Predicate::Or(operands) => operands.iter().filter_map(known).collect(),
            predicate => known(predicate).into_iter().collect(),
        };
        let variable = self.temporary();
        let tests = alternatives.into_iter().map(|ty| Node::IsKnown(ty, Box::new(Node::Local(variable))));
        Ok(bind(vec![(variable, object)], any(tests.collect())))
    }
}
