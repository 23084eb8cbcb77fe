//! `cargo xtask`: builds the toolchain, and runs programs, tests and benchmarks with it.

mod bootstrap;
mod dist;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use conformance::{ansi, bench, differential, fuzz, libraries, outside, project, robustness};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs, tests and measures funcl")]
enum Task {
    /// Builds the tools and their library in target/funcl, and checks that stage 2 equals stage 3
    Bootstrap,
    /// Packs the tools, the manual and the examples into an archive in target/dist, and prints its name
    Dist,
    /// Compiles and links the files, and runs the program
    Run {
        #[arg(required = true, value_name = "FILE.lisp")]
        files: Vec<PathBuf>,
        /// The program's arguments
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
    /// Runs every test
    Test {
        /// Fail, rather than skip, the suites whose outside software is missing
        #[arg(long)]
        require_all: bool,
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Compares time and peak memory with SBCL's
    Bench {
        /// How many times each side runs; the best run counts
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        /// Benchmarks or figures, or `core` for the core eight; all if none is named
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Gives wrong arguments to the standard functions, and damaged input to the parsers
    FuzzLibrary {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// How many attempts each subject gets
        #[arg(long, default_value_t = 10_000)]
        trials: u32,
        /// Try only the subjects whose names contain this, such as "function CAR" or "parser"
        #[arg(default_value = "")]
        filter: String,
    },
    /// Runs the test suites of Debian's Lisp libraries, and prints a table
    Libraries {
        /// Run them in SBCL, from which the expected results come
        #[arg(long)]
        sbcl: bool,
        /// All if none is named
        #[arg(value_name = "PACKAGE")]
        packages: Vec<String>,
    },
    /// Runs the ANSI test suite, or one chapter of it, and prints a table by chapter
    Ansi { chapter: Option<String> },
    /// Compares plain, preloaded and static executables with scripts, on ANSI forms and on random reflection
    Differential {
        #[arg(long, default_value_t = 1)]
        seed: u32,
        /// How many programs of each kind; one of the ANSI suite has ten forms
        #[arg(long, default_value_t = 300)]
        count: u32,
    },
    /// Compares optimised code, unoptimised code and SBCL on random programs, and shrinks those that differ
    Fuzz {
        /// The number of the first program; each number always gives the same one
        #[arg(long, default_value_t = 0)]
        seed: u32,
        /// How many programs to run
        #[arg(long, default_value_t = 10_000)]
        count: u32,
    },
}

fn main() -> ExitCode {
    match perform(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: Task) -> Result<()> {
    let is_bootstrap = matches!(task, Task::Bootstrap);
    if is_bootstrap || !project::uses_another_build() {
        bootstrap::build_rust()?;
        if is_bootstrap || !bootstrap::is_current()? {
            bootstrap::build_library()?;
        }
    }
    match task {
        Task::Bootstrap => Ok(()),
        Task::Dist => dist::write_archive().map(|archive| println!("{}", archive.display())),
        Task::Run { files, arguments } => run(&files, &arguments),
        Task::Test { require_all, filter } => test(require_all, filter),
        Task::Bench { runs, names } => bench::run(&names, runs),
        Task::FuzzLibrary { seed, trials, filter } => robustness::run(&filter, seed, trials),
        Task::Libraries { sbcl: false, packages } => libraries::run(&packages, || project::tool("funcl")),
        Task::Libraries { sbcl: true, packages } => {
            let sbcl = outside::Sbcl::find()?;
            libraries::run(&packages, || sbcl.command())
        }
        Task::Fuzz { seed, count } => {
            let seeds = u64::from(seed)..u64::from(seed) + u64::from(count);
            fuzz::run(outside::Sbcl::find()?, seeds).map(|summary| println!("{summary}"))
        }
        Task::Differential { seed, count } => {
            let references = outside::references()?;
            let sources = [
                ("ansi", differential::Source::AnsiForms(&references)),
                ("reflection", differential::Source::Reflection),
            ];
            sources.into_iter().try_for_each(|(name, source)| {
                let folder = format!("differential/{name}");
                std::fs::remove_dir_all(project::output_folder(&folder)?)?;
                let summary = differential::run(source, seed, count, &project::output_folder(&folder)?)?;
                println!("{name}: {summary}");
                Ok(())
            })
        }
        Task::Ansi { chapter } => {
            let report = ansi::run(&outside::references()?, chapter.as_deref())?;
            print!("{report}");
            report.check()
        }
    }
}

/// Builds the program and becomes it, so that the exit status and any signal are the program's own.
fn run(files: &[PathBuf], arguments: &[OsString]) -> Result<()> {
    let name = files.last().and_then(|file| file.file_stem()).context("the last file has no name")?;
    let program = project::output_folder("run")?.join(name);
    execute(project::tool("funclc").arg("--exe").args(files).arg("-o").arg(&program))?;
    let error = Command::new(&program).args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}

fn test(require_all: bool, filter: Option<String>) -> Result<()> {
    let mut command = cargo();
    command.args(["test", "--workspace", "--no-fail-fast"]).args(filter);
    if require_all {
        command.env(outside::REQUIRE_ALL, "1");
    }
    execute(&mut command)
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(project::root());
    command
}

/// Runs a command on this terminal, and fails if it does.
fn execute(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}
