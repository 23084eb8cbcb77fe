//! The suites that other people wrote, which `get-references` fetches, and the comparisons with SBCL.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use conformance::outside::{self, Sbcl};
use conformance::process::{Run, compare_text};
use conformance::{ansi, fuzz, project};

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) {
    suite.add_needing("ansi", outside::references(), |_, references| {
        let report = ansi::run(&references, None)?;
        eprint!("{report}");
        report.check()
    });
    suite.add_needing("static-ansi", outside::references(), |_, references| ansi::run_static(&references)?.check());
    let software = outside::references().and_then(|references| Ok((references, Sbcl::find()?)));
    suite.add_needing("gabriel", software, |here, (references, sbcl)| gabriel(here, &references, &sbcl));
    suite.add_needing("random-programs", Sbcl::find(), |_, sbcl| fuzz::run(sbcl, 0..1000).map(drop));
}

/// Each Gabriel benchmark prints what it does in SBCL.
fn gabriel(here: &Workspace, references: &Path, sbcl: &Sbcl) -> Result<()> {
    let sources = project::files_of_type(&references.join("bench"), "cl")?;
    ensure!(!sources.is_empty(), "the references hold no benchmarks");
    for source in sources {
        let form = format!("(run-benchmark {})", project::lisp_string(&source));
        let output = |mut lisp: Command| -> Result<String> {
            lisp.current_dir(here.path(".")).arg("--load").arg(project::data("fixtures/gabriel.lisp"));
            Ok(lisp.args(["--eval", &form]).succeed()?.stdout)
        };
        compare_text(&output(project::tool("funcl"))?, &output(sbcl.command())?)
            .map_err(|error| error.context(source.display().to_string()))?;
    }
    Ok(())
}
