//! Counted loops over long arrays, such as the optimiser copies and gives vector instructions. The arrays may be one and
//! the same or of different kinds, and a round may trap, overflow its element or miss the bounds. What was stored before
//! that is noted.

use super::{Generator, Type};

#[derive(Clone, Copy, PartialEq)]
enum Element {
    /// The type, and the letter of its exponents.
    Float(&'static str, char),
    Unsigned(u32),
    Signed(u32),
}

const ELEMENTS: [Element; 17] = {
    use Element::*;
    let (double, single) = (Float("double-float", 'd'), Float("single-float", 'f'));
    [
        double,
        double,
        double,
        single,
        single,
        single,
        Signed(32),
        Signed(32),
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
    "loop for index of-type fixnum from (1- end) above start by 3 do",
    "loop for index of-type fixnum from start below (floor end 3) do",
    "loop for index from 0 for other from 0 below end while (< other (+ shift 40)) do",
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
    "(* 2 index)",
    "(+ (* 3 index) 1)",
    "shift",
];

/// A `$` stands for a term, and a `#` for the letter of an exponent.
#[rustfmt::skip]
const FLOAT_TERMS: &[&str] = &[
    "(+ $ $)", "(- $ $)", "(* $ $)", "(/ $ $)", "(- $)", "(abs $)", "(* 2 $)", "(sqrt (abs $))",
    "(max $ $)", "(min $ $)", "(if (<= $ 1) $ $)",
];

#[rustfmt::skip]
const INTEGER_TERMS: &[&str] = &[
    "(+ $ $)", "(+ $ $)", "(- $ $)", "(* $ $)", "(logxor $ $)", "(logand $ $)", "(logior $ $)", "(logcount $)",
    "(ash $ 3)", "(ash $ -2)", "(values (floor $ 255))", "(values (truncate $ 10))", "(mod $ 7)", "(rem $ 1000003)",
    "(ash $ (logand $ 37))", "(ash $ (- (logand $ 37)))",
    "(max $ $)", "(min $ $)", "(abs $)", "(if (< $ $) $ $)", "(if (>= $ $) $ $)", "(if (= $ 3) 1 0)",
];

#[derive(Clone, Copy)]
struct Shape {
    /// That of the first array and the sums, and that of the second array and the factor.
    elements: [Element; 2],
    /// The one of which a term is wanted.
    element: Element,
    /// Whether each statement keeps to the plainest indices, which more often make a loop that can have a kernel.
    is_plain: bool,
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
        let (element, other) = (self.choices.pick(&ELEMENTS), self.choices.pick(&ELEMENTS));
        let elements = [element, self.choices.pick(&[element, element, other])];
        let (row, is_plain) = (self.choices.pick(&["", "", "1 ", "row "]), self.choices.percent(40));
        let (shape, length) = (Shape { elements, element, is_plain, row }, 8 + self.choices.below(110));
        let (dimensions, axis) = if row.is_empty() { (format!("({length})"), 0) } else { (format!("(2 {length})"), 1) };
        let [one, other] = elements.map(Element::specifier);
        let [first, second] =
            [&one, &other].map(|it| format!("(sample '{it} '{dimensions} {})", self.choices.below(1000)));
        let second = if one == other && self.choices.percent(40) { "first".into() } else { second };
        let [start, shift, spare] = [3, 6, 8].map(|limit| self.choices.below(limit));
        let end = (length + 1 - spare) / self.choices.pick(&[1, 1, 1, 3]);
        let numbers = format!("{start} {end} {shift} {}", self.choices.below(2));
        let rank = axis + 1;
        let arrays = format!("(type (simple-array {one} {rank}) first) (type (simple-array {other} {rank}) second)");
        let declaration =
            match self.choices.below(8) {
                0 => String::new(),
                _ => format!("{arrays} (type {other} factor)"),
            } + self.choices.pick(&["", " (fixnum start end shift row)", " (type (mod 200) start end shift row)"]);
        let (head, body) = (self.choices.pick(HEADS).replace("axis", &axis.to_string()), self.round(shape));
        let (sum, sum_type) = match element {
            Element::Float(name, letter) => (format!("0{letter}0"), self.choices.pick(&[name, name, "t"])),
            _ => (
                "1".into(),
                self.choices.pick(&["t", "integer", "(signed-byte 62)", "(unsigned-byte 32)", "(signed-byte 12)"]),
            ),
        };
        let sums = format!("((sum {sum}) (total {sum})) (declare (type {sum_type} sum total))");
        let repetition = format!("(let {sums} ({head} {body}) (list sum total))").replace("SUM-TYPE", sum_type);
        let function = format!(
            "(lambda (first second factor start end shift row) \
             (declare (optimize (safety 1)) (ignorable second factor start end shift row) {declaration}) {repetition})"
        );
        let run = format!("(let ((first {first})) (note-array-loop {function} first {second} {numbers}))");
        Some(format!("(progn {run} {})", self.expression(ty)))
    }

    fn round(&mut self, shape: Shape) -> String {
        let statement = |it: &mut Self| {
            let (place, term) = (it.element(shape, 0), it.term(shape, 3));
            let (mask, sum) = (it.choices.pick(&[0xFF, 0xFFFF, u32::MAX]), it.choices.pick(&["sum", "total"]));
            let checked = |operator| format!("(setf {sum} (checked SUM-TYPE ({operator} {sum} {term})))");
            match (it.choices.below(12), shape.element) {
                (0..=2, Element::Unsigned(bits)) => format!("(setf {place} (ldb (byte {bits} 0) {term}))"),
                (0..=3, _) => format!("(setf {place} {term})"),
                (4, _) => format!("(if (eql row 0) (setf {place} {term}) (setf {place} {}))", it.term(shape, 0)),
                (5, Element::Unsigned(_) | Element::Signed(_)) => {
                    format!("(setf {sum} (checked SUM-TYPE (logand (+ {sum} {term}) {mask})))")
                }
                (5, _) => checked(it.choices.pick(&["max", "min"])),
                (6, Element::Unsigned(_) | Element::Signed(_)) => {
                    checked(it.choices.pick(&["max", "min", "logand", "logior", "logxor"]))
                }
                (7, _) => format!("(when (< {place} {term}) (setf {sum} (checked SUM-TYPE (1+ {sum}))))"),
                (8, _) => format!("(when (< {place} {term}) (setf {place} {}))", it.term(shape, 1)),
                (9, _) => format!("(if (> {term} 1000) (error \"Too much.\") (setf {place} {}))", it.term(shape, 1)),
                _ => checked("+"),
            }
        };
        (0..self.choices.pick(&[1, 1, 2])).map(|_| self.nested(statement)).collect()
    }

    /// An element of the array of that number, or of either if they are alike.
    fn element(&mut self, shape: Shape, number: usize) -> String {
        let number = if shape.elements[0] == shape.elements[1] { self.choices.below(2) } else { number };
        let index = self.choices.pick(if shape.is_plain { &INDICES[..5] } else { INDICES });
        format!("(aref {} {}{index})", ["first", "second"][number], shape.row)
    }

    /// A term of the other array's sort, as one of the wanted sort.
    fn converted_term(&mut self, shape: Shape, depth: usize) -> String {
        let element = shape.elements[usize::from(shape.element == shape.elements[0])];
        let term = self.term(Shape { element, ..shape }, depth);
        match (element, shape.element) {
            (_, Element::Float(_, letter)) => format!("(float {term} 1{letter}0)"),
            (Element::Float(..), _) => {
                format!("(values ({} {term}))", self.choices.pick(&["truncate", "round", "floor"]))
            }
            _ => term,
        }
    }

    fn term(&mut self, shape: Shape, depth: usize) -> String {
        self.nested(|it| {
            if depth > 0 && shape.elements[0] != shape.elements[1] && it.choices.percent(35) {
                return it.converted_term(shape, depth - 1);
            }
            let (is_leaf, is_second) = (!it.choices.percent(22 * depth), shape.element == shape.elements[1]);
            let templates: &[&str] = match (shape.element, is_leaf) {
                (_, true) if !it.choices.percent(30) => return it.element(shape, is_second.into()),
                (_, true) if is_second && it.choices.percent(30) => &["factor"],
                (Element::Float(..), true) => &["1.5#0", "(float index 1#0)", "(float shift 1#0)"],
                (_, true) => &["3", "200", "index", "shift", "(- start (* 5 index))"],
                (Element::Float(..), false) => FLOAT_TERMS,
                (_, false) => INTEGER_TERMS,
            };
            let letter = if let Element::Float(_, letter) = shape.element { letter } else { ' ' };
            let template = it.choices.pick(templates).replace('#', &letter.to_string());
            let mut parts = template.split('$');
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |text, part| text + &it.term(shape, depth - 1) + part)
        })
    }
}
