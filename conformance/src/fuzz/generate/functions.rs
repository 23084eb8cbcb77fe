//! Global functions, local functions and closures, and the calls of them.

use std::mem;

use super::bindings::SPECIALS;
use super::control::DEEPEST_LOOP;
use super::{CALLS, Generator, Range, Type};

/// How a function takes the arguments after its required ones.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Required,
    Optional,
    Keys,
    Rest,
}

#[derive(Clone)]
pub struct Function {
    name: String,
    required: Vec<Type>,
    style: Style,
    /// The optional or keyword parameters.
    others: Vec<Type>,
    result: Type,
    /// Whether it is global and not inline, so that its callers must see a new definition.
    is_redefinable: bool,
}

impl Generator {
    pub(super) fn program(&mut self) -> String {
        for (name, ty) in &SPECIALS {
            self.add_variable(name, ty, true);
        }
        self.add_exit("(throw 'top {})".into(), &Type::Object);
        let (mut text, mut later, budget) = (String::new(), String::new(), self.budget);
        let count = self.choices.pick(&[0, 0, 1, 1, 2, 3]);
        // The last function keeps its place in the tree when shrinking removes the others.
        for index in 0..3 {
            self.budget = budget / 4;
            let defined = self.nested(|it| (index < count).then(|| it.global_function(None)));
            let key = self.choices.new_key();
            if let Some((definition, function)) = defined {
                let comes_later = definition.starts_with("(defun") && self.choices.percent(30);
                *(if comes_later { &mut later } else { &mut text }) += &definition;
                self.scope.functions.push((key, function));
            }
        }
        self.budget = budget;
        let (definition, main) = self.nested(|it| it.global_function(Some(&[0, 0, 1, 1, 2, 3, 6])));
        text += &(definition + &later);
        for _ in 0..CALLS {
            let constant = |ty: &Type| self.nested(|it| ty.constant(&mut it.choices));
            let arguments: Vec<_> = main.required.iter().map(constant).collect();
            text += &format!("(try '{} {})\n", main.name, arguments.join(" "));
        }
        text
    }

    /// The main function has one of the counts of parameters, all required.
    fn global_function(&mut self, main_counts: Option<&[usize]>) -> (String, Function) {
        let name = self.name(&self.prefix.clone());
        let mut function = match main_counts {
            Some(counts) => {
                let (mut required, result) = (self.any_types(counts), self.result_type());
                required.extend([Type::Integer(Range::any(&mut self.choices)), self.number_type()]);
                Function { name, required, style: Style::Required, others: Vec::new(), result, is_redefinable: false }
            }
            None if self.choices.percent(20) => return self.recursive_function(name),
            None => {
                self.scope.repetitions += 1;
                self.any_function(name, &Type::INTEGER)
            }
        };
        let kind = self.choices.below(6);
        function.is_redefinable = kind != 1;
        let Function { name, required, result, .. } = &function;
        let proclamation = match kind {
            1 => format!("(declaim (inline {name}))\n"),
            2 if function.style == Style::Required => {
                let parameters: Vec<_> = required.iter().map(Type::to_string).collect();
                format!("(declaim (ftype (function ({}) {result}) {name}))\n", parameters.join(" "))
            }
            _ => String::new(),
        };
        (format!("{proclamation}(defun {})\n", self.definition(&function, true)), function)
    }

    /// Its calls of itself need not see a new definition, so it gets none.
    fn recursive_function(&mut self, name: String) -> (String, Function) {
        let (mut required, result) = (self.recursion_types(), self.number_type());
        let definition = self.recursive_definition(&name, &name, &required, &result);
        required.insert(0, Type::between(0, 2));
        let function =
            Function { name, required, style: Style::Required, others: Vec::new(), result, is_redefinable: false };
        (format!("(defun {})\n", definition.0), function)
    }

    fn any_function(&mut self, name: String, likely_result: &Type) -> Function {
        let required = self.any_types(&[1, 1, 2, 2, 0, 3, 7]);
        let style =
            self.choices.weighted(&[(5, Style::Required), (1, Style::Optional), (1, Style::Keys), (1, Style::Rest)]);
        let others = self.any_types(if matches!(style, Style::Optional | Style::Keys) { &[1, 2, 3] } else { &[0] });
        let is_usual = self.choices.percent(50) && *likely_result != Type::Effect;
        let result = if is_usual { likely_result.clone() } else { self.result_type() };
        Function { name, required, style, others, result, is_redefinable: false }
    }

    /// The name, the lambda list and the body.
    fn definition(&mut self, function: &Function, is_global: bool) -> String {
        self.nested(|it| {
            it.scope.repetitions += usize::from(!is_global);
            let (names, mut declarations) = it.declare(&function.required);
            let mut lambda_list = names.join(" ");
            lambda_list += match function.style {
                Style::Required => "",
                Style::Optional => " &optional",
                Style::Keys => " &key",
                Style::Rest => " &rest rest",
            };
            for (index, ty) in function.others.iter().enumerate() {
                let default = it.expression(ty);
                let (pair, declaration) = it.declare(&[ty.clone(), Type::Boolean]);
                let variable =
                    if function.style == Style::Keys { format!("(:k{index} {})", pair[0]) } else { pair[0].clone() };
                lambda_list += &format!(" ({variable} {default} {})", pair[1]);
                declarations += &declaration;
            }
            if function.style == Style::Rest {
                // The list may or may not be the one that `apply` was given.
                let name = it.name("v");
                lambda_list += &format!(" &aux ({name} (copy-list rest))");
                it.add_variable(&name, &Type::List, true);
            }
            if is_global && !it.is_safe {
                declarations += "(declare (optimize (speed 3) (safety 0)))";
            }
            it.add_exit(format!("(return-from {} {{}})", function.name), &function.result);
            format!("{} ({lambda_list}) {declarations} {}", function.name, it.observing_body(&function.result, &names))
        })
    }

    pub(super) fn local_functions(&mut self, ty: &Type) -> Option<String> {
        let name = self.name("f");
        let function = self.any_function(name.clone(), ty);
        let definition = self.definition(&function, false);
        self.scope.functions.push((self.choices.new_key(), function.clone()));
        let operator = self.choices.pick(&["flet", "labels"]);
        let declaration = self.fill(&format!("{{||(declare (inline {name}))|(declare (notinline {name}))}}"), ty);
        let first = self.nested(|it| it.choices.percent(60).then(|| it.call_of(&function, &Type::Effect)).flatten());
        Some(format!("({operator} (({definition})) {declaration} {} {})", first.unwrap_or_default(), self.body(ty)))
    }

    pub(super) fn call(&mut self, ty: &Type) -> Option<String> {
        match self.choices.pick_keyed(&self.scope.functions) {
            Some(function) if self.choices.percent(10) && function.is_redefinable => {
                Some(format!("(with-noted-calls {} {})", function.name, self.call_of(&function, ty)?))
            }
            Some(function) => self.call_of(&function, ty),
            None => self.operation(ty),
        }
    }

    /// A loop of calls, in the middle of which the function gets another definition.
    pub(super) fn redefining_loop(&mut self, ty: &Type) -> Option<String> {
        let function = self.choices.pick_keyed(&self.scope.functions).filter(|it| it.is_redefinable)?;
        let (name, turn) = (&function.name, self.choices.below(3));
        let call = self.nested(|it| {
            it.scope.repetitions += 1;
            it.call_of(&function, &Type::Effect).filter(|_| it.scope.repetitions <= DEEPEST_LOOP + 1)
        })?;
        let repetition = format!("(dotimes (turn 3) {call} (when (= turn {turn}) (note-calls '{name})))");
        Some(format!("(progn (with-restored-definition {name} {repetition}) {})", self.expression(ty)))
    }

    fn call_of(&mut self, function: &Function, ty: &Type) -> Option<String> {
        let mut arguments = self.all_bounded(&function.required);
        let (count, mut list) = (self.choices.below(4), "nil".to_owned());
        match function.style {
            Style::Required => {}
            Style::Optional => {
                arguments += &format!(" {}", self.all_bounded(&function.others[..count.min(function.others.len())]))
            }
            Style::Keys => {
                for _ in 0..count {
                    let index = self.choices.below(function.others.len());
                    arguments += &format!(" :k{index} {}", self.bounded(&function.others[index]));
                }
            }
            Style::Rest => {
                arguments += &format!(" {}", self.all_bounded(&vec![Type::INTEGER; count * count]));
                list = self.expression(&Type::List);
            }
        }
        let name = &function.name;
        let call = match self.choices.below(8) {
            0..=4 => format!("({name} {arguments})"),
            5 => format!("(funcall #'{name} {arguments})"),
            6 => format!("(funcall (opaque #'{name}) {arguments})"),
            _ => format!("(apply #'{name} {arguments} {list})"),
        };
        self.adapt(call, &function.result, ty)
    }

    /// A closure may outlive the blocks around it, so it sees no exit and no function that has one.
    pub(super) fn closure(&mut self, parameters: &[Type], result: &Type) -> String {
        let (exits, functions) = (mem::take(&mut self.scope.exits), mem::take(&mut self.scope.functions));
        let lambda = self.nested(|it| {
            it.scope.repetitions += 1;
            // Calling a closure that is in a variable could recur.
            let variables = it.scope.variables.clone();
            it.scope.variables.retain(|(_, variable)| !matches!(variable.ty, Type::Function(..)));
            let (names, declaration) = it.declare(parameters);
            let lambda = format!("(lambda ({}) {declaration} {})", names.join(" "), it.body(result));
            it.scope.variables = variables;
            lambda
        });
        (self.scope.exits, self.scope.functions) = (exits, functions);
        lambda
    }

    pub(super) fn call_closure(&mut self, ty: &Type) -> Option<String> {
        let variable = self.variable(|it| matches!(it.ty, Type::Function(..)))?;
        let Type::Function(parameters, result) = &variable.ty else { return None };
        let call = format!("(funcall {} {})", variable.name, self.all_bounded(parameters));
        self.adapt(call, result, ty)
    }

    /// Often they are all numbers, and more than have registers.
    fn recursion_types(&mut self) -> Vec<Type> {
        match self.choices.percent(50) {
            true => self.any_types(&[1, 2, 3, 7]),
            false => (0..self.choices.pick(&[1, 2, 3, 8, 22])).map(|_| self.number_type()).collect(),
        }
    }

    /// The name, the lambda list and the body of a function that calls `callee` until its first argument has fallen to
    /// zero. With it comes that lambda list.
    fn recursive_definition(&mut self, name: &str, callee: &str, types: &[Type], ty: &Type) -> (String, String) {
        self.scope.repetitions += 1;
        let (names, declaration) = self.declare(types);
        let names = format!("depth {}", names.join(" "));
        let (base, again) = (self.expression(ty), format!("({callee} (1- depth) {})", self.all_bounded(types)));
        let step = match self.choices.below(6) {
            0 | 1 => again,
            2 => format!("(multiple-value-prog1 {again} {})", self.expression(&Type::Effect)),
            3 | 4 if matches!(ty, Type::Integer(_) | Type::Single | Type::Double) => {
                format!("(let ((inner {again})) (if (< inner {}) inner {}))", self.expression(ty), self.expression(ty))
            }
            _ => format!("(progn (note (multiple-value-list {again})) {})", self.expression(ty)),
        };
        (format!("{name} ({names}) {declaration} (if (plusp depth) {step} {base})"), names)
    }

    /// A function that calls itself, or two that call each other, a few times.
    pub(super) fn recursion(&mut self, ty: &Type) -> Option<String> {
        let (name, types) = (self.name("f"), self.recursion_types());
        let first = format!("({name} {} {})", self.expression(&Type::between(0, 3)), self.all_bounded(&types));
        let callee = if self.choices.percent(30) { format!("{name}-partner") } else { name.clone() };
        let (definition, names) = self.recursive_definition(&name, &callee, &types, ty);
        let partner = if callee == name { String::new() } else { format!("({callee} ({names}) ({name} {names}))") };
        Some(format!("(labels (({definition}) {partner}) {first})"))
    }
}
