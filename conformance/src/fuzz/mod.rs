//! Looks for miscompiles: runs random programs optimised, unoptimised and in SBCL, and shrinks any that differ.

mod choices;
mod generate;
mod lisps;

use std::collections::HashSet;
use std::fmt;
use std::fs;
use std::ops::Range;

use anyhow::{Result, ensure};

use crate::outside::Sbcl;
use crate::project;
use choices::Choices;
use generate::{CALLS, Program, generate};
use lisps::{Disagreement, Lisps, Way};

/// How many programs share a process.
const BATCH: usize = 250;
/// Collecting at every allocation takes longer than all the rest, so only one batch in so many does it.
const STRESS_PERIOD: usize = 40;
/// The run stops after so many, since they may all be one fault.
const MOST_FAULTS: usize = 5;

#[derive(Default)]
pub struct Summary {
    programs: usize,
    compared_calls: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { programs, compared_calls }, calls) = (self, self.programs * CALLS);
        write!(out, "{programs} programs agree on {compared_calls} calls; floats trapped in {}", calls - compared_calls)
    }
}

/// Runs the program of each seed, and fails if any differs. It leaves those, shrunk, in `target/fuzz`.
pub fn run(sbcl: Sbcl, seeds: Range<u64>) -> Result<Summary> {
    let (lisps, mut summary, mut faults) = (Lisps::new(sbcl)?, Summary::default(), 0);
    let ways = [Way::Optimised, Way::Unoptimised, Way::UnderStress];
    for (index, start) in seeds.clone().step_by(BATCH).enumerate() {
        let mut batch: Vec<_> = (start..seeds.end).take(BATCH).collect();
        while faults < MOST_FAULTS {
            let reference = lisps.prepare(&text(&batch), batch.len() * CALLS)?;
            let ways = if index % STRESS_PERIOD == 0 { &ways } else { &ways[..2] };
            let Some(disagreement) = lisps.compare(&reference, ways) else {
                summary.programs += batch.len();
                summary.compared_calls += reference.comparable_lines();
                break;
            };
            let (text, seed, disagreement) = explain(&lisps, &batch, disagreement)?;
            let file = project::output_folder("fuzz")?.join(format!("{seed}.lisp"));
            fs::write(&file, text)?;
            eprintln!("{}\n{disagreement}\n", file.display());
            batch.retain(|&other| other != seed);
            faults += 1;
        }
    }
    ensure!(faults == 0, "{summary}; {faults} disagree");
    Ok(summary)
}

fn text(seeds: &[u64]) -> String {
    seeds.iter().map(|&seed| generate(Choices::random(seed), seed).text).collect()
}

/// Finds the least that still goes wrong. Returns its text, the seed that it came from, and what goes wrong.
fn explain(lisps: &Lisps, mut seeds: &[u64], mut disagreement: Disagreement) -> Result<(String, u64, Disagreement)> {
    while seeds.len() > 1 {
        let suspect = disagreement.line.map(|line| &seeds[line / CALLS..][..1]);
        let halves: [_; 2] = seeds.split_at(seeds.len() / 2).into();
        let fails = |part| {
            let reference = lisps.prepare(&text(part), part.len() * CALLS).ok()?;
            Some((part, lisps.compare(&reference, &[disagreement.way])?))
        };
        match suspect.into_iter().chain(halves).find_map(fails) {
            Some(smaller) => (seeds, disagreement) = smaller,
            None => return Ok((text(seeds), seeds[0], disagreement)),
        }
    }
    let (seed, way, is_crash) = (seeds[0], disagreement.way, disagreement.line.is_none());
    let program = shrink(generate(Choices::random(seed), seed), seed, |text| {
        let found = lisps.prepare(text, CALLS).ok().and_then(|reference| lisps.compare(&reference, &[way]));
        found.filter(|found| found.line.is_none() == is_crash).map(|found| disagreement = found).is_some()
    });
    Ok((program.text, seed, disagreement))
}

/// Simplifies each node in turn, for as long as that gives a shorter program that `fails`.
fn shrink(mut program: Program, seed: u64, mut fails: impl FnMut(&str) -> bool) -> Program {
    let mut tried = HashSet::new();
    loop {
        let (length, mut index) = (program.text.len(), 0);
        while index < program.tree.size() {
            let trees = program.tree.simplifications(index).into_iter();
            let smaller = trees.map(|tree| generate(Choices::replay(tree), seed)).find(|candidate| {
                candidate.text.len() < program.text.len()
                    && tried.insert(candidate.text.clone())
                    && fails(&candidate.text)
            });
            match smaller {
                Some(smaller) => program = smaller,
                None => index += 1,
            }
        }
        if program.text.len() == length {
            return program;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaying_the_choices_gives_the_same_program() {
        for seed in 0..200 {
            let program = generate(Choices::random(seed), seed);
            assert_eq!(generate(Choices::replay(program.tree), seed).text, program.text);
        }
    }

    #[test]
    fn shrinking_keeps_the_fault_and_little_else() {
        let fails = |text: &str| text.contains("unwind-protect");
        let mut programs = (0..).map(|seed| generate(Choices::random(seed), 0));
        let large = programs.find(|program| fails(&program.text) && program.text.len() > 3000).unwrap();
        let small = shrink(large, 0, fails).text;
        assert!(fails(&small) && small.len() < 400, "{small}");
    }
}
