//! The figures for threads. Their workloads are in `figures/threads.lisp`.

use anyhow::Result;

use super::{Bench, Figure, Row, Target, Workloads, measure, measure_inside};
use crate::project;

pub const FIGURES: &[Figure] = &[
    ("parallel-trees", parallel_trees),
    ("locks", locks),
    ("threads", threads),
    ("many-threads", many_threads),
    ("parallel-lookups", parallel_lookups),
];

fn compare(workloads: &Workloads, name: &str, form: &str, expected: &str) -> Result<Row> {
    workloads.compare(name, form, |command| measure(command, expected))
}

/// It needs two processors that are otherwise idle.
fn parallel_trees(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "threads")?;
    let expected = project::read(&project::data("bench/trees.out"))?.repeat(2);
    let serial = compare(&workloads, "trees twice", "(trees-twice)", &expected)?;
    let parallel = compare(&workloads, "trees in two threads", "(trees-in-two-threads)", &expected)?;
    let value = parallel.funcl.seconds / serial.funcl.seconds;
    Ok(vec![Target { what: "trees, time in two threads over time in one", value, limit: 1.0 / 1.6 }])
}

fn locks(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "threads")?;
    let alone = compare(&workloads, "lock, one thread", "(princ (count-under-lock 1 50000000))", "50000000")?;
    compare(&workloads, "lock, four threads", "(princ (count-under-lock 4 2500000))", "10000000")?;
    Ok(vec![Target { what: "uncontended lock, time ratio", value: alone.time_ratio(), limit: 1.0 }])
}

fn threads(bench: &Bench) -> Result<Vec<Target>> {
    compare(&Workloads::compile(bench, "threads")?, "10,000 threads", "(princ (start-and-join 10000))", "10000")?;
    Ok(Vec::new())
}

/// Only funcl runs this. SBCL can exhaust its heap before it has stopped so many threads.
fn many_threads(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "threads")?;
    let cost =
        |threads| measure_inside(&mut workloads.funcl(&format!("(princ (time-shared-allocation {threads} 1000000))")));
    let (mut few, mut many) = (cost(2)?, cost(1000)?);
    for _ in 1..bench.runs {
        (few, many) = (few.min(cost(2)?), many.min(cost(1000)?));
    }
    few.print("garbage, 2 threads");
    many.print("garbage, 1,000 threads");
    let value = many.seconds / few.seconds;
    Ok(vec![Target { what: "an allocating job, CPU on 1,000 threads over that on two", value, limit: 3.0 }])
}

/// It needs two processors that are otherwise idle.
fn parallel_lookups(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "threads")?;
    let serial = compare(&workloads, "lookups, one thread", "(princ (look-up-symbols 1 8000000))", "8000000")?;
    let parallel = compare(&workloads, "lookups, two threads", "(princ (look-up-symbols 2 4000000))", "8000000")?;
    let value = parallel.funcl.seconds / serial.funcl.seconds;
    Ok(vec![Target { what: "looking up symbols, time in two threads over time in one", value, limit: 1.0 / 1.6 }])
}
