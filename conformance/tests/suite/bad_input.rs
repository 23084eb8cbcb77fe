//! Bad input gets a clear error and a non-zero exit: never a panic or a signal.
//!
//! Comment lines in a file of `errors/` say what must happen to it. `;; compile-error: TEXT` or
//! `;; run-error: TEXT` is something that standard error must mention, and `;; line: N` is where.

use std::path::Path;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::commands::compile_shop;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) -> Result<()> {
    for source in project::files_of_type(&project::data("errors"), "lisp")? {
        suite.add(format!("errors::{}", project::stem(&source)), move |here| bad_program(here, &source));
    }
    suite.add("errors::missing-file", missing_file);
    suite.add("errors::wrong-command-line", wrong_command_line);
    suite.add("errors::cut-off-object", |here| damaged_object(here, |bytes| bytes.truncate(bytes.len() / 2)));
    suite.add("errors::empty-object", |here| damaged_object(here, Vec::clear));
    suite.add("errors::altered-object", |here| damaged_object(here, |bytes| alter(bytes, b"opening")));
    suite.add("errors::foreign-object", |here| {
        let foreign = std::fs::read(project::tool_path("funcl-ld"))?;
        damaged_object(here, |bytes| *bytes = foreign)
    });
    suite.add("errors::unresolved-relocation", unresolved_relocation);
    Ok(())
}

fn bad_program(here: &Workspace, source: &Path) -> Result<()> {
    let text = project::read(source)?;
    let directives = |prefix: &str| text.lines().filter_map(|line| line.strip_prefix(prefix)).collect::<Vec<_>>();
    let (compile_errors, run_errors) = (directives(";; compile-error: "), directives(";; run-error: "));
    ensure!(compile_errors.is_empty() != run_errors.is_empty(), "expected compile-error or run-error lines");
    if compile_errors.is_empty() {
        here.build(&[source.to_owned()])?.run()?.exited(1)?.printed("")?.complained(&run_errors)?;
        return Ok(());
    }
    here.write("out.fco", "earlier output")?;
    let outcome = here.line("funclc -o out.fco").arg(source).run()?.exited(1)?.complained(&compile_errors)?;
    ensure!(here.read("out.fco")? == b"earlier output", "the earlier output was changed");
    for line in directives(";; line: ") {
        let place = format!("{}.lisp:{line}:", project::stem(source));
        let has_column = |(_, rest): (&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
        ensure!(outcome.stderr.split_once(&place).is_some_and(has_column), "no {place}COLUMN in {}", outcome.stderr);
    }
    Ok(())
}

fn missing_file(here: &Workspace) -> Result<()> {
    here.write("fine.lisp", "")?;
    for line in [
        "funclc absent.lisp -o out.fco",
        "funclc fine.lisp -o out.fco --load absent.fco",
        "funcl-ld absent.fco -o app",
        "funcl-ld --dump-static-symbol-pool absent",
        "funcl --load absent.lisp",
        "funcl --script absent.lisp",
    ] {
        here.line(line).run()?.exited(1)?.printed("")?.complained(&["absent"])?;
    }
    Ok(())
}

fn wrong_command_line(here: &Workspace) -> Result<()> {
    for tool in ["funclc", "funcl-ld", "funcl"] {
        here.tool(tool).arg("--frobnicate").run()?.exited(2)?.printed("")?.complained(&["--frobnicate"])?;
    }
    for line in ["funclc", "funcl-ld", "funcl --load"] {
        here.line(line).run()?.exited(2)?;
    }
    Ok(())
}

/// Changes one bit of `text`, or else of the middle byte.
fn alter(bytes: &mut [u8], text: &[u8]) {
    let place = bytes.windows(text.len()).position(|window| window == text).unwrap_or(bytes.len() / 2);
    bytes[place] ^= 1;
}

fn damaged_object(here: &Workspace, damage: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
    compile_shop(here)?;
    let mut bytes = here.read("z-package.fco")?;
    damage(&mut bytes);
    here.write("bad.fco", bytes)?;
    here.write("app", "earlier output")?;
    for line in ["funcl-ld bad.fco -o app", "funcl --load bad.fco", "funclc m-stock.lisp -o app --load bad.fco"] {
        here.line(line).run()?.exited(1)?.printed("")?.complained(&["bad.fco"])?;
    }
    ensure!(here.read("app")? == b"earlier output", "the earlier output was changed");
    Ok(())
}

fn unresolved_relocation(here: &Workspace) -> Result<()> {
    here.write("package.lisp", "(defpackage \"ELSEWHERE\")")?;
    here.write("user.lisp", "(print 'elsewhere::stranger)")?;
    here.line("funclc user.lisp -o user.fco --load package.lisp").succeed()?;
    let phrases = ["ELSEWHERE", "STRANGER", "user.fco"];
    here.line("funcl --load user.fco").run()?.exited(1)?.complained(&phrases)?;
    // Any form might make the package, so the error may have to wait until the program runs.
    let link = here.line("funcl-ld user.fco -o app").run()?;
    let failure = if link.status.success() { here.command("app").run()? } else { link };
    failure.exited(1)?.printed("")?.complained(&phrases).map(drop)
}
