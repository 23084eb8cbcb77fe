//! Programs give the same results when the collector runs very often, and the verifier finds nothing wrong.
//!
//! These are slices of the outside suites. The tasks `ansi` and `libraries` run all of them under the same variables.

use std::path::{Path, PathBuf};

use anyhow::Result;
use conformance::process::Run;
use conformance::{ansi, libraries, outside, project};

use crate::Suite;
use crate::workspace::Workspace;

const OFTEN: [(&str, &str); 2] = [("FUNCL_GC_STRESS", "64"), ("FUNCL_GC_VERIFY", "200")];
const ALWAYS: [(&str, &str); 2] = [("FUNCL_GC_STRESS", "0"), ("FUNCL_GC_VERIFY", "1")];

pub fn register(suite: &mut Suite) -> Result<()> {
    suite.add("stress::rest-after-values", rest_after_values);
    for chapter in ["data-and-control-flow", "objects"] {
        let test = move |_: &Workspace, references: PathBuf| ansi_chapter(&references, chapter);
        suite.add_needing(&format!("stress::ansi-{chapter}"), outside::references(), test);
    }
    for library in libraries::all()?.into_iter().filter(|library| library.package == "cl-alexandria") {
        suite.add_needing(&format!("stress::{}", library.package), library.installed(), move |here, ()| {
            let mut funcl = here.tool("funcl");
            funcl.envs(OFTEN);
            library.check(funcl, &here.path(".")).map(drop)
        });
    }
    Ok(())
}

fn rest_after_values(here: &Workspace) -> Result<()> {
    let mut program = here.build(&[project::data("fixtures/stress/rest-after-values.lisp")])?;
    program.envs(ALWAYS).succeed()?.printed("\n(4 5 4 5 4 5) ").map(drop)
}

fn ansi_chapter(references: &Path, chapter: &str) -> Result<()> {
    ansi::run_with(references, Some(chapter), &OFTEN)?.check()
}
