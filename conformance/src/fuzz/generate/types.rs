//! The types that the generator keeps true, whether or not a program declares them.

use std::fmt;
use std::rc::Rc;

use crate::fuzz::choices::Choices;

/// The widths at which the representation of an integer changes, or an array's.
const WIDTHS: [u32; 16] = [8, 62, 63, 64, 64, 63, 61, 65, 1, 4, 7, 16, 31, 32, 33, 90];

#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// All integers, of any size.
    pub const ALL: Range = Range { low: i128::MIN, high: i128::MAX };
    pub const FIXNUM: Range = Range::signed(63);

    pub const fn signed(bits: u32) -> Range {
        Range { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 }
    }

    pub const fn unsigned(bits: u32) -> Range {
        Range { low: 0, high: (1 << bits) - 1 }
    }

    pub fn any(choices: &mut Choices) -> Range {
        match choices.below(8) {
            0 | 1 => Range::FIXNUM,
            2 | 3 => Range::unsigned(choices.pick(&WIDTHS)),
            4 | 5 => Range::signed(choices.pick(&WIDTHS)),
            _ => {
                let (one, other) = (edge(choices), edge(choices));
                Range { low: one.min(other), high: one.max(other) }
            }
        }
    }

    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The results of an operation that has its extremes at the corners.
    pub fn combine(self, other: Range, operation: fn(i128, i128) -> Option<i128>) -> Range {
        let corners = [self.low, self.high].map(|left| [other.low, other.high].map(|right| operation(left, right)));
        match corners.into_iter().flatten().collect::<Option<Vec<_>>>() {
            Some(mut corners) if self != Range::ALL && other != Range::ALL => {
                corners.sort_unstable();
                let range = Range { low: corners[0], high: corners[3] };
                if Range::signed(120).contains(range) { range } else { Range::ALL }
            }
            _ => Range::ALL,
        }
    }

    /// A member, most often one at an end or at the edge of a representation.
    pub fn member(self, choices: &mut Choices) -> i128 {
        let candidate = match choices.below(8) {
            0..=2 => edge(choices),
            3 if self != Range::ALL => self.low + choices.below(2) as i128,
            4 if self != Range::ALL => self.high - choices.below(2) as i128,
            5 => i128::from(choices.bits().cast_signed()) << 8 >> choices.below(64),
            _ => choices.below(20) as i128 - 5,
        };
        if self == Range::ALL { candidate } else { self.low + (candidate - self.low).rem_euclid(self.count()) }
    }

    pub fn count(self) -> i128 {
        self.high - self.low + 1
    }
}

fn edge(choices: &mut Choices) -> i128 {
    let power = match choices.below(4) {
        0 => return choices.pick(&[0, 1, -1, 2, -2, 3, 10, 100]),
        1 => choices.below(70) as u32,
        _ => choices.pick(&WIDTHS),
    };
    choices.pick(&[1, -1]) * (1 << power) + choices.pick(&[0, -1, 1])
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(Range),
    Single,
    Double,
    Real,
    /// `t` or `nil`.
    Boolean,
    Character,
    /// A list of integers.
    List,
    /// Any of the above.
    Object,
    Array(Rc<Array>),
    /// The structure of the prelude.
    Record,
    /// A function of these required parameters, with this result.
    Function(Rc<[Type]>, Rc<Type>),
    /// Exactly these values.
    Values(Rc<[Type]>),
    /// Anything, for a form whose values are dropped.
    Effect,
}

#[derive(PartialEq)]
pub struct Array {
    pub element: Type,
    pub dimensions: &'static [i128],
    pub is_simple: bool,
}

impl Type {
    pub const INTEGER: Type = Type::Integer(Range::ALL);

    pub fn between(low: i128, high: i128) -> Type {
        Type::Integer(Range { low, high })
    }

    pub fn includes(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Integer(range), Type::Integer(other)) => range.contains(*other),
            (Type::Real, Type::Integer(_) | Type::Single | Type::Double) | (Type::Effect, _) => true,
            (Type::Object, Type::Boolean | Type::Character | Type::List) => true,
            (Type::Object, _) if Type::Real.includes(other) => true,
            _ => self == other,
        }
    }

    /// A literal of the type, or a form that makes a fresh object from literals.
    pub fn constant(&self, choices: &mut Choices) -> String {
        let several = |types: &[Type], choices: &mut Choices| {
            types.iter().map(|ty| ty.constant(choices)).collect::<Vec<_>>().join(" ")
        };
        match self {
            Type::Integer(range) => range.member(choices).to_string(),
            Type::Single => float(choices, &["1e20", "1e-20", "16777216.0", "2147483648.0"]).replace('e', "f"),
            Type::Double => {
                let unusual = ["1e150", "1e-150", "1e77", "1e-77", "9007199254740992.0", "4503599627370497.0"];
                float(choices, &unusual).replace('e', "d")
            }
            Type::Real if choices.percent(20) => format!("{}/{}", edge(choices), choices.pick(&[2, 3, 1024])),
            Type::Real => choices.pick(&[Type::INTEGER, Type::Single, Type::Double]).constant(choices),
            Type::Boolean | Type::Effect => choices.pick(&["nil", "t"]).into(),
            Type::Character => choices.pick(&[r"#\a", r"#\Z", r"#\7", r"#\Space", r"#\λ", r"#\é"]).into(),
            Type::List => format!("(list {})", several(&vec![Type::INTEGER; choices.below(4)], choices)),
            Type::Object => choices.pick(&[Type::Real, Type::Boolean, Type::Character, Type::List]).constant(choices),
            Type::Array(array) => {
                let element = array.element.constant(choices);
                array.make(&element, choices)
            }
            Type::Record => format!("(make-record {})", several(&SLOTS.map(|(_, ty)| ty), choices)),
            Type::Function(_, result) => {
                format!("(lambda (&rest all) (declare (ignore all)) {})", result.constant(choices))
            }
            Type::Values(types) => format!("(values {})", several(types, choices)),
        }
    }
}

/// The accessors of the prelude's structure, in the constructor's order.
pub const SLOTS: [(&str, Type); 5] = [
    ("record-count", Type::Integer(Range::FIXNUM)),
    ("record-word", Type::Integer(Range::unsigned(64))),
    ("record-ratio", Type::Single),
    ("record-weight", Type::Double),
    ("record-content", Type::Object),
];

fn float(choices: &mut Choices, unusual: &[&str]) -> String {
    let common =
        ["1.0", "0.0", "0.5", "2.0", "2.5", "0.1", "3.0", "1234.75", "4.611686018427388e18", "9.223372036854776e18"];
    let digits = if choices.percent(15) { choices.pick(unusual) } else { choices.pick(&common) };
    format!("{}{digits}{}", choices.pick(&["", "", "-"]), if digits.contains('e') { "" } else { "e0" })
}

impl Array {
    pub fn any(choices: &mut Choices) -> Array {
        let element = match choices.below(8) {
            0 => Type::Object,
            1 | 2 => Type::Double,
            3 => choices.pick(&[Type::Single, Type::Character]),
            _ => Type::Integer(Range::any(choices)),
        };
        let dimensions = choices.pick::<&[i128]>(&[&[3], &[3], &[1], &[4], &[11], &[2, 3], &[37]]);
        Array { element, dimensions, is_simple: !choices.percent(15) }
    }

    pub fn make(&self, element: &str, choices: &mut Choices) -> String {
        let (ty, dimensions) = (&self.element, self.dimension_list());
        let contents = format!(":element-type '{ty} :initial-element {element}");
        if self.is_simple {
            format!("(make-array '{dimensions} {contents})")
        } else if choices.percent(50) {
            let target = format!("(make-array 50 {contents})");
            format!("(make-array '{dimensions} :element-type '{ty} :displaced-to {target} :displaced-index-offset 5)")
        } else {
            format!("(make-array '{dimensions} {contents} :adjustable t)")
        }
    }

    pub fn dimension_list(&self) -> String {
        format!("({})", self.dimensions.iter().map(i128::to_string).collect::<Vec<_>>().join(" "))
    }
}

/// The type specifier. An array's leaves its dimensions open.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Integer(Range::ALL) => write!(out, "integer"),
            Type::Integer(Range::FIXNUM) => write!(out, "fixnum"),
            Type::Integer(Range { low, high }) => write!(out, "(integer {low} {high})"),
            Type::Single => write!(out, "single-float"),
            Type::Double => write!(out, "double-float"),
            Type::Real => write!(out, "real"),
            Type::Boolean => write!(out, "boolean"),
            Type::Character => write!(out, "character"),
            Type::List => write!(out, "list"),
            Type::Object | Type::Effect => write!(out, "t"),
            Type::Array(array) => {
                let head = if array.is_simple { "simple-array" } else { "array" };
                write!(out, "({head} {} {})", array.element, array.dimensions.len())
            }
            Type::Record => write!(out, "record"),
            Type::Function(..) => write!(out, "function"),
            Type::Values(types) => {
                write!(out, "(values")?;
                types.iter().try_for_each(|ty| write!(out, " {ty}"))?;
                write!(out, " &optional)")
            }
        }
    }
}
