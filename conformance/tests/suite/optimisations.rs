//! Each file of `optimisations/` says, in `;; has:` and `;; lacks:` lines, what the optimiser must make of it.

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
    for line in project::read(source)?.lines() {
        if let Some(operation) = line.strip_prefix(";; has: ") {
            ensure!(ir.contains(operation), "there is no {operation} in\n{ir}");
        } else if let Some(operation) = line.strip_prefix(";; lacks: ") {
            ensure!(!ir.contains(operation), "there is a {operation} in\n{ir}");
        }
    }
    Ok(())
}
