//! The command lines of the `funcl` and `funclc` programs.

mod build_folder;
mod executable;
pub mod funcl;
pub mod funclc;
mod make_rule;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use funcl_ld::Diagnostics;

use crate::primitives::OWN_EXECUTABLE;

/// The executable that a saved image starts from. `funclc` has no image of its own, and borrows `funcl`.
pub fn runtime_path() -> Result<PathBuf> {
    if funcl_rt::image::has_own_image() { Ok(OWN_EXECUTABLE.into()) } else { funcl_ld::library_path() }
}

fn exit_code(program: &str, diagnostics: Diagnostics, outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        diagnostics.print(program, "error", &format!("{error:#}"));
        ExitCode::FAILURE
    })
}
