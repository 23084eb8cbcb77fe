//! The command lines of `funclc`, `funcl-ld` and `funcl`.

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

/// What the `shop` fixture prints. Its files must run in the opposite of alphabetical order.
pub const SHOP_OUTPUT: &str = "opening\nstocked 2\ntotal 23\n";

pub fn register(suite: &mut Suite) {
    suite.add("funclc::out-dir-compiles-in-order", out_dir);
    suite.add("funclc::exe-takes-an-entry", exe_with_entry);
    suite.add("funclc::dependencies-print-to-standard-error", dependency_output);
    suite.add("funclc::dep-file-names-what-was-read", dep_file);
    suite.add("funclc::emit-shows-ir-and-assembly", emit);
    suite.add("funclc::warnings-do-not-fail", warnings);
    suite.add("funcl-ld::file-names-do-not-matter", link_in_any_order);
    suite.add("funcl-ld::preload-runs-forms-at-link-time", preload);
    suite.add("funcl-ld::one-name-is-one-string", shared_names);
    suite.add("funcl::options-run-in-order-before-input", options_then_input);
    suite.add("funcl::a-pipe-prints-values", pipe);
    suite.add("funcl::a-pipe-goes-on-after-an-abort", abort_on_a_pipe);
    suite.add("funcl::standard-symbols-agree-on-a-pipe", standard_symbols);
    suite.add("funcl::the-version-is-the-workspace's", version);
    suite.add("funcl::script-takes-arguments", script);
    suite.add("funcl::exit-unwinds-and-flushes", exit);
    suite.add("funcl::an-image-can-be-saved-again", image_of_an_image);
    suite.add("funcl::the-symbol-limit-is-a-condition", symbol_limit);
}

/// Compiles the `shop` fixture to three objects, a file at a time.
pub fn compile_shop(here: &Workspace) -> Result<()> {
    here.copy_fixture("shop")?;
    here.compile(&["z-package.lisp", "m-stock.lisp", "a-main.lisp"].map(Into::into))?;
    Ok(())
}

fn out_dir(here: &Workspace) -> Result<()> {
    here.copy_fixture("shop")?;
    here.line("funclc z-package.lisp m-stock.lisp a-main.lisp --out-dir out").succeed()?.printed("")?;
    here.line("funcl-ld out/a-main.fco out/m-stock.fco out/z-package.fco -o app").succeed()?;
    here.command("app").succeed()?.printed(SHOP_OUTPUT).map(drop)
}

fn exe_with_entry(here: &Workspace) -> Result<()> {
    here.copy_fixture("shop")?;
    here.line("funclc --exe z-package.lisp m-stock.lisp a-main.lisp --entry shop:main -o app").succeed()?;
    let expected = format!("{SHOP_OUTPUT}arguments (\"one\" \"--two words\")\n");
    here.command("app").args(["one", "--two words"]).succeed()?.printed(&expected).map(drop)
}

fn dependency_output(here: &Workspace) -> Result<()> {
    here.copy_fixture("shop")?;
    let outcome = here.line("funclc m-stock.lisp -o m.fco --load z-package.lisp").succeed()?;
    let outcome = outcome.printed("")?.complained(&["opening"])?;
    ensure!(!outcome.stderr.contains("stocked"), "the last file was loaded");
    Ok(())
}

fn dep_file(here: &Workspace) -> Result<()> {
    here.copy_fixture("shop")?;
    here.line("funclc m-stock.lisp -o m.fco --load ./z-package.lisp --dep-file m.d").succeed()?;
    let rule = String::from_utf8(here.read("m.d")?)?;
    ensure!(rule == "m.fco: ./z-package.lisp m-stock.lisp\n", "the rule is {rule:?}");
    Ok(())
}

fn emit(here: &Workspace) -> Result<()> {
    here.write("double.lisp", "(defun double-it (x) (+ x x))")?;
    let ir = here.line("funclc double.lisp -o double.fco --emit ir").succeed()?.stdout;
    let assembly = here.line("funclc double.lisp -o double.fco --emit asm").succeed()?.stdout;
    ensure!(ir.contains("DOUBLE-IT") && ir != assembly, "the IR is {ir:?}");
    ensure!(assembly.contains("DOUBLE-IT") && assembly.contains("ret"), "the assembly is {assembly:?}");
    Ok(())
}

fn warnings(here: &Workspace) -> Result<()> {
    here.write("sloppy.lisp", "(defun never-called () (no-such-function no-such-variable)) (princ 1)")?;
    here.line("funclc --exe sloppy.lisp -o app").succeed()?.complained(&["no-such-function", "no-such-variable"])?;
    here.command("app").succeed()?.printed("1").map(drop)
}

fn link_in_any_order(here: &Workspace) -> Result<()> {
    compile_shop(here)?;
    here.line("funcl-ld a-main.fco m-stock.fco z-package.fco -o app").succeed()?;
    here.command("app").succeed()?.printed(SHOP_OUTPUT).map(drop)
}

fn preload(here: &Workspace) -> Result<()> {
    compile_shop(here)?;
    here.line("funcl-ld a-main.fco m-stock.fco z-package.fco --preload --entry shop:main -o app").succeed()?;
    here.command("app").arg("x").succeed()?.printed("arguments (\"x\")\n").map(drop)
}

fn shared_names(here: &Workspace) -> Result<()> {
    here.copy_fixture("names")?;
    here.build(&["shared-names.lisp".into()])?.succeed()?.printed("(T T T T)").map(drop)
}

fn options_then_input(here: &Workspace) -> Result<()> {
    here.write("two.lisp", "(push 2 *seen*)")?;
    let options = ["--eval", "(defvar *seen* (list 1))", "--load", "two.lisp", "--eval", "(push 3 *seen*)"];
    here.tool("funcl").args(options).run_on("*seen*")?.exited(0)?.printed("(3 2 1)\n").map(drop)
}

fn pipe(here: &Workspace) -> Result<()> {
    let input = "(values 1 \"two\") (values) (package-name (defpackage :p (:use :cl)))\n\
                 (package-name (in-package :p)) 'here (package-name\n(symbol-package *))";
    let expected = "1\n\"two\"\n\"P\"\n\"P\"\nHERE\n\"P\"\n";
    here.tool("funcl").run_on(input)?.exited(0)?.printed(expected).map(drop)
}

fn abort_on_a_pipe(here: &Workspace) -> Result<()> {
    let input = "(progn (abort) 1) (values (read-line))\nthe next line\n";
    here.tool("funcl").run_on(input)?.exited(0)?.printed("\"the next line\"\n").map(drop)
}

fn standard_symbols(here: &Workspace) -> Result<()> {
    let mut input = String::new();
    for file in project::files_of_type(&project::data("cases/standard-symbols"), "lisp")? {
        input += &project::read(&file)?;
    }
    let output = here.tool("funcl").run_on(&input)?.exited(0)?.stdout;
    let expected = project::read(&project::data("cases/standard-symbols/expected.out"))?;
    ensure!(output.contains(&expected), "the output is {output:?}");
    Ok(())
}

fn version(here: &Workspace) -> Result<()> {
    let outcome = here.tool("funcl").run_on("(lisp-implementation-version)")?;
    outcome.exited(0)?.printed(&format!("{:?}\n", env!("CARGO_PKG_VERSION"))).map(drop)
}

fn script(here: &Workspace) -> Result<()> {
    here.write("echo.lisp", "#!/usr/bin/env funcl\n(prin1 (funcl:arguments))")?;
    let outcome = here.line("funcl --script echo.lisp --eval é").env("LC_ALL", "C").run_on("(princ 'unread)")?;
    outcome.exited(0)?.printed("(\"--eval\" \"é\")").map(drop)
}

fn exit(here: &Workspace) -> Result<()> {
    let form = "(unwind-protect (funcl:exit 7) (princ \"cleanup\"))";
    here.tool("funcl").args(["--eval", form]).run()?.exited(7)?.printed("cleanup").map(drop)
}

fn image_of_an_image(here: &Workspace) -> Result<()> {
    let first = "(let ((count 0)) (defun next () (incf count)) (next) (funcl:save-image \"first\"))";
    let second = "(progn (next) (funcl:save-image \"second\" :entry (lambda () (princ (next)))))";
    here.tool("funcl").args(["--eval", first]).succeed()?;
    here.command("first").args(["--eval", second]).succeed()?;
    here.command("second").succeed()?.printed("3").map(drop)
}

fn symbol_limit(here: &Workspace) -> Result<()> {
    here.copy_fixture("names")?;
    here.line("funcl --script symbol-limit.lisp").succeed()?.printed("limit reached\nT").map(drop)
}
