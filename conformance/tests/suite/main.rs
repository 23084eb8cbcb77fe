//! The integration tests. They use the tools that `cargo xtask bootstrap` built, and find their inputs in
//! this crate's folders.

mod bad_input;
mod commands;
mod damaged_objects;
mod debugging;
mod delivery;
mod diagnostics;
mod editor;
mod faults;
mod foreign;
mod fuzzing;
mod installation;
mod interruptions;
mod limits;
mod line_editor;
mod manners;
mod optimisations;
mod programs;
mod properties;
mod references;
mod reproducibility;
mod requirements;
mod saved_sources;
mod sbcl_packages;
mod seeded;
mod stress;
mod systems;
mod threads;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use conformance::{outside, project};
use libtest_mimic::{Arguments, Trial};

use workspace::Workspace;

#[derive(Default)]
struct Suite {
    trials: Vec<Trial>,
}

impl Suite {
    /// Adds a test, which runs in an empty folder of its own.
    fn add(&mut self, name: impl Into<String>, test: impl FnOnce(&Workspace) -> Result<()> + Send + 'static) {
        let run = move || test(&Workspace::new()?);
        self.trials.push(Trial::test(name, || run().map_err(|error| format!("{error:#}").into())));
    }

    /// Adds a test that needs outside software. Without that it is skipped, or fails if all are required.
    fn add_needing<T: Send + 'static>(
        &mut self,
        name: &str,
        software: Result<T>,
        test: impl FnOnce(&Workspace, T) -> Result<()> + Send + 'static,
    ) {
        let skip = software.as_ref().err().filter(|_| std::env::var_os(outside::REQUIRE_ALL).is_none());
        if let Some(reason) = skip {
            eprintln!("skipping {name}: {reason}");
        }
        let skip = skip.is_some();
        self.add(name, |workspace| test(workspace, software?));
        let trial = self.trials.pop().map(|trial| trial.with_ignored_flag(skip));
        self.trials.extend(trial);
    }
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    ensure!(project::tool_path("funclc").exists(), "the tools are not built; run `cargo xtask test`");
    let mut suite = Suite::default();
    programs::register(&mut suite)?;
    optimisations::register(&mut suite)?;
    faults::register(&mut suite)?;
    commands::register(&mut suite);
    foreign::register(&mut suite);
    debugging::register(&mut suite);
    diagnostics::register(&mut suite)?;
    editor::register(&mut suite);
    manners::register(&mut suite);
    delivery::register(&mut suite)?;
    installation::register(&mut suite);
    line_editor::register(&mut suite);
    bad_input::register(&mut suite)?;
    fuzzing::register(&mut suite);
    damaged_objects::register(&mut suite);
    interruptions::register(&mut suite);
    limits::register(&mut suite);
    saved_sources::register(&mut suite);
    sbcl_packages::register(&mut suite)?;
    seeded::register(&mut suite);
    stress::register(&mut suite)?;
    reproducibility::register(&mut suite)?;
    properties::register(&mut suite);
    references::register(&mut suite);
    requirements::register(&mut suite);
    systems::register(&mut suite);
    threads::register(&mut suite);
    Ok(libtest_mimic::run(&arguments, suite.trials).exit_code())
}
