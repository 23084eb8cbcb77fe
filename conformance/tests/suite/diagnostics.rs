//! What the compiler says of a program.
//!
//! In a file of `diagnostics/`, a comment `;   ^ LEVEL: TEXT | MORE` points at a place in the line of code above.
//! A diagnostic there must have that level and mention each text, and there must be no others.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use conformance::project;
use serde_json::Value;

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) -> Result<()> {
    for source in project::files_of_type(&project::data("diagnostics"), "lisp")? {
        suite.add(format!("diagnostics::{}", project::stem(&source)), move |here| marked_file(here, &source));
    }
    suite.add("diagnostics::the-source-line-has-a-marker", marker);
    suite.add("diagnostics::deny-warnings", deny_warnings);
    suite.add("diagnostics::later-files-are-reported-too", several_files);
    suite.add("diagnostics::positions-do-not-change-the-code", same_code);
    Ok(())
}

fn parse(lines: &str) -> Result<Vec<Value>> {
    lines.lines().map(|line| serde_json::from_str(line).with_context(|| format!("{line:?} is not JSON"))).collect()
}

fn marked_file(here: &Workspace, source: &Path) -> Result<()> {
    let outcome = here.line("funclc --message-format json -o out.fco").arg(source).run()?;
    let mut found = parse(&outcome.stdout)?;
    let (mut code_line, mut has_error) = (0, false);
    for (index, line) in project::read(source)?.lines().enumerate() {
        let Some((indent, expected)) = line.strip_prefix(';').and_then(|comment| comment.split_once("^ ")) else {
            code_line = index + 1;
            continue;
        };
        let (level, phrases) = expected.split_once(": ").context("a mark has no level")?;
        has_error |= level == "error";
        let matches = |it: &Value| {
            let mentions = |phrase| it["rendered"].as_str().is_some_and(|text| text.contains(phrase));
            let is_there = it["line"] == code_line && it["column"] == indent.len() + 2;
            is_there && it["level"] == level && phrases.split(" | ").all(mentions)
        };
        let index = found.iter().position(matches);
        found.remove(index.with_context(|| format!("line {code_line} lacks {expected:?}:\n{}", outcome.stdout))?);
    }
    ensure!(found.is_empty(), "these are not expected: {found:#?}");
    ensure!(outcome.stderr.is_empty(), "it also said {}", outcome.stderr);
    outcome.exited(has_error.into()).map(drop)
}

fn marker(here: &Workspace) -> Result<()> {
    here.write("a.lisp", "\n(defun f (size)\n  (list \"é\" size sise))\n")?;
    let shown = [
        "a.lisp:3:18: warning: the variable SISE is undefined\n",
        "\n3 |   (list \"é\" size sise))\n  |                  ^^^^\n",
        "help: did you mean SIZE?",
    ];
    here.line("funclc a.lisp").succeed()?.printed("")?.complained(&shown)?;
    here.line("funcl --eval").arg("(compile-file \"a.lisp\")").succeed()?.complained(&shown).map(drop)
}

fn deny_warnings(here: &Workspace) -> Result<()> {
    here.write("clean.lisp", "(defun f (x) x)")?;
    here.line("funclc --deny-warnings clean.lisp").succeed()?;
    for program in ["(defun f (x) 1)", "(defun f () (absent))"] {
        here.write("a.lisp", program)?;
        here.write("out", "earlier output")?;
        for line in ["funclc --deny-warnings a.lisp -o out", "funclc --deny-warnings --exe a.lisp -o out"] {
            here.line(line).run()?.exited(1)?.complained(&["a.lisp:1:", "--deny-warnings"])?;
        }
        ensure!(here.read("out")? == b"earlier output", "the earlier output was changed");
    }
    Ok(())
}

fn several_files(here: &Workspace) -> Result<()> {
    let odd_name = "b \"\\\n.lisp";
    here.write("a.lisp", "(defun f () (go nowhere) (g 1))")?;
    here.write(odd_name, "(defun g () (f))\n(defun h () (if))")?;
    let outcome = here.line("funclc --message-format json --out-dir out a.lisp").arg(odd_name).run()?.exited(1)?;
    let found = parse(&outcome.stdout)?;
    let places: Vec<_> = found.iter().map(|it| (it["file"].as_str(), it["level"].as_str())).collect();
    let expected = [("a.lisp", "error"), (odd_name, "error"), ("a.lisp", "warning")];
    ensure!(places == expected.map(|(file, level)| (Some(file), Some(level))), "it said {}", outcome.stdout);
    Ok(())
}

/// A form that a macro has copied has no positions inside.
fn same_code(here: &Workspace) -> Result<()> {
    let copier = "(let ((read-list (get-macro-character #\\())) \
                    (set-macro-character #\\( (lambda (stream char) (copy-list (funcall read-list stream char)))))";
    here.write("copy.lisp", format!("(eval-when (:compile-toplevel) (setf *readtable* (copy-readtable)) {copier})\n"))?;
    for name in ["calls", "closures", "control", "nbody-typed", "sequences"] {
        let text = std::fs::read(project::data("bench").join(format!("{name}.lisp")))?;
        here.write("plain.lisp", &text)?;
        here.write("copied.lisp", [here.read("copy.lisp")?, text].concat())?;
        let plain = here.line("funclc --emit ir plain.lisp").succeed()?;
        here.line("funclc --emit ir copied.lisp").succeed()?.printed(&plain.stdout)?;
    }
    Ok(())
}
