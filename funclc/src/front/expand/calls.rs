//! Calls of functions, and references to them.

use funcl_ld::LibraryNames;
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::Expander;
use super::known::Known;
use super::nodes::{assume, progn};
use super::open_coded::list_of;
use super::scope::{FunctionName, Inlining, LocalFunction, LocalOperator, Scope};
use super::vocabulary::Operator;
use crate::middle::ast::{Callee, Constant, Node};
use crate::middle::types::Type;

/// Every argument that waits for later ones is in the frame map of each of their calls, so the cost is quadratic.
pub const MOST_DIRECT_ARGUMENTS: usize = 256;
const PIECE_ARGUMENTS: usize = 32;

/// What `funcall` or `apply` calls.
enum Target {
    /// Whatever function the name has in the scope.
    Named(FunctionName),
    /// A global function, and the code that would have produced it.
    Global(FunctionName, Node),
    Computed(Node),
}

impl Expander<'_> {
    pub fn library_call(&mut self, function: Value, arguments: Vec<Node>) -> Node {
        let callee = Callee::Global(self.symbol_literal(function));
        self.call(callee, arguments, false)
    }

    /// A long call gathers its arguments in a list, a piece at a time, and spreads that.
    pub fn call(&mut self, callee: Callee, mut arguments: Vec<Node>, spread: bool) -> Node {
        if arguments.len() <= MOST_DIRECT_ARGUMENTS {
            return Node::Call { callee, arguments, spread };
        }
        let tail = arguments.pop_if(|_| spread);
        let mut rest = arguments.into_iter();
        let piece = || Some(rest.by_ref().take(PIECE_ARGUMENTS).collect::<Vec<_>>()).filter(|piece| !piece.is_empty());
        let lists = std::iter::from_fn(piece).map(list_of).chain(tail).collect();
        let nconc = self.thread.internal_symbol("NCONC");
        Node::Call { callee, arguments: vec![self.library_call(nconc, lists)], spread: true }
    }

    fn local_function<'s>(&mut self, name: FunctionName, scope: &'s Scope) -> Outcome<Option<&'s LocalFunction>> {
        match scope.operators.find(name) {
            None => Ok(None),
            Some(LocalOperator::Macro(_)) => self.malformed("~S names a local macro, not a function", &[name.symbol]),
            Some(LocalOperator::Function(function)) => {
                self.check_level(name.symbol, function.level, scope).map(|()| Some(function))
            }
        }
    }

    fn local_reference(&mut self, function: &LocalFunction) -> Node {
        self.used_functions.insert(function.id);
        Node::Function(function.id)
    }

    pub fn function_form(&mut self, argument: Handle, scope: &Scope) -> Outcome<Node> {
        let Some(name) = self.function_name(self.get(argument)) else {
            let lambda = self.parse_lambda(argument)?;
            return self.closure(&lambda, scope);
        };
        if let Some(function) = self.local_function(name, scope)? {
            return Ok(self.local_reference(function));
        }
        self.note_function(name, None, scope)?;
        self.note_function_use(name, scope);
        Ok(Node::GlobalFunction(self.record_literal(name)))
    }

    /// `form` is the call as it was written, if a compiler macro can take it so.
    pub fn named_call(
        &mut self,
        name: FunctionName,
        form: Option<Handle>,
        arguments: &[Handle],
        scope: &Scope,
    ) -> Outcome<Node> {
        let Some(function) = self.local_function(name, scope)? else {
            return self.global_call(name, form, arguments, scope);
        };
        let arguments = self.expand_all(arguments, scope)?;
        self.check_call(name, &function.acceptance, &arguments, scope)?;
        if let Some((lambda, outer)) = function.inline.as_deref()
            && scope.inlining.find(name) != Some(&Inlining::Notinline)
            && self.arguments_fit(&lambda.parameters, &arguments)
        {
            return self.inline_call(lambda, arguments, outer);
        }
        let callee = Callee::Value(Box::new(self.local_reference(function)));
        Ok(self.call(callee, arguments, false))
    }

    fn global_call(
        &mut self,
        name: FunctionName,
        form: Option<Handle>,
        arguments: &[Handle],
        scope: &Scope,
    ) -> Outcome<Node> {
        self.note_function_use(name, scope);
        let inlining = self.inlining(name, scope);
        if inlining != Inlining::Notinline {
            match self.vocabulary.operator(name.symbol) {
                Some(Operator::Funcall) if !name.setf && !arguments.is_empty() => {
                    return self.funcall(form, arguments, scope);
                }
                Some(Operator::Apply) if !name.setf && arguments.len() > 1 => return self.apply(arguments, scope),
                _ => {}
            }
            if let Some(constant) = self.fold(name, arguments, scope)? {
                return Ok(constant);
            }
            self.check_macro_depth(name.symbol)?;
            if let Some(expansion) = self.rewrite_call(name, form, arguments, scope)? {
                return self.expand_expansion(name.symbol, expansion, scope);
            }
        }
        let arguments = self.expand_all(arguments, scope)?;
        self.expanded_call(name, inlining, arguments, scope)
    }

    /// Applies the compiler macro or else the source transform.
    fn rewrite_call(
        &mut self,
        name: FunctionName,
        mut form: Option<Handle>,
        arguments: &[Handle],
        scope: &Scope,
    ) -> Outcome<Option<Handle>> {
        let words = self.words;
        // Where the name is shadowed, an expansion that mentions it would mean the local function.
        if self.options.minimal || scope.operators.find(name).is_some() {
            return Ok(None);
        }
        for key in [words.compiler_macro, words.source_transform] {
            if self.function_fact(name, key).is_some() && (self.optimizes || key == words.compiler_macro) {
                // A transform sees `funcall` only where the name cannot start a form.
                if key == words.source_transform && !name.setf {
                    form = form.filter(|&form| self.get(form).car() == name.symbol);
                }
                let form = *form.get_or_insert_with(|| self.call_form(name, arguments));
                if let Some(expansion) = self.rewrite(name, key, form, scope)? {
                    return Ok(Some(expansion));
                }
            }
        }
        Ok(None)
    }

    fn call_form(&mut self, name: FunctionName, arguments: &[Handle]) -> Handle {
        if !name.setf {
            return self.make_form(&[name.symbol], arguments);
        }
        let name = self.name_object(name);
        let function = self.thread.list(&[self.words.function, name]);
        self.make_form(&[self.words.funcall, function], arguments)
    }

    fn expanded_call(
        &mut self,
        name: FunctionName,
        inlining: Inlining,
        mut arguments: Vec<Node>,
        scope: &Scope,
    ) -> Outcome<Node> {
        if inlining != Inlining::Notinline
            && let Some(node) = self.open_code(name, &mut arguments, scope)?
        {
            return Ok(node);
        }
        if inlining == Inlining::Inline
            && self.optimizes
            && !self.options.minimal
            && scope.definitions.find(name).is_none()
            && !scope.inlined.iter().any(|&other| other == name)
            && let Some(definition) = self.function_fact(name, self.words.inline_definition)
        {
            let definition = self.root(definition);
            let lambda = self.parse_lambda(definition)?;
            if self.arguments_fit(&lambda.parameters, &arguments) {
                let body = self.inline_call(&lambda, arguments, &scope.for_inline_definition(name))?;
                return self.with_result_type(name, body, scope, |expander, body, result| {
                    Ok(assume(expander.value_bounds(result)?.into_iter().take(1).collect(), body))
                });
            }
        }
        self.full_call(name, arguments, false, scope)
    }

    fn full_call(&mut self, name: FunctionName, arguments: Vec<Node>, spread: bool, scope: &Scope) -> Outcome<Node> {
        let result = match self.vocabulary.operator(name.symbol).filter(|_| !name.setf) {
            Some(&Operator::Returns(ty)) => ty,
            _ => Type::ANY,
        };
        let definition = scope.definitions.find(name);
        let own = definition.filter(|_| self.inlining(name, scope) != Inlining::Notinline);
        self.note_function(name, (!spread).then_some(arguments.len()), scope)?;
        if self.inlining(name, scope) == Inlining::Notinline {
            let record = self.record_literal(name);
            self.not_inlined.iter_mut().for_each(|names| _ = names.insert(record));
        }
        self.not_inlined.take_if(|_| scope.debug.unwrap_or(self.global_debug) > 1);
        let callee = match own {
            Some(&id) => {
                if self.notes.is_some() && scope.debug.unwrap_or(self.global_debug) > 0 {
                    self.functions[id].tracer = Some(self.symbol_literal(self.words.call_traced));
                }
                Callee::Value(Box::new(Node::Function(id)))
            }
            None if self.notes.is_some() && self.may_enter_debugger(name) => {
                Callee::Debugger(self.record_literal(name))
            }
            None if self.function_fact(name, self.words.slow_path).is_some() => {
                Callee::SlowPath(self.record_literal(name))
            }
            None => Callee::Global(self.record_literal(name)),
        };
        let call = self.call(callee, arguments, spread);
        self.with_result_type(name, assume(vec![result], call), scope, Self::checked_call)
    }

    /// Whether it is `break`, `cerror` or a function of the library that never returns.
    fn may_enter_debugger(&mut self, name: FunctionName) -> bool {
        let result = self.is_library_symbol(name.symbol).then(|| self.signature(name)?.result).flatten();
        result.is_some_and(|result| self.get(result).is_nil())
            || [self.words.break_function, self.words.cerror].map(FunctionName::plain).contains(&name)
    }

    /// Adds the proclaimed result type to a call or an inlined body. `careful` does that where it is not trusted.
    fn with_result_type(
        &mut self,
        name: FunctionName,
        call: Node,
        scope: &Scope,
        careful: fn(&mut Self, Node, Handle) -> Outcome<Node>,
    ) -> Outcome<Node> {
        let Some(result) = self.signature(name).and_then(|signature| signature.result) else { return Ok(call) };
        if self.is_library_symbol(name.symbol) || !self.is_safe(scope) {
            return Ok(assume(self.value_bounds(result)?, call));
        }
        careful(self, call, result)
    }

    fn target(&mut self, form: Handle, scope: &Scope) -> Outcome<Target> {
        let name = self.sole_argument(self.get(form), self.words.function);
        if let Some(name) = name.and_then(|name| self.function_name(name)) {
            return Ok(Target::Named(name));
        }
        let node = self.expand(form, scope)?;
        let name = match self.knowledge.value(&node) {
            Some(Known::Constant(Constant::Literal(literal))) => self.literal_name(literal),
            // A variable keeps its function when the name is redefined.
            Some(Known::Function(record)) => self
                .literal_name(record)
                .filter(|&name| self.is_library_symbol(name.symbol) || self.inlining(name, scope) == Inlining::Inline),
            _ => None,
        };
        let Some(name) = name else { return Ok(Target::Computed(node)) };
        self.knowledge.rely_on(&node);
        Ok(Target::Global(name, node))
    }

    fn funcall(&mut self, form: Option<Handle>, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let (function, arguments) = (arguments[0], &arguments[1..]);
        if let Some(lambda) = self.lambda_of(function) {
            return self.lambda_call(lambda, arguments, scope);
        }
        self.thread.check_stack()?;
        match self.target(function, scope)? {
            Target::Named(name) => {
                // In `(funcall #'funcall #'name ...)` the form is no call of the name.
                let form = form.filter(|&form| self.get(form).cdr().car() == self.get(function));
                self.named_call(name, form, arguments, scope)
            }
            Target::Global(name, node) => Ok(progn(vec![node, self.global_call(name, None, arguments, scope)?])),
            Target::Computed(node) => {
                let arguments = self.expand_all(arguments, scope)?;
                Ok(self.call(Callee::Value(Box::new(node)), arguments, false))
            }
        }
    }

    fn apply(&mut self, arguments: &[Handle], scope: &Scope) -> Outcome<Node> {
        let target = match self.target(arguments[0], scope)? {
            Target::Named(name) => match self.local_function(name, scope)? {
                Some(function) => Target::Computed(self.local_reference(function)),
                None => {
                    self.note_function_use(name, scope);
                    Target::Global(name, Node::NIL)
                }
            },
            target => target,
        };
        let mut arguments = self.expand_all(&arguments[1..], scope)?;
        match target {
            Target::Global(name, node) if name == FunctionName::plain(self.words.values) && arguments.len() == 1 => {
                Ok(progn(vec![node, Node::ValuesList(Box::new(arguments.remove(0)))]))
            }
            Target::Global(name, node) => Ok(progn(vec![node, self.full_call(name, arguments, true, scope)?])),
            Target::Computed(node) => Ok(self.call(Callee::Value(Box::new(node)), arguments, true)),
            Target::Named(_) => unreachable!("the name is resolved above"),
        }
    }
}
