//! Programs on SBCL's packages. `sbcl/NAME.lisp` is loaded after `prelude.lisp`, and prints `NAME.out` in both Lisps.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use conformance::outside::Sbcl;
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) -> Result<()> {
    for expected in project::files_of_type(&project::data("sbcl"), "out")? {
        let (name, copy) = (project::stem(&expected), expected.clone());
        suite.add(format!("sbcl-packages::{name}"), move |here| {
            run(here, here.line("funcl --no-userinit --as-sbcl"), &expected)
        });
        suite.add_needing(&format!("sbcl-packages::{name}::in-sbcl"), Sbcl::find(), move |here, sbcl| {
            run(here, sbcl.command(), &copy)
        });
    }
    suite.add_needing("sbcl-packages::every-name-is-one-of-sbcl", Sbcl::find(), names);
    Ok(())
}

fn load(here: &Workspace, lisp: &mut Command, file: &Path) {
    lisp.current_dir(here.path("")).arg("--load").arg(project::data("sbcl/prelude.lisp")).arg("--load").arg(file);
}

fn run(here: &Workspace, mut lisp: Command, expected: &Path) -> Result<()> {
    load(here, &mut lisp, &expected.with_extension("lisp"));
    lisp.succeed()?.printed(&project::read(expected)?).map(drop)
}

/// funcl lists its names with what they are, and SBCL prints those that it has not, or has as something else.
fn names(here: &Workspace, sbcl: Sbcl) -> Result<()> {
    let script = project::data("sbcl/names.lisp");
    let (mut funcl, mut sbcl) = (here.line("funcl --no-userinit"), sbcl.command());
    load(here, &mut funcl, &script);
    funcl.args(["--eval", "(write-names)"]).succeed()?;
    load(here, &mut sbcl, &script);
    sbcl.args(["--eval", "(check-names)"]).succeed()?.printed("checked\n").map(drop)
}
