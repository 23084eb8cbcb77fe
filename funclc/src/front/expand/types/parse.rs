//! From type specifiers to predicates. Whatever is unknown or malformed is left for the library to test.

use funcl_abi::{Kind, slot};
use funcl_rt::{Handle, Value};

use super::ParsedType;
use super::numeric::{Bound, WIDEST_BYTE};
use super::predicate::{Predicate, is_testable};
use crate::front::expand::diagnostics::{Failure, Outcome};
use crate::front::expand::expander::Expander;
use crate::front::expand::literals::type_of;
use crate::front::expand::scope::Scope;
use crate::front::expand::vocabulary::TypeName;
use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::types::{ALL_KINDS, Lineage, Range, Type, class};

const HIGHEST_RANK: usize = 128;

struct Parser<'a, 'b> {
    expander: &'a mut Expander<'b>,
    has_unknown_part: bool,
    is_only_declarable: bool,
}

pub(super) fn parse(expander: &mut Expander, specifier: Handle) -> Outcome<ParsedType> {
    let mut parser = Parser { expander, has_unknown_part: false, is_only_declarable: false };
    let predicate = parser.parse(specifier)?;
    let Parser { has_unknown_part, is_only_declarable, .. } = parser;
    Ok(ParsedType { upper_bound: predicate.upper_bound(), predicate, has_unknown_part, is_only_declarable })
}

fn between(low: i128, high: i128) -> Predicate {
    Predicate::Exact(Type::integers(Range::new(low, high)))
}

/// The arrays of those kinds. `None` stands for any rank, or any dimension.
fn arrays(kinds: u32, dimensions: Option<Vec<Option<i64>>>, simple: bool) -> Predicate {
    let Some(dimensions) = dimensions else { return Predicate::Exact(Type::arrays(kinds, None, simple)) };
    if dimensions.len() > HIGHEST_RANK {
        return Predicate::Exact(Type::EMPTY);
    }
    let ty = Type::arrays(kinds, Some(dimensions.len() as u8), simple);
    let has_size = |axis: usize, size: i64| {
        let size = between(size.into(), size.into());
        let of_header = Predicate::part(Primitive::Get(Place::ArrayDimension), Some(axis), size.clone());
        let of_vector = Predicate::part(Primitive::VectorLength, None, size);
        let vectors = Predicate::Exact(Type::vectors(ALL_KINDS));
        match (ty.vectors != 0, ty.has_headers()) {
            (true, true) => Predicate::or([
                Predicate::and([vectors.clone(), of_vector]),
                Predicate::and([vectors.negated(), of_header]),
            ]),
            (true, false) => of_vector,
            (false, _) => of_header,
        }
    };
    let sizes = dimensions.iter().enumerate().filter_map(|(axis, size)| Some(has_size(axis, (*size)?)));
    Predicate::and([Predicate::Exact(ty)].into_iter().chain(sizes))
}

impl Expander<'_> {
    /// The lineage of a structure, unless the name has none or it is too long for inference.
    pub fn lineage(&mut self, name: Value) -> Option<Lineage> {
        self.lineage_of_path(self.fact(name, self.words.structure)?)
    }

    /// `path` has a `(name . fingerprint)` for each structure, from the root down.
    fn lineage_of_path(&mut self, path: Value) -> Option<Lineage> {
        let own = path.items().last()?;
        if self.fact(own.car(), self.words.type_fingerprint) == Some(own.cdr()) {
            self.note_assumption(self.words.type_fingerprint, own.car());
        }
        let layouts: Vec<_> =
            path.items().map(|step| self.layout_literal(step.car(), step.cdr().to_fixnum())).collect();
        Lineage::new(&layouts)
    }
}

impl Parser<'_, '_> {
    fn parse(&mut self, specifier: Handle) -> Outcome<Predicate> {
        self.expander.forms.push(specifier);
        let predicate = self.expander.check_depth().and_then(|()| self.parse_known(specifier));
        self.expander.forms.pop();
        Ok(predicate?.unwrap_or_else(|| {
            self.has_unknown_part = true;
            Predicate::Opaque(specifier)
        }))
    }

    fn parse_known(&mut self, specifier: Handle) -> Outcome<Option<Predicate>> {
        let (value, words) = (self.expander.get(specifier), self.expander.words);
        let is_compound = value.is_cons();
        let head = if is_compound { value.car() } else { value };
        if !head.is_symbol() {
            return Ok(None);
        }
        if let Some(&name) = self.expander.vocabulary.type_names.get(&head) {
            if let TypeName::Definition = name {
                return Ok(self.expander.lineage_of_path(value.cdr()).map(|it| Predicate::Exact(Type::structure(it))));
            }
            let predicate = match self.expander.elements(value.cdr()) {
                Some(arguments) => self.standard(name, is_compound, &arguments)?,
                None => None,
            };
            if predicate.is_none() {
                let specifier = self.expander.get(specifier);
                self.expander.warn(words.warning, "~S is not a valid type specifier", &[specifier])?;
            }
            return Ok(predicate);
        }
        if let Some(function) = self.expander.fact(head, words.deftype) {
            self.expander.note_assumption(words.type_fingerprint, head);
            let form = if is_compound { specifier } else { self.expander.make_form(&[head], &[]) };
            let outer_depth = self.expander.macro_depth;
            self.expander.check_macro_depth(head)?;
            return match self.expander.call_expander(function, form, &Scope::default()) {
                Ok(expansion) => {
                    self.expander.macro_depth += 1;
                    let predicate = self.parse(expansion);
                    self.expander.macro_depth = outer_depth;
                    predicate.map(Some)
                }
                Err(Failure::Condition(_)) => Ok(None),
                Err(failure) => Err(failure),
            };
        }
        let lineage = if is_compound { None } else { self.expander.lineage(head) };
        Ok(lineage.map(|lineage| Predicate::Exact(Type::structure(lineage))))
    }

    /// `None` if the arguments do not fit the name.
    fn standard(&mut self, name: TypeName, is_compound: bool, arguments: &[Handle]) -> Outcome<Option<Predicate>> {
        let exact = |classes| Predicate::Exact(Type::of(classes));
        // An argument that is missing or `*` is unspecified.
        let star = self.expander.words.star;
        let [first, second] = [0, 1].map(|i| arguments.get(i).copied().filter(|&x| self.expander.get(x) != star));
        let value = |argument: Option<Handle>| argument.map(|argument| self.expander.get(argument));
        let (first_value, second_value) = (value(first), value(second));
        Ok(match (name, is_compound, arguments) {
            (TypeName::Atomic(ty), _, []) => Some(Predicate::Exact(ty)),
            (TypeName::Real(base), _, [] | [_] | [_, _]) => self.real(base, first_value, second_value),
            (TypeName::UnsignedByte, _, [] | [_]) => self.byte(first_value, false),
            (TypeName::SignedByte, _, [] | [_]) => self.byte(first_value, true),
            (TypeName::Mod, _, [_]) => first_value.and_then(|limit| self.modulus(limit)),
            (TypeName::Bignum, _, []) => {
                let Range { low, high } = Range::FIXNUM;
                Some(Predicate::or([between(-Range::INFINITY, low - 1), between(high + 1, Range::INFINITY)]))
            }
            (TypeName::Boolean, _, []) => Some(Predicate::or([exact(class::NIL), self.eql(self.expander.words.t)])),
            (TypeName::Keyword, _, []) => Some(Predicate::and([exact(class::SYMBOL), Predicate::Keyword])),
            (TypeName::StandardChar, _, []) => {
                let codes = Predicate::or([between(32, 126), between(10, 10)]);
                Some(Predicate::and([exact(class::BASE_CHAR), Predicate::part(Primitive::CharCode, None, codes)]))
            }
            (TypeName::Cons, _, [] | [_] | [_, _]) => Some(Predicate::and([
                exact(class::CONS),
                self.part(Place::Car, first)?,
                self.part(Place::Cdr, second)?,
            ])),
            (TypeName::Complex, _, [] | [_]) => {
                let real = self.part(Place::Fixed(slot::complex::REAL), first)?;
                let imaginary = self.part(Place::Fixed(slot::complex::IMAGINARY), first)?;
                let has = |ty| matches!(&real, Predicate::Part(.., part) if part.upper_bound().is_subtype_of(ty));
                let formats = [(&Type::DOUBLE, Type::DOUBLE_COMPLEX), (&Type::SINGLE, Type::SINGLE_COMPLEX)];
                let implied = formats.into_iter().find(|it| has(it.0)).map(|it| Predicate::Implied(it.1));
                Some(Predicate::and([exact(class::COMPLEX), real, imaginary].into_iter().chain(implied)))
            }
            (TypeName::Function, _, [] | [_] | [_, _]) => {
                self.is_only_declarable |= is_compound;
                Some(exact(class::FUNCTION))
            }
            (TypeName::Values, true, _) => {
                self.is_only_declarable = true;
                let first = first.filter(|&x| !self.expander.words.is_lambda_list_keyword(self.expander.get(x)));
                Some(first.map_or(Ok(Predicate::Exact(Type::ANY)), |first| self.parse(first))?)
            }
            (TypeName::And, true, _) => Some(Predicate::and(self.parse_all(arguments)?)),
            (TypeName::Or, true, _) => Some(Predicate::or(self.parse_all(arguments)?)),
            (TypeName::Not, _, &[operand]) => Some(self.parse(operand)?.negated()),
            (TypeName::Member, true, _) | (TypeName::Eql, _, [_]) => {
                Some(Predicate::or(arguments.iter().map(|&object| self.eql(self.expander.get(object)))))
            }
            (TypeName::Satisfies, _, &[function]) => {
                Some(self.expander.get(function)).filter(|function| function.is_symbol()).map(Predicate::Satisfies)
            }
            (TypeName::Unpinned, _, &[operand]) => Some(Predicate::Unpinned(Box::new(self.parse(operand)?))),
            (TypeName::WrittenAs, _, &[_, meaning]) => Some(self.parse(meaning)?),
            (TypeName::Array { simple }, _, [] | [_] | [_, _]) => {
                let dimensions = second_value.map_or(Some(None), |value| self.dimensions(value).map(Some));
                let kinds = self.kinds(first)?;
                dimensions.map(|dimensions| arrays(kinds, dimensions, simple))
            }
            (TypeName::Vector, _, [] | [_] | [_, _]) => {
                let size = self.dimension(second_value.unwrap_or(star));
                let kinds = self.kinds(first)?;
                size.map(|size| arrays(kinds, Some(vec![size]), false))
            }
            (TypeName::VectorOf { kinds, simple }, _, [] | [_]) => {
                self.dimension(first_value.unwrap_or(star)).map(|size| arrays(kinds, Some(vec![size]), simple))
            }
            _ => None,
        })
    }

    fn parse_all(&mut self, specifiers: &[Handle]) -> Outcome<Vec<Predicate>> {
        specifiers.iter().map(|&specifier| self.parse(specifier)).collect()
    }

    fn part(&mut self, place: Place, specifier: Option<Handle>) -> Outcome<Predicate> {
        let Some(specifier) = specifier else { return Ok(Predicate::Exact(Type::ANY)) };
        Ok(Predicate::part(Primitive::Get(place), None, self.parse(specifier)?))
    }

    fn eql(&mut self, object: Value) -> Predicate {
        let ty = type_of(object);
        match self.expander.constant(object) {
            Constant::NIL => Predicate::Exact(Type::NULL),
            Constant::Integer(_) if is_testable(ty.integers) => Predicate::Exact(ty),
            constant => {
                let relation = if ty.is_subtype_of(&Type::NUMBER) { Primitive::Eql } else { Primitive::Eq };
                Predicate::And(vec![Predicate::Relation(relation, constant), Predicate::Implied(ty)])
            }
        }
    }

    fn real(&mut self, base: Type, low: Option<Value>, high: Option<Value>) -> Option<Predicate> {
        let [low, high] = [low, high].map(|bound| {
            bound.map(|bound| match bound.as_cons() {
                Some((number, Value::NIL)) => Bound { number, exclusive: true },
                _ => Bound { number: bound, exclusive: false },
            })
        });
        let are_real = low.iter().chain(&high).all(|bound| type_of(bound.number).is_subtype_of(&Type::REAL));
        are_real.then(|| self.expander.interval(base, low, high))
    }

    fn modulus(&mut self, limit: Value) -> Option<Predicate> {
        let is_positive = type_of(limit).as_range()?.low > 0;
        let (low, high) =
            (Bound { number: Value::fixnum(0), exclusive: false }, Bound { number: limit, exclusive: true });
        is_positive.then(|| self.expander.interval(Type::INTEGER, Some(low), Some(high)))
    }

    fn byte(&mut self, width: Option<Value>, signed: bool) -> Option<Predicate> {
        let unbounded = Predicate::Exact(Type::integers(if signed { Range::ALL } else { Range::NATURAL }));
        let Some(width) = width else { return Some(unbounded) };
        let bits = usize::try_from(width.as_fixnum().filter(|&width| width > 0)?).ok()? - usize::from(signed);
        if bits > WIDEST_BYTE {
            let words = self.expander.words;
            let specifier =
                self.expander.make_form(&[if signed { words.signed_byte } else { words.unsigned_byte }, width], &[]);
            return Some(Predicate::and([unbounded, Predicate::Opaque(specifier)]));
        }
        let low = if signed { self.expander.power_of_two(bits, true) } else { Value::fixnum(0) };
        let high = Bound { number: self.expander.power_of_two(bits, false), exclusive: true };
        Some(self.expander.interval(Type::INTEGER, Some(Bound { number: low, exclusive: false }), Some(high)))
    }

    /// The kinds of the arrays of an element type: the first that can hold it, where `T` comes last.
    fn kinds(&mut self, element_type: Option<Handle>) -> Outcome<u32> {
        let Some(element_type) = element_type else { return Ok(ALL_KINDS) };
        let predicate = self.parse(element_type)?;
        // An upper bound can be wider than the type, and the library must find the same kind at run time.
        if !matches!(predicate, Predicate::Exact(_)) && !self.has_unknown_part && !self.expander.options.minimal {
            let (upgrade, element_type) = (self.expander.words.upgraded_kind, self.expander.get(element_type));
            match self.expander.call_guarded(upgrade, element_type, Value::NIL) {
                Ok(kind) => return Ok(1 << self.expander.get(kind).to_fixnum()),
                Err(Failure::Condition(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        let ty = predicate.upper_bound();
        let kind = Kind::ALL[1..].iter().find(|&&kind| ty.is_subtype_of(&Type::element(kind)));
        Ok(1 << *kind.unwrap_or(&Kind::T) as u32)
    }

    fn dimension(&self, size: Value) -> Option<Option<i64>> {
        if size == self.expander.words.star { Some(None) } else { size.as_fixnum().filter(|&size| size >= 0).map(Some) }
    }

    fn dimensions(&self, dimensions: Value) -> Option<Vec<Option<i64>>> {
        if let Some(rank) = dimensions.as_fixnum() {
            return Some(vec![None; usize::try_from(rank).ok()?.min(HIGHEST_RANK + 1)]);
        }
        dimensions.proper_length()?;
        dimensions.items().map(|size| self.dimension(size)).collect()
    }
}
