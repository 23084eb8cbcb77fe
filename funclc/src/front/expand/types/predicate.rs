//! A type as a test of an object, with as much of it as possible in single `Is` nodes.

use funcl_abi::slot;
use funcl_rt::{Handle, Value};

use crate::front::expand::expander::Expander;
use crate::front::expand::nodes::{all, any, bind, branch, integer, not, primitive};
use crate::middle::ast::{Constant, Node, Place, Primitive, VariableId};
use crate::middle::types::{Range, Type, class};

/// How many of a union's types a further one is tried against, which bounds the time for a long `member` type.
const MERGE_CANDIDATES: usize = 8;

#[derive(Clone)]
pub enum Predicate {
    /// Exactly a type that compiled code can test.
    Exact(Type),
    /// The operands are tested in order, so one may rely on those before it.
    And(Vec<Predicate>),
    Or(Vec<Predicate>),
    Not(Box<Predicate>),
    /// It tests nothing, and records a type that the other operands of its `And` imply.
    Implied(Type),
    /// The primitive holds between the object and the constant.
    Relation(Primitive, Constant),
    /// A test of what a primitive makes of the object, and of an index if it takes one.
    Part(Primitive, Option<usize>, Box<Predicate>),
    /// A symbol's home is the keyword package.
    Keyword,
    Satisfies(Value),
    /// A test that other code may have made with another meaning, so that it bounds nothing.
    Unpinned(Box<Predicate>),
    /// The library tests that specifier.
    Opaque(Handle),
}

pub fn is_testable(range: Range) -> bool {
    let fits = |bound: i128| bound.abs() == Range::INFINITY || (-(1 << 63)..1 << 64).contains(&bound);
    fits(range.low) && fits(range.high)
}

fn exact_complement(ty: &Type) -> Option<Type> {
    Some(Type::ANY.without(ty)).filter(|complement| !complement.overlaps(ty) && is_testable(complement.integers))
}

impl Predicate {
    pub fn and(operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        let (mut ty, mut others) = (Type::ANY, Vec::new());
        let flatten = |operand| if let Predicate::And(inner) = operand { inner } else { vec![operand] };
        for operand in operands.into_iter().flat_map(flatten) {
            match operand {
                Predicate::Exact(other) => ty = ty.meet(&other),
                other => others.push(other),
            }
        }
        if others.is_empty() || ty.is_empty() {
            return Predicate::Exact(ty);
        }
        if ty != Type::ANY {
            others.insert(0, Predicate::Exact(ty));
        }
        Predicate::And(others)
    }

    pub fn or(operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        let (mut types, mut others) = (Vec::<Type>::new(), Vec::new());
        let flatten = |operand| if let Predicate::Or(inner) = operand { inner } else { vec![operand] };
        for operand in operands.into_iter().flat_map(flatten) {
            let Predicate::Exact(ty) = operand else {
                others.push(operand);
                continue;
            };
            let mut candidates = types.iter_mut().rev().take(MERGE_CANDIDATES);
            match candidates.find_map(|candidate| Some((candidate.exact_join(&ty)?, candidate))) {
                Some((joined, candidate)) => *candidate = joined,
                None => types.push(ty),
            }
        }
        let mut operands: Vec<_> = types.into_iter().map(Predicate::Exact).chain(others).collect();
        match operands.len() {
            0 => Predicate::Exact(Type::EMPTY),
            1 => operands.remove(0),
            _ => Predicate::Or(operands),
        }
    }

    pub fn negated(self) -> Predicate {
        if let Predicate::Exact(ty) = &self
            && let Some(complement) = exact_complement(ty)
        {
            return Predicate::Exact(complement);
        }
        Predicate::Not(Box::new(self))
    }

    pub fn part(reader: Primitive, index: Option<usize>, predicate: Predicate) -> Predicate {
        match predicate {
            Predicate::Exact(ty) if ty == Type::ANY || ty.is_empty() => predicate,
            _ => Predicate::Part(reader, index, Box::new(predicate)),
        }
    }

    /// Whether it plainly holds of every object of the type.
    pub fn covers(&self, ty: &Type) -> bool {
        match self {
            Predicate::Exact(exact) => ty.is_subtype_of(exact),
            Predicate::Or(operands) => operands.iter().any(|operand| operand.covers(ty)),
            _ => false,
        }
    }

    pub fn upper_bound(&self) -> Type {
        match self {
            Predicate::Exact(ty) | Predicate::Implied(ty) => *ty,
            Predicate::And(operands) => operands.iter().fold(Type::ANY, |ty, operand| ty.meet(&operand.upper_bound())),
            Predicate::Or(operands) => operands.iter().fold(Type::EMPTY, |ty, operand| ty.join(&operand.upper_bound())),
            Predicate::Not(operand) => match &**operand {
                Predicate::Exact(ty) => Type::ANY.without(ty),
                _ => Type::ANY,
            },
            _ => Type::ANY,
        }
    }
}

/// A test for an exact type. One that is defined by what it leaves out is cheaper to test that way.
pub fn is(ty: Type, object: Node) -> Node {
    match exact_complement(&ty).filter(|_| ty.classes & class::OTHER != 0) {
        Some(complement) => not(Node::Is(complement, Box::new(object))),
        None => Node::Is(ty, Box::new(object)),
    }
}

impl Expander<'_> {
    /// Code that gives `T` or `NIL`.
    pub(super) fn test(&mut self, predicate: &Predicate, object: VariableId) -> Node {
        let value = Node::Local(object);
        match *predicate {
            Predicate::Exact(ty) => is(ty, value),
            Predicate::And(ref operands) => {
                let tested = operands.iter().filter(|operand| !matches!(operand, Predicate::Implied(_)));
                all(tested.map(|operand| self.test(operand, object)).collect())
            }
            Predicate::Or(ref operands) => any(operands.iter().map(|operand| self.test(operand, object)).collect()),
            Predicate::Not(ref operand) => not(self.test(operand, object)),
            Predicate::Unpinned(ref operand) => self.test(operand, object),
            Predicate::Implied(_) => Node::TRUE,
            Predicate::Relation(relation, constant) => primitive(relation, [value, Node::Constant(constant)]),
            Predicate::Part(reader, index, ref predicate) => {
                let operands = [value].into_iter().chain(index.map(|index| integer(index as i128))).collect();
                let part = self.temporary();
                bind(vec![(part, Node::Primitive(reader, operands))], self.test(predicate, part))
            }
            Predicate::Keyword => {
                let home = |symbol| primitive(Primitive::Get(Place::SymbolSlot(slot::symbol::PACKAGE)), [symbol]);
                primitive(Primitive::Eq, [home(value), home(self.quoted(self.words.allow_other_keys))])
            }
            Predicate::Satisfies(function) => branch(self.library_call(function, vec![value]), Node::TRUE, Node::NIL),
            Predicate::Opaque(specifier) => {
                let specifier = self.get(specifier);
                let names_class = specifier.is_symbol()
                    && self.is_library_symbol(specifier)
                    && self.fact(specifier, self.words.class_key).is_some();
                let function = if names_class { self.words.library_class_typep } else { self.words.typep };
                let specifier = self.quoted(specifier);
                branch(self.library_call(function, vec![value, specifier]), Node::TRUE, Node::NIL)
            }
        }
    }
}
