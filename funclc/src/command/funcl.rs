//! `funcl`. With an image inside, all of its arguments belong to Lisp. Without one, it builds the library.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{ArgGroup, Parser};
use funcl_rt::image::{self, Source};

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
    let outcome = if image::has_own_image() { start() } else { build(&Arguments::parse()) };
    super::exit_code("funcl", outcome.map(|()| ExitCode::SUCCESS))
}

fn start() -> Result<()> {
    let outcome = image::run(Source::Own, primitives::all(), |thread| thread.call_library("%START", &[]).map(drop));
    outcome.map_err(|message| anyhow!(message))?.map_err(|_| anyhow!("a non-local exit left the program"))
}

fn build(arguments: &Arguments) -> Result<()> {
    match arguments.stage {
        Some(stage) => bootstrap::build_stage(stage, &arguments.sources, &arguments.output),
        None => bootstrap::build_all(&arguments.sources, &arguments.output),
    }
}
