//! Integer expressions, and the ranges that they are known to lie in.

use super::{Generator, Range, Type};

type Exact = fn(i128, i128) -> Option<i128>;

pub struct Integer {
    pub text: String,
    pub range: Range,
}

impl Generator {
    /// An integer expression, which need not lie in `wanted`.
    pub(super) fn integer(&mut self, wanted: Range) -> Integer {
        self.nested(|it| {
            let compound = if it.grows() { it.compound_integer(wanted) } else { None };
            compound.unwrap_or_else(|| {
                let wants_variable = it.choices.percent(70);
                let variable = it.variable(|variable| matches!(variable.ty, Type::Integer(_)));
                match variable.map(|variable| (variable.name, variable.ty)) {
                    Some((text, Type::Integer(range))) if wants_variable => Integer { text, range },
                    _ => {
                        let value = wanted.member(&mut it.choices);
                        Integer { text: value.to_string(), range: Range { low: value, high: value } }
                    }
                }
            })
        })
    }

    fn compound_integer(&mut self, wanted: Range) -> Option<Integer> {
        let exact: [(&str, Exact); 5] = [
            ("+", i128::checked_add),
            ("-", i128::checked_sub),
            ("*", i128::checked_mul),
            ("min", |left, right| Some(left.min(right))),
            ("max", |left, right| Some(left.max(right))),
        ];
        match self.choices.below(10) {
            0..=4 => Some(Integer { text: self.compound(&Type::Integer(wanted))?, range: wanted }),
            5 | 6 => Some(Integer { text: self.operation(&Type::INTEGER)?, range: Range::ALL }),
            7 => {
                let range = Range::any(&mut self.choices);
                Some(Integer { text: self.expression(&Type::Integer(range)), range })
            }
            _ => {
                let (operator, operation) = exact[self.choices.pick(&[0, 0, 0, 1, 1, 2, 2, 3, 4])];
                let (left, right) = (self.integer(Range::ALL), self.integer(Range::ALL));
                let range = left.range.combine(right.range, operation);
                let text = format!("({operator} {} {})", left.text, right.text);
                let declares = self.choices.percent(30);
                Some(Integer {
                    text: if declares { format!("(the {} {text})", Type::Integer(range)) } else { text },
                    range,
                })
            }
        }
    }

    /// Brings the integer into the range, in one of the ways that programs do.
    pub(super) fn fit(&mut self, integer: Integer, range: Range) -> String {
        let (Integer { text, range: known }, Range { low, high }) = (integer, range);
        let way = self.choices.below(8);
        if range.contains(known) {
            return text;
        }
        let count = range.count();
        let bits = (count.count_ones() == 1).then(|| count.ilog2());
        let natural = match (way, bits) {
            (0..=2, Some(_)) => format!("(logand {text} {})", count - 1),
            (3, Some(bits)) => format!("(ldb (byte {bits} 0) {text})"),
            (0..=4, _) => format!("(mod {text} {count})"),
            (5, _) => return format!("(max {low} (min {high} {text}))"),
            (6, _) => return format!("(let ((n {text})) (if (<= {low} n {high}) n {high}))"),
            _ => return format!("(let ((n {text})) (if (typep n '{}) n {low}))", Type::Integer(range)),
        };
        if low == 0 { natural } else { format!("(+ {natural} {low})") }
    }

    pub(super) fn divisor(&mut self) -> String {
        if !self.choices.percent(60) {
            let value = Range::ALL.member(&mut self.choices);
            return if value == 0 { 1 } else { value }.to_string();
        }
        let templates = ["(logior 1 $i)", "(max 1 $i)", "(min -1 $i)", "(let ((n $i)) (if (zerop n) -1 n))"];
        self.fill_one(&templates, &Type::INTEGER)
    }
}
