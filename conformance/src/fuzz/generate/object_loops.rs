//! Small objects that are made anew, changed and swapped in a loop, and that escape on some of its ways.

use super::{Generator, Type};

/// Templates, with `X` and `Y` for numbers and `O` for an object.
#[derive(Clone, Copy)]
struct Kind {
    make: &'static str,
    parts: [&'static str; 2],
    /// Makes a number fit a part.
    fit: &'static str,
}

/// Only a function that declares a float has its loops unrolled.
const NUMERIC: &str = "(declare (double-float scale) (ignorable scale))";

const KINDS: [Kind; 5] = [
    Kind { make: "(cons X (list Y))", parts: ["(car O)", "(cadr O)"], fit: "X" },
    Kind { make: "(make-point X Y)", parts: ["(point-x O)", "(point-y O)"], fit: "(float X 1d0)" },
    Kind { make: "(vector X Y 0)", parts: ["(svref O 0)", "(aref O 1)"], fit: "X" },
    Kind {
        make: "(make-array 2 :element-type 'double-float :initial-contents (list X Y))",
        parts: ["(aref O 0)", "(aref O 1)"],
        fit: "(float X 1d0)",
    },
    Kind {
        make: "(let ((x X)) Y (make-array 3 :element-type '(unsigned-byte 8) :initial-element x))",
        parts: ["(aref O 0)", "(aref O 2)"],
        fit: "(logand 255 X)",
    },
];

impl Generator {
    pub(super) fn object_loop(&mut self, ty: &Type) -> Option<String> {
        let kind = self.choices.pick(&KINDS);
        let mut start = || {
            let object = self.new_object(kind, &[]);
            if self.choices.percent(20) { format!("(opaque {object})") } else { object }
        };
        let (first, second, names) = (start(), start(), ["a", "b"]);
        let (rounds, steps) =
            (self.choices.pick(&["(opaque 3)", "(opaque 1)", "(opaque 0)", "2", "9"]), self.steps(kind, &names, 2));
        let results = ["a", "(list a b)", "(eq a b)", &self.part(kind, &names), "(values a (list 1) b)"];
        let result = self.choices.pick(&results);
        let repetition = format!("(dotimes (turn {rounds} {result}) (declare (fixnum turn)) {steps})");
        let whole = format!("(let* ((turn 1) (a {first}) (b {second}) (scale 1d0)) {NUMERIC} {repetition})");
        Some(format!("(progn (note (multiple-value-list {whole})) {})", self.expression(ty)))
    }

    fn part(&mut self, kind: Kind, names: &[&str]) -> String {
        self.choices.pick(&kind.parts).replace('O', self.choices.pick(names))
    }

    fn number(&mut self, kind: Kind, names: &[&str]) -> String {
        let number = match self.choices.below(4) {
            _ if names.is_empty() => self.choices.pick(&["1", "turn", "7"]).to_owned(),
            0 => "turn".to_owned(),
            1 => self.part(kind, names),
            _ => format!("(+ {} {} 1)", self.part(kind, names), self.part(kind, names)),
        };
        kind.fit.replace('X', &number)
    }

    fn new_object(&mut self, kind: Kind, names: &[&str]) -> String {
        kind.make.replace('X', &self.number(kind, names)).replace('Y', &self.number(kind, names))
    }

    fn steps(&mut self, kind: Kind, names: &[&str], depth: usize) -> String {
        let count = 1 + self.choices.below(depth + 1);
        (0..count).map(|_| self.nested(|it| it.step(kind, names, depth))).collect::<Vec<_>>().join(" ")
    }

    fn step(&mut self, kind: Kind, names: &[&str], depth: usize) -> String {
        let (one, other) = (self.choices.pick(names), self.choices.pick(names));
        let test = self.choices.pick(&["(= turn 1)", "(oddp turn)", "(zerop turn)", "(> turn 7)"]);
        match self.choices.below(if depth == 0 { 13 } else { 16 }) {
            0..=3 => format!("(setf {one} {})", self.new_object(kind, names)),
            4 => format!("(setf {} {})", self.part(kind, names), self.number(kind, names)),
            5 => format!("(note {})", self.part(kind, names)),
            6 => format!("(when {test} (note {one}))"),
            7 => format!("(when {test} (return {one}))"),
            8 => format!("(when {test} (note {one}) (setf {one} {}))", self.new_object(kind, names)),
            9 => format!(
                "(when {test} (setf {} {}))",
                self.part(kind, &[&format!("(opaque {one})")]),
                self.number(kind, &[])
            ),
            10 => format!("(setf {one} {other})"),
            11 => format!("(rotatef {one} {other})"),
            12 => format!("(when {test} (note (eq {one} {other})))"),
            13 => format!("(if {test} (progn {}) (progn {}))", self.steps(kind, names, 0), self.steps(kind, names, 0)),
            _ => {
                let (object, names) = (self.new_object(kind, names), [names, &["c", "c"]].concat());
                format!("(let ((c {object})) {})", self.steps(kind, &names, depth - 1))
            }
        }
    }
}
