//! Types as text, for listings of the SSA form. The parts of a type are joined by `|`.

use std::fmt::{self, Formatter};

use funcl_abi::Kind;

use super::{ALL_KINDS, Lineage, Range, Type, class};

/// Each takes its classes away from those after it.
const CLASS_NAMES: [(u32, &str); 25] = [
    (class::NIL, "null"),
    (class::SYMBOL, "symbol"),
    (class::CONS, "cons"),
    (class::CHARACTER, "character"),
    (class::BASE_CHAR, "base-char"),
    (class::EXTENDED_CHAR, "extended-char"),
    (class::SINGLE, "single"),
    (class::NEGATIVE_SINGLE, "single-"),
    (class::OTHER_SINGLE, "single+"),
    (class::DOUBLE, "double"),
    (class::NEGATIVE_DOUBLE, "double-"),
    (class::OTHER_DOUBLE, "double+"),
    (class::RATIO, "ratio"),
    (class::COMPLEX, "complex"),
    (class::SINGLE_COMPLEX, "single-complex"),
    (class::DOUBLE_COMPLEX, "double-complex"),
    (class::OTHER_COMPLEX, "other-complex"),
    (class::FUNCTION, "function"),
    (class::PLAIN_FUNCTION, "plain-function"),
    (class::FUNCALLABLE, "funcallable"),
    (class::PACKAGE, "package"),
    (class::LAYOUT, "layout"),
    (class::UNBOUND, "unbound"),
    (class::MISSING, "missing"),
    (class::OTHER, "other"),
];

const RANGE_NAMES: [(Range, &str); 5] = [
    (Range::ALL, "integer"),
    (Range::FIXNUM, "fixnum"),
    (Range::INDEX, "index"),
    (Range::SIGNED_WORD, "signed-word"),
    (Range::UNSIGNED_WORD, "unsigned-word"),
];

impl Type {
    fn parts(&self) -> Vec<String> {
        let (mut parts, mut classes) = (Vec::new(), self.classes);
        for (bits, name) in CLASS_NAMES {
            if classes & bits == bits {
                parts.push(name.to_owned());
                classes &= !bits;
            }
        }
        let bound = |bound: i128| if bound.abs() == Range::INFINITY { String::new() } else { bound.to_string() };
        match RANGE_NAMES.iter().find(|(range, _)| *range == self.integers) {
            _ if self.integers.is_empty() => {}
            Some((_, name)) => parts.push(name.to_string()),
            None => parts.push(format!("{}..{}", bound(self.integers.low), bound(self.integers.high))),
        }
        if self.has_instances() {
            parts.push(self.lineage.layouts().fold("instance".into(), |text, layout| format!("{text} {layout}")));
        }
        for (kinds, name) in
            [(self.vectors, "vector"), (self.simple_headers, "simple"), (self.complex_headers, "header")]
        {
            let members = Kind::ALL.iter().filter(|&&kind| kinds != ALL_KINDS && kinds >> kind as u32 & 1 == 1);
            parts.extend((kinds != 0).then(|| members.fold(name.into(), |text, kind| format!("{text} {kind:?}"))));
        }
        parts.extend(self.rank.map(|rank| format!("rank {rank}")));
        parts
    }

    /// Reads the text of a type, with its angle brackets.
    #[cfg(test)]
    pub fn parse(text: &str) -> anyhow::Result<Type> {
        use anyhow::Context;
        let text = text.trim_matches(['<', '>']);
        if let Some(rest) = text.strip_prefix("not ") {
            return Ok(Type::ANY.without(&Type::parse(rest)?));
        }
        let mut ty = if text == "t" { Type::ANY } else { Type::EMPTY };
        for part in text.split(" | ").filter(|&part| part != "t" && !part.is_empty()) {
            let (name, rest) = part.split_once(' ').unwrap_or((part, ""));
            let is_named = |kind: &Kind| rest.is_empty() || rest.split(' ').any(|it| it == format!("{kind:?}"));
            let kinds = Kind::ALL.into_iter().filter(is_named).fold(0, |kinds, kind| kinds | 1 << kind as u32);
            match name {
                "vector" => ty.vectors = kinds,
                "simple" => ty.simple_headers = kinds,
                "header" => ty.complex_headers = kinds,
                "rank" => ty.rank = Some(rest.parse()?),
                "instance" => {
                    let layouts = rest.split_whitespace().map(|it| it[1..].parse().map(super::LiteralId::from_u32));
                    ty.lineage =
                        Lineage::new(&layouts.collect::<Result<Vec<_>, _>>()?).context("too long a lineage")?;
                    ty.classes |= class::INSTANCE;
                }
                _ => match (CLASS_NAMES.iter().find(|it| it.1 == name), RANGE_NAMES.iter().find(|it| it.1 == name)) {
                    (Some((bits, _)), _) => ty.classes |= bits,
                    (_, Some((range, _))) => ty.integers = *range,
                    _ => {
                        let (low, high) = name.split_once("..").with_context(|| format!("{name} is no type"))?;
                        let bound = |text: &str, none| if text.is_empty() { Ok(none) } else { text.parse() };
                        ty.integers = Range::new(bound(low, -Range::INFINITY)?, bound(high, Range::INFINITY)?);
                    }
                },
            }
        }
        Ok(ty)
    }
}

impl Lineage {
    pub(super) fn layouts(self) -> impl Iterator<Item = super::LiteralId> {
        self.0.into_iter().take_while(|&entry| entry != 0).map(|entry| super::LiteralId::from_u32(u32::from(entry) - 1))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (parts, others) = (self.parts(), Type::ANY.without(self));
        match others.parts() {
            _ if *self == Type::ANY => out.write_str("t"),
            fewer if fewer.len() < parts.len() && Type::ANY.without(&others) == *self => {
                write!(out, "not {}", fewer.join(" | "))
            }
            _ => out.write_str(&parts.join(" | ")),
        }
    }
}
