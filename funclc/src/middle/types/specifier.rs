//! Types as Lisp writes them, for diagnostics. A specifier may hold more than its type.

use funcl_abi::Kind;

use super::{ALL_KINDS, Range, STRING_KINDS, Type, class};
use crate::middle::ids::LiteralId;

/// Each takes its classes away from those after it.
const CLASSES: [(u32, &str); 16] = [
    (class::NIL | class::CONS, "LIST"),
    (class::NIL, "NULL"),
    (class::CONS, "CONS"),
    (class::SYMBOL, "SYMBOL"),
    (class::CHARACTER, "CHARACTER"),
    (class::SINGLE | class::DOUBLE, "FLOAT"),
    (class::SINGLE, "SINGLE-FLOAT"),
    (class::DOUBLE, "DOUBLE-FLOAT"),
    (class::RATIO, "RATIO"),
    (class::COMPLEX, "COMPLEX"),
    (class::OTHER_COMPLEX, "COMPLEX"),
    (class::SINGLE_COMPLEX, "(COMPLEX SINGLE-FLOAT)"),
    (class::DOUBLE_COMPLEX, "(COMPLEX DOUBLE-FLOAT)"),
    (class::FUNCTION, "FUNCTION"),
    (class::PACKAGE, "PACKAGE"),
    (class::BASE_CHAR, "BASE-CHAR"),
];

fn integer_specifier(range: Range) -> String {
    let bound = |bound: i128| if bound.abs() == Range::INFINITY { "*".into() } else { bound.to_string() };
    match range {
        Range::ALL => "INTEGER".into(),
        Range::FIXNUM => "FIXNUM".into(),
        Range { low, high } => format!("(INTEGER {} {})", bound(low), bound(high)),
    }
}

impl Type {
    /// `structures` has the names of layouts.
    pub fn specifier(&self, structures: &[(LiteralId, String)]) -> String {
        let named =
            [(Type::NUMBER, "NUMBER"), (Type::REAL, "REAL"), (Type::RATIONAL, "RATIONAL"), (Type::SYMBOL, "SYMBOL")];
        let (mut parts, mut rest) = (Vec::new(), *self);
        if let Some((ty, name)) = named.iter().find(|(ty, _)| ty.is_subtype_of(self)) {
            parts.push(name.to_string());
            rest = rest.without(ty);
        }
        if !rest.integers.is_empty() {
            parts.push(integer_specifier(rest.integers));
        }
        // No specifier tells the signs of floats apart, or names the extended characters alone.
        for whole in [class::SINGLE, class::DOUBLE] {
            rest.classes |= if rest.classes & whole == 0 { 0 } else { whole };
        }
        rest.classes |= if rest.classes & class::EXTENDED_CHAR == 0 { 0 } else { class::CHARACTER };
        rest.classes |= if rest.classes & class::FUNCTION == 0 { 0 } else { class::FUNCTION };
        for (classes, name) in CLASSES {
            if rest.classes & classes == classes {
                parts.push(name.into());
                rest.classes &= !classes;
            }
        }
        if rest.has_instances() {
            let name = structures.iter().find(|(layout, _)| Some(*layout) == rest.lineage.layout());
            parts.push(name.map_or("STRUCTURE-OBJECT".into(), |(_, name)| name.clone()));
        }
        parts.extend(rest.array_specifier(structures));
        if let [only] = &parts[..] { only.clone() } else { format!("(OR {})", parts.join(" ")) }
    }

    fn array_specifier(&self, structures: &[(LiteralId, String)]) -> Option<String> {
        let kinds = (self.vectors | self.simple_headers | self.complex_headers) & ALL_KINDS;
        let first = Kind::ALL.into_iter().find(|&kind| kinds >> kind as u32 & 1 == 1)?;
        let simple = if self.complex_headers == 0 { "SIMPLE-" } else { "" };
        let rank = if self.has_headers() { self.rank } else { Some(1) };
        if rank == Some(1) && kinds & !STRING_KINDS == 0 {
            return Some(format!("{simple}STRING"));
        }
        let element = match first {
            _ if kinds.count_ones() > 1 => "*".into(),
            Kind::T => "T".into(),
            kind => Type::element(kind).specifier(structures),
        };
        Some(match (rank, simple, element.as_str()) {
            (None, _, "*") => format!("{simple}ARRAY"),
            (Some(1), "", "*") => "VECTOR".into(),
            (Some(1), "SIMPLE-", "T") => "SIMPLE-VECTOR".into(),
            (None, ..) => format!("({simple}ARRAY {element})"),
            (Some(rank), ..) => format!("({simple}ARRAY {element} ({}))", vec!["*"; rank.into()].join(" ")),
        })
    }
}
