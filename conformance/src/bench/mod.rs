//! Measures funcl and SBCL as whole processes, in turns, and prints the ratios of their best runs.

mod ansi_suite;
mod collection;
mod delivery;
mod editor;
mod foreign;
mod gabriel;
mod kernels;
mod loading;
mod maxima;
mod operations;
mod scaling;
mod symbols;
mod systems;
mod threads;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::outside::{self, Sbcl};
use crate::process::{Outcome, Run};
use crate::project;
use workloads::Workloads;

/// A name for the command line, and a function that prints rows and returns the targets that they bear on.
type Figure = (&'static str, fn(&Bench) -> Result<Vec<Target>>);

/// The figures other than the benchmark programs, a file for each subject.
#[rustfmt::skip]
const FIGURES: &[&[Figure]] = &[
    kernels::FIGURES,
    gabriel::FIGURES,
    operations::FIGURES,
    collection::FIGURES,
    symbols::FIGURES,
    loading::FIGURES,
    scaling::FIGURES,
    delivery::FIGURES,
    systems::FIGURES,
    editor::FIGURES,
    foreign::FIGURES,
    threads::FIGURES,
    ansi_suite::FIGURES,
    maxima::FIGURES,
];

pub const CORE_EIGHT: [&str; 8] =
    ["calls", "trees", "symbolic", "closures", "nbody-typed", "floats", "sieve-typed", "control"];

/// The least time and the least peak memory of several runs.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    fn of(outcome: &Outcome) -> Self {
        Self { seconds: outcome.time.as_secs_f64(), megabytes: outcome.peak_bytes as f64 / 1e6 }
    }

    /// Prints the row of something that only funcl does.
    fn print(self, name: &str) {
        println!("{name:22}{:>10.1}{:>28.1}", self.seconds * 1e3, self.megabytes);
    }

    fn min(self, other: Self) -> Self {
        Self { seconds: self.seconds.min(other.seconds), megabytes: self.megabytes.min(other.megabytes) }
    }
}

struct Row {
    name: String,
    funcl: Cost,
    sbcl: Cost,
}

impl Row {
    fn time_ratio(&self) -> f64 {
        self.funcl.seconds / self.sbcl.seconds
    }

    fn memory_ratio(&self) -> f64 {
        self.funcl.megabytes / self.sbcl.megabytes
    }

    fn print(&self) {
        let Self { name, funcl, sbcl } = self;
        print!("{name:22}{:>10.1}{:>10.1}{:>7.2}", funcl.seconds * 1e3, sbcl.seconds * 1e3, self.time_ratio());
        println!("{:>11.1}{:>9.1}{:>7.2}", funcl.megabytes, sbcl.megabytes, self.memory_ratio());
    }
}

struct Bench {
    sbcl: Sbcl,
    folder: PathBuf,
    runs: u32,
}

/// Runs the named benchmarks and figures, or all of them. Fails if a program prints the wrong output.
pub fn run(names: &[String], runs: u32) -> Result<()> {
    let programs = project::files_of_type(&project::data("bench"), "lisp")?;
    let figures = FIGURES.concat();
    let figure_names = figures.iter().map(|(name, _)| name.to_string());
    let known: Vec<_> = programs.iter().map(|path| project::stem(path)).chain(figure_names).collect();
    for name in names {
        ensure!(name == "core" || known.contains(name), "there is no {name}; expected core, {}", known.join(", "));
    }
    let is_chosen = |name: &str| {
        names.is_empty() || names.iter().any(|given| given == name || given == "core" && CORE_EIGHT.contains(&name))
    };

    let bench = Bench { sbcl: Sbcl::find()?, folder: project::output_folder("bench")?, runs };
    println!(
        "{:22}{:>10}{:>10}{:>7}{:>11}{:>9}{:>7}",
        "", "funcl ms", "SBCL ms", "ratio", "funcl MB", "SBCL MB", "ratio"
    );
    let chosen = programs.iter().filter(|path| is_chosen(&project::stem(path)));
    let rows = chosen.map(|source| bench.program(source)).collect::<Result<Vec<_>>>()?;
    let mut targets = summarise(&rows, programs.len());
    for (_, figure) in figures.iter().filter(|(name, _)| is_chosen(name)) {
        targets.extend(figure(&bench)?);
    }
    println!();
    for target in targets {
        let verdict = if target.value <= target.limit { "met" } else { "MISSED" };
        println!("{verdict:8}{}: {:.2}; at most {}", target.what, target.value, target.limit);
    }
    Ok(())
}

/// A measured value, and the most that it should be.
struct Target {
    what: &'static str,
    value: f64,
    limit: f64,
}

fn geometric_mean<'a>(rows: impl IntoIterator<Item = &'a Row>, ratio: fn(&Row) -> f64) -> f64 {
    let logarithms: Vec<f64> = rows.into_iter().map(|row| ratio(row).ln()).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// Prints the mean of the rows, and returns the targets for the core eight and for all the programs, if those ran.
fn summarise(rows: &[Row], program_count: usize) -> Vec<Target> {
    if rows.len() > 1 {
        let (time, memory) = (geometric_mean(rows, Row::time_ratio), geometric_mean(rows, Row::memory_ratio));
        println!("{:42}{time:>7.2}{memory:>27.2}", "geometric mean");
    }
    let targets =
        |rows: &[&Row], [mean, slowest, largest]: [&'static str; 3], [mean_limit, slowest_limit]: [f64; 2]| {
            let worst = |ratio: fn(&Row) -> f64| rows.iter().map(|row| ratio(row)).fold(0.0, f64::max);
            [
                Target { what: mean, value: geometric_mean(rows.iter().copied(), Row::time_ratio), limit: mean_limit },
                Target { what: slowest, value: worst(Row::time_ratio), limit: slowest_limit },
                Target { what: largest, value: worst(Row::memory_ratio), limit: 1.0 },
            ]
        };
    let (mut all, mut found): (Vec<_>, _) = (rows.iter().collect(), Vec::new());
    if all.len() == program_count {
        let names =
            ["all programs, mean time ratio", "all programs, worst time ratio", "all programs, worst memory ratio"];
        found.extend(targets(&all, names, [0.42, 0.8]));
    }
    all.retain(|row| CORE_EIGHT.contains(&row.name.as_str()));
    if all.len() == CORE_EIGHT.len() {
        let names = ["core eight, mean time ratio", "core eight, worst time ratio", "core eight, worst memory ratio"];
        found.extend(targets(&all, names, [1.5, 3.0]));
    }
    found
}

impl Bench {
    fn program(&self, source: &Path) -> Result<Row> {
        let name = project::stem(source);
        let expected = project::read(&source.with_extension("out"))?;
        let executable = self.folder.join(&name);
        project::tool("funclc").arg("--exe").arg(source).arg("-o").arg(&executable).succeed()?;
        let fasl = self.compile_with_sbcl(source)?;
        self.compare(
            &name,
            || measure(&mut Command::new(&executable), &expected),
            || measure(self.sbcl.command().arg("--load").arg(&fasl), &expected),
        )
    }

    fn compile_with_sbcl(&self, source: &Path) -> Result<PathBuf> {
        let fasl = self.folder.join(project::stem(source)).with_extension("fasl");
        self.sbcl.command().arg("--eval").arg(outside::compile_file_form(source, &fasl)).succeed()?;
        Ok(fasl)
    }

    /// Runs the two sides in turns, and prints their row.
    fn compare(&self, name: &str, funcl: impl Fn() -> Result<Cost>, sbcl: impl Fn() -> Result<Cost>) -> Result<Row> {
        let mut row = Row { name: name.to_owned(), funcl: funcl()?, sbcl: sbcl()? };
        for _ in 1..self.runs {
            row.funcl = row.funcl.min(funcl()?);
            row.sbcl = row.sbcl.min(sbcl()?);
        }
        row.print();
        Ok(row)
    }
}

/// The cost of a run that prints nothing but the microseconds that it has measured itself.
fn measure_inside(command: &mut Command) -> Result<Cost> {
    let outcome = command.succeed()?;
    Ok(Cost { seconds: outcome.stdout.trim().parse::<f64>()? / 1e6, ..Cost::of(&outcome) })
}

/// The cost of one run, which must succeed and print what is expected.
fn measure(command: &mut Command, expected: &str) -> Result<Cost> {
    Ok(Cost::of(&command.succeed()?.printed(expected)?))
}
