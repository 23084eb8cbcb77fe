//! The type of each operation's result.

use funcl_rt::layout::{Kind, slot};
use funcl_rt::machine::math::MathFunction;
use funcl_rt::machine::thread::BUFFER_WORDS;

use super::Facts;
use crate::middle::ast::{Constant, FloatFormat, FloatOperation, Place, Primitive, Unit};
use crate::middle::ir::{Function, Object, Op, ValueId};
use crate::middle::routines::Routine;
use crate::middle::types::{ALL_KINDS, Lineage, Range, Type, class};

pub fn constant_type(unit: &Unit, constant: Constant) -> Type {
    match constant {
        Constant::Immediate(bits) => Type::of_immediate(bits),
        Constant::True => Type::of(class::SYMBOL),
        Constant::Integer(number) => Type::integers(Range::only(number)),
        Constant::Double(bits) if f64::from_bits(bits) < 0.0 => Type::of(class::NEGATIVE_DOUBLE),
        Constant::Double(_) => Type::of(class::OTHER_DOUBLE),
        Constant::Literal(literal) => unit.literals[literal].ty,
    }
}

fn between(low: i128, high: i128) -> Type {
    Type::integers(Range::new(low, high))
}

pub fn result_type(facts: &Facts, function: &Function, value: ValueId) -> Type {
    let inst = &function.values[value];
    match inst.op {
        Op::Primitive(Primitive::Foreign(operation)) => operation.result_type(),
        Op::Primitive(Primitive::Vector) => Type::vectors(1 << Kind::T as u32),
        Op::Primitive(Primitive::ThreadFixnum(_)) => Type::FIXNUM,
        Op::Primitive(primitive) => primitive_type(facts, function, primitive, &inst.args),
        Op::ArgumentCount | Op::ValueCount | Op::Spread(_) => between(0, BUFFER_WORDS as i128),
        Op::Listify(start) if facts.ty(inst.args[0]).integers.high <= start.into() => Type::NULL,
        Op::Listify(_) => Type::LIST,
        Op::BufferOr(index, default) if facts.ty(inst.args[0]).integers.high <= index.into() => {
            Type::of_immediate(default)
        }
        Op::GlobalFunction(_) | Op::Closure | Op::Allocate(Object::Closure(_)) => Type::FUNCTION,
        Op::NewExitTag | Op::TakeUnwindTarget => Type::FIXNUM,
        _ => Type::ANY,
    }
}

fn kinds(mask: u32) -> impl Iterator<Item = Kind> {
    Kind::ALL.into_iter().filter(move |&kind| mask >> kind as u32 & 1 == 1)
}

/// What arrays of these kinds hold.
fn element_type(mask: u32) -> Type {
    if mask & 1 << Kind::Nil as u32 != 0 {
        return Type::ANY;
    }
    kinds(mask).fold(Type::EMPTY, |all, kind| all.join(&Type::element(kind)))
}

fn routine_type(routine: Routine, first: &Type) -> Type {
    match routine {
        Routine::VectorRef | Routine::ArrayRef if first.vectors | first.complex_headers != 0 => {
            element_type(first.vectors | first.complex_headers)
        }
        Routine::StringRef => Type::CHARACTER,
        Routine::SequenceLength => Type::INDEX,
        Routine::MakeVector => {
            let possible = kinds(ALL_KINDS).filter(|&kind| first.integers.contains(kind as i128));
            Type::vectors(possible.fold(0, |mask, kind| mask | 1 << kind as u32))
        }
        _ => Type::ANY,
    }
}

fn primitive_type(facts: &Facts, function: &Function, primitive: Primitive, args: &[ValueId]) -> Type {
    use Primitive::*;
    let first = facts.ty(args[0]);
    match primitive {
        Get(Place::Element { .. }) => element_type(first.vectors),
        Routine(routine) => routine_type(routine, first),
        Get(Place::ArrayData) if first.complex_headers == 0 => Type::vectors(first.simple_headers),
        Get(Place::ArrayDimension) | VectorLength => Type::INDEX,
        Get(Place::Fixed(_)) if *first == Type::DOUBLE_COMPLEX => Type::DOUBLE,
        Get(Place::InstanceDouble) => Type::DOUBLE,
        Get(Place::InstanceLayout) => Type::of(class::LAYOUT),
        Get(Place::SymbolSlot(slot::symbol::HASH | slot::symbol::FLAGS)) => Type::FIXNUM,
        ListCar { .. } | ListCdr { .. } if *first == Type::NULL => Type::NULL,
        Cons | ListStar => Type::CONS,
        MakeInstance(_) => Type::structure(Lineage::ANY),
        MakeRatio => Type::of(class::RATIO),
        MakeComplex if first.is_subtype_of(&Type::DOUBLE) => Type::DOUBLE_COMPLEX,
        MakeComplex => Type::of(class::COMPLEX),
        Add | Subtract | Multiply | Divide => arithmetic(primitive, first, facts.ty(args[1]), args[0] == args[1]),
        Negate => arithmetic(Multiply, first, &between(-1, -1), false),
        Mod | Rem | TruncateQuotient | FloorQuotient => division(primitive, first, facts.ty(args[1])),
        Logand | Logior | Logxor | Ash => {
            let (left, right) = (first.integers, facts.ty(args[1]).integers);
            Type::integers(match primitive {
                _ if left.is_empty() || right.is_empty() => Range::EMPTY,
                Logand => left.masked(right),
                Logior => left.bitwise(right, |left, right| left | right),
                Logxor if right == Range::only(-1) => left.negated().plus(right),
                Logxor => left.bitwise(right, |left, right| left ^ right),
                _ => left.shifted(right),
            })
        }
        ToDouble => floats(FloatFormat::Double, may_be_negative(first)),
        ToSingle => floats(FloatFormat::Single, may_be_negative(first)),
        Float(format, FloatOperation::Sqrt | FloatOperation::Abs) => floats(format, false),
        Float(format, FloatOperation::Math(MathFunction::Exponential)) => floats(format, false),
        Float(format, FloatOperation::FromBits | FloatOperation::Math(_)) => floats(format, true),
        Float(FloatFormat::Single, FloatOperation::Bits) => Type::integers(Range::signed(32)),
        Float(..) => Type::integers(Range::SIGNED_WORD),
        MultiplyHigh => Type::integers(Range::UNSIGNED_WORD),
        WordLength => between(0, 64),
        TrailingZeros => between(0, 63),
        CharCode => match function.op(args[0]) {
            Op::Constant(Constant::Immediate(bits)) => between((bits >> 8).into(), (bits >> 8).into()),
            _ => between(0, if first.classes & class::EXTENDED_CHAR == 0 { 127 } else { u32::from(char::MAX).into() }),
        },
        CodeChar => Type::of(if first.integers.high < 128 { class::BASE_CHAR } else { class::CHARACTER }),
        ArrayKind => match (first.vectors | first.simple_headers | first.complex_headers) & ALL_KINDS {
            0 => Type::EMPTY,
            mask => between(mask.trailing_zeros().into(), mask.ilog2().into()),
        },
        ArrayRank => first.rank.map_or(between(0, 255), |rank| between(rank.into(), rank.into())),
        InstanceLength => Type::integers(Range::unsigned(12)),
        Address => Type::integers(Range::unsigned(62)),
        _ => Type::ANY,
    }
}

fn floats(format: FloatFormat, negative_too: bool) -> Type {
    Type::of(match (format, negative_too) {
        (FloatFormat::Single, true) => class::SINGLE,
        (FloatFormat::Single, false) => class::OTHER_SINGLE,
        (FloatFormat::Double, true) => class::DOUBLE,
        (FloatFormat::Double, false) => class::OTHER_DOUBLE,
    })
}

fn may_be_negative(ty: &Type) -> bool {
    ty.integers.low < 0 || ty.classes & (class::NEGATIVE_SINGLE | class::NEGATIVE_DOUBLE | class::RATIO) != 0
}

/// The floats that can come of two reals.
fn contagion(left: &Type, right: &Type, negative_too: bool) -> Type {
    let narrow = Type { classes: class::RATIO | class::SINGLE, ..Type::INTEGER };
    let meets = |one: Type, other: Type| {
        left.overlaps(&one) && right.overlaps(&other) || right.overlaps(&one) && left.overlaps(&other)
    };
    let part = |format, occurs: bool| if occurs { floats(format, negative_too) } else { Type::EMPTY };
    part(FloatFormat::Double, meets(Type::DOUBLE, Type::REAL))
        .join(&part(FloatFormat::Single, meets(Type::SINGLE, narrow)))
}

fn arithmetic(primitive: Primitive, left: &Type, right: &Type, is_same: bool) -> Type {
    if [left, right].into_iter().any(|it| it.meet(&Type::NUMBER) == Type::DOUBLE_COMPLEX) {
        return Type::DOUBLE_COMPLEX;
    }
    let is_square = is_same && primitive == Primitive::Multiply;
    let negative_too =
        primitive == Primitive::Subtract || !is_square && (may_be_negative(left) || may_be_negative(right));
    let either = left.classes | right.classes;
    let exact = Type { classes: class::RATIO | class::OTHER_COMPLEX, ..Type::INTEGER };
    let rationals = if either & class::COMPLEX != 0 {
        let may_be_exact = left.overlaps(&exact) && right.overlaps(&exact);
        Type::of(class::COMPLEX).join(if may_be_exact { &Type::RATIONAL } else { &Type::EMPTY })
    } else if !left.overlaps(&Type::RATIONAL) || !right.overlaps(&Type::RATIONAL) {
        Type::EMPTY
    } else if either & class::RATIO != 0 || primitive == Primitive::Divide {
        Type::RATIONAL
    } else {
        Type::integers(match primitive {
            Primitive::Add => left.integers.plus(right.integers),
            Primitive::Subtract => left.integers.plus(right.integers.negated()),
            _ => left.integers.times(right.integers).meet(if is_square { Range::NATURAL } else { Range::ALL }),
        })
    };
    rationals.join(&contagion(left, right, negative_too))
}

fn division(primitive: Primitive, left: &Type, right: &Type) -> Type {
    let floor = matches!(primitive, Primitive::Mod | Primitive::FloorQuotient);
    let others = (left.classes | right.classes) & Type::REAL.classes;
    let has_integers = !left.integers.is_empty() && !right.integers.is_empty();
    if matches!(primitive, Primitive::TruncateQuotient | Primitive::FloorQuotient) {
        return match others {
            0 if has_integers => Type::integers(left.integers.quotient(right.integers, floor)),
            _ => Type::INTEGER,
        };
    }
    let rationals = match others & class::RATIO {
        0 if has_integers => Type::integers(left.integers.remainder(right.integers, floor)),
        0 => Type::EMPTY,
        _ => Type::RATIONAL,
    };
    rationals.join(&contagion(left, right, true))
}
