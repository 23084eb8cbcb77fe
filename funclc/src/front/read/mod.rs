//! The boot reader, which reads the library in stage 1. It reads into the package `FUNCL-INTERNALS`.

mod atoms;
mod backquote;
mod datum;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

use funcl_abi::{Kind, ObjectType, slot};
use funcl_ld::LibraryNames;
use funcl_rt::{Thread, Unwind, Value};

use self::backquote::Joining;
use self::datum::{Datum, Home};
use self::syntax::Parser;

#[derive(Debug)]
pub enum ReadError {
    Syntax {
        line: usize,
        message: String,
    },
    /// The form after a `#.` made a non-local exit.
    Unwind(Unwind),
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax { line, message } => write!(out, "line {line}: {message}"),
            Self::Unwind(_) => out.write_str("a non-local exit left the reader"),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<Unwind> for ReadError {
    fn from(unwind: Unwind) -> Self {
        Self::Unwind(unwind)
    }
}

pub struct Reader {
    parser: Parser,
    form_line: usize,
}

impl Reader {
    pub fn new(text: &str) -> Self {
        Self { parser: Parser::new(text), form_line: 1 }
    }

    /// The line, from 1, on which the last form starts.
    pub fn line(&self) -> usize {
        self.form_line
    }

    /// The next form, which is not rooted, or `None` at the end of the text. It may run Lisp.
    pub fn next_form(&mut self, thread: &mut Thread) -> Result<Option<Value>, ReadError> {
        let has_append = thread.internal_symbol("APPEND").slot(slot::symbol::FUNCTION) != Value::UNBOUND;
        self.parser.joining = if has_append { Joining::Append } else { Joining::Pairwise };
        let datum = self.next_datum().map_err(|message| ReadError::Syntax { line: self.parser.line, message })?;
        datum.map(|datum| self.build(thread, &datum)).transpose()
    }

    fn next_datum(&mut self) -> Result<Option<Datum>, String> {
        if !self.parser.skip_blanks()? {
            return Ok(None);
        }
        self.form_line = self.parser.line;
        self.parser.datum().map(Some)
    }

    fn build(&self, thread: &mut Thread, datum: &Datum) -> Result<Value, ReadError> {
        Ok(match datum {
            Datum::List(items, tail) => {
                let mut items = self.build_all(thread, items.iter().chain(tail.as_deref()))?;
                let tail = items.pop_if(|_| tail.is_some()).unwrap_or(Value::NIL);
                thread.dotted_list(&items, tail)
            }
            Datum::Vector(items) => {
                let items = self.build_all(thread, items.iter())?;
                let vector = thread.vector(Kind::T, items.len()).value();
                for (index, item) in items.into_iter().enumerate() {
                    thread.store(vector, slot::vector::DATA + index, item);
                }
                vector
            }
            Datum::Symbol(home, name) => self.symbol(thread, home, name)?,
            Datum::String(text) if text.is_ascii() => thread.base_string(text.as_bytes()),
            Datum::String(text) => thread.string(text),
            &Datum::Character(character) => Value::character(character.into()),
            &Datum::Integer(number) => thread.integer(number),
            &Datum::Ratio(numerator, denominator) => {
                let parts = [numerator, denominator].map(|part| thread.integer(part));
                thread.object(ObjectType::Ratio, &parts)
            }
            &Datum::Single(number) => Value::single(number),
            &Datum::Double(number) => thread.double(number),
            Datum::Evaluated(form) => {
                let form = self.build(thread, form)?;
                let value = crate::front::toplevel::eval(thread, form)?;
                if value == Value::ALL_VALUES { thread.nth_value(0) } else { value }
            }
            Datum::Comma { .. } => unreachable!("a backquote removes its commas"),
        })
    }

    /// Each value is rooted while those after it are built, since `#.` may collect.
    fn build_all<'a>(
        &self,
        thread: &mut Thread,
        data: impl Iterator<Item = &'a Datum>,
    ) -> Result<Vec<Value>, ReadError> {
        thread.scope(|thread| {
            let mut handles = Vec::new();
            for datum in data {
                let value = self.build(thread, datum)?;
                handles.push(thread.root(value));
            }
            Ok(handles.into_iter().map(|handle| thread.get(handle)).collect())
        })
    }

    fn symbol(&self, thread: &mut Thread, home: &Home, name: &str) -> Result<Value, ReadError> {
        Ok(match home {
            Home::Current => thread.internal_symbol(name),
            Home::Keyword => thread.lock().keyword(name),
            Home::Uninterned => thread.lock().make_symbol(name),
            Home::Package(package_name) => {
                let package = thread.lock_heap().find_package(package_name).ok_or_else(|| ReadError::Syntax {
                    line: self.form_line,
                    message: format!("there is no package named {package_name}"),
                })?;
                thread.lock().find_or_intern(name, package)
            }
        })
    }
}
