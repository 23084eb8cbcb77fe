//! The types of the results of known functions, where they depend on the operands.

use funcl_abi::{Kind, slot};

use super::Operands;
use crate::middle::ast::{FloatFormat, Place, Primitive};
use crate::middle::types::{ALL_KINDS, Range, Type, class};

pub fn between(low: i128, high: i128) -> Type {
    Type::integers(Range::new(low, high))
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

pub fn floats(format: FloatFormat, negative_too: bool) -> Type {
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

pub fn arithmetic(&Operands { primitive, first: left, last: right, are_same }: &Operands) -> Type {
    if [left, right].into_iter().any(|it| it.meet(&Type::NUMBER) == Type::DOUBLE_COMPLEX) {
        return Type::DOUBLE_COMPLEX;
    }
    let is_narrow = |it: &Type| it.classes & (class::DOUBLE | class::DOUBLE_COMPLEX) == 0;
    if [left, right].into_iter().any(|it| it.meet(&Type::NUMBER) == Type::SINGLE_COMPLEX)
        && is_narrow(left)
        && is_narrow(right)
    {
        return Type::SINGLE_COMPLEX;
    }
    let is_square = are_same && primitive == Primitive::Multiply;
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

pub fn division(&Operands { primitive, first: left, last: right, .. }: &Operands) -> Type {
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

pub fn negation(operands: &Operands) -> Type {
    arithmetic(&Operands { primitive: Primitive::Multiply, last: &between(-1, -1), are_same: false, ..*operands })
}

pub fn bitwise(&Operands { primitive, first, last, .. }: &Operands) -> Type {
    let (left, right) = (first.integers, last.integers);
    Type::integers(match primitive {
        _ if left.is_empty() || right.is_empty() => Range::EMPTY,
        Primitive::Logand => left.masked(right),
        Primitive::Logior => left.bitwise(right, |left, right| left | right),
        Primitive::Logxor if right == Range::only(-1) => left.negated().plus(right),
        Primitive::Logxor => left.bitwise(right, |left, right| left ^ right),
        _ => left.shifted(right),
    })
}

pub fn conversion(operands: &Operands) -> Type {
    let format = if operands.primitive == Primitive::ToDouble { FloatFormat::Double } else { FloatFormat::Single };
    floats(format, may_be_negative(operands.first))
}

pub fn list_part(operands: &Operands) -> Type {
    if *operands.first == Type::NULL { Type::NULL } else { Type::ANY }
}

pub fn complex(operands: &Operands) -> Type {
    let formats = [(Type::DOUBLE, Type::DOUBLE_COMPLEX), (Type::SINGLE, Type::SINGLE_COMPLEX)];
    formats.into_iter().find(|(part, _)| operands.first.is_subtype_of(part)).map_or(Type::of(class::COMPLEX), |it| it.1)
}

pub fn code(&Operands { first, .. }: &Operands) -> Type {
    between(0, if first.classes & class::EXTENDED_CHAR == 0 { 127 } else { u32::from(char::MAX).into() })
}

pub fn character(operands: &Operands) -> Type {
    Type::of(if operands.first.integers.high < 128 { class::BASE_CHAR } else { class::CHARACTER })
}

pub fn kind(&Operands { first, .. }: &Operands) -> Type {
    match (first.vectors | first.simple_headers | first.complex_headers) & ALL_KINDS {
        0 => Type::EMPTY,
        mask => between(mask.trailing_zeros().into(), mask.ilog2().into()),
    }
}

pub fn rank(operands: &Operands) -> Type {
    operands.first.rank.map_or(between(0, 255), |rank| between(rank.into(), rank.into()))
}

/// An element of a vector, which need not be simple.
pub fn element(&Operands { first, .. }: &Operands) -> Type {
    match first.vectors | first.complex_headers {
        0 => Type::ANY,
        mask => element_type(mask),
    }
}

pub fn new_vector(operands: &Operands) -> Type {
    let possible = kinds(ALL_KINDS).filter(|&kind| operands.first.integers.contains(kind as i128));
    Type::vectors(possible.fold(0, |mask, kind| mask | 1 << kind as u32))
}

pub fn place(&Operands { primitive, first, .. }: &Operands) -> Type {
    let Primitive::Get(place) = primitive else { unreachable!("the row is that of a read") };
    match place {
        Place::Element { .. } => element_type(first.vectors),
        Place::ArrayData if first.complex_headers == 0 => Type::vectors(first.simple_headers),
        Place::ArrayDimension => Type::INDEX,
        Place::Fixed(_) if *first == Type::DOUBLE_COMPLEX => Type::DOUBLE,
        Place::Fixed(_) if *first == Type::SINGLE_COMPLEX => Type::SINGLE,
        Place::InstanceDouble => Type::DOUBLE,
        Place::InstanceLayout => Type::of(class::LAYOUT),
        Place::SymbolSlot(slot::symbol::HASH | slot::symbol::FLAGS) => Type::FIXNUM,
        Place::Word => Type::integers(Range::UNSIGNED_WORD),
        _ => Type::ANY,
    }
}

pub fn foreign(operands: &Operands) -> Type {
    let Primitive::Foreign(operation) = operands.primitive else { unreachable!("the row is a foreign one") };
    operation.result_type()
}
