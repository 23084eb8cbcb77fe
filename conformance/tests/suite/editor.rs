//! SLIME, unmodified, in Emacs.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use conformance::{editor, project};

use crate::Suite;
use crate::debugging::has_in_order;
use crate::workspace::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(400);

pub fn register(suite: &mut Suite) {
    suite.add_needing("editor::slime-passes-what-it-passes-on-sbcl", editor::installed(), own_tests);
    suite.add_needing("editor::sources-references-and-frames", editor::installed(), features);
    suite.add_needing("editor::a-form-is-read-as-its-system-was", editor::installed(), dialect);
    suite.add_needing("editor::a-program-can-hold-a-server", editor::installed(), server);
}

fn passed_tests(here: &Workspace, lisp: &Path, command: &str) -> Result<BTreeSet<String>> {
    let log = editor::emacs(lisp, &here.path(""))?.args(["--funcall", command]).run_with("", TIME_LIMIT)?.stderr;
    // Capitals mark a test that was expected to fail.
    let name = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["passed" | "PASSED", count, name, ..] if count.contains('/') => Some(name.to_owned()),
        _ => None,
    };
    Ok(log.lines().filter_map(name).collect())
}

/// They name fixed files in `/tmp`, so they run in turn.
fn own_tests(here: &Workspace, (): ()) -> Result<()> {
    for command in ["editor-run-core-tests", "editor-run-contrib-tests"] {
        let mut wanted = passed_tests(here, Path::new(editor::DEBIAN_SBCL), command)?;
        ensure!(wanted.len() > 50, "{command} passes only {wanted:?} on SBCL");
        // They wait a few seconds at most for each answer, which a busy machine may not give.
        for _ in 0..2 {
            if !wanted.is_empty() {
                wanted = &wanted - &passed_tests(here, &project::tool_path("funcl"), command)?;
            }
        }
        ensure!(wanted.is_empty(), "these pass only on SBCL: {wanted:?}");
    }
    Ok(())
}

fn shown_by(here: &Workspace, command: &str) -> Result<String> {
    let mut emacs = editor::emacs(&project::tool_path("funcl"), &here.path(""))?;
    Ok(emacs.args(["--funcall", command]).run_with("", TIME_LIMIT)?.exited(0)?.stdout)
}

fn features(here: &Workspace, (): ()) -> Result<()> {
    here.copy_fixture("debugging")?;
    here.write("walk.lisp", [&b"(declaim (optimize (debug 2))) "[..], &here.read("walk.lisp")?].concat())?;
    // After this the server comes from its cache.
    shown_by(here, "editor-connect")?;
    let shown = shown_by(here, "editor-use-features")?;
    let parts = [
        "hint: (leaf-step ITEMS)",
        "definition: (defmethod visit ((items list))",
        "definition: (defun subseq ",
        "definition: (defun start-server ",
        "caller: (leaf-step items))",
        "traced: ",
        "(LEAF-STEP (4 NIL))",
        "frame: (LEAF-STEP (20 5))",
        "local: (ITEMS (20 5))",
        "local: (TWICE 40)",
        "source: (length (second items))",
        "value: => 42",
    ];
    has_in_order(&shown, &parts)
}

fn dialect(here: &Workspace, (): ()) -> Result<()> {
    here.write("old.asd", r#"(defsystem "old" :components ((:file "old")))"#)?;
    here.write("old.lisp", "(defun reading () #+sbcl :for-sbcl #-sbcl :for-others)")?;
    has_in_order(&shown_by(here, "editor-compile-in-system")?, &["value: :new-for-sbcl"])
}

fn server(here: &Workspace, (): ()) -> Result<()> {
    here.write(
        "app.asd",
        r#"(defsystem "app" :depends-on ("swank") :components ((:file "app")) :entry-point "cl-user::main")"#,
    )?;
    here.write(
        "app.lisp",
        r#"(defun answer () 1)
           (defun ask () (list (answer)))
           (defun main ()
             (format t "~D~%" (swank:create-server :port 0 :interface "127.0.0.1"))
             (finish-output)
             (read-line *standard-input* nil))"#,
    )?;
    here.line("funclc --system app").env("HOME", here.path("")).run_with("", TIME_LIMIT)?.exited(0)?;
    let mut program = here.command("app");
    let mut server = program.env("HOME", here.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().context("it has no output")?).lines().map_while(Result::ok);
    let port = lines.find(|line| line.parse::<u16>().is_ok()).context("it has not told its port")?;
    let mut emacs = editor::emacs(Path::new(""), &here.path(""))?;
    let shown = emacs.env("PORT", port).args(["--funcall", "editor-visit-server"]).run_with("", TIME_LIMIT);
    server.kill().and_then(|()| server.wait())?;
    has_in_order(&shown?.exited(0)?.stdout, &["value: => (42)"])
}
