//! Reading and writing variables, array elements, slots and conses.

use super::control::DEEPEST_LOOP;
use super::types::SLOTS;
use super::{Array, Generator, Integer, Range, Type, Variable};

impl Generator {
    /// Reads a place if the type is one of a value, and otherwise changes one.
    pub(super) fn place_form(&mut self, ty: &Type) -> Option<String> {
        if *ty == Type::Effect {
            return self.mutation();
        }
        let (place, found) = self.place()?;
        let form = match self.choices.percent(25) {
            true => format!("({} {place} {})", self.choices.pick(&["setf", "shiftf"]), self.bounded(&found)),
            false => place,
        };
        self.adapt(form, &found, ty)
    }

    /// Makes use of a form of another type than the wanted one.
    pub(super) fn adapt(&mut self, text: String, found: &Type, wanted: &Type) -> Option<String> {
        Some(match (found, wanted) {
            _ if wanted.includes(found) && *wanted != Type::Effect => text,
            (&Type::Integer(range), &Type::Integer(wanted)) => self.fit(Integer { text, range }, wanted),
            _ => format!("(progn (note (multiple-value-list {text})) {})", self.expression(wanted)),
        })
    }

    fn place(&mut self) -> Option<(String, Type)> {
        let in_aggregate = self.choices.percent(65);
        let aggregate = self.variable(|it| matches!(it.ty, Type::Array(_) | Type::Record));
        let Some(aggregate) = aggregate.filter(|_| in_aggregate) else {
            return self.variable(|it| it.is_assignable).map(|it| (it.name, it.ty));
        };
        let name = aggregate.name;
        let Type::Array(array) = aggregate.ty else {
            let (accessor, ty) = self.choices.pick(&SLOTS);
            return Some((format!("({accessor} {name})"), ty));
        };
        let place = if self.choices.percent(15) {
            let size: i128 = array.dimensions.iter().product();
            format!("(row-major-aref {name} {})", self.expression(&Type::between(0, size - 1)))
        } else {
            let indices: Vec<_> = array.dimensions.iter().map(|size| Type::between(0, size - 1)).collect();
            format!("(aref {name} {})", self.all_bounded(&indices))
        };
        Some((place, array.element.clone()))
    }

    fn mutation(&mut self) -> Option<String> {
        if self.choices.percent(15) {
            return self.array_effect();
        }
        let (place, ty) = self.place()?;
        Some(match (self.choices.below(4), &ty) {
            (1, Type::Single | Type::Double) => {
                format!("({} {place} {})", self.choices.pick(&["incf", "decf"]), self.expression(&ty))
            }
            (1, Type::Integer(Range::ALL) | Type::Real) => format!("(incf {place} {})", self.bounded(&ty)),
            (1, Type::List) => format!("(push {} {place})", self.bounded(&Type::INTEGER)),
            (2, Type::List) => format!("(pop {place})"),
            (3, Type::List) => {
                format!("(let ((cell {place})) (when cell (setf (car cell) {})))", self.bounded(&Type::INTEGER))
            }
            (2 | 3, _) if let Some(other) = self.variable(|it| it.is_assignable && it.ty == ty) => {
                format!("(rotatef {place} {})", other.name)
            }
            _ => format!("(setf {place} {})", self.bounded(&ty)),
        })
    }

    /// A loop that computes each element of a vector from one of a vector of its type, which may be the same.
    fn map_elements(&mut self, target: &Variable, array: &Array) -> String {
        let (other, shift) = (self.expression(&target.ty), self.choices.pick(&[0, 0, 1]));
        let (index, element) = (self.name("v"), self.name("v"));
        self.scope.repetitions += 1;
        self.add_variable(&index, &Type::between(0, array.dimensions[0] - 1), false);
        self.add_variable(&element, &array.element, false);
        let store = format!("(setf (aref {} (+ {index} {shift})) {})", target.name, self.bounded(&array.element));
        let step = format!("(let (({element} (aref other {index}))) {store})");
        format!("(let ((other {other})) (dotimes ({index} (- (length other) {shift})) {step}))")
    }

    /// Works on a whole vector, or on an index that may be out of its bounds.
    fn array_effect(&mut self) -> Option<String> {
        let vector = self.variable(|it| matches!(&it.ty, Type::Array(array) if array.dimensions.len() == 1))?;
        let (name, Type::Array(array)) = (&vector.name, &vector.ty) else { return None };
        let length = array.dimensions[0];
        let (inside, near) = (Type::between(0, length - 1), Type::between(-1, length));
        Some(match self.choices.below(8) {
            6 | 7 if self.scope.repetitions <= DEEPEST_LOOP => self.nested(|it| it.map_elements(&vector, array)),
            0 if self.is_safe => format!("(note (aref {name} {}))", self.expression(&near)),
            1 if self.is_safe => {
                format!("(setf (aref {name} {}) {})", self.expression(&near), self.bounded(&array.element))
            }
            2 => format!("(fill {name} {} :start {})", self.bounded(&array.element), self.expression(&inside)),
            3 => format!("(replace {name} {} :start1 {})", self.expression(&vector.ty), self.expression(&inside)),
            4 => format!("(note (position {} {name}))", self.expression(&array.element)),
            _ => format!("(note (subseq {name} {}))", self.expression(&inside)),
        })
    }
}
