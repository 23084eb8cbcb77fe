//! Variables: binding them, declaring them, and learning their types from tests.

use super::{Generator, Range, Type, Variable};

/// The special variables of the prelude.
pub const SPECIALS: [(&str, Type); 4] = [
    ("*fixnum*", Type::Integer(Range::FIXNUM)),
    ("*double*", Type::Double),
    ("*integer*", Type::INTEGER),
    ("*object*", Type::Object),
];

impl Generator {
    pub(super) fn add_variable(&mut self, name: &str, ty: &Type, is_assignable: bool) {
        let variable = Variable { name: name.to_owned(), ty: ty.clone(), is_assignable };
        self.scope.variables.push((self.choices.new_key(), variable));
    }

    /// Brings new variables into scope. Returns their names, and a declaration of some of their types.
    pub(super) fn declare(&mut self, types: &[Type]) -> (Vec<String>, String) {
        let (mut names, mut specifiers) = (Vec::new(), String::new());
        for ty in types {
            let (name, is_assignable) = (self.name("v"), self.choices.percent(60));
            self.add_variable(&name, ty, is_assignable);
            match (self.choices.below(8), ty) {
                (0..=2, _) => {}
                (3, Type::Array(array)) => {
                    specifiers += &format!(" (type (and {ty} (array * {})) {name})", array.dimension_list());
                }
                (3, _) => specifiers += &format!(" (type (or null {ty}) {name})"),
                _ => specifiers += &format!(" (type {ty} {name})"),
            }
            names.push(name);
        }
        (names, if specifiers.is_empty() { specifiers } else { format!("(declare{specifiers})") })
    }

    /// Some effects, and then the value.
    pub(super) fn body(&mut self, ty: &Type) -> String {
        self.fill_one(&["$x", "$e $x", "$e $e $x"], ty)
    }

    pub(super) fn let_form(&mut self, ty: &Type) -> Option<String> {
        if self.choices.percent(15) {
            let (name, special) = self.choices.pick(&SPECIALS);
            let (uses_progv, value, body) = (self.choices.percent(20), self.bounded(&special), self.body(ty));
            return Some(match uses_progv {
                true => format!("(progv '({name}) (list {value}) {body})"),
                false => format!("(let (({name} {value})) {body})"),
            });
        }
        let types = self.any_types(&[1, 1, 1, 2, 2, 3, 7]);
        let values: Vec<_> = types.iter().map(|ty| self.expression(ty)).collect();
        let (names, declaration) = self.declare(&types);
        let bindings: String = names.iter().zip(&values).map(|(name, value)| format!("({name} {value})")).collect();
        let body = self.observing_body(ty, &names);
        Some(match self.choices.below(6) {
            0..=3 => format!("(let ({bindings}) {declaration} {body})"),
            4 => format!("(let* ({bindings}) {declaration} {body})"),
            _ => format!("((lambda ({}) {declaration} {body}) {})", names.join(" "), values.join(" ")),
        })
    }

    /// A body that may note the variables after it has its values, which keeps them alive throughout.
    pub(super) fn observing_body(&mut self, ty: &Type, names: &[String]) -> String {
        let body = self.body(ty);
        match self.choices.percent(40) {
            true => format!("(multiple-value-prog1 (progn {body}) (note (list {})))", names.join(" ")),
            false => body,
        }
    }

    pub(super) fn receive_values(&mut self, ty: &Type) -> Option<String> {
        let mut types = self.any_types(&[2, 1, 2, 3, 8]);
        let values = self.expression(&Type::Values(types.as_slice().into()));
        let way = self.choices.below(4);
        match way {
            1 => _ = types.pop(),
            2 => types.push(Type::Boolean),
            _ => {}
        }
        let (names, declaration) = self.declare(&types);
        let (body, names) = (self.observing_body(ty, &names), names.join(" "));
        Some(match way {
            3 => format!("(multiple-value-call (lambda ({names}) {declaration} {body}) {values})"),
            _ => format!("(multiple-value-bind ({names}) {values} {declaration} {body})"),
        })
    }

    /// Tests a variable's type or range, and relies on the outcome in one branch.
    pub(super) fn narrowing(&mut self, ty: &Type) -> Option<String> {
        let wide = self.choices.pick(&[Type::INTEGER, Type::Real, Type::Object]);
        let (name, value, narrow) = (self.name("v"), self.expression(&wide), self.number_type());
        self.add_variable(&name, &wide, false);
        let test = match (&wide, &narrow, self.choices.below(3)) {
            (Type::Integer(_), Type::Integer(Range { low, high }), 1) => format!("(<= {low} {name} {high})"),
            (Type::Integer(_), Type::Integer(Range { low, high }), 2) => {
                format!("(not (or (< {name} {low}) (>= {name} {})))", high + 1)
            }
            _ => format!("(typep {name} '{narrow})"),
        };
        let otherwise = self.expression(ty);
        self.add_variable(&name, &narrow, false);
        Some(format!("(let (({name} {value})) (if {test} {} {otherwise}))", self.expression(ty)))
    }
}
