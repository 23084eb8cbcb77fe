//! Makes a random program whose every result the standard or IEEE 754 fixes.
//!
//! Each expression is made for a [`Type`], so declarations are true by construction. Loops have short counts, and
//! whatever is stored or passed has a bounded size, so every program ends soon. An operation that may signal has
//! its value noted, so the optimiser may not drop it. Only floats may signal elsewhere.

mod array_loops;
mod bindings;
mod control;
mod functions;
mod integers;
mod object_loops;
mod operations;
mod places;
mod types;

use functions::Function;
use integers::Integer;
use types::{Array, Range, Type};

use super::choices::{Choices, Key, Tree};

/// How many times each program is called, on different arguments.
pub const CALLS: usize = 4;
/// About how many compound expressions a program has at most.
const SIZES: [usize; 5] = [6, 12, 20, 30, 60];

pub struct Program {
    pub tree: Tree,
    /// Top-level forms that print `CALLS` lines.
    pub text: String,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_assignable: bool,
}

/// A place that control can leave for.
#[derive(Clone)]
struct Exit {
    /// A form with `{}` for the values, if it takes any.
    template: String,
    ty: Type,
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(Key, Variable)>,
    functions: Vec<(Key, Function)>,
    exits: Vec<(Key, Exit)>,
    /// How many loops and functions are around.
    repetitions: usize,
}

struct Generator {
    choices: Choices,
    scope: Scope,
    /// What the names of the global functions start with.
    prefix: String,
    names: usize,
    /// How many more compound expressions the program should get.
    budget: usize,
    /// Whether the program checks its types, and so may make mistakes.
    is_safe: bool,
}

/// Makes a form of the type, or nothing if the scope lacks what it needs.
type Rule = fn(&mut Generator, &Type) -> Option<String>;

/// `number` keeps the program's global names apart from those of other programs.
pub fn generate(mut choices: Choices, number: u64) -> Program {
    let (budget, is_safe) = (choices.pick(&SIZES), !choices.percent(25));
    let mut generator =
        Generator { choices, scope: Scope::default(), prefix: format!("p{number}-"), names: 0, budget, is_safe };
    let text = generator.program();
    Program { tree: generator.choices.finish(), text }
}

impl Generator {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Runs `make` on a node of its own, and then forgets what it has brought into scope.
    fn nested<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let scope = &self.scope;
        let before = (scope.variables.len(), scope.functions.len(), scope.exits.len(), scope.repetitions);
        self.choices.enter();
        let result = make(self);
        self.choices.leave();
        self.scope.variables.truncate(before.0);
        self.scope.functions.truncate(before.1);
        self.scope.exits.truncate(before.2);
        self.scope.repetitions = before.3;
        result
    }

    /// Whether to make a compound expression here.
    fn grows(&mut self) -> bool {
        let odds = if self.budget == 0 { 0 } else { 110usize.saturating_sub(9 * self.choices.depth()) };
        let grows = self.choices.percent(odds);
        self.budget = self.budget.saturating_sub(grows.into());
        grows
    }

    fn expression(&mut self, ty: &Type) -> String {
        if let Type::Integer(range) = *ty {
            let integer = self.integer(range);
            return self.fit(integer, range);
        }
        self.nested(|it| {
            let compound = if it.grows() { it.compound(ty) } else { None };
            compound.unwrap_or_else(|| it.leaf(ty))
        })
    }

    fn compound(&mut self, ty: &Type) -> Option<String> {
        let rules: [(usize, Rule); 16] = [
            (14, Self::operation),
            (4, Self::sequencing),
            (5, Self::let_form),
            (1, Self::receive_values),
            (2, Self::narrowing),
            (4, Self::place_form),
            (3, Self::loop_form),
            (2, Self::exit_point),
            (2, Self::exit),
            (2, Self::local_functions),
            (1, Self::recursion),
            (4, Self::call),
            (1, Self::call_closure),
            (1, Self::array_loop),
            (1, Self::object_loop),
            (1, Self::redefining_loop),
        ];
        self.choices.weighted(&rules)(self, ty)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        let wants_variable = self.choices.percent(80);
        match ty {
            Type::Values(_) | Type::Function(..) if wants_variable => self.construction(ty),
            Type::Effect if wants_variable => self.place_form(ty),
            _ if wants_variable => self.variable(|variable| ty.includes(&variable.ty)).map(|variable| variable.name),
            _ => None,
        }
        .unwrap_or_else(|| ty.constant(&mut self.choices))
    }

    fn variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let mut candidates: Vec<_> = self.scope.variables.iter().filter(|(_, it)| suits(it)).cloned().collect();
        let is_lexical = |(_, variable): &(Key, Variable)| !variable.name.starts_with('*');
        if self.choices.percent(80) && candidates.iter().any(is_lexical) {
            candidates.retain(is_lexical);
        }
        self.choices.pick_keyed(&candidates)
    }

    /// An expression of the type whose size is bounded, so that a loop cannot make it explode.
    fn bounded(&mut self, ty: &Type) -> String {
        let ty = match ty {
            Type::Integer(Range::ALL) => Type::Integer(Range::any(&mut self.choices)),
            Type::Object if self.choices.percent(30) => self.choices.pick(&[Type::List, Type::Boolean]),
            Type::Real | Type::Object => self.number_type(),
            _ => ty.clone(),
        };
        self.expression(&ty)
    }

    fn all_bounded(&mut self, types: &[Type]) -> String {
        types.iter().map(|ty| self.bounded(ty)).collect::<Vec<_>>().join(" ")
    }

    fn number_type(&mut self) -> Type {
        match self.choices.below(8) {
            0..=4 => Type::Integer(Range::any(&mut self.choices)),
            5 | 6 => Type::Double,
            _ => Type::Single,
        }
    }

    /// A type that a variable can have. Often it is that of another, so that the two can meet.
    fn any_type(&mut self) -> Type {
        self.nested(|it| match it.choices.below(20) {
            0..=6 => it.number_type(),
            7..=9 => it.variable(|_| true).map_or(Type::INTEGER, |variable| variable.ty),
            10..=13 => {
                let others = [Type::INTEGER, Type::Real, Type::List, Type::Object, Type::Boolean, Type::Character];
                it.choices.pick(&others)
            }
            14..=16 => Type::Array(Array::any(&mut it.choices).into()),
            17 | 18 => Type::Record,
            _ => Type::Function((0..it.choices.below(3)).map(|_| it.number_type()).collect(), it.number_type().into()),
        })
    }

    fn any_types(&mut self, counts: &[usize]) -> Vec<Type> {
        (0..self.choices.pick(counts)).map(|_| self.any_type()).collect()
    }

    fn result_type(&mut self) -> Type {
        if self.choices.percent(20) {
            Type::Values(self.any_types(&[2, 2, 0, 1, 3, 8]).into())
        } else {
            self.any_type()
        }
    }
}
