//! The small loops of `operations/`, which look for single operations that are slower than in SBCL.
//! `ONLY=WORD,...` in the environment selects the files, or else the loops, whose names start with those words.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{Bench, Figure, Target};
use crate::process::Run;
use crate::{outside, project};

pub const FIGURES: &[Figure] = &[("operations", operations)];

/// What the harness prints for one loop.
struct Timing {
    name: String,
    milliseconds: f64,
    checksum: String,
}

impl Timing {
    fn parse(line: &str) -> Result<Self> {
        let [name, milliseconds, checksum] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("a loop printed {line:?}; expected its name, its milliseconds and its checksum");
        };
        Ok(Self { name: name.to_owned(), milliseconds: milliseconds.parse()?, checksum: checksum.to_owned() })
    }
}

/// The least milliseconds that each side took for one loop.
struct Comparison {
    name: String,
    funcl: f64,
    sbcl: f64,
}

impl Comparison {
    /// A loop that is over before the clock moves counts as having taken one step of it.
    fn ratio(&self) -> f64 {
        self.funcl.max(0.01) / self.sbcl.max(0.01)
    }
}

/// A file as each side has compiled it.
struct Compiled {
    object: PathBuf,
    fasl: PathBuf,
}

fn compile(bench: &Bench, source: &Path, harness: Option<&Compiled>) -> Result<Compiled> {
    let stem = bench.folder.join(format!("operations-{}", project::stem(source)));
    let compiled = Compiled { object: stem.with_extension("fco"), fasl: stem.with_extension("fasl") };
    let (mut funcl, mut sbcl) = (project::tool("funclc"), bench.sbcl.command());
    if let Some(harness) = harness {
        funcl.arg("--load").arg(&harness.object);
        sbcl.arg("--load").arg(&harness.fasl);
    }
    funcl.arg(source).arg("-o").arg(&compiled.object).succeed()?;
    sbcl.arg("--eval").arg(outside::compile_file_form(source, &compiled.fasl)).succeed()?;
    Ok(compiled)
}

/// Runs the loops of one file that have the prefixes, on both sides in turns.
fn compare(bench: &Bench, harness: &Compiled, loops: &Compiled, prefixes: &[&str]) -> Result<Vec<Comparison>> {
    let arguments: String = prefixes.iter().map(|prefix| format!(" {prefix:?}")).collect();
    let form = format!("(operations:run{arguments})");
    let time = |mut lisp: Command, files: [&PathBuf; 2]| -> Result<Vec<Timing>> {
        lisp.arg("--load").arg(files[0]).arg("--load").arg(files[1]).args(["--eval", &form]);
        lisp.current_dir(&bench.folder).succeed()?.stdout.lines().map(Timing::parse).collect()
    };
    let mut best: Vec<Comparison> = Vec::new();
    for _ in 0..bench.runs {
        let ours = time(project::tool("funcl"), [&harness.object, &loops.object])?;
        let theirs = time(bench.sbcl.command(), [&harness.fasl, &loops.fasl])?;
        ensure!(ours.len() == theirs.len(), "funcl ran {} loops, and SBCL {}", ours.len(), theirs.len());
        for (index, (funcl, sbcl)) in ours.into_iter().zip(theirs).enumerate() {
            let Timing { name, milliseconds, checksum } = funcl;
            ensure!(checksum == sbcl.checksum, "{name} has the checksum {checksum}; SBCL's is {}", sbcl.checksum);
            match best.get_mut(index) {
                Some(row) => (row.funcl, row.sbcl) = (row.funcl.min(milliseconds), row.sbcl.min(sbcl.milliseconds)),
                None => best.push(Comparison { name, funcl: milliseconds, sbcl: sbcl.milliseconds }),
            }
        }
    }
    Ok(best)
}

fn mean_ratio(rows: &[Comparison]) -> f64 {
    (rows.iter().map(|row| row.ratio().ln()).sum::<f64>() / rows.len() as f64).exp()
}

fn operations(bench: &Bench) -> Result<Vec<Target>> {
    let only = std::env::var("ONLY").unwrap_or_default();
    let words: Vec<&str> = only.split_terminator(',').collect();
    let folder = project::data("operations");
    let harness_source = folder.join("harness.lisp");
    let harness = compile(bench, &harness_source, None)?;
    let mut all = Vec::new();
    for source in project::files_of_type(&folder, "lisp")?.iter().filter(|&source| *source != harness_source) {
        let (subject, text) = (project::stem(source), project::read(source)?);
        let is_whole = words.is_empty() || words.iter().any(|word| subject.starts_with(word));
        if !is_whole && !words.iter().any(|word| text.contains(&format!("(defloop {word}"))) {
            continue;
        }
        let loops = compile(bench, source, Some(&harness))?;
        let rows = compare(bench, &harness, &loops, if is_whole { &[] } else { &words })?;
        println!("{:42}{:>7.2}", format!("{subject}, mean of {} loops", rows.len()), mean_ratio(&rows));
        for row in rows.iter().filter(|row| !words.is_empty() || row.ratio() > 1.0) {
            println!("{:>32.1}{:>10.1}{:>7.2}  {}", row.funcl, row.sbcl, row.ratio(), row.name);
        }
        all.extend(rows);
    }
    let worst =
        all.iter().map(Comparison::ratio).reduce(f64::max).with_context(|| format!("no loop matches {only}"))?;
    Ok(vec![
        Target { what: "operations, mean time ratio", value: mean_ratio(&all), limit: 0.55 },
        Target { what: "operations, worst time ratio", value: worst, limit: 1.25 },
    ])
}
