//! A short run of each fuzzer in `robustness/`. `cargo xtask fuzz-library` makes longer ones.

use anyhow::{Result, ensure};
use conformance::robustness::Fuzzers;

use crate::Suite;

const SEED: u64 = 1;
/// How many of the 978 standard symbols name a function, by the standard and in SBCL.
const STANDARD_FUNCTIONS: usize = 636;

pub fn register(suite: &mut Suite) {
    suite.add("fuzzing::standard-functions", |_| try_kinds(&["function", "writer", "variable", "extension"], 200));
    suite.add("fuzzing::parsers", |_| try_kinds(&["parser"], 30_000));
}

fn try_kinds(kinds: &[&str], trials: u32) -> Result<()> {
    let fuzzers = Fuzzers::build()?;
    let mut subjects = fuzzers.subjects()?;
    let functions = subjects.iter().filter(|subject| subject.starts_with("function ")).count();
    ensure!(functions == STANDARD_FUNCTIONS, "{functions} standard functions; expected {STANDARD_FUNCTIONS}");
    subjects.retain(|subject| kinds.iter().any(|kind| subject.starts_with(kind)));
    ensure!(!subjects.is_empty(), "there are no subjects");
    subjects.iter().try_for_each(|subject| fuzzers.try_subject(subject, SEED, trials))
}
