//! The numeric programs of `kernels/`, each beside the same in C.

use std::process::Command;

use anyhow::Result;

use super::{Bench, Figure, Row, Target, geometric_mean, measure};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] = &[("kernels", kernels)];

fn kernels(bench: &Bench) -> Result<Vec<Target>> {
    println!("The peer of the kernels is cc -O3 -march=x86-64-v3.");
    let mut rows = Vec::new();
    for source in project::files_of_type(&project::data("kernels"), "lisp")? {
        let (name, expected) = (project::stem(&source), project::read(&source.with_extension("out"))?);
        let [lisp, c] = ["lisp", "c"].map(|language| bench.folder.join(format!("{name}-{language}")));
        project::tool("funclc").arg("--exe").arg(&source).arg("-o").arg(&lisp).succeed()?;
        let mut compiler = Command::new("cc");
        compiler
            .args(["-O3", "-march=x86-64-v3"])
            .arg(source.with_extension("c"))
            .args(["-lm", "-o"])
            .arg(&c)
            .succeed()?;
        let run = |program| measure(&mut Command::new(program), &expected);
        rows.push(bench.compare(&format!("kernel {name}"), || run(&lisp), || run(&c))?);
    }
    let worst = rows.iter().map(Row::time_ratio).fold(0.0, f64::max);
    Ok(vec![
        Target { what: "kernels, mean time ratio to C", value: geometric_mean(&rows, Row::time_ratio), limit: 1.5 },
        Target { what: "kernels, worst time ratio to C", value: worst, limit: 2.5 },
    ])
}
