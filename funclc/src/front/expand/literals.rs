//! The constants of a unit. Literals are numbered in the order of their first use.

use cranelift_entity::PrimaryMap;
use funcl_abi::{Kind, ObjectType};
use funcl_rt::{Handle, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::LiteralSource;
use super::expander::Expander;
use super::scope::FunctionName;
use crate::middle::ast::{Constant, FloatFormat, Literal, LiteralId, LiteralKind, Node};
use crate::middle::types::{Range, Type, class};

#[derive(Default)]
pub struct Literals {
    pub table: PrimaryMap<LiteralId, Literal>,
    pub sources: PrimaryMap<LiteralId, LiteralSource>,
    pub widest_float: Option<FloatFormat>,
    records: FxHashMap<FunctionName, LiteralId>,
    layouts: FxHashMap<(Value, i64), LiteralId>,
    /// Objects that can move, by their [`digest`].
    objects: FxHashMap<u64, SmallVec<[(Handle, LiteralId); 1]>>,
}

impl Literals {
    fn add(&mut self, kind: LiteralKind, ty: Type, source: LiteralSource) -> LiteralId {
        self.sources.push(source);
        self.table.push(Literal::new(kind, ty))
    }
}

/// A hash of the start of an object, which moving it does not change.
fn digest(value: Value, depth: u32) -> u64 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(5) ^ word).wrapping_mul(0x517C_C1B7_2722_0A95);
    if !value.is_pointer() || value.is_symbol() {
        value.bits()
    } else if depth == 0 {
        0
    } else if value.is_cons() {
        value.items().take(4).map(|item| digest(item, depth - 1)).fold(1, mix)
    } else if value.is(ObjectType::Bignum) || value.as_vector().is_some_and(|vector| vector.kind() != Kind::T) {
        value.words().take(18).fold(0, mix)
    } else {
        value.header() & 0xFF
    }
}

/// A type that holds the object, and also the object that loading a compiled file makes of it.
pub fn type_of(value: Value) -> Type {
    if let Some(number) = value.as_i128() {
        return Type::integers(Range::only(number));
    }
    if let Some(number) = value.as_double() {
        return Type::of(if number < 0.0 { class::NEGATIVE_DOUBLE } else { class::OTHER_DOUBLE });
    }
    if let Some(negative) = value.is_negative_bignum() {
        return Type::integers(Range::only(if negative { -Range::INFINITY } else { Range::INFINITY }));
    }
    match value.object_type() {
        None if value.is_cons() => Type::CONS,
        None => Type::of_immediate(value.bits()),
        Some(ObjectType::Symbol) => Type::of(class::SYMBOL),
        Some(ObjectType::Ratio) => Type::of(class::RATIO),
        Some(ObjectType::Complex) => match value.slot(funcl_abi::slot::complex::REAL) {
            real if real.as_double().is_some() => Type::DOUBLE_COMPLEX,
            real if real.as_single().is_some() => Type::SINGLE_COMPLEX,
            _ => Type::of(class::COMPLEX),
        },
        Some(ObjectType::Package) => Type::of(class::PACKAGE),
        Some(ObjectType::Vector) => Type::vectors(1 << value.to_vector().kind() as u32),
        Some(ObjectType::ArrayHeader) => {
            let [_, kind, rank, simple, ..] = value.header().to_le_bytes();
            Type::arrays(1 << kind, Some(rank), simple == 1)
        }
        Some(_) => Type::ANY,
    }
}

impl Expander<'_> {
    pub fn constant(&mut self, value: Value) -> Constant {
        if let Some(number) = value.as_i128().filter(|number| number.abs() < Range::LARGEST_BOUND) {
            Constant::Integer(number)
        } else if let Some(number) = value.as_double() {
            self.literals.widest_float = Some(FloatFormat::Double);
            Constant::Double(number.to_bits())
        } else if !value.is_pointer() {
            self.literals.widest_float = self.literals.widest_float.max(value.as_single().map(|_| FloatFormat::Single));
            Constant::Immediate(value.bits())
        } else if value == self.words.t {
            Constant::True
        } else if value.is_symbol() {
            Constant::Literal(self.symbol_literal(value))
        } else {
            Constant::Literal(self.object_literal(value))
        }
    }

    pub fn quoted(&mut self, value: Value) -> Node {
        Node::Constant(self.constant(value))
    }

    /// The object that a constant stands for, if it is a symbol or a literal object.
    pub fn constant_object(&self, constant: Constant) -> Option<Value> {
        match constant {
            Constant::NIL => Some(Value::NIL),
            Constant::True => Some(self.words.t),
            Constant::Literal(literal) => match self.literals.sources[literal] {
                LiteralSource::Object(object) => Some(self.get(object)),
                _ => None,
            },
            _ => None,
        }
    }

    fn object_literal(&mut self, value: Value) -> LiteralId {
        let key = digest(value, 3);
        let mut candidates = self.literals.objects.get(&key).into_iter().flatten();
        if let Some(&(_, literal)) = candidates.find(|&&(object, _)| self.thread.get(object) == value) {
            return literal;
        }
        let object = self.root(value);
        let literal = self.literals.add(LiteralKind::Object, type_of(value), LiteralSource::Object(object));
        self.literals.objects.entry(key).or_default().push((object, literal));
        literal
    }

    pub fn symbol_literal(&mut self, symbol: Value) -> LiteralId {
        self.record_literal(FunctionName::plain(symbol))
    }

    pub fn record_literal(&mut self, name: FunctionName) -> LiteralId {
        if let Some(&literal) = self.literals.records.get(&name) {
            return literal;
        }
        let symbol = self.root(name.symbol);
        let (ty, source) = match name.setf {
            true => (Type::of(class::SYMBOL), LiteralSource::SetfRecord(symbol)),
            false => (type_of(name.symbol), LiteralSource::Object(symbol)),
        };
        let literal = self.literals.add(LiteralKind::Symbol, ty, source);
        self.literals.table[literal].is_definable = !self.is_library_symbol(name.symbol);
        self.literals.records.insert(name, literal);
        literal
    }

    /// The name that [`Self::record_literal`] made the literal from.
    pub fn literal_name(&self, literal: LiteralId) -> Option<FunctionName> {
        match self.literals.sources[literal] {
            LiteralSource::Object(object) => Some(self.get(object)).filter(|x| x.is_symbol()).map(FunctionName::plain),
            LiteralSource::SetfRecord(symbol) => Some(FunctionName { symbol: self.get(symbol), setf: true }),
            LiteralSource::Layout { .. } | LiteralSource::LoadTimeValue(_) => None,
        }
    }

    pub fn layout_literal(&mut self, name: Value, fingerprint: i64) -> LiteralId {
        if let Some(&literal) = self.literals.layouts.get(&(name, fingerprint)) {
            return literal;
        }
        let source = LiteralSource::Layout { name: self.root(name), fingerprint };
        let literal = self.literals.add(LiteralKind::Layout, Type::of(class::LAYOUT), source);
        self.literals.layouts.insert((name, fingerprint), literal);
        literal
    }

    pub fn load_time_literal(&mut self, form: Handle) -> LiteralId {
        self.literals.add(LiteralKind::Object, Type::ANY, LiteralSource::LoadTimeValue(form))
    }
}
