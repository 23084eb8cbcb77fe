//! `funcl`. With an image inside, all of its arguments belong to Lisp. Without one, it builds the library, or
//! runs the one that has been built.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{ArgGroup, Parser};
use funcl_rt::image;

use crate::{bootstrap, primitives};

/// This funcl holds no library. It builds one that does.
///
/// If FUNCL_BOOT_TRACE is set, it prints each form that it evaluates and each function that it compiles.
#[derive(Parser)]
#[command(name = "funcl", version, group = ArgGroup::new("task").required(true))]
struct Arguments {
    /// Run the three stages, check that the last two are equal, and install OUT/bin/funcl
    #[arg(long, group = "task")]
    bootstrap: bool,

    /// Build only OUT/stageN/funcl, with the stage before it
    #[arg(long, group = "task", value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    stage: Option<u8>,

    /// The folder of the library's sources
    #[arg(value_name = "STDLIB")]
    sources: PathBuf,

    /// The folder to build in
    #[arg(value_name = "OUT")]
    output: PathBuf,
}

pub fn main() -> ExitCode {
    if image::has_own_image() {
        return image::start("funcl", primitives::all()).into();
    }
    let builds = std::env::args_os().nth(1).is_some_and(|first| first == "--bootstrap" || first == "--stage");
    let outcome = if builds { build(&Arguments::parse()) } else { become_library() };
    super::exit_code("funcl", outcome.map(|()| ExitCode::SUCCESS))
}

/// Hands the command line to the `funcl` in the user's cache.
fn become_library() -> Result<()> {
    let (library, mut arguments) = (funcl_ld::library_path()?, std::env::args_os());
    let error = Command::new(&library).arg0(arguments.next().unwrap_or_default()).args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", library.display()))
}

fn build(arguments: &Arguments) -> Result<()> {
    match arguments.stage {
        Some(stage) => bootstrap::build_stage(stage, &arguments.sources, &arguments.output),
        None => bootstrap::build_all(&arguments.sources, &arguments.output),
    }
}
