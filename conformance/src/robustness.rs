//! Runs the fuzzers in `robustness/`: wrong arguments for every standard function, and damaged input for the parsers.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::process::{Outcome, Run};
use crate::project;

const SOURCES: [&str; 4] = ["common", "specimens", "wrong-arguments", "parsers"];
/// Some calls ask for all the heap or stack that there is.
const LIMITS: [(&str, &str); 2] = [("FUNCL_HEAP_LIMIT", "64"), ("FUNCL_STACK_LIMIT", "1")];
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Tries each subject whose name has `filter` in it, and prints what is wrong.
pub fn run(filter: &str, seed: u64, trials: u32) -> Result<()> {
    let fuzzers = Fuzzers::build()?;
    let mut subjects = fuzzers.subjects()?;
    subjects.retain(|subject| subject.contains(filter));
    ensure!(!subjects.is_empty(), "no subject has {filter:?} in its name");
    let failures = subjects.iter().filter_map(|subject| fuzzers.try_subject(subject, seed, trials).err());
    let count = failures.inspect(|failure| println!("{failure:#}\n")).count();
    ensure!(count == 0, "{count} of {} subjects failed", subjects.len());
    println!("{} subjects passed {trials} trials each", subjects.len());
    Ok(())
}

/// The fuzzers, as one executable. Each subject gets a process of its own, since a call may redefine anything.
pub struct Fuzzers {
    folder: TempDir,
}

impl Fuzzers {
    pub fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = project::tool("funcl");
        for name in SOURCES {
            command.arg("--load").arg(project::data(&format!("robustness/{name}.lisp")));
        }
        command.args(["--eval", "(funcl:save-image \"fuzzers\" :entry 'robustness::main)"]);
        command.current_dir(&folder).envs(LIMITS).succeed()?.printed("")?;
        Ok(Self { folder })
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("fuzzers")
    }

    /// Each is a kind and a name, such as `function CAR` or `parser format`.
    pub fn subjects(&self) -> Result<Vec<String>> {
        Ok(Command::new(self.program()).succeed()?.stdout.lines().map(str::to_owned).collect())
    }

    /// Fails if the subject faults or hangs, or if the fuzzer has a complaint.
    pub fn try_subject(&self, subject: &str, seed: u64, trials: u32) -> Result<()> {
        let run = |traced: bool| -> Result<(Outcome, String)> {
            let folder = tempfile::tempdir()?;
            let trace = folder.path().join("trace.txt");
            if traced {
                fs::write(&trace, "")?;
            }
            let mut command = Command::new(self.program());
            command.args([&seed.to_string(), &trials.to_string(), subject]).current_dir(&folder);
            let outcome = command.envs(LIMITS).run_with("", TIME_LIMIT)?;
            let attempts = if traced { String::from_utf8_lossy(&fs::read(trace)?).into_owned() } else { String::new() };
            Ok((outcome, attempts.rsplit("\n(").next().unwrap_or_default().to_owned()))
        };
        let (outcome, _) = run(false)?;
        if !outcome.status.success() {
            let (_, attempt) = run(true)?;
            return outcome.exited(0).map(drop).with_context(|| format!("the last attempt was ({attempt}"));
        }
        ensure!(outcome.stdout.is_empty(), "{subject}, with seed {seed}:\n{}", outcome.stdout);
        Ok(())
    }
}
