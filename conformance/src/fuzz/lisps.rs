//! The ways to run random programs, and the comparison of what they print.

use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::outside::{self, Sbcl};
use crate::process::Run;
use crate::project;

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// How the line starts of a call whose floats overflowed. An optimiser may drop an unused operation that traps.
const TRAPPED: &str = "ARITHMETIC-ERROR";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// Compiled and linked.
    Optimised,
    /// The same executable, collecting all the time.
    UnderStress,
    /// Loaded from source, with the optimiser off.
    Unoptimised,
}

pub struct Disagreement {
    pub way: Way,
    /// The first line that is wrong, unless a process failed.
    pub line: Option<usize>,
    detail: String,
}

impl fmt::Display for Disagreement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {}", self.way, self.detail)
    }
}

/// What SBCL prints. Its interpreter is much quicker than its compiler on code that runs once.
pub struct Reference(Vec<String>);

impl Reference {
    pub fn comparable_lines(&self) -> usize {
        self.0.iter().filter(|line| !line.starts_with(TRAPPED)).count()
    }
}

pub struct Lisps {
    sbcl: Sbcl,
    folder: TempDir,
    prelude: PathBuf,
}

impl Lisps {
    pub fn new(sbcl: Sbcl) -> Result<Self> {
        let (folder, prelude) = (tempfile::tempdir()?, project::data("fuzz/prelude.lisp"));
        let form = outside::compile_file_form(&prelude, &folder.path().join("prelude.fasl"));
        sbcl.command().args(["--eval", &form]).succeed()?;
        Ok(Self { sbcl, folder, prelude })
    }

    /// Makes `text` the source that the ways run, and returns what it should print.
    pub fn prepare(&self, text: &str, line_count: usize) -> Result<Reference> {
        fs::write(self.folder.path().join("programs.lisp"), text)?;
        let mut command = self.sbcl.command();
        command.args(["--load", "prelude.fasl", "--eval", "(setf sb-ext:*evaluator-mode* :interpret)"]);
        command.args(["--eval", "(load \"programs.lisp\" :external-format :utf-8)"]);
        let lines = self.lines(&mut command).context("SBCL cannot run the programs")?;
        ensure!(lines.len() == line_count, "SBCL printed {} lines; expected {line_count}", lines.len());
        Ok(Reference(lines))
    }

    /// The first disagreement of any of the ways, which go in the order given.
    pub fn compare(&self, reference: &Reference, ways: &[Way]) -> Option<Disagreement> {
        let mut is_built = false;
        ways.iter().find_map(|&way| {
            let lines = match self.output(way, &mut is_built) {
                Ok(lines) => lines,
                Err(error) => return Some(Disagreement { way, line: None, detail: format!("{error:#}") }),
            };
            let found = lines.iter().map(String::as_str).chain(std::iter::repeat("nothing"));
            let mut pairs = found.zip(&reference.0).enumerate();
            let (line, (found, expected)) =
                pairs.find(|(_, (found, expected))| found != expected && !expected.starts_with(TRAPPED))?;
            let detail = format!("line {} is\n  {found}\nand in SBCL\n  {expected}", line + 1);
            Some(Disagreement { way, line: Some(line), detail })
        })
    }

    fn output(&self, way: Way, is_built: &mut bool) -> Result<Vec<String>> {
        if way == Way::Unoptimised {
            let mut command = project::tool("funcl");
            command.args(["--eval", "(proclaim '(optimize (funcl:optimizer 0)))", "--load"]).arg(&self.prelude);
            return self.lines(command.args(["--load", "programs.lisp"]));
        }
        if !std::mem::replace(is_built, true) {
            self.lines(project::tool("funclc").args(["--exe", "--no-compress"]).arg(&self.prelude).args([
                "programs.lisp",
                "-o",
                "app",
            ]))?;
        }
        let mut command = Command::new(self.folder.path().join("app"));
        if way == Way::UnderStress {
            command.envs([("FUNCL_GC_STRESS", "0"), ("FUNCL_GC_VERIFY", "1000")]);
        }
        self.lines(&mut command)
    }

    fn lines(&self, command: &mut Command) -> Result<Vec<String>> {
        let mut outcome = command.current_dir(&self.folder).env_remove("RUST_BACKTRACE").run_with("", TIME_LIMIT)?;
        // The warnings about a random program would hide why its process failed.
        outcome.stderr =
            outcome.stderr.lines().filter(|line| !line.contains("warning: ")).collect::<Vec<_>>().join("\n");
        Ok(outcome.exited(0)?.stdout.lines().map(str::to_owned).collect())
    }
}
