//! A file of `figures/`, compiled by both sides, whose functions the figures call.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{Bench, Cost, Row};
use crate::process::Run;
use crate::project;

pub struct Workloads<'a> {
    bench: &'a Bench,
    object: PathBuf,
    fasl: PathBuf,
}

impl<'a> Workloads<'a> {
    /// Compiles `figures/NAME.lisp`.
    pub fn compile(bench: &'a Bench, name: &str) -> Result<Self> {
        let source = project::data("figures").join(name).with_extension("lisp");
        let object = bench.folder.join(name).with_extension("fco");
        project::tool("funclc").arg(&source).arg("-o").arg(&object).succeed()?;
        Ok(Self { bench, object, fasl: bench.compile_with_sbcl(&source)? })
    }

    /// The command that makes funcl load the file and evaluate the form.
    pub fn funcl(&self, form: &str) -> Command {
        let mut command = project::tool("funcl");
        command.arg("--load").arg(&self.object).args(["--eval", form]);
        command
    }

    /// The same for SBCL.
    pub fn sbcl(&self, form: &str) -> Command {
        let mut command = self.bench.sbcl.command();
        command.arg("--load").arg(&self.fasl).args(["--eval", form]);
        command
    }

    /// Prints a row for what the form costs on each side.
    pub fn compare(&self, name: &str, form: &str, cost: impl Fn(&mut Command) -> Result<Cost>) -> Result<Row> {
        self.bench.compare(name, || cost(&mut self.funcl(form)), || cost(&mut self.sbcl(form)))
    }
}
