//! The figures for symbols, `eval` and start-up. Their workloads are in `figures/symbols.lisp`.

use std::process::Command;

use anyhow::Result;

use super::{Bench, Figure, Row, Target, Workloads, measure, measure_inside};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] = &[
    ("intern", intern),
    ("packages", packages),
    ("minor-collections", minor_collections),
    ("gensyms", gensyms),
    ("evals", evals),
    ("start-up", start_up),
];

/// Compares a workload that prints how many things it made.
fn compare_count(workloads: &Workloads, name: &str, function: &str, count: u32) -> Result<Row> {
    workloads.compare(name, &format!("(princ ({function} {count}))"), |command| measure(command, &count.to_string()))
}

fn intern(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "symbols")?;
    let small = compare_count(&workloads, "intern 100,000", "intern-and-find", 100_000)?;
    let large = compare_count(&workloads, "intern 1,000,000", "intern-and-find", 1_000_000)?;
    let growth = large.funcl.seconds / 10.0 / small.funcl.seconds;
    Ok(vec![
        Target { what: "1,000,000 symbols, time ratio", value: large.time_ratio(), limit: 1.0 },
        // Linear growth is 1, plus the cache misses of a larger table. Quadratic growth would be 10.
        Target { what: "time for each symbol, 1,000,000 over 100,000", value: growth, limit: 2.0 },
    ])
}

fn packages(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "symbols")?;
    let copying = compare_count(&workloads, "copying a package", "copy-package", 640_000)?;
    let finding = compare_count(&workloads, "5,000 packages", "find-packages", 5_000)?;
    Ok(vec![
        Target { what: "interning in the order of DO-SYMBOLS, time ratio", value: copying.time_ratio(), limit: 1.0 },
        Target { what: "finding one of 5,000 packages, time ratio", value: finding.time_ratio(), limit: 1.0 },
    ])
}

fn minor_collections(bench: &Bench) -> Result<Vec<Target>> {
    // The workload times itself, so as to leave out the making of the symbols.
    let workloads = Workloads::compile(bench, "symbols")?;
    let without = workloads.compare("garbage", "(princ (time-garbage 0))", measure_inside)?;
    let with = workloads.compare("garbage with symbols", "(princ (time-garbage 1000000))", measure_inside)?;
    let value = with.funcl.seconds / without.funcl.seconds;
    // No slower, within the noise of a timing.
    Ok(vec![Target { what: "minor collections, with 1,000,000 symbols over without", value, limit: 1.1 }])
}

fn gensyms(bench: &Bench) -> Result<Vec<Target>> {
    let row = compare_count(&Workloads::compile(bench, "symbols")?, "gensyms", "discard-gensyms", 10_000_000)?;
    Ok(vec![Target { what: "10,000,000 gensyms, MB", value: row.funcl.megabytes, limit: 200.0 }])
}

/// Only funcl runs this, and only once: the target is its memory, and SBCL takes minutes.
fn evals(bench: &Bench) -> Result<Vec<Target>> {
    let cost =
        measure(&mut Workloads::compile(bench, "symbols")?.funcl("(princ (evaluate-lambdas 200000))"), "200000")?;
    cost.print("evals");
    Ok(vec![Target { what: "200,000 evals, MB", value: cost.megabytes, limit: 200.0 }])
}

fn start_up(bench: &Bench) -> Result<Vec<Target>> {
    let exit = ["--eval", "(funcl:exit 0)"];
    let sbcl = || measure(&mut bench.sbcl.command(), "");
    let plain = bench.compare("start-up", || measure(project::tool("funcl").args(exit), ""), sbcl)?;

    let folder = tempfile::tempdir_in(&bench.folder)?;
    let image = folder.path().join("large-image");
    let save = format!("(progn (keep-data 500) (funcl:save-image {}))", project::lisp_string(&image));
    Workloads::compile(bench, "symbols")?.funcl(&save).succeed()?;
    Command::new(&image).args(["--eval", "(princ (length *data*))"]).succeed()?.printed("500")?;
    let large = bench.compare("start-up with 500 MB", || measure(Command::new(&image).args(exit), ""), sbcl)?;
    Ok(vec![
        Target { what: "start-up, time ratio", value: plain.time_ratio(), limit: 1.0 },
        Target { what: "start-up with 500 MB, over SBCL's plain start-up", value: large.time_ratio(), limit: 2.0 },
    ])
}
