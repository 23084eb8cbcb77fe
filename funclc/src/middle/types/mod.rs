//! The sets of objects that inference reasons about and that compiled code can test for.

mod arithmetic;
mod display;
mod specifier;

pub use arithmetic::Range;
use funcl_abi::{Element, Kind, immediate};

use crate::middle::ids::LiteralId;
use crate::middle::repr::Repr;

/// The disjoint classes of objects other than integers and arrays, as bits.
pub mod class {
    pub const NIL: u32 = 1 << 0;
    /// Any symbol but `NIL`.
    pub const SYMBOL: u32 = 1 << 1;
    pub const CONS: u32 = 1 << 2;
    pub const BASE_CHAR: u32 = 1 << 3;
    pub const EXTENDED_CHAR: u32 = 1 << 4;
    /// The floats that are below zero, and the rest. Only inference tells them apart; a test takes both or neither.
    pub const NEGATIVE_SINGLE: u32 = 1 << 5;
    pub const OTHER_SINGLE: u32 = 1 << 6;
    pub const NEGATIVE_DOUBLE: u32 = 1 << 7;
    pub const OTHER_DOUBLE: u32 = 1 << 8;
    pub const RATIO: u32 = 1 << 9;
    /// The complexes whose parts are singles, doubles and rationals.
    pub const SINGLE_COMPLEX: u32 = 1 << 20;
    pub const DOUBLE_COMPLEX: u32 = 1 << 19;
    pub const OTHER_COMPLEX: u32 = 1 << 10;
    pub const PLAIN_FUNCTION: u32 = 1 << 11;
    pub const FUNCALLABLE: u32 = 1 << 12;
    pub const PACKAGE: u32 = 1 << 13;
    pub const LAYOUT: u32 = 1 << 14;
    pub const INSTANCE: u32 = 1 << 15;
    pub const UNBOUND: u32 = 1 << 16;
    /// The marker of an argument that was not supplied.
    pub const MISSING: u32 = 1 << 18;
    /// What no type specifier names. It keeps a union of all that can be named from being every object.
    pub const OTHER: u32 = 1 << 17;

    pub const CHARACTER: u32 = BASE_CHAR | EXTENDED_CHAR;
    pub const SINGLE: u32 = NEGATIVE_SINGLE | OTHER_SINGLE;
    pub const DOUBLE: u32 = NEGATIVE_DOUBLE | OTHER_DOUBLE;
    pub const COMPLEX: u32 = SINGLE_COMPLEX | DOUBLE_COMPLEX | OTHER_COMPLEX;
    pub const FUNCTION: u32 = PLAIN_FUNCTION | FUNCALLABLE;
    pub const MARKERS: u32 = UNBOUND | MISSING;
    pub const ALL: u32 = (1 << 21) - 1;
}

/// A set of array kinds, with a bit for each.
pub const ALL_KINDS: u32 = (1 << Kind::ALL.len()) - 1;

/// Those of strings that have elements.
pub const CHARACTER_KINDS: u32 = 1 << Kind::BaseChar as u32 | 1 << Kind::Character as u32;
pub const STRING_KINDS: u32 = CHARACTER_KINDS | 1 << Kind::Nil as u32;

/// The layouts from a root structure down to one that includes it. The empty lineage stands for any instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lineage([u16; 8]);

impl Lineage {
    pub const ANY: Lineage = Lineage([0; 8]);

    /// `None` if it is too long or its literals are too many.
    pub fn new(layouts: &[LiteralId]) -> Option<Self> {
        let mut lineage = Lineage::ANY;
        for (depth, layout) in layouts.iter().enumerate() {
            *lineage.0.get_mut(depth)? = u16::try_from(layout.as_u32() + 1).ok()?;
        }
        Some(lineage)
    }

    /// The layout of the structure itself.
    pub fn layout(self) -> Option<LiteralId> {
        self.0.iter().rfind(|&&entry| entry != 0).map(|&entry| LiteralId::from_u32(u32::from(entry) - 1))
    }

    /// The same for a unit that numbers the layouts otherwise, if it can hold their numbers.
    pub fn renumbered(self, number: impl FnMut(LiteralId) -> LiteralId) -> Option<Lineage> {
        Lineage::new(&self.layouts().map(number).collect::<Vec<_>>())
    }

    /// How many structures it descends from.
    pub fn depth(self) -> usize {
        self.0.iter().skip(1).take_while(|&&entry| entry != 0).count()
    }

    fn common(self, other: Lineage) -> Lineage {
        let shared = self.0.iter().zip(other.0).take_while(|&(&mine, theirs)| mine == theirs).count();
        Lineage(std::array::from_fn(|depth| if depth < shared { self.0[depth] } else { 0 }))
    }

    fn descends_from(self, other: Lineage) -> bool {
        self.common(other) == other
    }
}

/// A union of independent parts. A part that is empty has its fields as in [`Type::EMPTY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub integers: Range,
    pub classes: u32,
    /// Which instances, if `classes` has any.
    pub lineage: Lineage,
    /// The kinds of simple vectors.
    pub vectors: u32,
    /// The kinds of array headers that are simple, whose rank is never 1, and of those that are not.
    pub simple_headers: u32,
    pub complex_headers: u32,
    /// The rank of those headers, if it is known.
    pub rank: Option<u8>,
}

impl Type {
    pub const EMPTY: Type = Type {
        integers: Range::EMPTY,
        classes: 0,
        lineage: Lineage::ANY,
        vectors: 0,
        simple_headers: 0,
        complex_headers: 0,
        rank: None,
    };
    pub const ANY: Type = Type {
        integers: Range::ALL,
        classes: class::ALL,
        vectors: ALL_KINDS,
        simple_headers: ALL_KINDS,
        complex_headers: ALL_KINDS,
        ..Type::EMPTY
    };
    pub const NULL: Type = Type::of(class::NIL);
    pub const CONS: Type = Type::of(class::CONS);
    pub const LIST: Type = Type::of(class::NIL | class::CONS);
    pub const SYMBOL: Type = Type::of(class::NIL | class::SYMBOL);
    pub const CHARACTER: Type = Type::of(class::CHARACTER);
    pub const SINGLE: Type = Type::of(class::SINGLE);
    pub const DOUBLE: Type = Type::of(class::DOUBLE);
    pub const SINGLE_COMPLEX: Type = Type::of(class::SINGLE_COMPLEX);
    pub const DOUBLE_COMPLEX: Type = Type::of(class::DOUBLE_COMPLEX);
    pub const FUNCTION: Type = Type::of(class::FUNCTION);
    pub const HEADERS: Type = Type { simple_headers: ALL_KINDS, complex_headers: ALL_KINDS, ..Type::EMPTY };
    pub const INTEGER: Type = Type::integers(Range::ALL);
    pub const FIXNUM: Type = Type::integers(Range::FIXNUM);
    pub const INDEX: Type = Type::integers(Range::INDEX);
    pub const RATIONAL: Type = Type { classes: class::RATIO, ..Type::INTEGER };
    pub const REAL: Type = Type { classes: class::RATIO | class::SINGLE | class::DOUBLE, ..Type::INTEGER };
    pub const NUMBER: Type = Type { classes: Type::REAL.classes | class::COMPLEX, ..Type::INTEGER };

    pub const fn of(classes: u32) -> Type {
        Type { classes, ..Type::EMPTY }
    }

    pub const fn integers(integers: Range) -> Type {
        Type { integers, ..Type::EMPTY }
    }

    pub const fn structure(lineage: Lineage) -> Type {
        Type { lineage, ..Type::of(class::INSTANCE) }
    }

    pub const fn vectors(kinds: u32) -> Type {
        Type { vectors: kinds, ..Type::EMPTY }
    }

    /// The arrays of those kinds and that rank: the simple ones, or all.
    pub fn arrays(kinds: u32, rank: Option<u8>, only_simple: bool) -> Type {
        Type {
            vectors: if rank.is_none_or(|rank| rank == 1) { kinds } else { 0 },
            simple_headers: kinds,
            complex_headers: if only_simple { 0 } else { kinds },
            rank,
            ..Type::EMPTY
        }
        .normalized()
    }

    /// The type of a `Constant::Immediate`.
    pub fn of_immediate(bits: u64) -> Type {
        Type::of(match bits & 0xFF {
            immediate::NIL => class::NIL,
            immediate::CHARACTER if bits >> 8 < 128 => class::BASE_CHAR,
            immediate::CHARACTER => class::EXTENDED_CHAR,
            immediate::SINGLE if f32::from_bits((bits >> 32) as u32) < 0.0 => class::NEGATIVE_SINGLE,
            immediate::SINGLE => class::OTHER_SINGLE,
            immediate::MISSING => class::MISSING,
            _ => class::UNBOUND,
        })
    }

    /// What a vector of that kind holds.
    pub fn element(kind: Kind) -> Type {
        match kind.element() {
            Element::Any => Type::ANY,
            Element::Nothing => Type::EMPTY,
            Element::BaseChar => Type::of(class::BASE_CHAR),
            Element::Character => Type::CHARACTER,
            Element::Unsigned(bits) => Type::integers(Range::unsigned(bits)),
            Element::Signed(bits) => Type::integers(Range::signed(bits)),
            Element::Single => Type::SINGLE,
            Element::Double => Type::DOUBLE,
            Element::SingleComplex => Type::SINGLE_COMPLEX,
            Element::DoubleComplex => Type::DOUBLE_COMPLEX,
        }
    }

    pub fn has_headers(&self) -> bool {
        self.simple_headers | self.complex_headers != 0
    }

    fn has_instances(&self) -> bool {
        self.classes & class::INSTANCE != 0
    }

    fn normalized(mut self) -> Type {
        if self.rank == Some(1) {
            self.simple_headers = 0;
        }
        if !self.has_headers() {
            self.rank = None;
        }
        if !self.has_instances() {
            self.lineage = Lineage::ANY;
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.classes | self.vectors == 0 && !self.has_headers() && self.integers.is_empty()
    }

    pub fn is_subtype_of(&self, other: &Type) -> bool {
        self.classes & !other.classes == 0
            && self.integers.is_within(other.integers)
            && (self.vectors & !other.vectors)
                | (self.simple_headers & !other.simple_headers)
                | (self.complex_headers & !other.complex_headers)
                == 0
            && (!self.has_headers() || other.rank.is_none() || other.rank == self.rank)
            && (!self.has_instances() || self.lineage.descends_from(other.lineage))
    }

    pub fn overlaps(&self, other: &Type) -> bool {
        !self.meet(other).is_empty()
    }

    /// The intersection, which is exact.
    pub fn meet(&self, other: &Type) -> Type {
        let mut result = Type {
            integers: self.integers.meet(other.integers),
            classes: self.classes & other.classes,
            lineage: self.lineage,
            vectors: self.vectors & other.vectors,
            simple_headers: self.simple_headers & other.simple_headers,
            complex_headers: self.complex_headers & other.complex_headers,
            rank: self.rank.or(other.rank),
        };
        if other.lineage.descends_from(self.lineage) {
            result.lineage = other.lineage;
        } else if !self.lineage.descends_from(other.lineage) {
            result.classes &= !class::INSTANCE;
        }
        if other.rank.is_some() && other.rank != result.rank {
            (result.simple_headers, result.complex_headers) = (0, 0);
        }
        result.normalized()
    }

    /// The least type that holds both.
    pub fn join(&self, other: &Type) -> Type {
        Type {
            integers: self.integers.join(other.integers),
            classes: self.classes | other.classes,
            lineage: match (self.has_instances(), other.has_instances()) {
                (true, true) => self.lineage.common(other.lineage),
                (true, false) => self.lineage,
                (false, _) => other.lineage,
            },
            vectors: self.vectors | other.vectors,
            simple_headers: self.simple_headers | other.simple_headers,
            complex_headers: self.complex_headers | other.complex_headers,
            rank: match (self.has_headers(), other.has_headers()) {
                (true, true) => self.rank.filter(|_| self.rank == other.rank),
                (true, false) => self.rank,
                (false, _) => other.rank,
            },
        }
    }

    /// The union, if the join holds nothing more.
    pub fn exact_join(&self, other: &Type) -> Option<Type> {
        let joined = self.join(other);
        joined.without(self).is_subtype_of(other).then_some(joined)
    }

    /// A type that holds at least what is in this one and not in `other`.
    pub fn without(&self, other: &Type) -> Type {
        let mut result = *self;
        result.integers = self.integers.without(other.integers);
        result.classes &= !other.classes | if self.lineage.descends_from(other.lineage) { 0 } else { class::INSTANCE };
        result.vectors &= !other.vectors;
        if other.rank.is_none() || other.rank == self.rank {
            result.simple_headers &= !other.simple_headers;
            result.complex_headers &= !other.complex_headers;
        }
        result.normalized()
    }

    /// The range of a type that holds only integers.
    pub fn as_range(&self) -> Option<Range> {
        (self.classes | self.vectors == 0 && !self.has_headers()).then_some(self.integers)
    }

    /// How a value of it is held without a box.
    pub fn best_repr(&self) -> Repr {
        match self.as_range() {
            Some(range) if !range.is_within(Range::FIXNUM) && range.fits_word() => Repr::Word,
            None if self.is_subtype_of(&Type::DOUBLE) => Repr::Double,
            None if self.is_subtype_of(&Type::SINGLE) => Repr::Single,
            _ => Repr::Tagged,
        }
    }

    /// Whether a value of it is held without a tag, or is an array of numbers.
    pub fn is_numeric(&self) -> bool {
        let numbers = Type {
            classes: class::SINGLE | class::DOUBLE | class::SINGLE_COMPLEX | class::DOUBLE_COMPLEX,
            ..Type::integers(Range::UNSIGNED_WORD.join(Range::SIGNED_WORD))
        };
        let is_raw = !self.is_empty() && self.is_subtype_of(&numbers) && !self.is_subtype_of(&Type::FIXNUM);
        let kinds = self.vectors | self.simple_headers;
        let element = Type { vectors: kinds, ..Type::EMPTY }.vector_kind().map(Type::element);
        is_raw || self.classes == 0 && element.is_some_and(|it| it.is_subtype_of(&numbers))
    }

    /// How the parts are held, if it has only complexes of one format of floats.
    pub fn complex_parts(&self) -> Option<Repr> {
        match *self {
            Type::SINGLE_COMPLEX => Some(Repr::Single),
            Type::DOUBLE_COMPLEX => Some(Repr::Double),
            _ => None,
        }
    }

    /// The kind of the simple vectors in it, if there is just one.
    pub fn vector_kind(&self) -> Option<Kind> {
        self.vectors.is_power_of_two().then(|| Kind::ALL[self.vectors.trailing_zeros() as usize])
    }
}
