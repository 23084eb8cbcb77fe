//! Runs Debian's Lisp libraries. `libraries/PACKAGE.lisp` is loaded after ASDF, and tests or uses that package.
//!
//! Each line `;; expect: PHRASE` in the file is something that it prints in SBCL, and must print in funcl too.
//! With `;; never: PHRASE` it must not. A line `;; needs: PACKAGE...` names the other packages that it needs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::outside;
use crate::process::Run;
use crate::project;

const TIME_LIMIT: Duration = Duration::from_secs(600);

pub struct Library {
    pub package: String,
    file: PathBuf,
    needs: Vec<String>,
    expected: Vec<String>,
    forbidden: Vec<String>,
}

pub fn all() -> Result<Vec<Library>> {
    let library = |file: PathBuf| {
        let text = project::read(&file)?;
        let lines = |label: &'static str| text.lines().filter_map(move |line| line.strip_prefix(label));
        let expected: Vec<String> = lines(";; expect: ").map(String::from).collect();
        ensure!(!expected.is_empty(), "{} expects nothing", file.display());
        let forbidden = lines(";; never: ").map(String::from).collect();
        let needs = lines(";; needs: ").flat_map(str::split_whitespace).map(String::from).collect();
        Ok(Library { package: project::stem(&file), file, needs, expected, forbidden })
    };
    project::files_of_type(&project::data("libraries"), "lisp")?.into_iter().map(library).collect()
}

/// Has `lisp` load ASDF, keep its objects in `cache`, and see none of the user's own systems or settings.
pub fn with_asdf(mut lisp: Command, cache: &Path) -> Command {
    lisp.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HOME"].map(|name| (name, cache)));
    lisp.env_remove("CL_SOURCE_REGISTRY").env_remove("ASDF_OUTPUT_TRANSLATIONS");
    lisp.args(["--eval", "(require :asdf)"]);
    lisp
}

impl Library {
    pub fn installed(&self) -> Result<()> {
        outside::debian_packages(["cl-asdf", &self.package].into_iter().chain(self.needs.iter().map(String::as_str)))
    }

    /// Fails unless `lisp` prints all that is expected. Returns the time that it took.
    pub fn check(&self, lisp: Command, cache: &Path) -> Result<Duration> {
        let folder = tempfile::tempdir()?;
        let mut command = with_asdf(lisp, cache);
        command.current_dir(folder.path()).arg("--load").arg(&self.file);
        let outcome = command.run_with("", TIME_LIMIT)?.exited(0)?;
        let last_lines =
            || outcome.stdout.lines().rev().take(20).fold(String::new(), |rest, line| format!("{line}\n{rest}"));
        for phrase in &self.expected {
            ensure!(outcome.stdout.contains(phrase), "it does not print {phrase:?}; it ends with:\n{}", last_lines());
        }
        for phrase in &self.forbidden {
            ensure!(!outcome.stdout.contains(phrase), "it prints {phrase:?}; it ends with:\n{}", last_lines());
        }
        Ok(outcome.time)
    }
}

/// Prints a row for each of the named packages, or for all. Fails if any does not do in `lisp` what is expected.
pub fn run(packages: &[String], lisp: impl Fn() -> Command) -> Result<()> {
    let libraries = all()?;
    let find = |name: &String| {
        libraries.iter().find(|library| library.package == *name).with_context(|| format!("there is no test of {name}"))
    };
    let chosen = if packages.is_empty() {
        libraries.iter().collect()
    } else {
        packages.iter().map(find).collect::<Result<Vec<_>>>()?
    };
    let cache = tempfile::tempdir()?;
    let mut failures = String::new();
    println!("{:26}{:8}{:>7}  as in SBCL, it prints", "package", "result", "seconds");
    for library in chosen {
        let (package, phrases) = (&library.package, library.expected.join("; "));
        match library.installed().and_then(|()| library.check(lisp(), cache.path())) {
            Ok(time) => println!("{package:26}{:8}{:>7.1}  {phrases}", "ok", time.as_secs_f64()),
            Err(error) => {
                println!("{package:26}FAILED");
                failures += &format!("\n\n{package}: {error:#}");
            }
        }
    }
    ensure!(failures.is_empty(), "some libraries failed{failures}");
    Ok(())
}
