//! Programs that must print what is expected, however they are run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use conformance::bench::CORE_EIGHT;
use conformance::process::{Run, compare_text};
use conformance::project;

use crate::Suite;
use crate::workspace::{Workspace, load_options};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Linked,
    Loaded,
    FromSource,
    AcrossAnImage,
    /// Linked, and collecting after this many KiB.
    UnderStress(u32),
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Way::Linked => "linked",
            Way::Loaded => "loaded",
            Way::FromSource => "from-source",
            Way::AcrossAnImage => "across-an-image",
            Way::UnderStress(_) => "under-stress",
        }
    }

    fn output(self, here: &Workspace, sources: &[PathBuf]) -> Result<String> {
        let outcome = match self {
            Way::Linked => here.build(sources)?.succeed(),
            Way::UnderStress(kib) => here.build(sources)?.env("FUNCL_GC_STRESS", kib.to_string()).succeed(),
            Way::Loaded => here.tool("funcl").args(load_options(&here.compile(sources)?)).succeed(),
            Way::FromSource => here.tool("funcl").args(load_options(sources)).succeed(),
            Way::AcrossAnImage => {
                let objects = here.compile(sources)?;
                let (last, earlier) = objects.split_last().context("the program has no files")?;
                let save = ["--eval", "(funcl:save-image \"image\")"];
                let before = here.tool("funcl").args(load_options(earlier)).args(save).succeed()?;
                let after = here.command("image").arg("--load").arg(last).succeed()?;
                return Ok(before.stdout + &after.stdout);
            }
        };
        Ok(outcome?.stdout)
    }
}

pub fn register(suite: &mut Suite) -> Result<()> {
    let five_ways = [Way::Linked, Way::Loaded, Way::FromSource, Way::AcrossAnImage, Way::UnderStress(256)];
    for (group, ways) in [("cases", &five_ways[..]), ("programs", &[Way::Linked, Way::FromSource])] {
        for folder in project::entries(&project::data(group))? {
            let name = project::stem(&folder);
            let sources = project::files_of_type(&folder, "lisp")?;
            for &way in ways.iter().filter(|&&way| way != Way::FromSource || !name.starts_with("compiled-")) {
                add(suite, &format!("{group}::{name}"), way, sources.clone(), &folder.join("expected.out"));
            }
        }
    }
    for group in ["conformance/bench", "examples"] {
        // The folders among the examples are systems.
        let files = project::entries(&project::root().join(group))?;
        for source in files.into_iter().filter(|file| file.extension().is_some_and(|found| found == "lisp")) {
            let name = project::stem(&source);
            let stress = CORE_EIGHT.contains(&name.as_str()).then_some(Way::UnderStress(1024));
            for way in std::iter::once(Way::Linked).chain(stress) {
                let name = format!("{}::{name}", project::stem(group.as_ref()));
                add(suite, &name, way, vec![source.clone()], &source.with_extension("out"));
            }
        }
    }
    Ok(())
}

fn add(suite: &mut Suite, name: &str, way: Way, sources: Vec<PathBuf>, expected: &Path) {
    let expected = expected.to_owned();
    suite.add(format!("{name}::{}", way.name()), move |here| {
        compare_text(&way.output(here, &sources)?, &project::read(&expected)?)
    });
}
