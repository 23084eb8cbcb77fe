//! The figures for ASDF and for libraries. They need Debian's `cl-asdf`, `cl-ppcre` and `cl-flexi-streams`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Bench, Cost, Figure, Target};
use crate::libraries::with_asdf;
use crate::process::Run;
use crate::{outside, project};

pub const FIGURES: &[Figure] = &[
    ("require-asdf", require),
    ("compile-asdf", compile),
    ("load-ppcre", load),
    ("test-ppcre", test),
    ("rebuild-grep", rebuild),
];

/// Compares the two Lisps on one job, which gets a command that has loaded ASDF, and the cache. One run does not count.
fn compare(bench: &Bench, name: &str, job: impl Fn(&mut Command, &Path) -> Result<Cost>) -> Result<f64> {
    outside::debian_packages(["cl-asdf", "cl-ppcre", "cl-flexi-streams"])?;
    let cache = tempfile::tempdir()?;
    // If SBCL's ASDF could find Debian's, it would compile and load that too.
    let folders = ["cl-ppcre", "cl-flexi-streams", "cl-trivial-gray-streams"];
    let registry = folders.map(|folder| format!("/usr/share/common-lisp/source/{folder}/")).join(":");
    let side = |lisp| job(with_asdf(lisp, cache.path()).env("CL_SOURCE_REGISTRY", &registry), cache.path());
    let (funcl, sbcl) = (|| side(project::tool("funcl")), || side(bench.sbcl.command()));
    funcl().and(sbcl())?;
    Ok(bench.compare(name, funcl, sbcl)?.time_ratio())
}

fn require(bench: &Bench) -> Result<Vec<Target>> {
    let value = compare(bench, "(require :asdf)", |lisp, _| Ok(Cost::of(&lisp.succeed()?)))?;
    Ok(vec![Target { what: "(require :asdf) once cached, time ratio", value, limit: 1.0 }])
}

/// funcl's side is its first `(require :asdf)`, which also loads what it has compiled.
fn compile(bench: &Bench) -> Result<Vec<Target>> {
    let source = outside::references()?.join("asdf.lisp");
    let funcl = || {
        let cache = tempfile::tempdir()?;
        Ok(Cost::of(&with_asdf(project::tool("funcl"), cache.path()).env("FUNCL_ASDF", &source).succeed()?))
    };
    let form = outside::compile_file_form(&source, &bench.folder.join("asdf.fasl"));
    let sbcl = || Ok(Cost::of(&bench.sbcl.command().args(["--eval", &form]).succeed()?));
    let value = bench.compare("compile asdf.lisp", funcl, sbcl)?.time_ratio();
    Ok(vec![Target { what: "compiling asdf.lisp, time ratio", value, limit: 0.12 }])
}

fn load(bench: &Bench) -> Result<Vec<Target>> {
    let value = compare(bench, "cold load of cl-ppcre", |lisp, cache| {
        let outcome = lisp.args(["--eval", "(asdf:load-system :cl-ppcre)"]).succeed()?;
        fs::remove_dir_all(cache.join("common-lisp"))?;
        Ok(Cost::of(&outcome))
    })?;
    Ok(vec![Target { what: "a cold load-system of cl-ppcre, time ratio", value, limit: 0.2 }])
}

/// A build that has nothing to do should cost less than ASDF does before it has looked at anything.
fn rebuild(bench: &Bench) -> Result<Vec<Target>> {
    outside::debian_packages(["cl-asdf", "cl-ppcre"])?;
    let cache = tempfile::tempdir()?;
    let mut build = project::tool("funclc");
    build.current_dir(project::root().join("examples/grep")).env("XDG_CACHE_HOME", cache.path());
    build.args(["--system", "grep", "-o"]).arg(bench.folder.join("grep"));
    let mut require = with_asdf(project::tool("funcl"), cache.path());
    let (mut rebuilding, mut requiring) = (Cost::of(&build.succeed()?), Cost::of(&require.succeed()?));
    for _ in 0..bench.runs {
        rebuilding = rebuilding.min(Cost::of(&build.succeed()?));
        requiring = requiring.min(Cost::of(&require.succeed()?));
    }
    rebuilding.print("rebuilding grep");
    let value = rebuilding.seconds / requiring.seconds;
    Ok(vec![Target { what: "an unchanged funclc --system, time over that of (require :asdf)", value, limit: 1.0 }])
}

/// The process times the suite, so as to leave out loading it.
fn test(bench: &Bench) -> Result<Vec<Target>> {
    const TIMED: &str = "(let ((start (get-internal-real-time)))
                           (assert (cl-ppcre-test:run-all-tests))
                           (format t \"~%~F\" (/ (- (get-internal-real-time) start) internal-time-units-per-second)))";
    let value = compare(bench, "cl-ppcre's tests", |lisp, _| {
        let outcome = lisp.args(["--eval", "(asdf:load-system :cl-ppcre/test)", "--eval", TIMED]).succeed()?;
        ensure!(outcome.stdout.contains("All tests passed"), "the tests of cl-ppcre failed");
        Ok(Cost { seconds: outcome.stdout.lines().last().unwrap_or_default().parse()?, ..Cost::of(&outcome) })
    })?;
    Ok(vec![Target { what: "the test suite of cl-ppcre, time ratio", value, limit: 1.0 }])
}
