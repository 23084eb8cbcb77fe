//! Builds the Rust programs, and then the library with them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use conformance::project;

use crate::{cargo, execute};

/// The program that builds the library, and is then replaced by one that holds it.
const BARE_PROGRAM: &str = "funcl";

pub fn build_rust() -> Result<()> {
    execute(cargo().args([
        "build",
        "--release",
        "--package",
        "funclc",
        "--package",
        "funcl-ld",
        "--package",
        "funcl-rt",
    ]))
}

pub fn build_library() -> Result<()> {
    let start = Instant::now();
    let inputs = fingerprint()?;
    if stamp().exists() {
        fs::remove_file(stamp())?;
    }
    eprintln!("Building the library in three stages");
    let mut command = Command::new(release_program(BARE_PROGRAM));
    command.current_dir(project::root()).args(["--bootstrap", "stdlib"]).arg(project::build_folder());
    execute(command.stdout(std::io::stderr()))?;
    for name in project::PROGRAMS.into_iter().filter(|&name| name != BARE_PROGRAM) {
        // A running program cannot be overwritten, but it can be replaced.
        let installed = project::tool_path(name);
        let fresh = installed.with_extension("new");
        fs::copy(release_program(name), &fresh).with_context(|| format!("cannot install {name}"))?;
        fs::rename(&fresh, &installed)?;
    }
    fs::write(stamp(), inputs)?;
    eprintln!("Stage 2 equals stage 3 ({:.1} s)", start.elapsed().as_secs_f64());
    Ok(())
}

/// Whether the tools were built from the present programs and library.
pub fn is_current() -> Result<bool> {
    let installed = project::PROGRAMS.iter().all(|name| project::tool_path(name).exists());
    Ok(installed && fs::read_to_string(stamp()).ok() == Some(fingerprint()?))
}

fn fingerprint() -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for name in project::PROGRAMS {
        let path = release_program(name);
        let metadata = fs::metadata(&path).with_context(|| format!("cannot find {}", path.display()))?;
        (metadata.len(), metadata.modified()?).hash(&mut hasher);
    }
    for file in project::files_under(&project::root().join("stdlib"))? {
        (&file, fs::read(&file)?).hash(&mut hasher);
    }
    Ok(format!("{:016x}\n", hasher.finish()))
}

fn stamp() -> PathBuf {
    project::build_folder().join("fingerprint")
}

fn release_program(name: &str) -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    project::root().join(target).join("release").join(name)
}
