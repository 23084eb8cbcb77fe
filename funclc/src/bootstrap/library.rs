//! The library's sources, and the empty heap that they are loaded into.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use funcl_ld::LibraryNames;
use funcl_rt::heap::Heap;
use funcl_rt::{Thread, Value, entries};

use super::{activity, shipped};
use crate::own_program::OWN_EXECUTABLE;

pub struct Library {
    pub root: PathBuf,
    /// `FOLDER/FILE.lisp`, in load order.
    pub files: Vec<String>,
}

impl Library {
    pub fn open(root: &Path) -> Result<Self> {
        let mut library = Library { root: root.to_owned(), files: Vec::new() };
        for folder in library.text("load-order.txt")?.split_whitespace() {
            let names = library.text(&format!("{folder}/load-order.txt"))?;
            library.files.extend(names.split_whitespace().map(|name| format!("{folder}/{name}")));
        }
        Ok(library)
    }

    pub fn text(&self, name: &str) -> Result<String> {
        let path = self.root.join(name);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Lets `fill` load the library into an empty heap, and saves that as `program`.
    pub fn boot(
        &self,
        program: &Path,
        is_for_linking: bool,
        fill: impl FnOnce(&mut Thread) -> Result<()>,
    ) -> Result<()> {
        let packages = self.text("packages.txt")?;
        activity::report_on_failure();
        entries::run(Heap::new(), super::all_primitives(), |thread| {
            thread.lock().initialize_empty_heap(&packages);
            thread.scope(fill)?;
            shipped::install(thread, &self.root)?;
            let user =
                thread.lock_heap().find_package("COMMON-LISP-USER").context("there is no package COMMON-LISP-USER")?;
            for (name, value) in [("*BOOTING*", Value::NIL), ("*PACKAGE*", user)] {
                let variable = thread.internal_symbol(name);
                thread.set_symbol_value(variable, value);
            }
            funcl_ld::save_library(thread, Path::new(OWN_EXECUTABLE), program, is_for_linking)
        })
    }
}

pub fn policy(thread: &mut Thread) -> Value {
    let variable = thread.internal_symbol("*POLICY*");
    thread.symbol_value(variable)
}

/// Runs `body` under an optimisation policy, and then restores the present one.
pub fn with_policy<R>(thread: &mut Thread, policy: Value, body: impl FnOnce(&mut Thread) -> R) -> R {
    let variable = thread.internal_symbol("*POLICY*");
    let outer = thread.root(thread.symbol_value(variable));
    thread.set_symbol_value(variable, policy);
    let result = body(thread);
    thread.set_symbol_value(variable, thread.get(outer));
    result
}
