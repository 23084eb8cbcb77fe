//! The figures for loading objects, and for their sizes. Their workloads are in `figures/loading.lisp`.

use std::fs;

use anyhow::Result;

use super::{Bench, Figure, Target, Workloads, measure_inside};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] = &[("loading", loading)];

/// The workload's name for a file, its row, and its two targets.
const FILES: [[&str; 4]; 3] = [
    ["functions", "10,000 functions", "loading many functions, time ratio", "many functions, size ratio"],
    ["literal", "a large literal", "loading a large literal, time ratio", "a large literal, size ratio"],
    ["structures", "20,000 structures", "loading many structures, time ratio", "many structures, size ratio"],
];

fn loading(bench: &Bench) -> Result<Vec<Target>> {
    let (workloads, mut targets) = (Workloads::compile(bench, "loading")?, Vec::new());
    for [kind, name, time, size] in FILES {
        let files = ["fco", "fasl"].map(|extension| bench.folder.join(format!("many-{kind}.{extension}")));
        let [object, fasl] = files.each_ref().map(|file| project::lisp_string(file));
        workloads.funcl(&format!("(compile-source :{kind} {object})")).succeed()?;
        workloads.sbcl(&format!("(compile-source :{kind} {fasl})")).succeed()?;
        let row = bench.compare(
            name,
            || measure_inside(&mut workloads.funcl(&format!("(princ (time-load {object}))"))),
            || measure_inside(&mut workloads.sbcl(&format!("(princ (time-load {fasl}))"))),
        )?;
        let size_ratio = fs::metadata(&files[0])?.len() as f64 / fs::metadata(&files[1])?.len() as f64;
        targets.push(Target { what: time, value: row.time_ratio(), limit: 1.0 });
        targets.push(Target { what: size, value: size_ratio, limit: 2.0 });
    }
    Ok(targets)
}
