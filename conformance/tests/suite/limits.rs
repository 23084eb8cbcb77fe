//! Running out of stack or heap is a condition, and the fixed limits refuse what is past them.

use std::process::Command;

use anyhow::Result;
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

const GIGABYTE_IN_KIB: u32 = 1_000_000_000 / 1024;

pub fn register(suite: &mut Suite) {
    suite.add("limits::stack", |here| passes(here.tool("funcl").env("FUNCL_STACK_LIMIT", "1"), "stack"));
    suite.add("limits::heap", |here| passes(here.tool("funcl").env("FUNCL_HEAP_LIMIT", "48"), "heap"));
    suite.add("limits::sizes", |here| passes(&mut here.tool("funcl"), "sizes"));
    suite.add("limits::larger-stack", larger_stack);
    suite.add("limits::one-gigabyte-of-address-space", one_gigabyte_of_address_space);
}

fn passes(funcl: &mut Command, name: &str) -> Result<()> {
    for name in ["common", name] {
        funcl.arg("--load").arg(project::data(&format!("fixtures/limits/{name}.lisp")));
    }
    funcl.succeed()?.printed("done").map(drop)
}

fn larger_stack(here: &Workspace) -> Result<()> {
    let definition = "(defun depth (n) (if (= n 0) 0 (1+ (depth (1- n)))))";
    here.write("deep.lisp", format!("(declaim (notinline depth)) {definition} (princ (depth 10000000))"))?;
    here.line("funcl --script deep.lisp").run()?.exited(1)?.complained(&["stack", "FUNCL_STACK_LIMIT"])?;
    here.line("funcl --script deep.lisp").env("FUNCL_STACK_LIMIT", "500").succeed()?.printed("10000000").map(drop)
}

fn one_gigabyte_of_address_space(here: &Workspace) -> Result<()> {
    let limit = format!("-v {GIGABYTE_IN_KIB}");
    let source = project::data("bench/trees.lisp");
    // As on a machine with many processors.
    let mut funclc = here.limited(&limit, project::tool_path("funclc"));
    funclc.env("RAYON_NUM_THREADS", "64").args(["--exe", "--preload", "-o", "app"]).arg(&source).succeed()?;
    here.limited(&limit, project::tool_path("funclc")).args(["--exe", "-o", "app"]).arg(&source).succeed()?;
    here.limited(&limit, "app").succeed()?.printed(&project::read(&source.with_extension("out"))?)?;
    passes(&mut here.limited(&limit, project::tool_path("funcl")), "heap")
}
