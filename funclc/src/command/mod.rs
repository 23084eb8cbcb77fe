//! The command lines of the `funcl` and `funclc` programs.

mod build_folder;
mod executable;
pub mod funcl;
pub mod funclc;
mod make_rule;

use std::process::ExitCode;

use anyhow::Result;
use funcl_ld::Diagnostics;

fn exit_code(program: &str, diagnostics: Diagnostics, outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        diagnostics.print(program, "error", &format!("{error:#}"));
        ExitCode::FAILURE
    })
}
