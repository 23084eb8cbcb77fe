//! Tests that make random choices for as long as they are told to. `FUNCL_STRESS_SECONDS` makes them longer, and
//! `FUNCL_STRESS_SEED` gives other choices.

mod saving;

use std::env;
use std::time::Duration;

use anyhow::{Context, Result};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

/// The time to finish the round in which the seconds run out.
const GRACE: Duration = Duration::from_secs(300);

pub fn register(suite: &mut Suite) {
    let verified = &[("FUNCL_HEAP_LIMIT", "300"), ("FUNCL_GC_STRESS", "1024"), ("FUNCL_GC_VERIFY", "2")];
    suite.add("seeded::racing-threads", |here| rounds(here, "races.lisp", verified));
    suite.add("seeded::unwinding-interrupts", |here| rounds(here, "interrupts.lisp", &[]));
    suite.add("seeded::saving-under-signals", saving::under_signals);
}

struct Settings {
    seed: u64,
    time: Duration,
}

impl Settings {
    fn read() -> Result<Settings> {
        let number = |name: &str, default: u64| {
            env::var(name).map_or(Ok(default), |text| text.parse()).with_context(|| format!("{name} is no number"))
        };
        Ok(Settings {
            seed: number("FUNCL_STRESS_SEED", 1)?,
            time: Duration::from_secs(number("FUNCL_STRESS_SECONDS", 3)?),
        })
    }
}

/// Runs a script that `seeded/common.lisp` describes.
fn rounds(here: &Workspace, script: &str, variables: &[(&str, &str)]) -> Result<()> {
    let Settings { seed, time } = Settings::read()?;
    let mut command = here.line("funcl --script");
    command.arg(project::data("seeded").join(script)).args([seed, time.as_secs()].map(|number| number.to_string()));
    let outcome = command.envs(variables.iter().copied()).run_with("", time + GRACE)?;
    let subject = String::from_utf8_lossy(&here.read("subject").unwrap_or_default()).into_owned();
    let outcome = outcome.exited(0).and_then(|outcome| outcome.printed("no fault\n"));
    eprint!("{script}: {}", outcome.with_context(|| format!("FUNCL_STRESS_SEED={seed}, {subject}"))?.stderr);
    Ok(())
}
