//! Builds Maxima with its own scripts, unmodified, and runs its test suite. Also compiles its LAPACK.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Bench, Cost, Figure, Row, Target};
use crate::process::Run;
use crate::{outside, project};

pub const FIGURES: &[Figure] = &[("maxima", maxima), ("lapack", lapack)];

const TIME_LIMIT: Duration = Duration::from_secs(1800);

/// What one Lisp makes of Maxima.
struct Trial {
    build: Cost,
    suite: Cost,
    failures: u32,
}

fn sources() -> Result<PathBuf> {
    let references = outside::references()?;
    let sources = references.join("maxima");
    ensure!(
        sources.is_dir(),
        "Maxima is missing; fetch it with `conformance/bin/get-references {} --maxima`",
        references.display()
    );
    Ok(sources)
}

/// The largest functions of LAPACK have thousands of lines. It is done once, since SBCL takes minutes.
fn lapack(bench: &Bench) -> Result<Vec<Target>> {
    let (sources, folder) = (sources()?, tempfile::tempdir()?);
    let [from, to] = [&sources, folder.path()].map(|path| project::lisp_string(&path.join("")));
    let cost = |mut lisp: Command| -> Result<Cost> {
        lisp.arg("--load")
            .arg(project::data("figures/lapack.lisp"))
            .args(["--eval", &format!("(compile-lapack {from} {to})")]);
        Ok(Cost::of(&lisp.run_with("", TIME_LIMIT)?.exited(0)?))
    };
    let (funcl, sbcl) = (cost(project::tool("funcl"))?, cost(bench.sbcl.command_with_heap("4GB"))?);
    let row = Row { name: "compiling LAPACK".into(), funcl, sbcl };
    row.print();
    Ok(vec![Target { what: "compiling Maxima's LAPACK, memory ratio", value: row.memory_ratio(), limit: 1.0 }])
}

fn maxima(bench: &Bench) -> Result<Vec<Target>> {
    let sources = sources()?;
    let funcl = trial(&sources, || {
        let mut command = project::tool("funcl");
        command.args(["--no-userinit", "--as-sbcl"]);
        command
    })?;
    let sbcl = trial(&sources, || bench.sbcl.command_with_heap("4GB"))?;
    Row { name: "compiling Maxima".into(), funcl: funcl.build, sbcl: sbcl.build }.print();
    let suite = Row { name: "Maxima's tests".into(), funcl: funcl.suite, sbcl: sbcl.suite };
    suite.print();
    Ok(vec![
        Target { what: "the test suite of Maxima, time ratio", value: suite.time_ratio(), limit: 0.6 },
        Target { what: "the tests of Maxima that fail", value: funcl.failures.into(), limit: 2.0 },
    ])
}

/// It takes minutes, so it is done once.
fn trial(sources: &Path, lisp: impl Fn() -> Command) -> Result<Trial> {
    let folder = tempfile::tempdir()?;
    let (root, source_folder) = (folder.path().join("maxima"), folder.path().join("maxima/src"));
    Command::new("cp").arg("-r").arg(sources).arg(&root).succeed()?;
    let run = |directory: &Path, file: &str, forms: &[&str]| {
        let mut command = lisp();
        command.current_dir(directory).env("HOME", folder.path()).args(["--load", file]);
        command.args(forms.iter().flat_map(|form| ["--eval", form])).run_with("", TIME_LIMIT)?.exited(0)
    };
    run(&root, "configure.lisp", &["(configure :interactive nil)"])?;
    let build = Cost::of(&run(&source_folder, "maxima-build.lisp", &["(maxima-compile)"])?);
    let forms = ["(maxima-load)", "(in-package :maxima)", "(initialize-runtime-globals)", "($run_testsuite)"];
    let outcome = run(&source_folder, "maxima-build.lisp", &forms)?;
    let summary = outcome.stdout.lines().rfind(|line| line.contains(" out of 13,372 "));
    let first_word = summary.and_then(|line| line.split(' ').next()).context("Maxima has not run all of its tests")?;
    Ok(Trial { build, suite: Cost::of(&outcome), failures: if first_word == "No" { 0 } else { first_word.parse()? } })
}
