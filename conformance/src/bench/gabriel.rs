//! The Gabriel benchmarks, each repeated and timed inside its process by `figures/gabriel.lisp`.

use anyhow::Result;

use super::{Bench, Figure, Row, Target, Workloads, geometric_mean, measure_inside};
use crate::{outside, project};

pub const FIGURES: &[Figure] = &[("gabriel", gabriel)];

fn gabriel(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "gabriel")?;
    let mut rows = Vec::new();
    for source in project::files_of_type(&outside::references()?.join("bench"), "cl")? {
        let form = format!("(princ (time-benchmark {}))", project::lisp_string(&source));
        let name = format!("gabriel {}", project::stem(&source));
        rows.push(workloads.compare(&name, &form, |command| measure_inside(command.current_dir(&bench.folder)))?);
    }
    let value = geometric_mean(&rows, Row::time_ratio);
    Ok(vec![Target { what: "Gabriel benchmarks, mean time ratio", value, limit: 1.0 }])
}
