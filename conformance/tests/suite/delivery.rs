//! What the linker leaves out, and the options that change and explain that.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use conformance::differential::{self, Source, holds_compiler};
use conformance::process::Run;
use conformance::{outside, project};

use crate::Suite;
use crate::workspace::Workspace;

/// Each definition holds a text that shows whether it is in an executable.
const DEFINITIONS: &str = r#"
(defpackage :app (:use :cl) (:export #:main #:spare))
(in-package :app)
(defun helper () "<helper>")
(defun (setf spare) (value) (list value "<setter>"))
(declaim (inline spare))
(defun spare () "<documentation>" (string-upcase "<spare>"))
(defmacro spare-macro () (list 'quote "<macro>"))
(defparameter *spare* "<variable>")
(defun main () (write-line (helper)))
"#;
const SPARE_TEXTS: [&str; 5] = ["<setter>", "<documentation>", "<spare>", "<macro>", "<variable>"];
const CALL_BY_NAME: &str = r#"(write-line (funcall (find-symbol (first (funcl:arguments)) "APP")))"#;

pub fn register(suite: &mut Suite) -> Result<()> {
    for source in project::files_of_type(&project::data("shaking"), "lisp")? {
        suite.add(format!("shaking::{}", project::stem(&source)), move |here| behaves_the_same(here, &source));
    }
    for (name, option) in [("linked", ""), ("preloaded", " --preload")] {
        suite.add(format!("delivery::{name}::what-is-unreachable-is-dropped"), move |here| drops(here, option));
        suite.add(format!("delivery::{name}::a-search-by-name-keeps-all"), move |here| by_name(here, option));
        suite.add(format!("delivery::{name}::shake-spares-what-is-kept"), move |here| shake(here, option));
        suite.add(format!("delivery::{name}::undefined-functions-are-warned-of"), move |here| undefined(here, option));
    }
    suite.add("differential::reflection", |here| agrees_with_scripts(here, Source::Reflection));
    suite.add_needing("differential::ansi-forms", outside::references(), |here, references| {
        agrees_with_scripts(here, Source::AnsiForms(&references))
    });
    suite.add("delivery::shake-with-eval-keeps-the-library", shake_with_eval);
    suite.add("delivery::why-prints-the-chain", why);
    suite.add("delivery::map-adds-up", map);
    suite.add("delivery::a-failed-link-keeps-the-old-output", failed_link);
    suite.add("delivery::static-runs-in-an-empty-root", empty_root);
    suite.add_needing(
        "delivery::each-output-has-its-own-build-id",
        outside::debian_packages(["binutils"]),
        |here, ()| build_ids(here),
    );
    Ok(())
}

/// Whether the file has the text, in either width of string. It must not be compressed.
fn holds(here: &Workspace, file: &str, text: &str) -> Result<bool> {
    let bytes = here.read(file)?;
    let wide: Vec<u8> = text.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect();
    Ok([text.as_bytes(), &wide].iter().any(|wanted| memchr::memmem::find(&bytes, wanted).is_some()))
}

fn build(here: &Workspace, source: &str, options: &str) -> Result<()> {
    here.write("app.lisp", source)?;
    here.line(&format!("funclc --exe app.lisp -o app{options}")).succeed().map(drop)
}

/// A program whose `main` reaches something indirectly. Its first line says whether that can be without the compiler.
fn behaves_the_same(here: &Workspace, source: &Path) -> Result<()> {
    let (text, expected) = (project::read(source)?, project::read(&source.with_extension("out"))?);
    for options in [" --entry main", " --entry main --preload"] {
        build(here, &text, options)?;
        here.command("app").succeed()?.printed(&expected).context(options)?;
        let needs_compiler = text.starts_with(";;;; With the compiler");
        ensure!(
            holds_compiler(&here.read("app")?) == needs_compiler,
            "{options}: expected {needs_compiler} for the compiler"
        );
    }
    Ok(())
}

/// A slice of `cargo xtask differential`.
fn agrees_with_scripts(here: &Workspace, source: Source) -> Result<()> {
    let summary = differential::run(source, 1, 20, &here.path(""))?;
    ensure!(summary.cut_down >= 5, "too little was left out to show anything: {summary}");
    Ok(())
}

fn drops(here: &Workspace, option: &str) -> Result<()> {
    build(here, DEFINITIONS, &format!(" --entry app:main --no-compress{option}"))?;
    here.command("app").succeed()?.printed("<helper>\n")?;
    ensure!(holds(here, "app", "<helper>")?, "the search for texts finds none");
    for text in SPARE_TEXTS {
        ensure!(!holds(here, "app", text)?, "{text} was kept");
    }
    ensure!(!holds_compiler(&here.read("app")?), "the compiler was kept");
    let pool = here.line("funcl-ld --dump-static-symbol-pool app").succeed()?.stdout;
    ensure!(pool.contains(" APP::HELPER\n"), "a symbol that is used was dropped");
    // A program that runs `defpackage` can tell which names are taken, so only a preloaded one loses names.
    for name in [" APP::SPARE-MACRO\n", " COMMON-LISP::COMPILE-FILE\n"].into_iter().filter(|_| !option.is_empty()) {
        ensure!(!pool.contains(name), "{name} was kept");
    }
    Ok(())
}

fn by_name(here: &Workspace, option: &str) -> Result<()> {
    build(here, &format!("{DEFINITIONS} (defun run () {CALL_BY_NAME})"), &format!(" --entry app::run{option}"))?;
    here.command("app").arg("SPARE").succeed()?.printed("<SPARE>\n")?;
    here.command("app").arg("LISP-IMPLEMENTATION-TYPE").succeed()?.printed("funcl\n").map(drop)
}

fn shake(here: &Workspace, option: &str) -> Result<()> {
    let source = format!("{DEFINITIONS} (defun run () {CALL_BY_NAME})");
    build(here, &source, &format!(" --entry app::run --shake --no-compress{option}"))?;
    ensure!(!holds(here, "app", "<spare>")? && !holds_compiler(&here.read("app")?), "--shake dropped too little");
    here.command("app").arg("SPARE").run()?.exited(1)?.complained(&["--keep APP:SPARE"])?;
    here.command("app").arg("HELPER").run()?.exited(1)?.complained(&["--keep"])?;
    here.command("app").arg("SOFTWARE-TYPE").run()?.exited(1)?.complained(&["--keep COMMON-LISP:SOFTWARE-TYPE"])?;

    build(here, &source, &format!(" --entry app::run --shake --keep app:spare --keep cl:software-type{option}"))?;
    here.command("app").arg("SPARE").succeed()?.printed("<SPARE>\n")?;
    here.command("app").arg("SOFTWARE-TYPE").succeed()?.printed("Linux\n")?;
    here.command("app").arg("HELPER").run()?.exited(1)?;

    build(here, &source, &format!(" --entry app::run --shake --keep app{option}"))?;
    here.command("app").arg("HELPER").succeed()?.printed("<helper>\n")?;
    let line = format!("funclc --exe app.lisp -o app --entry app::run --keep app:absent{option}");
    here.line(&line).succeed()?.complained(&["warning", "--keep APP::ABSENT"]).map(drop)
}

fn shake_with_eval(here: &Workspace) -> Result<()> {
    build(here, &format!("{DEFINITIONS} (princ (eval (read)))"), " --shake")?;
    here.command("app").run_on("(loop for i to 4 sum (isqrt i))")?.exited(0)?.printed("5")?;
    here.command("app").run_on("(app:main)")?.exited(1)?.complained(&["--keep APP:MAIN"]).map(drop)
}

fn undefined(here: &Workspace, option: &str) -> Result<()> {
    here.write("one.lisp", "(defun first-caller () (missing) (later) (installed)) (defun second-caller () #'missing)")?;
    here.write("two.lisp", "(defun later ()) (setf (fdefinition 'installed) #'later) (defun main () (setf (gone) 1))")?;
    here.line("funclc one.lisp two.lisp --out-dir .").succeed()?;
    let outcome = here.line(&format!("funcl-ld one.fco two.fco -o app{option}")).succeed()?.printed("")?;
    let outcome = outcome.complained(&[
        "warning",
        "::MISSING",
        "FIRST-CALLER in one.",
        "SECOND-CALLER",
        "::GONE)",
        "MAIN in two.",
    ])?;
    ensure!(outcome.stderr.lines().count() == 2, "expected two warnings:\n{}", outcome.stderr);
    Ok(())
}

fn why(here: &Workspace) -> Result<()> {
    here.write("app.lisp", DEFINITIONS)?;
    let explained = |options: &str| here.line(&format!("funclc --exe app.lisp -o app {options}")).succeed();
    explained("--preload --entry app:main --why app::helper --why app::spare-macro")?.printed(
        "APP::HELPER is kept:\n  --entry\n  -> APP::MAIN\n  -> APP::HELPER\nAPP::SPARE-MACRO is dropped: nothing reaches it.\n",
    )?;
    here.write("app.lisp", format!("{DEFINITIONS} (defun run () {CALL_BY_NAME})"))?;
    let chain = "  --entry\n  -> APP::RUN\n  -> COMMON-LISP::FIND-SYMBOL\n";
    explained("--entry app::run --why app:spare")?
        .printed(&format!("APP::SPARE is kept, because the program can find symbols by name:\n{chain}"))
        .map(drop)
}

fn map(here: &Workspace) -> Result<()> {
    here.write("app.lisp", format!("(defparameter *large* {:?}) (print (length *large*))", "x".repeat(100_000)))?;
    let map = here.line("funclc --exe app.lisp -o app --map --no-compress").succeed()?.stdout;
    let bytes = |name: &str| -> Result<u64> {
        let row =
            map.lines().find_map(|line| line.strip_suffix(name)).with_context(|| format!("no {name} in {map}"))?;
        row.split_whitespace().map(|number| Ok(number.parse::<u64>()?)).sum()
    };
    ensure!(bytes("the whole file")? == fs::metadata(here.path("app"))?.len(), "the total is not the file's size");
    ensure!(bytes("  COMMON-LISP-USER::*LARGE*")? >= 100_000, "the variable's string is not counted");
    ensure!(bytes("  COMMON-LISP-USER")? >= 100_000 && bytes(".funcl.heap")? >= 100_000, "a sum lacks the string");
    Ok(())
}

fn failed_link(here: &Workspace) -> Result<()> {
    here.write("app", "old")?;
    here.write("fails.lisp", r#"(error "at link time")"#)?;
    here.line("funclc fails.lisp -o fails.fco").succeed()?;
    here.line("funcl-ld fails.fco -o app --preload").run()?.exited(1)?.complained(&["at link time"])?;
    here.line("funcl-ld fails.fco fails.lisp -o app").run()?.exited(1)?.complained(&["fails.lisp"])?;
    here.line("funcl-ld fails.fco -o ./fails.fco").run()?.exited(1)?.complained(&["overwrite"])?;
    here.line("funcl-ld fails.fco -o app --keep a:b:c").run()?.exited(2)?;
    ensure!(here.read("app")? == b"old", "the old output was changed");
    let left = project::entries(&here.path(""))?;
    ensure!(left.len() == 3, "temporary files are left: {left:?}");
    Ok(())
}

fn empty_root(here: &Workspace) -> Result<()> {
    const NUMBERS: &str = "(defparameter *two* 2) (format t \"~,3F ~D\" (exp *two*) (integer-length (expt *two* 999)))";
    for (source, expected) in [(NUMBERS, "7.389 1000"), ("(princ (eval (read-from-string \"(* 6 7)\")))", "42")] {
        build(here, source, " --static")?;
        let root = tempfile::tempdir_in(here.path(""))?;
        fs::rename(here.path("app"), root.path().join("app"))?;
        let mut command = std::process::Command::new("/app");
        let enter = || {
            // SAFETY: The call has no preconditions. With a namespace of its own, any user may change the root.
            unsafe { libc::unshare(libc::CLONE_NEWUSER) };
            std::os::unix::fs::chroot(".")
        };
        // SAFETY: The closure makes only system calls.
        unsafe { command.env_clear().current_dir(root.path()).pre_exec(enter) }.succeed()?.printed(expected)?;
    }
    Ok(())
}

fn build_ids(here: &Workspace) -> Result<()> {
    let id_of = |source: &str| {
        build(here, source, "")?;
        let notes = std::process::Command::new("readelf").arg("-n").arg(here.path("app")).succeed()?.stdout;
        Ok::<_, anyhow::Error>(
            notes.split_once("Build ID: ").context("there is no build ID")?.1.lines().next().map(str::to_owned),
        )
    };
    let [one, two, again] = [id_of("(print 1)")?, id_of("(print 2)")?, id_of("(print 1)")?];
    ensure!(one != two && one == again, "the build IDs are {one:?}, {two:?} and {again:?}");
    Ok(())
}
