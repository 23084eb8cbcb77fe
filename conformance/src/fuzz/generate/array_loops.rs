//! Counted loops over long arrays, such as the optimiser copies and gives vector instructions. The arrays may be one and
//! the same, and a round may trap, overflow its element or miss the bounds. What was stored before that is noted.

use super::{Generator, Type};

#[derive(Clone, Copy)]
enum Element {
    /// The type, and the letter of its exponents.
    Float(&'static str, char),
    Unsigned(u32),
    Signed(u32),
}

const ELEMENTS: [Element; 13] = {
    use Element::*;
    let (double, single) = (Float("double-float", 'd'), Float("single-float", 'f'));
    [
        double,
        double,
        double,
        single,
        Unsigned(8),
        Unsigned(8),
        Unsigned(16),
        Unsigned(32),
        Unsigned(64),
        Signed(8),
        Signed(16),
        Signed(32),
        Signed(64),
    ]
};

const HEADS: &[&str] = &[
    "dotimes (index end)",
    "dotimes (index end)",
    "dotimes (index (array-dimension first axis))",
    "loop for index from start below end do",
    "loop for index from start to (1- end) do",
    "loop for index of-type fixnum from start below end by 2 do",
    "loop for index from (1- end) downto start do",
    "do ((index start (1+ index))) ((>= index end))",
];

const INDICES: &[&str] = &[
    "index",
    "index",
    "index",
    "index",
    "(1+ index)",
    "(1- index)",
    "(+ index shift)",
    "(- index start)",
    "(- end index 1)",
    "shift",
];

struct Shape {
    element: Element,
    /// The subscript before the one that varies, if the arrays have two.
    row: &'static str,
}

impl Element {
    fn specifier(self) -> String {
        match self {
            Element::Float(name, _) => name.into(),
            Element::Unsigned(bits) => format!("(unsigned-byte {bits})"),
            Element::Signed(bits) => format!("(signed-byte {bits})"),
        }
    }
}

impl Generator {
    pub(super) fn array_loop(&mut self, ty: &Type) -> Option<String> {
        let shape = Shape { element: self.choices.pick(&ELEMENTS), row: self.choices.pick(&["", "", "1 ", "row "]) };
        let (element, length) = (shape.element.specifier(), 8 + self.choices.below(72));
        let (dimensions, axis) =
            if shape.row.is_empty() { (format!("({length})"), 0) } else { (format!("(2 {length})"), 1) };
        let sample = |it: &mut Self| format!("(sample '{element} '{dimensions} {})", it.choices.below(1000));
        let (first, second) = (sample(self), if self.choices.percent(30) { "first".into() } else { sample(self) });
        let [start, shift, spare] = [3, 6, 8].map(|limit| self.choices.below(limit));
        let numbers = format!("{start} {} {shift} {}", length + 1 - spare, self.choices.below(2));
        let declaration =
            match self.choices.below(4) {
                0 => String::new(),
                _ => format!("(type (simple-array {element} {}) first second) (type {element} factor)", axis + 1),
            } + self.choices.pick(&["", " (fixnum start end shift)", " (type (mod 100) start end shift row)"]);
        let (head, body) = (self.choices.pick(HEADS).replace("axis", &axis.to_string()), self.round(&shape));
        let (sum, sum_type) = match shape.element {
            Element::Float(name, letter) => (format!("0{letter}0"), self.choices.pick(&[name, name, "t"])),
            _ => ("1".into(), self.choices.pick(&["t", "integer", "(signed-byte 62)", "(unsigned-byte 32)"])),
        };
        let repetition = format!("(let ((sum {sum})) (declare (type {sum_type} sum)) ({head} {body}) sum)");
        let repetition = repetition.replace("SUM-TYPE", sum_type);
        let function = format!(
            "(lambda (first second factor start end shift row) \
             (declare (optimize (safety 1)) (ignorable second factor start end shift row) {declaration}) {repetition})"
        );
        let run = format!("(let ((first {first})) (note-array-loop {function} first {second} {numbers}))");
        Some(format!("(progn {run} {})", self.expression(ty)))
    }

    fn round(&mut self, shape: &Shape) -> String {
        let statement = |it: &mut Self| {
            let (place, term) = (it.element(shape), it.term(shape, 3));
            let mask = it.choices.pick(&[0xFF, 0xFFFF, u32::MAX]);
            match (it.choices.below(10), shape.element) {
                (0..=2, Element::Unsigned(bits)) => format!("(setf {place} (ldb (byte {bits} 0) {term}))"),
                (0..=3, _) => format!("(setf {place} {term})"),
                (4, _) => format!("(if (eql row 0) (setf {place} {term}) (setf {place} factor))"),
                (5, Element::Unsigned(_) | Element::Signed(_)) => format!("(setf sum (logand (+ sum {term}) {mask}))"),
                (6, _) => format!("(setf sum (checked SUM-TYPE ({} sum {term})))", it.choices.pick(&["max", "min"])),
                (7, _) => format!(
                    "(when (< {place} {term}) (setf {}))",
                    it.choices.pick(&["sum (+ sum 1)".into(), place.clone() + " factor"])
                ),
                _ => format!("(setf sum (checked SUM-TYPE (+ sum {term})))"),
            }
        };
        (0..self.choices.pick(&[1, 1, 2])).map(|_| self.nested(statement)).collect()
    }

    fn element(&mut self, shape: &Shape) -> String {
        format!("(aref {} {}{})", self.choices.pick(&["first", "second"]), shape.row, self.choices.pick(INDICES))
    }

    fn term(&mut self, shape: &Shape, depth: usize) -> String {
        self.nested(|it| {
            let is_leaf = !it.choices.percent(22 * depth);
            let templates: &[&str] = match (shape.element, is_leaf) {
                (_, true) if !it.choices.percent(30) => return it.element(shape),
                (Element::Float(..), true) => &["factor", "1.5#0", "(float index 1#0)"],
                (_, true) => &["factor", "3", "index"],
                (Element::Float(..), false) => {
                    &["(+ $ $)", "(- $ $)", "(* $ $)", "(/ $ $)", "(- $)", "(abs $)", "(* 2 $)", "(sqrt (abs $))"]
                }
                (_, false) => &[
                    "(+ $ $)",
                    "(- $ $)",
                    "(* $ $)",
                    "(logxor $ $)",
                    "(logand $ $)",
                    "(logior $ $)",
                    "(ash $ 3)",
                    "(ash $ -2)",
                    "(max $ $)",
                    "(min $ $)",
                    "(abs $)",
                    "(if (< $ $) $ $)",
                    "(if (= $ 3) 1 0)",
                ],
            };
            let letter = if let Element::Float(_, letter) = shape.element { letter } else { ' ' };
            let template = it.choices.pick(templates).replace('#', &letter.to_string());
            let mut parts = template.split('$');
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |text, part| text + &it.term(shape, depth - 1) + part)
        })
    }
}
