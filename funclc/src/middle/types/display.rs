//! Types as text, for listings of the SSA form.

use std::fmt::{self, Formatter};

use funcl_rt::layout::Kind;

use super::{ALL_KINDS, Range, Type, class};

const CLASS_NAMES: [(u32, &str); 12] = [
    (class::NIL, "null"),
    (class::SYMBOL, "symbol"),
    (class::CONS, "cons"),
    (class::CHARACTER, "character"),
    (class::SINGLE, "single"),
    (class::DOUBLE, "double"),
    (class::RATIO, "ratio"),
    (class::COMPLEX, "complex"),
    (class::FUNCTION, "function"),
    (class::PACKAGE, "package"),
    (class::LAYOUT, "layout"),
    (class::UNBOUND, "unbound"),
];

impl fmt::Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if *self == Type::ANY {
            return out.write_str("t");
        }
        let classes = CLASS_NAMES.iter().filter(|(bits, _)| self.classes & bits != 0);
        let mut parts: Vec<String> = classes.map(|(_, name)| name.to_string()).collect();
        let bound = |bound: i128| if bound.abs() == Range::INFINITY { String::new() } else { bound.to_string() };
        match self.integers {
            Range::EMPTY => {}
            Range::FIXNUM => parts.push("fixnum".into()),
            Range { low, high } => parts.push(format!("{}..={}", bound(low), bound(high))),
        }
        if self.classes & class::INSTANCE != 0 {
            parts.push(self.lineage.layout().map_or("instance".into(), |layout| format!("instance {layout}")));
        }
        for (kinds, name) in [(self.vectors, "vector"), (self.simple_headers | self.complex_headers, "header")] {
            let members = Kind::ALL.iter().filter(|&&kind| kinds >> kind as u32 & 1 == 1);
            match kinds {
                0 => {}
                ALL_KINDS => parts.push(name.into()),
                _ => parts.push(format!("{name} {:?}", members.collect::<Vec<_>>())),
            }
        }
        out.write_str(&parts.join(" | "))
    }
}
