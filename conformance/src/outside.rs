//! Finds the software that some suites need and the repository does not hold.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::project;

/// When this variable is set, missing software fails a test instead of skipping it.
pub const REQUIRE_ALL: &str = "FUNCL_REQUIRE_ALL";

/// The folder that `get-references` filled: `FUNCL_REFERENCES`, or else `target/references`.
pub fn references() -> Result<PathBuf> {
    let folder = project::root().join(env::var_os("FUNCL_REFERENCES").unwrap_or_else(|| "target/references".into()));
    ensure!(
        folder.join("ansi-tests").is_dir(),
        "the references are missing; fetch them with `conformance/bin/get-references {}`",
        folder.display()
    );
    Ok(folder)
}

/// Fails unless each of the Debian packages is installed.
pub fn debian_packages<'a>(packages: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let is_listed = |name: String| Path::new(&format!("/var/lib/dpkg/info/{name}.list")).exists();
    let is_missing = |package: &&str| !is_listed(package.to_string()) && !is_listed(format!("{package}:amd64"));
    let missing: Vec<_> = packages.into_iter().filter(is_missing).collect();
    ensure!(missing.is_empty(), "a library is missing; install it with `apt-get install {}`", missing.join(" "));
    Ok(())
}

/// The Lisp with which funcl is compared.
pub struct Sbcl {
    program: PathBuf,
}

impl Sbcl {
    /// Takes `FUNCL_SBCL`, or else the one in `target/sbcl`, or else the first on `PATH`.
    pub fn find() -> Result<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let program = env::var_os("FUNCL_SBCL").map(PathBuf::from).or_else(|| {
            std::iter::once(project::root().join("target/sbcl/bin"))
                .chain(env::split_paths(&path))
                .map(|folder| folder.join("sbcl"))
                .find(|program| program.is_file())
        });
        let advice = "SBCL is missing; install it with `micromamba create -y -p target/sbcl -c conda-forge sbcl`";
        Ok(Self { program: program.context(advice)? })
    }

    /// A command that takes `--load` and `--eval` options, and exits after them.
    pub fn command(&self) -> Command {
        self.command_with(&[])
    }

    /// The same with a heap of that size.
    pub fn command_with_heap(&self, size: &str) -> Command {
        self.command_with(&["--dynamic-space-size", size])
    }

    fn command_with(&self, runtime_options: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(runtime_options);
        let home = self.program.with_file_name("../lib/sbcl");
        if home.join("sbcl.core").is_file() {
            command.env("SBCL_HOME", home);
        }
        command.args(["--noinform", "--no-sysinit", "--no-userinit", "--non-interactive"]);
        command
    }
}

/// The form that makes any Lisp compile a file quietly.
pub fn compile_file_form(source: &Path, output: &Path) -> String {
    let (source, output) = (project::lisp_string(source), project::lisp_string(output));
    format!("(compile-file {source} :output-file {output} :verbose nil :print nil)")
}
