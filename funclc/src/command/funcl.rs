//! `funcl`. With an image inside, all of its arguments belong to Lisp. Without one, it builds the library, or runs the
//! one that has been built.
//!
//! `--bootstrap STDLIB OUT` runs the three stages, checks that the last two are equal, and installs `OUT/bin/funcl`.
//! `--stage N STDLIB OUT` builds only `OUT/stageN/funcl`, with the stage before it. This program is the runtime of
//! others, so it does without a parser of options.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::bootstrap;

/// What the program does if it holds no image.
pub fn main() -> ExitCode {
    funcl_rt::os::signals::keep_statuses_of_children();
    let outcome = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [task, sources, output] if task == "--bootstrap" => bootstrap::build_all(sources.as_ref(), output.as_ref()),
        [task, stage, sources, output] if task == "--stage" => {
            stage_number(stage).and_then(|stage| bootstrap::build_stage(stage, sources.as_ref(), output.as_ref()))
        }
        arguments => become_library(arguments),
    };
    super::exit_code("funcl", funcl_ld::Diagnostics::default(), outcome.map(|()| ExitCode::SUCCESS))
}

fn stage_number(text: &OsString) -> Result<u8> {
    let number = text.to_str().and_then(|text| text.parse().ok()).filter(|&number| number > 0);
    number.with_context(|| format!("the stage is {}; expected 1, 2 or 3", text.display()))
}

/// Hands the command line to the `funcl` in the user's cache.
fn become_library(arguments: &[OsString]) -> Result<()> {
    let (library, own_name) = (funcl_ld::library_path()?, std::env::args_os().next().unwrap_or_default());
    let error = Command::new(&library).arg0(own_name).args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", library.display()))
}
