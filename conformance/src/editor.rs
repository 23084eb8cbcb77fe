//! Runs Debian's SLIME in Debian's Emacs, without a display.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{outside, project};

/// The Lisp that SLIME's users have.
pub const DEBIAN_SBCL: &str = "/usr/bin/sbcl";

pub fn installed() -> Result<()> {
    outside::debian_packages(["emacs-nox", "slime", "cl-swank", "cl-asdf", "sbcl"])
}

/// An Emacs in which `M-x slime` starts `lisp`, and which keeps all its files in `home`. It has the commands of
/// `fixtures/editor.el`.
pub fn emacs(lisp: &Path, home: &Path) -> Result<Command> {
    let packages = project::entries(Path::new("/usr/share/emacs/site-lisp/elpa-src"))?;
    let slime = packages.iter().find(|folder| folder.join("slime.el").exists()).context("SLIME is missing")?;
    let mut command = Command::new("/usr/bin/emacs");
    command.args(["--quick", "--batch"]).current_dir(home).env("HOME", home).env("LISP", lisp);
    for variable in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "SBCL_HOME"] {
        command.env_remove(variable);
    }
    for folder in ["", "lib", "contrib", "contrib/test"] {
        command.arg("--directory").arg(slime.join(folder));
    }
    command.arg("--load").arg(project::data("fixtures").join("editor.el"));
    Ok(command)
}
