//! Reporting what is wrong with a form. The innermost form that fails is replaced by one that signals when it runs.

use funcl_rt::{Handle, Unwind, Value};
use rustc_hash::FxHashMap;

use super::expander::{Expander, has_function};
use super::scope::Scope;
use crate::middle::ast::Node;

/// From this depth on, whenever it doubles, the enclosing forms are searched for a cycle.
const SUSPICIOUS_DEPTH: usize = 512;
/// A form that encloses itself this often is taken to do so without end.
const ENDLESS_REPETITION: usize = 64;
/// So many expansions of macros within each other are taken to go on without end.
const ENDLESS_EXPANSION: usize = 10_000;
/// With less stack than this, so are [`ENDLESS_REPETITION`] of them.
const LOW_STACK_BYTES: usize = 256 << 10;

pub enum Failure {
    Unwind(Unwind),
    /// A `format` control, and the list of its arguments.
    Malformed(&'static str, Handle),
    /// The condition that a macro's expander signalled.
    Condition(Handle),
    /// A form contains itself. The whole unit is given up, since the form may do so in many places.
    Circular(Handle),
    /// The same for the name of a macro whose expansions keep growing.
    Endless(Handle),
}

impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Self {
        Failure::Unwind(unwind)
    }
}

pub type Outcome<T> = Result<T, Failure>;

impl Expander<'_> {
    pub fn malformed<T>(&mut self, control: &'static str, arguments: &[Value]) -> Outcome<T> {
        Err(Failure::Malformed(control, self.make_form(arguments, &[])))
    }

    /// The elements of a part of an `operator` form, which must be a proper list.
    pub fn expect_list(&mut self, list: Value, operator: Value) -> Outcome<Vec<Handle>> {
        match self.elements(list) {
            Some(elements) => Ok(elements),
            None => self.malformed("~S has ~S where a proper list is expected", &[operator, list]),
        }
    }

    pub fn arguments(&mut self, form: Handle) -> Outcome<Vec<Handle>> {
        let form = self.get(form);
        match self.elements(form.cdr()) {
            Some(arguments) => Ok(arguments),
            None => self.malformed("the form ~S is dotted or circular; expected a proper list", &[form]),
        }
    }

    pub fn check_count(&mut self, operator: Value, count: usize, least: usize, most: usize) -> Outcome<()> {
        let (control, limit) = match count {
            _ if (least..=most).contains(&count) => return Ok(()),
            _ if least == most => ("~S has ~D argument~:P; expected exactly ~D", least),
            _ if count < least => ("~S has ~D argument~:P; expected at least ~D", least),
            _ => ("~S has ~D argument~:P; expected at most ~D", most),
        };
        self.malformed(control, &[operator, Value::from_index(count), Value::from_index(limit)])
    }

    /// Fails unless there is room to expand a further level of forms.
    pub fn check_depth(&mut self) -> Outcome<()> {
        self.thread.check_stack()?;
        if self.forms.len() >= SUSPICIOUS_DEPTH && self.forms.len().is_power_of_two() {
            let mut counts = FxHashMap::<Value, usize>::default();
            for &form in &self.forms {
                let count = counts.entry(self.thread.get(form)).or_default();
                *count += 1;
                if *count == ENDLESS_REPETITION {
                    return Err(Failure::Circular(form));
                }
            }
        }
        Ok(())
    }

    /// Fails if expanding the macro of that name would be one step too many.
    pub fn check_macro_depth(&mut self, name: Value) -> Outcome<()> {
        let limit = if self.thread.has_stack_room(LOW_STACK_BYTES) { ENDLESS_EXPANSION } else { ENDLESS_REPETITION };
        if self.macro_depth > limit && !self.is_library_symbol(name) {
            return Err(Failure::Endless(self.root(name)));
        }
        Ok(())
    }

    /// Reports an error, and returns the form to compile instead.
    pub fn report(&mut self, failure: Failure) -> Result<Handle, Unwind> {
        let replacement = self.diagnose(self.words.error, failure)?;
        Ok(self.root(replacement))
    }

    /// Reports an error, and returns the code that signals it.
    pub fn recover(&mut self, failure: Failure) -> Result<Node, Unwind> {
        let replacement = self.report(failure)?;
        self.expand(replacement, &Scope::default()).or_else(|failure| self.recover(failure))
    }

    pub fn warn(&mut self, severity: Value, control: &'static str, arguments: &[Value]) -> Outcome<()> {
        let failure = Failure::Malformed(control, self.make_form(arguments, &[]));
        self.diagnose(severity, failure)?;
        Ok(())
    }

    pub fn diagnose(&mut self, severity: Value, failure: Failure) -> Result<Value, Unwind> {
        let (control, arguments) = match failure {
            Failure::Unwind(unwind) => return Err(unwind),
            Failure::Malformed(control, arguments) => (self.thread.string(control), self.get(arguments)),
            Failure::Condition(condition) => (self.get(condition), Value::NIL),
            Failure::Circular(form) => {
                self.forms.push(form);
                let arguments = self.thread.list(&[self.get(form)]);
                (self.thread.string("the form ~S contains or expands into itself"), arguments)
            }
            Failure::Endless(name) => {
                let arguments = self.thread.list(&[self.get(name)]);
                (self.thread.string("the expansion of ~S does not end, or is nested too deeply"), arguments)
            }
        };
        let forms = self.enclosing_forms();
        if !self.options.minimal && has_function(self.words.compiler_diagnostic) {
            return self.thread.call(self.words.compiler_diagnostic, &[severity, forms, control, arguments]);
        }
        if severity == self.words.error {
            let (innermost, outermost) = (forms.car(), forms.items().last().unwrap_or(Value::NIL));
            self.thread.fatal(&format!("{control:?} {arguments:?}\n  in {innermost:?}\n  of {outermost:?}"));
        }
        Ok(Value::NIL)
    }

    /// A list of the forms being expanded, innermost first.
    pub fn enclosing_forms(&mut self) -> Value {
        let forms = self.forms.iter().rev().chain(self.outer_forms.iter());
        let forms: Vec<Value> = forms.map(|&form| self.get(form)).collect();
        self.thread.list(&forms)
    }
}
