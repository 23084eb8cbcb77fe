//! What debuggers and editors are told: the names of variables, inlined calls, definitions and uses of global names.

use funcl_abi::slot;
use funcl_fco::{Purpose, UseKind};
use funcl_rt::{Handle, Value};

use super::diagnostics::Outcome;
use super::expander::{Expander, home};
use super::lambda_list::LambdaExpression;
use super::scope::{FunctionName, Scope};
use crate::middle::ast::{Constant, InlinedCall, NameId, Node, Position, SymbolName, Use, VariableId, VariableName};

/// Following a variable through the code takes time for each instruction, so a unit names no more than these.
const MOST_NAMES: usize = 1000;

fn symbol_name(symbol: Value) -> Option<SymbolName> {
    let package = Some(home(symbol)).filter(|package| !package.is_nil())?.slot(slot::package::NAME).as_string()?;
    Some(SymbolName { package: package.text(), name: symbol.symbol_name().text() })
}

impl Expander<'_> {
    pub fn is_library_copy(&self, scope: &Scope) -> bool {
        scope.inlined.iter().next().is_some_and(|name| self.is_library_symbol(name.symbol))
    }

    /// Gives a variable its name, unless a macro has made that up or the library has written it.
    pub fn name_variable(&mut self, variable: VariableId, name: Value, debug: i64, scope: &Scope) {
        if self.notes.as_ref().is_some_and(|notes| notes.names.len() < MOST_NAMES)
            && home(name) != home(self.words.named_lambda)
            && !self.is_library_copy(scope)
            && let (Some(symbol), Some(notes)) = (symbol_name(name), &mut self.notes)
        {
            let name = VariableName { symbol, purpose: Purpose::Local, is_kept: debug >= 2 };
            notes.variables[variable] = Some(notes.names.push(name));
        }
    }

    pub fn name_of(&self, variable: VariableId) -> Option<NameId> {
        self.notes.as_ref()?.variables[variable]
    }

    /// Makes a named variable a parameter. With `same_as`, it is the one of that name.
    pub fn name_parameter(&mut self, variable: Option<VariableId>, purpose: Purpose, same_as: Option<NameId>) {
        if let (Some(variable), Some(notes)) = (variable, &mut self.notes)
            && let Some(name) = same_as.or(notes.variables[variable])
        {
            (notes.variables[variable], notes.names[name].purpose) = (Some(name), purpose);
        }
    }

    /// How backtraces show the function where it is inlined: not at all, if the user has not named it.
    pub fn inlined_call(&mut self, lambda: &LambdaExpression) -> Outcome<Option<InlinedCall>> {
        let name = self.function_name(self.get(lambda.name));
        if self.notes.is_none() || name.is_none_or(|it| self.is_library_symbol(it.symbol) || home(it.symbol).is_nil()) {
            return Ok(None);
        }
        let has_lines = self.locate(lambda.form)?.is_some();
        Ok(match self.constant(self.get(lambda.name)) {
            Constant::Literal(name) => Some(InlinedCall { name, has_lines }),
            _ => None,
        })
    }

    pub fn as_inlined(&self, inlined: Option<InlinedCall>, body: Node) -> Node {
        match (inlined, &body) {
            (None, _) | (_, Node::Constant(_) | Node::Local(_) | Node::Function(_)) => body,
            _ => Node::At(Position { inlined, ..self.position }, Box::new(body)),
        }
    }

    /// Notes a use of one of the program's own global names.
    pub fn note_use(&mut self, kind: UseKind, symbol: Value, scope: &Scope) {
        if self.notes.is_some()
            && !scope.is_inline_copy
            && !self.is_library_symbol(symbol)
            && let (Some(symbol), Some(notes)) = (symbol_name(symbol), &mut self.notes)
        {
            notes.uses.push(Use { kind, symbol, user: self.user, position: self.position.start });
        }
    }

    pub fn note_function_use(&mut self, name: FunctionName, scope: &Scope) {
        self.note_use(if name.setf { UseKind::CallsSetf } else { UseKind::Calls }, name.symbol, scope);
    }

    /// Notes the macros whose expansion the unit is in.
    pub fn note_enclosing_macros(&mut self) {
        for &form in self.outer_forms.clone().iter() {
            let head = self.get(form).car();
            if head.is_symbol() && self.fact(head, self.words.macro_key).is_some() {
                self.note_use(UseKind::Expands, head, &Scope::default());
            }
        }
    }

    /// Tells the library of a macro form that defines a name.
    pub fn note_defining_form(&mut self, form: Handle) -> Outcome<()> {
        if self.has_source && self.fact(self.get(form).car(), self.words.definer).is_some() {
            let arguments = [self.get(form), self.enclosing_forms()];
            self.thread.call(self.words.note_definition, &arguments)?;
        }
        Ok(())
    }
}
