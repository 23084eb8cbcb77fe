//! Runs Paul Dietz's ANSI test suite, and compares its failures with `ansi/expected-failures.txt`.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::process::Run;
use crate::project;

pub const TIME_LIMIT: Duration = Duration::from_secs(3600);

struct Test {
    chapter: String,
    name: String,
    passed: bool,
}

pub struct Report {
    tests: Vec<Test>,
    expected_failures: BTreeSet<String>,
    whole_suite: bool,
    time: Duration,
    log: PathBuf,
}

/// Runs one chapter, or the whole suite, in one process.
pub fn run(references: &Path, chapter: Option<&str>) -> Result<Report> {
    run_with(references, chapter, &[])
}

/// The same with those environment variables.
pub fn run_with(references: &Path, chapter: Option<&str>, variables: &[(&str, &str)]) -> Result<Report> {
    let mut command = project::tool("funcl");
    command.arg("--script").arg(project::data("ansi/driver.lisp")).envs(variables.iter().copied());
    run_driver(command, references, chapter, chapter.unwrap_or("all"))
}

/// Runs the whole suite in a static executable, which has its own copy of the C library.
pub fn run_static(references: &Path) -> Result<Report> {
    let folder = tempfile::tempdir()?;
    let (source, driver) = (project::data("ansi/driver.lisp"), folder.path().join("driver"));
    project::tool("funclc").args(["--exe", "--static"]).arg(source).arg("-o").arg(&driver).succeed()?;
    run_driver(Command::new(driver), references, None, "static")
}

fn run_driver(mut driver: Command, references: &Path, chapter: Option<&str>, log_name: &str) -> Result<Report> {
    let suite = references.join("ansi-tests");
    let chapters = chapters(&project::read(&suite.join("gclload2.lsp"))?);
    if let Some(chapter) = chapter.filter(|name| !chapters.iter().any(|known| known == name)) {
        bail!("there is no chapter {chapter}; expected one of {}", chapters.join(", "));
    }
    let expected_failures = parse_expected_failures(&project::read(&project::data("ansi/expected-failures.txt"))?)?;

    let folder = copy_suite(references)?;
    let outcome = driver.current_dir(&folder).args(chapter).run_with("", TIME_LIMIT)?;
    let log = project::output_folder("ansi")?.join(format!("{log_name}.log"));
    fs::write(&log, format!("{}\n{}", outcome.stdout, outcome.stderr))?;
    let outcome = outcome.exited(0).with_context(|| format!("the suite did not finish; see {}", log.display()))?;

    let tests = parse_results(&project::read(&folder.path().join("funcl-results.txt"))?)?;
    Ok(Report { tests, expected_failures, whole_suite: chapter.is_none(), time: outcome.time, log })
}

/// The suite writes files beside its sources, so it runs in a copy.
pub fn copy_suite(references: &Path) -> Result<TempDir> {
    let (suite, folder) = (references.join("ansi-tests"), tempfile::tempdir()?);
    for file in project::entries(&suite)?.iter().filter(|path| path.is_file()) {
        fs::write(folder.path().join(file.strip_prefix(&suite)?), fs::read(file)?)?;
    }
    Ok(folder)
}

fn chapters(loader: &str) -> Vec<String> {
    let name = |line: &str| Some(line.trim().strip_prefix("(load \"load-")?.strip_suffix(".lsp\")")?.to_owned());
    loader.lines().filter_map(name).collect()
}

fn parse_results(text: &str) -> Result<Vec<Test>> {
    let parse = |line: &str| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [verdict @ ("pass" | "fail"), chapter, name] => {
            Ok(Test { chapter: chapter.to_owned(), name: name.to_owned(), passed: verdict == "pass" })
        }
        _ => bail!("the driver wrote {line:?}; expected a verdict, a chapter and a name"),
    };
    ensure!(!text.is_empty(), "no test ran");
    text.lines().map(parse).collect()
}

/// Each paragraph gives a reason, in comment lines, and then the names of the tests that fail for it.
fn parse_expected_failures(text: &str) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let mut has_reason = false;
    for line in text.lines().map(str::trim) {
        if line.is_empty() || line.starts_with('#') {
            has_reason = !line.is_empty();
        } else {
            ensure!(has_reason, "the expected failure {line} has no reason above it");
            names.insert(line.to_owned());
        }
    }
    Ok(names)
}

impl Report {
    /// Fails on any failure that is not listed, and on any listed test that passes or does not exist.
    pub fn check(&self) -> Result<()> {
        let surprises = |passed: bool| -> Vec<&str> {
            let surprising = |test: &&Test| test.passed == passed && self.is_listed(test) == passed;
            self.tests.iter().filter(surprising).map(|test| test.name.as_str()).collect()
        };
        let is_unknown = |name: &&str| self.whole_suite && self.tests.iter().all(|test| test.name != *name);
        let unknown = self.expected_failures.iter().map(String::as_str).filter(is_unknown).collect();
        let problems: Vec<_> = [
            ("new failures", surprises(false)),
            ("listed, but pass", surprises(true)),
            ("listed, but unknown", unknown),
        ]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(problem, names)| format!("{problem} ({}): {}", names.len(), names.join(" ")))
        .collect();
        ensure!(problems.is_empty(), "{}\nsee {}", problems.join("\n"), self.log.display());
        Ok(())
    }

    fn is_listed(&self, test: &Test) -> bool {
        self.expected_failures.contains(&test.name)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{:24}{:>8}{:>8}{:>10}", "chapter", "tests", "failed", "expected")?;
        let chapters = self.tests.chunk_by(|a, b| a.chapter == b.chapter);
        for (label, tests) in chapters.map(|tests| (&*tests[0].chapter, tests)).chain([("total", &*self.tests)]) {
            let failed = tests.iter().filter(|test| !test.passed).count();
            let expected = tests.iter().filter(|test| self.is_listed(test)).count();
            writeln!(out, "{label:24}{:>8}{failed:>8}{expected:>10}", tests.len())?;
        }
        writeln!(out, "{:.1} s", self.time.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(results: &str, expected_failures: &str) -> Result<()> {
        let (tests, expected_failures) = (parse_results(results)?, parse_expected_failures(expected_failures)?);
        Report { tests, expected_failures, whole_suite: true, time: Duration::ZERO, log: "log".into() }.check()
    }

    #[test]
    fn only_the_listed_tests_may_fail_and_they_must() {
        assert!(check("pass cons A\nfail cons B\n", "# Why.\nB\n").is_ok());
        assert_eq!(
            check("pass cons A\nfail cons B\n", "# Why.\nA\nC\n").unwrap_err().to_string(),
            "new failures (1): B\nlisted, but pass (1): A\nlisted, but unknown (1): C\nsee log"
        );
    }

    #[test]
    fn an_expected_failure_needs_a_reason() {
        assert!(parse_expected_failures("# Why.\nA\n\nB\n").is_err());
    }
}
