//! The standard's functions, as templates.
//!
//! `$` and a letter stand for a new expression: `x` of the type being made, `i` an integer, `n` one other than
//! zero, `c` a shift count, `u` a bit position, `s` a single, `d` a double, `f` either, `r` a real, `b` a boolean,
//! `h` a character, `l` a list, `o` an object, `e` an effect and `m` several values. `$T` is a type specifier.
//! `$q` is a list or a vector of integers, `$w` a string, `$P` a pure predicate of an integer and `$K` a `:key` option.
//! `$S` is a standard object. `{a|b}` is one of the words.

use super::types::SLOTS;
use super::{Array, Generator, Integer, Range, Type};

const INTEGERS: &[&str] = &[
    "({+|-|*} $i $i)",
    "({+|-|*|logand|logior|logxor|min|max} $i $i $i)",
    "({logand|logior|logxor} $i $i)",
    "({logand|logior|logxor} $i $i)",
    "({logeqv|lognand|lognor|logandc1|logandc2|logorc1|logorc2} $i $i)",
    "({-|1+|1-|abs|lognot|signum|integer-length|logcount} $i)",
    "({-|1+|1-|abs|lognot} $i)",
    "(ash $i $c)",
    "(ash $i {$u|(- $u)|1|-1|-63|-64|32})",
    "({floor|ceiling|truncate|round|mod|rem} $i $n)",
    "({floor|truncate|mod|rem} $i $n)",
    "(nth-value 1 ({floor|ceiling|truncate|round} $i $n))",
    "({gcd|lcm} $i $i)",
    "(isqrt (abs $i))",
    "(expt $i {0|1|2|3})",
    "(expt {2|-1} $u)",
    "({ldb|mask-field} (byte $u $u) $i)",
    "({dpb|deposit-field} $i (byte $u $u) $i)",
    "({floor|ceiling|truncate|round} {$f|$r})",
    "({numerator|denominator} (rational $r))",
    "(let ((n $i)) ({+|-|*|logxor|logand} n n))",
    "(length $l)",
    "(or ({car|cadr|third} $l) $i)",
    "(or (nth $u $l) $i)",
    "(or ({position|find|count} $i $l) $i)",
    "(or ({position|find|count} $i $q $K {||:test #'<|:test #'=|:test-not #'eql|:from-end t}) $i)",
    "(or ({position|find|count}-{if|if-not} $P $q $K {||:from-end t|:start 0}) $i)",
    "(reduce {#'+|#'logxor|#'max|#'-|(lambda (a b) (- b a))} $q $K :initial-value $i {||:from-end t})",
    "(reduce #'{+|logior} $q $K)",
    "(let ((all $q)) (if (zerop (length all)) $i (elt all (mod $i (length all)))))",
    "(or ({search|mismatch} $q $q) (length $w))",
    "(or ({position|count} $h $w) ({string<|string/=} $w $w) $i)",
    "(let ((table (make-hash-table))) (setf (gethash $i table) $i) (incf (gethash $i table 0)) (gethash $i table $i))",
    "(let ((shape $S)) (when $b (incf (slot-value shape 'side) $i)) ({area|side} shape))",
    "(weigh $o $r)",
    "(apply #'{+|logior} $i $l)",
    "(loop for n in $l {sum n|count (oddp n)})",
    "(let ((all (list $i $i))) (declare (dynamic-extent all)) $e (- (first all) (second all)))",
    "(let ((all (vector $i $i))) (declare (dynamic-extent all)) $e (- (svref all 1) (svref all 0)))",
    "(let ((pair (cons $i $i))) (when $b (rotatef (car pair) (cdr pair))) ({car|cdr} pair))",
    "(char-code $h)",
    "(or (digit-char-p $h) $i)",
];

const FLOATS: &[&str] = &[
    "({+|-|*} $x $x)",
    "({+|-|*} $x $x)",
    "({+|-|*} $x $x $x)",
    "({+|-|*} $x {$i|$s|$n})",
    "({+|-|*} $n $x)",
    "(/ $x {$n|2|3})",
    "(let ((n $x)) (if (zerop n) n (/ $x n)))",
    "({-|abs|1+|1-|signum|float-sign} $x)",
    "(sqrt (abs $x))",
    "(let ((n $x)) (if (< n 0) (- n) (sqrt n)))",
    "(let ((n $x)) (* n n))",
    "(let ((n $x)) (* n (abs n)))",
    // Either zero may be the greater.
    "(+ 1 ({min|max} $x $x))",
    "(float {$i|$f|$r} $x)",
];

const REALS: &[&str] = &[
    "({+|-|*} $r $r)",
    "({+|-|*} $r $r)",
    "({-|abs|1+|1-} $r)",
    "(/ {$r|$i} $n)",
    "({mod|rem} (rational $r) $n)",
    "(rational $f)",
    // Sums that become floats.
    "(let ((sum {0|1|0.5})) (dotimes (round {0|1|3} sum) (setq sum ({+|-|*} sum $f))))",
    "(let ((sum 0) (other 0)) (dotimes (round 3 (- sum other)) (if $b (incf sum $d) (decf other $f))))",
    "(realpart (loop for round below 3 sum (* (complex $d 1d0) (complex 2d0 $d))))",
    "$i",
    "$f",
];

const BOOLEANS: &[&str] = &[
    "({<|<=|=|/=|>|>=|eql} $i $i)",
    "({<|<=|=|/=|>|>=} $i $i)",
    "({<|<=|=|/=|>|>=} $i $i $i)",
    "({<|<=|=|/=|>|>=|eql} {$d $d|$s $s|$f $f})",
    "({<|<=|=|/=|>|>=|eql} {$r $r|$i $f|$f $i|$r $i})",
    "({zerop|plusp|minusp} {$i|$f|$r})",
    "({evenp|oddp} $i)",
    "(logbitp $u $i)",
    "(logtest $i $i)",
    "(not {$b|$o})",
    "({and|or} $b $b)",
    "({eql|equal} $o $o)",
    "({integerp|floatp|rationalp|numberp|consp|listp|null|atom|symbolp|characterp} $o)",
    "(typep {$i|$r|$o} '$T)",
    "(realp (sqrt $f))",
    "({char=|char<|char>=|char-equal} $h $h)",
    "(and (member $i $l) t)",
    "({some|every} (lambda (n) (< n $i)) (copy-list $l))",
    "({some|every|notany} $P $q)",
    "(and (find $h {$w|\"a7 λ\"}) t)",
    "({string=|equal|equalp} $w $w)",
];

const CHARACTERS: &[&str] = &["({char-upcase|char-downcase} $h)", "(code-char $u)", "({char|aref|elt} $w (mod $i 3))"];

const LISTS: &[&str] = &[
    "(cons $i $l)",
    "(list $i $i)",
    "(list* $i $i $l)",
    "({cdr|cddr|reverse|copy-list|last|butlast} $l)",
    "(append $l (list $i))",
    "(map 'list #'identity (remove $i $q $K {|:test #'<|:count 1}))",
    "(map 'list #'identity (remove-{if|if-not} $P $q $K))",
    "(map 'list {#'+|#'max|(lambda (a b) (logand a b))} $q $q)",
    "(concatenate 'list $q $q)",
    "(mapcar (lambda (n) (logxor n $i)) (copy-list $l))",
    "(sort (copy-list $l) #'{<|>})",
    "(loop for n in (copy-list $l) when $b collect n)",
    "(multiple-value-list ({floor|ceiling|truncate|round} $i $n))",
    "(multiple-value-call #'list (values $i $i) (values) (values-list $l))",
];

const OBJECTS: &[&str] = &["$i", "$f", "$r", "$l", "$b", "$h", "(car $l)", "(and $b $o)", "(or $o $o)"];

const EFFECTS: &[&str] =
    &["(note $o)", "(note {$i|$f})", "(note (multiple-value-list {$m|$o}))", "(when $b $e)", "(collect)", "{$i|$o}"];

/// Forms that may signal.
const MISTAKES: &[&str] = &[
    "(note (checked $T {$i|$o}))",
    "(note ({car|cdr|1+|-|char-code|length|evenp} $o))",
    "(note ({+|*|<|=|logand} $o $i))",
    "(setf ({record-count|record-word|record-weight} (make-record 0 0 0f0 0d0 nil)) $o)",
    "(when $b (error 'alarm))",
];

const STRINGS: &[&str] = &[
    "\"aλ9\"",
    "(coerce \"aZ7 \" 'simple-base-string)",
    "(make-string {3|20} :initial-element $h)",
    "(concatenate 'string (list $h) \"aZ7\")",
    "(make-array 5 :element-type 'character :initial-element $h :fill-pointer 3)",
];

const PREDICATES: &[&str] =
    &["#'{evenp|plusp|zerop}", "(let ((k $i)) (lambda (n) (< n k)))", "(lambda (n) (logbitp 1 n))"];

const SPECIFIERS: &[&str] = &[
    "{fixnum|bignum|integer|ratio|rational|real|float|single-float|double-float|cons|list|null|character|base-char}",
    "({or|and} $T $T)",
    "(not $T)",
    "(integer {0|1|-1|*} {*|100})",
    "({double-float 0d0|single-float (0f0)|real * 0|float -1.0 1.0})",
    "(member 0 -1 nil 1d0 4611686018427387904)",
    "(cons $T)",
];

impl Generator {
    pub(super) fn operation(&mut self, ty: &Type) -> Option<String> {
        let templates = match *ty {
            Type::Integer(range) => {
                let text = self.fill_one(INTEGERS, ty);
                return Some(self.fit(Integer { text, range: Range::ALL }, range));
            }
            Type::Single | Type::Double => FLOATS,
            Type::Real => REALS,
            Type::Boolean => BOOLEANS,
            Type::Character => CHARACTERS,
            Type::List => LISTS,
            Type::Object => OBJECTS,
            Type::Effect if self.choices.percent(15) && self.is_safe => MISTAKES,
            Type::Effect => EFFECTS,
            _ => return self.construction(ty),
        };
        Some(self.fill_one(templates, ty))
    }

    /// Makes an aggregate from new expressions.
    pub(super) fn construction(&mut self, ty: &Type) -> Option<String> {
        Some(match ty {
            Type::Array(array) => {
                let element = self.bounded(&array.element);
                array.make(&element, &mut self.choices)
            }
            Type::Record => format!("(make-record {})", self.all_bounded(&SLOTS.map(|(_, ty)| ty))),
            Type::Function(parameters, result) => self.closure(parameters, result),
            Type::Values(types) if self.choices.percent(15) => {
                format!("(values-list (list {}))", self.all_bounded(types))
            }
            Type::Values(types) => format!("(values {})", self.all_bounded(types)),
            _ => return None,
        })
    }

    pub(super) fn fill_one(&mut self, templates: &[&str], ty: &Type) -> String {
        let template = self.choices.pick(templates);
        self.fill(template, ty)
    }

    pub(super) fn fill(&mut self, template: &str, ty: &Type) -> String {
        let Some(start) = template.find(['$', '{']) else { return template.to_owned() };
        let (before, marked) = template.split_at(start);
        let (part, rest) = match marked.strip_prefix('{').and_then(|marked| marked.split_once('}')) {
            Some((words, rest)) => (self.fill_one(&words.split('|').collect::<Vec<_>>(), ty), rest),
            None => (self.placeholder(&marked[1..2], ty), &marked[2..]),
        };
        format!("{before}{part}{}", self.fill(rest, ty))
    }

    fn placeholder(&mut self, letter: &str, ty: &Type) -> String {
        let ty = match letter {
            "n" => return self.divisor(),
            "T" => return self.specifier(),
            "q" => return self.nested(Self::integer_sequence),
            "w" => return self.nested(|it| it.fill_one(STRINGS, ty)),
            "P" => return self.nested(|it| it.fill_one(PREDICATES, ty)),
            "K" => return self.fill("{|||:key #'-|:key (lambda (n) (logand n 3))}", ty),
            "S" => return self.fill("(make-instance '{square|cube} {|:side $i})", ty),
            "x" => ty.clone(),
            "i" => Type::INTEGER,
            "c" => Type::between(-70, 70),
            "u" => Type::between(0, self.choices.pick(&[63, 7, 31, 70])),
            "s" => Type::Single,
            "d" => Type::Double,
            "f" => self.choices.pick(&[Type::Double, Type::Single]),
            "r" => Type::Real,
            "b" => Type::Boolean,
            "h" => Type::Character,
            "l" => Type::List,
            "o" => Type::Object,
            "e" => Type::Effect,
            "m" => Type::Values(self.any_types(&[2, 0, 3]).into()),
            _ => unreachable!("no template has ${letter}"),
        };
        self.expression(&ty)
    }

    fn integer_sequence(&mut self) -> String {
        let is_wanted = |array: &Array| array.dimensions.len() == 1 && matches!(array.element, Type::Integer(_));
        let vector = self.variable(|it| matches!(&it.ty, Type::Array(array) if is_wanted(array)));
        match vector.filter(|_| self.choices.percent(70)) {
            Some(vector) => vector.name,
            None => self.fill("{$l|(vector $i $i $i)|(opaque (vector $i 1))}", &Type::List),
        }
    }

    fn specifier(&mut self) -> String {
        self.nested(|it| match it.choices.percent(50) {
            true => it.fill_one(SPECIFIERS, &Type::Object),
            false => Type::Integer(Range::any(&mut it.choices)).to_string(),
        })
    }
}
