//! Conditionals, loops and non-local exits.

use super::{Exit, Generator, Range, Type};

/// Forms that pass on all the values of `$x`.
const SEQUENCING: &[&str] = &[
    "(if $b $x $x)",
    "(if $b $x $x)",
    "(if $b $x $x)",
    "(if $o $x $x)",
    "(cond ($b $x) ($b $e $x) (t $x))",
    "(case {$i|$u} (0 $x) ((1 3) $x) ((2 4 5 -1 4611686018427387904) $x) (t $x))",
    "(case {$i|$u|$o} ((-1 0) $x) ((1 3 7) $x) ((2 4 5 {9|40}) $x) (t $x))",
    "(case {$h|$o} ((#\\a #\\b #\\Z) $x) ((#\\c #\\d #\\e #\\7) $x) (t $x))",
    "(typecase {$o|$r} ($T $x) ($T $x) (t $x))",
    "(progn $e $x)",
    "(progn $e $e $x)",
    "(multiple-value-prog1 $x $e)",
    "(unwind-protect $x $e)",
    "(handler-case (progn $e $x) (alarm () $x))",
    "(handler-bind ((alarm (lambda (alarm) (declare (ignore alarm)) (note :seen)))) $e $x)",
];

/// Forms that pass on one value. Some keep it in an object, which may escape on a rare path.
const PASSING: &[&str] = &[
    "(opaque $x)",
    "(note $x)",
    "(prog1 $x $e)",
    "(values $x $o)",
    "(nth-value 1 (values $o $x))",
    "(let ((box (list $x $i))) {|(when $b (note box))} (when $b (setf (car box) $x)) (note (cadr box)) (car box))",
    "(let ((box (vector $x 0))) (dotimes (turn 3) (incf (svref box 1)) {|(when $b (note box))}) (svref box 0))",
    "(let ((box (make-record 1 2 3f0 $d $x))) (when $b (note {box|(record-weight box)})) (record-content box))",
    "(let ((box (list $i $x))) (declare (dynamic-extent box)) (collect) (note (length box)) (second (opaque box)))",
];

/// How many loops and functions may be around a loop.
pub const DEEPEST_LOOP: usize = 2;

impl Generator {
    pub(super) fn sequencing(&mut self, ty: &Type) -> Option<String> {
        Some(match (self.choices.below(8), ty) {
            (0..=5, _) | (_, Type::Effect) => self.fill_one(SEQUENCING, ty),
            (6, _) | (_, Type::Values(_)) => format!("(the {ty} {})", self.expression(ty)),
            _ => self.fill_one(PASSING, ty),
        })
    }

    pub(super) fn add_exit(&mut self, template: String, ty: &Type) {
        self.scope.exits.push((self.choices.new_key(), Exit { template, ty: ty.clone() }));
    }

    pub(super) fn exit_point(&mut self, ty: &Type) -> Option<String> {
        let name = self.name("b");
        let (head, template) = match self.choices.below(4) {
            0 | 1 => (format!("block {name}"), format!("(return-from {name} {{}})")),
            2 => (format!("catch '{name}"), format!("(throw '{name} {{}})")),
            _ => return Some(format!("(progn {} {})", self.nested(|it| it.tagbody(&name)), self.expression(ty))),
        };
        self.add_exit(template, ty);
        Some(format!("({head} {})", self.body(ty)))
    }

    /// Jumps forwards at will, and backwards a few times. The loop may have two entries.
    fn tagbody(&mut self, name: &str) -> String {
        let turns = if self.scope.repetitions > DEEPEST_LOOP { 0 } else { self.choices.below(4) };
        self.scope.repetitions += 1;
        self.add_exit(format!("(go {name}-end)"), &Type::Effect);
        let last = self.fill("(progn $e)", &Type::Effect);
        self.add_exit(format!("(go {name}-middle)"), &Type::Effect);
        let entry = self.fill(&format!("{{|(when $b (go {name}-middle))}} {name} (progn $e $e)"), &Type::Effect);
        let again = format!("(when (< (incf turns) {turns}) (go {name}))");
        format!("(let ((turns 0)) (tagbody {entry} {name}-middle {last} {again} {name}-end))")
    }

    pub(super) fn exit(&mut self, ty: &Type) -> Option<String> {
        let exit = self.choices.pick_keyed(&self.scope.exits)?;
        let test = self.expression(&Type::Boolean);
        let values = self.expression(&exit.ty);
        Some(format!("(if {test} {} {})", exit.template.replace("{}", &values), self.expression(ty)))
    }

    /// A loop that updates some new variables, and then a form that can use them.
    pub(super) fn loop_form(&mut self, ty: &Type) -> Option<String> {
        if self.scope.repetitions > DEEPEST_LOOP {
            return None;
        }
        let types: Vec<_> = (0..=self.choices.below(3)).map(|_| self.number_type()).collect();
        let initial: Vec<_> = types.iter().map(|ty| self.expression(ty)).collect();
        let (names, declaration) = self.declare(&types);
        let bindings: String = names.iter().zip(&initial).map(|(name, value)| format!("({name} {value})")).collect();
        let repetition = self.nested(|it| {
            let head = it.loop_head();
            it.scope.repetitions += 1;
            let effects = it.fill("(progn {|$e|$e $e})", ty);
            let steps: String =
                names.iter().zip(&types).map(|(name, ty)| format!(" {name} {}", it.expression(ty))).collect();
            format!("({head} {effects} ({}{steps}))", it.choices.pick(&["setq", "psetq"]))
        });
        let (names, result) = (names.join(" "), self.expression(ty));
        Some(format!("(let ({bindings}) {declaration} {repetition} (note (list {names})) {result})"))
    }

    /// What comes before the body of a loop. It brings the loop's variable into scope.
    fn loop_head(&mut self) -> String {
        let (name, count) = (self.name("v"), Type::between(0, 3));
        let vector = self.variable(|it| matches!(&it.ty, Type::Array(array) if array.dimensions.len() == 1));
        let (head, ty) = match (self.choices.below(8), vector.map(|it| (it.name, it.ty))) {
            (1..=3, Some((vector, Type::Array(array)))) => {
                let index = Type::between(0, array.dimensions[0] - 1);
                self.choices.pick(&[
                    (format!("dotimes ({name} (length {vector}))"), index.clone()),
                    (format!("loop for {name} from (1- (length {vector})) downto 0 do"), index),
                    (format!("loop for {name} across {vector} do"), array.element.clone()),
                ])
            }
            (4, _) => (format!("dolist ({name} (copy-list (last {} 4)))", self.expression(&Type::List)), Type::INTEGER),
            (5 | 6, _) => {
                let (range, step) = (Range::any(&mut self.choices), self.choices.pick(&[1, -1, 3]));
                let (start, sign) = (self.expression(&Type::Integer(range)), if step > 0 { ">" } else { "<" });
                let variables = format!("(start {start}) ({name} start (+ {name} {step}))");
                let head = format!("do* ({variables}) (({sign} {name} (+ start {})))", 2 * step);
                (head, Type::between(range.low - 6, range.high + 6))
            }
            _ => (format!("dotimes ({name} {})", self.expression(&count)), count),
        };
        self.add_variable(&name, &ty, false);
        head
    }
}
