//! Small programs that once lost data, damaged memory or gave a wrong answer.
//!
//! `NAME.lisp` runs under `funcl --script` and `NAME.sh` under bash, in an empty folder and with the tools on `PATH`.
//! Each must print `NAME.out`. A comment line `needs: PACKAGE...` names the Debian packages that a case uses.

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use conformance::process::Run;
use conformance::{outside, project};

use crate::Suite;
use crate::workspace::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(180);

pub fn register(suite: &mut Suite) -> Result<()> {
    for folder in project::entries(&project::data("faults"))? {
        for case in [project::files_of_type(&folder, "lisp")?, project::files_of_type(&folder, "sh")?].concat() {
            let name = format!("faults::{}::{}", project::stem(&folder), project::stem(&case));
            let installed = outside::debian_packages(needed_packages(&project::read(&case)?));
            suite.add_needing(&name, installed, move |here, ()| run(here, &case));
        }
    }
    Ok(())
}

fn needed_packages(source: &str) -> impl Iterator<Item = &str> {
    let lists = source.lines().filter_map(|line| line.strip_prefix(";; needs: ").or(line.strip_prefix("# needs: ")));
    lists.flat_map(str::split_whitespace)
}

fn run(here: &Workspace, case: &Path) -> Result<()> {
    let mut command = match case.extension() {
        Some(extension) if extension == "sh" => here.command("/bin/bash"),
        _ => here.line("funcl --script"),
    };
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([project::build_folder().join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
    let cache = tempfile::tempdir()?;
    command.arg(case).env("PATH", path).env("XDG_CACHE_HOME", cache.path());
    command.run_with("", TIME_LIMIT)?.printed(&project::read(&case.with_extension("out"))?).map(drop)
}
