//! Type specifiers: what inference may assume of them, and the code that tests and checks them.

mod checks;
mod numeric;
mod parse;
mod predicate;
mod results;
mod values;

use std::rc::Rc;

use funcl_rt::{Handle, Value};
use rustc_hash::FxHashMap;

use self::predicate::Predicate;
pub use self::results::ResultType;
use super::diagnostics::Outcome;
use super::expander::Expander;
use super::scope::FunctionName;
use crate::middle::types::Type;

struct ParsedType {
    predicate: Predicate,
    upper_bound: Type,
    /// Whether a part of it is a class, or is not known as a type.
    has_unknown_part: bool,
    /// Whether a part of it is a `function` or `values` type, which `typep` must refuse.
    is_only_declarable: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Symbol(Value),
    Object(Handle),
}

#[derive(Default)]
pub struct TypeCache(FxHashMap<Key, Rc<ParsedType>>);

/// The parts of a proclaimed function type that are enforced.
#[derive(Default)]
pub struct Signature {
    /// The types of the required and the optional arguments.
    pub arguments: Vec<Handle>,
    pub result: Option<Handle>,
}

impl Expander<'_> {
    fn parsed_type(&mut self, specifier: Handle) -> Outcome<Rc<ParsedType>> {
        let value = self.get(specifier);
        let key = if value.is_symbol() { Key::Symbol(value) } else { Key::Object(specifier) };
        if let Some(parsed) = self.types.0.get(&key) {
            return Ok(Rc::clone(parsed));
        }
        let parsed = Rc::new(parse::parse(self, specifier)?);
        self.types.0.insert(key, Rc::clone(&parsed));
        Ok(parsed)
    }

    /// A declared type, unless it is to be skipped.
    fn declared_type(&mut self, specifier: Handle) -> Outcome<Option<Rc<ParsedType>>> {
        Ok(Some(self.parsed_type(specifier)?).filter(|parsed| !(self.options.minimal && parsed.has_unknown_part)))
    }

    pub fn upper_bound(&mut self, specifier: Handle) -> Outcome<Type> {
        Ok(self.declared_type(specifier)?.map_or(Type::ANY, |parsed| parsed.upper_bound))
    }

    /// The types of the required values of a type that may be a `values` type.
    fn value_types(&mut self, specifier: Handle) -> Vec<Handle> {
        let (value, words) = (self.get(specifier), self.words);
        if value == words.star {
            return Vec::new();
        }
        if value.car() != words.values || value.proper_length().is_none() {
            return vec![specifier];
        }
        let required = value.cdr().items().take_while(|&item| !words.is_lambda_list_keyword(item));
        required.map(|item| self.root(item)).collect()
    }

    /// The types that follow `&optional` in a `values` type, and the one that follows `&rest`.
    fn later_value_types(&mut self, specifier: Handle) -> (Vec<Handle>, Option<Handle>) {
        let (value, words) = (self.get(specifier), self.words);
        if value.car() != words.values || value.proper_length().is_none() {
            return (Vec::new(), None);
        }
        let after = |keyword| {
            let items = value.cdr().items().skip_while(move |&item| item != keyword).skip(1);
            items.take_while(|&item| !words.is_lambda_list_keyword(item))
        };
        let optional = after(words.and_optional).map(|item| self.root(item)).collect();
        (optional, after(words.and_rest).next().map(|item| self.root(item)))
    }

    pub fn value_bounds(&mut self, specifier: Handle) -> Outcome<Vec<Type>> {
        self.value_types(specifier).into_iter().map(|specifier| self.upper_bound(specifier)).collect()
    }

    pub fn signature(&mut self, name: FunctionName) -> Option<Signature> {
        let words = self.words;
        let ftype = self.function_fact(name, words.ftype_key).filter(|ftype| ftype.car() == words.function)?;
        let (arguments, result) = ftype.cdr().as_cons()?;
        let arguments = arguments.items().take(arguments.proper_length().unwrap_or(0));
        let positional = arguments.filter(|&item| item != words.and_optional);
        Some(Signature {
            arguments: positional
                .take_while(|&item| !words.is_lambda_list_keyword(item))
                .map(|item| self.root(if item == words.star { words.t } else { item }))
                .collect(),
            result: result.is_cons().then(|| self.root(result.car())),
        })
    }
}
