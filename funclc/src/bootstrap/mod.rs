//! Builds the library. Stage 1 evaluates its sources in an empty heap. Each later stage compiles them with the stage
//! before, and loads the objects into an empty heap. A process has one heap, so each stage runs in its own.

mod activity;
mod compiled_stage;
mod first_stage;
mod lazy;
mod library;
mod shipped;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use funcl_rt::primitives::Primitive;
use library::Library;

use crate::own_program::OWN_EXECUTABLE;

/// The table of `funcl` and of `funclc`, which run the same image. It ends with what stage 1 needs.
///
/// Each program has its own copy of this and of the names in it, so that it starts without unpacking this crate.
#[inline]
pub fn all_primitives() -> &'static [Primitive] {
    [&crate::primitives::all(), lazy::PRIMITIVES].concat().leak()
}

/// Runs the three stages, checks that the last two are equal, and installs `bin/funcl` in `output`.
pub fn build_all(sources: &Path, output: &Path) -> Result<()> {
    let library = Library::open(sources)?;
    // The program without a library is stage 0.
    install(Path::new(OWN_EXECUTABLE), &stage_folder(output, 0))?;
    for stage in 1..=3 {
        let mut command = Command::new(OWN_EXECUTABLE);
        let status = command.args(["--stage", &stage.to_string()]).args([sources, output]).status()?;
        ensure!(status.success(), "stage {stage} failed ({status})");
    }
    let products = library.files.iter().map(|file| object_name(file)).chain([PathBuf::from(PROGRAM)]);
    let mut different = Vec::new();
    for name in products {
        let [second, third] = [2, 3].map(|stage| read(&stage_folder(output, stage).join(&name)));
        if second? != third? {
            different.push(name.display().to_string());
        }
    }
    ensure!(different.is_empty(), "stages 2 and 3 differ in {}", different.join(", "));
    install(&stage_folder(output, 3).join(PROGRAM), &output.join("bin"))
}

/// Builds `stageN/funcl` in `output`, where the stage before must be.
pub fn build_stage(stage: u8, sources: &Path, output: &Path) -> Result<()> {
    let (library, folder) = (Library::open(sources)?, stage_folder(output, stage));
    create_folder(&folder)?;
    let program = folder.join(PROGRAM);
    if stage == 1 {
        return library.boot(&program, false, |thread| first_stage::evaluate(thread, &library));
    }
    compiled_stage::compile(&library, &stage_folder(output, stage - 1).join(PROGRAM), &folder)?;
    library.boot(&program, true, |thread| compiled_stage::load(thread, &library, &folder))
}

const PROGRAM: &str = "funcl";

fn stage_folder(output: &Path, stage: u8) -> PathBuf {
    output.join(format!("stage{stage}"))
}

fn object_name(file: &str) -> PathBuf {
    Path::new(file).with_extension("fco")
}

/// A running program cannot be overwritten, but it can be replaced.
fn install(program: &Path, folder: &Path) -> Result<()> {
    create_folder(folder)?;
    let (fresh, installed) = (folder.join(PROGRAM).with_extension("new"), folder.join(PROGRAM));
    fs::copy(program, &fresh)
        .and_then(|_| fs::rename(&fresh, &installed))
        .with_context(|| format!("cannot install {}", installed.display()))
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
