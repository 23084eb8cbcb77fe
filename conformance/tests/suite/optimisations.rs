//! Each file of `optimisations/` says, in `;; has:` and `;; lacks:` lines, what the optimiser must make of it.
//! What it is to lack must occur in a test of a pass, so that renaming an operation cannot make the line hold.

use std::path::Path;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) -> Result<()> {
    for source in project::files_of_type(&project::data("optimisations"), "lisp")? {
        suite.add(format!("optimisations::{}", project::stem(&source)), move |here| check(here, &source));
    }
    Ok(())
}

fn check(here: &Workspace, source: &Path) -> Result<()> {
    let ir = here.line("funclc -o function.fco --emit ir").arg(source).succeed()?.stdout;
    let tests = project::files_of_type(&project::root().join("funclc/src/middle/passes/tests"), "ir")?;
    let vocabulary = tests.iter().map(|it| project::read(it)).collect::<Result<String>>()?;
    for line in project::read(source)?.lines() {
        if let Some(operation) = line.strip_prefix(";; has: ") {
            ensure!(ir.contains(operation), "there is no {operation} in\n{ir}");
        } else if let Some(operation) = line.strip_prefix(";; lacks: ") {
            ensure!(vocabulary.contains(operation), "no test of a pass has a {operation}");
            ensure!(!ir.contains(operation), "there is a {operation} in\n{ir}");
        }
    }
    Ok(())
}
