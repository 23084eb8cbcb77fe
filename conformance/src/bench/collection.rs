//! The collector's time in `trees` beside a large heap. The workload is in `figures/collection.lisp`.

use std::process::Command;

use anyhow::{Context, Result};

use super::{Bench, Cost, Figure, Row, Target};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] = &[("large-heap", large_heap)];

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
