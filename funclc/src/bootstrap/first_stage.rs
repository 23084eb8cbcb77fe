//! Stage 1: reads the library with the boot reader and evaluates it, form by form.

use anyhow::{Result, anyhow, bail};
use funcl_ld::LibraryNames;
use funcl_rt::{Thread, Value};

use super::library::{self, Library};
use super::{activity, lazy};
use crate::front::read::{ReadError, Reader};
use crate::front::toplevel::{self, Evaluator, Scope, syntax};

pub fn evaluate(thread: &mut Thread, library: &Library) -> Result<()> {
    lazy::start(thread);
    for file in &library.files {
        let text = library.text(file)?;
        thread.scope(|thread| library::with_policy(thread, Value::NIL, |thread| evaluate_file(thread, file, &text)))?;
    }
    lazy::compile_all(thread).map_err(|_| anyhow!("a non-local exit left the compiler"))
}

fn evaluate_file(thread: &mut Thread, file: &str, text: &str) -> Result<()> {
    let evaluator = Evaluator { options: toplevel::options(thread), make_function: lazy::make };
    let (in_package, macro_key) = (thread.internal_symbol("IN-PACKAGE"), thread.lock().keyword("MACRO"));
    let mut reader = Reader::new(text);
    loop {
        let description = format!("reading the form after {file}:{}", reader.line());
        let form = match activity::quietly_during(description, || reader.next_form(thread)) {
            Ok(Some(form)) => form,
            Ok(None) => return Ok(()),
            Err(ReadError::Syntax { line, message }) => bail!("{file}:{line}: {message}"),
            Err(error) => bail!("{file}:{}: {error}", reader.line()),
        };
        // The boot reader knows one package, so nothing is lost before the macro exists.
        if syntax::starts_with(thread, form, "IN-PACKAGE") && thread.lock_heap().info(in_package, macro_key).is_nil() {
            continue;
        }
        let place = format!("{file}:{}", reader.line());
        lazy::set_place(thread, &place);
        let evaluate = |thread: &mut Thread| {
            let form = thread.root(form);
            evaluator.eval(thread, form, &Scope::default())
        };
        activity::during(format!("evaluating {place}"), || thread.scope(evaluate))
            .map_err(|_| anyhow!("{place}: a non-local exit left the form"))?;
        lazy::reset_callers_of_macros(thread);
    }
}
