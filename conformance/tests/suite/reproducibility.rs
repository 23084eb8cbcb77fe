//! The same input gives the same bytes.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use conformance::process::{Run, compare_text};
use conformance::{outside, project};

use crate::Suite;
use crate::commands::compile_shop;
use crate::workspace::{Workspace, same_bytes};

pub fn register(suite: &mut Suite) -> Result<()> {
    suite.add("same-bytes::stages-2-and-3", |_| stages());
    suite.add("same-bytes::any-folder-and-thread-count", folders_and_threads);
    suite.add("same-bytes::preloaded-links", preloaded_links);
    suite.add("symbol-pool::stages-2-and-3", stage_pools);
    suite.add("symbol-pool::any-order-of-objects", pool_for_any_order);
    for source in project::files_of_type(&project::data("bench"), "lisp")? {
        suite.add(format!("same-bytes::bench::{}", project::stem(&source)), move |here| {
            cold_and_warm(here, &source)?;
            let expected = project::read(&source.with_extension("out"))?;
            here.line("funcl --load warm.fco").succeed()?.printed(&expected).map(drop)
        });
    }
    let library = project::root().join("stdlib");
    // The shipped systems compile only within ASDF.
    let sources = project::files_of_type(&library, "lisp")?.into_iter();
    for source in sources.filter(|source| !source.starts_with(library.join("shipped"))) {
        let name = format!("same-bytes::stdlib::{}", source.strip_prefix(&library)?.with_extension("").display());
        suite.add(name, move |here| cold_and_warm(here, &source));
    }
    Ok(())
}

fn stages() -> Result<()> {
    let [second, third] = ["stage2", "stage3"].map(|stage| project::build_folder().join(stage));
    let objects = project::files_of_type(&second, "fco")?;
    ensure!(!objects.is_empty(), "stage 2 has no objects");
    for file in objects.iter().chain([&second.join("funcl")]) {
        same_bytes(file, &third.join(file.strip_prefix(&second)?))?;
    }
    Ok(())
}

fn folders_and_threads(here: &Workspace) -> Result<()> {
    let elsewhere = Workspace::new()?;
    for (workspace, threads) in [(here, "1"), (&elsewhere, "7")] {
        workspace.copy_fixture("shop")?;
        workspace.write("large.lisp", project::read(&project::data("bench/clos.lisp"))?)?;
        for line in [
            "funclc z-package.lisp m-stock.lisp a-main.lisp large.lisp --out-dir .",
            "funcl-ld a-main.fco large.fco m-stock.fco z-package.fco -o app",
        ] {
            workspace.line(line).env("RAYON_NUM_THREADS", threads).succeed()?;
        }
    }
    let outputs = ["z-package.fco", "m-stock.fco", "a-main.fco", "large.fco", "app"];
    outputs.iter().try_for_each(|name| same_bytes(&here.path(name), &elsewhere.path(name)))
}

fn preloaded_links(here: &Workspace) -> Result<()> {
    let elsewhere = Workspace::new()?;
    for workspace in [here, &elsewhere] {
        workspace.copy_fixture("names")?;
        workspace.line("funclc --exe interning.lisp --preload --entry cl-user:main -o app").succeed()?;
    }
    here.command("app").succeed()?.printed("1000")?;
    same_bytes(&here.path("app"), &elsewhere.path("app"))
}

/// Compiles the source with `funclc`, and with `compile-file` in a process that has done other things.
fn cold_and_warm(here: &Workspace, source: &Path) -> Result<()> {
    here.line("funclc -o cold.fco").arg(source).succeed()?;
    let compile = outside::compile_file_form(source, &here.path("warm.fco"));
    here.line("funcl --load").arg(project::data("fixtures/unrelated.lisp")).args(["--eval", &compile]).succeed()?;
    same_bytes(&here.path("cold.fco"), &here.path("warm.fco"))
}

/// Returns the program's static symbols, after checking that each appears once and the addresses ascend.
fn symbol_pool(here: &Workspace, program: &Path) -> Result<String> {
    let pool = here.line("funcl-ld --dump-static-symbol-pool").arg(program).succeed()?.stdout;
    let (mut names, mut previous) = (HashSet::new(), 0);
    for line in pool.lines() {
        let (address, name) = line.split_once(' ').with_context(|| format!("{line:?} has no name"))?;
        let address = u64::from_str_radix(address.trim_start_matches("0x"), 16)?;
        ensure!(address > previous, "{name} is out of order");
        ensure!(names.insert(name), "{name} appears twice");
        previous = address;
    }
    ensure!(names.contains("COMMON-LISP::CAR"), "the pool lacks COMMON-LISP::CAR");
    Ok(pool)
}

fn stage_pools(here: &Workspace) -> Result<()> {
    let pool = |program| symbol_pool(here, &project::build_folder().join(program));
    compare_text(&pool("stage3/funcl")?, &pool("stage2/funcl")?)
}

fn pool_for_any_order(here: &Workspace) -> Result<()> {
    compile_shop(here)?;
    here.copy_fixture("names")?;
    here.line("funclc shared-names.lisp -o names.fco").succeed()?;
    here.line("funcl-ld a-main.fco m-stock.fco names.fco z-package.fco -o forward").succeed()?;
    here.line("funcl-ld z-package.fco m-stock.fco a-main.fco names.fco -o backward").succeed()?;
    let forward = symbol_pool(here, "forward".as_ref())?;
    ensure!(forward.contains(" SHOP::*STOCK*\n"), "the pool lacks SHOP::*STOCK*");
    compare_text(&symbol_pool(here, "backward".as_ref())?, &forward)
}
