//! The syntax of lambda expressions and of ordinary lambda lists.

use funcl_abi::BUFFER_WORDS;
use funcl_fco::Arity;
use funcl_rt::{Handle, Value};

use super::declarations::Declarations;
use super::diagnostics::Outcome;
use super::expander::Expander;
use super::scope::FunctionName;

/// An optional or a keyword parameter.
pub struct Parameter {
    pub name: Value,
    pub default: Option<Handle>,
    pub supplied: Option<Value>,
}

#[derive(Default)]
pub struct LambdaList {
    pub required: Vec<Value>,
    pub optional: Vec<Parameter>,
    pub rest: Option<Value>,
    /// Each parameter with its keyword.
    pub keys: Option<Vec<(Value, Parameter)>>,
    pub allows_other_keys: bool,
    pub auxiliary: Vec<(Value, Option<Handle>)>,
}

impl LambdaList {
    pub fn arity(&self) -> Arity {
        let (least, is_bounded) = (self.required.len() as u32, self.rest.is_none() && self.keys.is_none());
        let (positional, checks_keywords) =
            (least + self.optional.len() as u32, self.keys.is_some() && !self.allows_other_keys);
        Arity { least, most: is_bounded.then_some(positional), keywords_from: checks_keywords.then_some(positional) }
    }

    /// All the variables, in the order in which they are bound.
    pub fn variables(&self) -> Vec<Value> {
        let both = |parameter: &Parameter| [parameter.name].into_iter().chain(parameter.supplied);
        let mut names = self.required.clone();
        names.extend(self.optional.iter().flat_map(both).chain(self.rest));
        names.extend(self.keys.iter().flatten().flat_map(|(_, parameter)| both(parameter)));
        names.extend(self.auxiliary.iter().map(|&(name, _)| name));
        names
    }
}

pub struct LambdaExpression {
    /// All of it, as it was written.
    pub form: Handle,
    /// For backtraces.
    pub name: Handle,
    /// The global function that it defines.
    pub global: Option<FunctionName>,
    /// The name of the block around its body.
    pub block: Option<Value>,
    /// The lambda list as it was written.
    pub list: Handle,
    pub parameters: LambdaList,
    pub declarations: Declarations,
    pub body: Vec<Handle>,
}

/// The parts of a lambda list, in their order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Section {
    Required,
    Optional,
    Rest,
    AfterRest,
    Key,
    AfterKeys,
    Auxiliary,
}

impl Expander<'_> {
    /// The lambda expression of a form `#'(lambda ...)` or `(lambda ...)`.
    pub fn lambda_of(&mut self, form: Handle) -> Option<Handle> {
        let form = self.get(form);
        let lambda = self.sole_argument(form, self.words.function).unwrap_or(form);
        (lambda.car() == self.words.lambda).then(|| self.root(lambda))
    }

    /// The name in `(declare (%named-lambda name))`.
    fn declared_name(&mut self, form: Handle) -> Option<Handle> {
        let specifier = self.sole_argument(self.get(form), self.words.declare)?;
        self.sole_argument(specifier, self.words.named_lambda).map(|name| self.root(name))
    }

    /// Parses `(lambda ...)`, whose first declaration may name it, or `(%named-lambda ...)`.
    pub fn parse_lambda(&mut self, expression: Handle) -> Outcome<LambdaExpression> {
        let head = self.get(expression).car();
        let is_named = head == self.words.named_lambda;
        if !is_named && head != self.words.lambda {
            return self.malformed("~S is neither a function name nor a lambda expression", &[self.get(expression)]);
        }
        let parts = self.arguments(expression)?;
        self.check_count(head, parts.len(), 1 + usize::from(is_named), usize::MAX)?;
        let (name, list) = if is_named {
            (parts[0], parts[1])
        } else if let Some(name) = parts.get(1).and_then(|&form| self.declared_name(form)) {
            (name, parts[0])
        } else {
            let name = self.root(head);
            return self.parse_definition(expression, name, parts[0], &parts[1..]);
        };
        let global = self.function_name(self.get(name)).filter(|name| !name.symbol.is_nil());
        Ok(LambdaExpression { global, ..self.parse_definition(expression, name, list, &parts[2..])? })
    }

    pub fn parse_definition(
        &mut self,
        form: Handle,
        name: Handle,
        list: Handle,
        body: &[Handle],
    ) -> Outcome<LambdaExpression> {
        let parameters = self.parse_lambda_list(self.get(list))?;
        let (declarations, body) = self.parse_body(body, true)?;
        let body = body.to_vec();
        Ok(LambdaExpression { form, name, global: None, block: None, list, parameters, declarations, body })
    }

    /// This calls no Lisp, so `list` stays valid.
    fn parse_lambda_list(&mut self, list: Value) -> Outcome<LambdaList> {
        let words = self.words;
        let Some(length) = list.proper_length() else {
            return self.malformed("the lambda list ~S is not a proper list", &[list]);
        };
        if length >= BUFFER_WORDS {
            let control = "a lambda list has ~D elements; expected fewer than LAMBDA-PARAMETERS-LIMIT";
            return self.malformed(control, &[Value::from_index(length)]);
        }
        let (mut parsed, mut section) = (LambdaList::default(), Section::Required);
        for item in list.items() {
            if words.is_lambda_list_keyword(item) {
                section = self.next_section(section, item, list)?;
                parsed.allows_other_keys |= section == Section::AfterKeys;
                if section == Section::Key {
                    parsed.keys = Some(Vec::new());
                }
                continue;
            }
            match section {
                Section::Required => parsed.required.push(self.variable_name(item, words.lambda)?),
                Section::Optional => {
                    let name = if item.is_cons() { item.car() } else { item };
                    parsed.optional.push(self.parse_parameter(item, name, words.and_optional)?);
                }
                Section::Rest => {
                    parsed.rest = Some(self.variable_name(item, words.and_rest)?);
                    section = Section::AfterRest;
                }
                Section::Key => parsed.keys.get_or_insert_default().push(self.parse_key_parameter(item)?),
                Section::Auxiliary => parsed.auxiliary.push(self.parse_binding(item, words.and_aux)?),
                Section::AfterRest | Section::AfterKeys => {
                    let control = "the lambda list ~S has ~S where a lambda list keyword is expected";
                    return self.malformed(control, &[list, item]);
                }
            }
        }
        if section == Section::Rest {
            return self.malformed("the lambda list ~S has no variable after &REST", &[list]);
        }
        let variables = parsed.variables();
        self.check_distinct(&variables[..variables.len() - parsed.auxiliary.len()], words.lambda)?;
        Ok(parsed)
    }

    fn next_section(&mut self, current: Section, keyword: Value, list: Value) -> Outcome<Section> {
        let words = self.words;
        let sections = [
            (words.and_optional, Section::Optional),
            (words.and_rest, Section::Rest),
            (words.and_key, Section::Key),
            (words.and_allow_other_keys, Section::AfterKeys),
            (words.and_aux, Section::Auxiliary),
        ];
        let Some((_, next)) = sections.into_iter().find(|&(word, _)| word == keyword) else {
            return self.malformed("the lambda list ~S has ~S, which only macros may use", &[list, keyword]);
        };
        if current == Section::Rest {
            self.malformed("the lambda list ~S has no variable after &REST", &[list])
        } else if next <= current || next == Section::AfterKeys && current != Section::Key {
            self.malformed("the lambda list ~S has ~S out of place", &[list, keyword])
        } else {
            Ok(next)
        }
    }

    fn parse_parameter(&mut self, item: Value, name: Value, section: Value) -> Outcome<Parameter> {
        let length = if item.is_cons() { item.proper_length() } else { Some(1) };
        let Some(length @ 1..=3) = length else {
            let control = "the ~S parameter ~S is malformed; expected (variable [initial-form [supplied-p]])";
            return self.malformed(control, &[section, item]);
        };
        Ok(Parameter {
            name: self.variable_name(name, section)?,
            default: (length > 1).then(|| self.root(item.cdr().car())),
            supplied: (length > 2).then(|| self.variable_name(item.cdr().cdr().car(), section)).transpose()?,
        })
    }

    fn parse_key_parameter(&mut self, item: Value) -> Outcome<(Value, Parameter)> {
        let head = if item.is_cons() { item.car() } else { item };
        let Some((keyword, _)) = head.as_cons() else {
            let parameter = self.parse_parameter(item, head, self.words.and_key)?;
            return Ok((self.thread.lock().keyword(&head.symbol_name().text()), parameter));
        };
        match self.sole_argument(head, keyword).filter(|_| keyword.is_symbol()) {
            Some(name) => Ok((keyword, self.parse_parameter(item, name, self.words.and_key)?)),
            None => self.malformed("the &KEY parameter ~S starts with ~S; expected (symbol variable)", &[item, head]),
        }
    }
}
