//! The collector beside a large heap that is alive, dropped or in the image. The workloads are in
//! `figures/collection.lisp`.

use std::process::Command;

use anyhow::{Context, Result};

use super::{Bench, Cost, Figure, Row, Target, Workloads, measure_inside};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] =
    &[("large-heap", large_heap), ("dropped-heap", dropped_heap), ("large-image", large_image)];

/// What the workload prints on its last line, in microseconds.
const ROWS: [&str; 3] = ["1 GB, building", "1 GB, trees", "1 GB, longest pause"];

fn large_heap(bench: &Bench) -> Result<Vec<Target>> {
    let (source, trees) = (project::data("figures/collection.lisp"), project::data("bench/trees.lisp"));
    let form =
        format!("(time-collections {} {})", project::lisp_string(&trees), project::lisp_string(&bench.folder.join("")));
    let costs = |mut lisp: Command| -> Result<Vec<Cost>> {
        let outcome = lisp.arg("--load").arg(&source).args(["--eval", &form]).succeed()?;
        let times = outcome.stdout.lines().last().context("the workload printed nothing")?.split(' ');
        times.map(|time| Ok(Cost { seconds: time.parse::<f64>()? / 1e6, ..Cost::of(&outcome) })).collect()
    };
    let sides = costs(project::tool("funcl"))?.into_iter().zip(costs(bench.sbcl.command_with_heap("8GB"))?);
    let rows: Vec<_> =
        ROWS.iter().zip(sides).map(|(name, (funcl, sbcl))| Row { name: name.to_string(), funcl, sbcl }).collect();
    rows.iter().for_each(Row::print);
    Ok(vec![Target { what: "collection time of trees beside 1 GB, ratio", value: rows[1].time_ratio(), limit: 1.0 }])
}

/// Only funcl runs this, and only once, since it takes a fixed time.
fn dropped_heap(bench: &Bench) -> Result<Vec<Target>> {
    let outcome = Workloads::compile(bench, "collection")?.funcl("(memory-after-dropping)").succeed()?;
    let (before, after) = outcome.stdout.trim().split_once(' ').context("the workload printed no sizes")?;
    let value = after.parse::<f64>()? / before.parse::<f64>()?;
    Ok(vec![Target { what: "the part of 1 GB that is held 10 s after it is dropped", value, limit: 0.25 }])
}

/// A full collection that read the image would take about as long as one that finds the same objects in the heap.
fn large_image(bench: &Bench) -> Result<Vec<Target>> {
    const BUILD: &str = "(setf *ballast* (grow-ballast 23))";
    const TIMED: &str = "(princ (time-full-collections 10))";
    let (workloads, folder) = (Workloads::compile(bench, "collection")?, tempfile::tempdir_in(&bench.folder)?);
    let image = folder.path().join("large-image");
    let save = format!("(progn {BUILD} (funcl:save-image {}) {TIMED})", project::lisp_string(&image));
    let in_heap = measure_inside(&mut workloads.funcl(&save))?;
    let in_image = measure_inside(Command::new(&image).args(["--eval", TIMED]))?;
    in_heap.print("10 full, 250 MB heap");
    in_image.print("10 full, 250 MB image");
    let value = in_image.seconds / in_heap.seconds;
    Ok(vec![Target { what: "a full collection, time with 250 MB in the image over in the heap", value, limit: 0.05 }])
}
