//! Threads: their effect on the process, and the heap under them. `programs/` has the tests of their operators.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;
use conformance::terminal::{CONTROL_D, Terminal};

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) {
    suite.add("threads::eight-threads-intern-one-symbol-for-each-name", interning);
    suite.add("threads::the-heap-verifies-under-stress", stress);
    suite.add("threads::compiling-at-once-gives-the-same-bytes", compiling);
    suite.add("threads::a-blocked-thread-holds-nothing-up", blocked);
    suite.add("threads::shared-output-loses-nothing", shared_output);
    suite.add("threads::an-unhandled-error-names-its-thread", unhandled_error);
    suite.add("threads::an-error-on-a-terminal-ends-only-its-thread", error_on_a_terminal);
    suite.add("threads::exit-unwinds-the-main-thread", exit);
    suite.add("threads::an-image-needs-the-others-to-have-ended", images);
    suite.add("threads::running-out-is-a-condition", running_out);
}

fn script(here: &Workspace, name: &str) -> Command {
    let mut command = here.tool("funcl");
    command.arg("--script").arg(project::data("fixtures/threads").join(name));
    command
}

fn lisp(here: &Workspace, forms: &str) -> Command {
    let mut command = here.tool("funcl");
    command.args(["--eval", "(use-package :funcl-threads)", "--eval", forms]);
    command
}

fn interning(here: &Workspace) -> Result<()> {
    script(here, "interning.lisp").succeed()?.printed("100000 made, 100000 present, 100000 agreed on\n").map(drop)
}

/// `FUNCL_STRESS_SECONDS` makes it longer.
fn stress(here: &Workspace) -> Result<()> {
    let seconds: u64 = std::env::var("FUNCL_STRESS_SECONDS").map_or(Ok(3), |text| text.parse())?;
    let mut command = script(here, "stress.lisp");
    command.arg(seconds.to_string()).envs([("FUNCL_GC_STRESS", "64"), ("FUNCL_GC_VERIFY", "20")]);
    command.run_with("", Duration::from_secs(seconds + 120))?.exited(0)?.printed("1 thread left\n").map(drop)
}

fn compiling(here: &Workspace) -> Result<()> {
    script(here, "compiling.lisp").succeed()?.printed("(T T T T T)").map(drop)
}

fn blocked(here: &Workspace) -> Result<()> {
    here.command("/usr/bin/mkfifo").args(["unwritten", "unread", "unopened"]).succeed()?;
    script(here, "blocked.lisp").succeed()?.printed("collected\n(:ABORTED :ABORTED :ABORTED :ABORTED)").map(drop)
}

fn shared_output(here: &Workspace) -> Result<()> {
    let forms = "(mapc #'join-thread
                       (map 'list (lambda (char)
                                    (make-thread (lambda ()
                                                   (dotimes (step 20000)
                                                     (write-char char)
                                                     (write-string (make-string 4 :initial-element char))
                                                     (when (zerop (mod step 1000)) (fresh-line) (force-output))))))
                            \"abcλ\"))";
    let printed = lisp(here, forms).succeed()?.stdout;
    let counts = ['a', 'b', 'c', 'λ'].map(|letter| printed.matches(letter).count());
    ensure!(counts == [100_000; 4], "the letters came {counts:?} times");
    Ok(())
}

fn unhandled_error(here: &Workspace) -> Result<()> {
    let forms = "(defun fail (number) (list (error \"No ~D.\" number)))
                 (unwind-protect (progn (join-thread (make-thread 'fail :name \"worker\" :arguments '(7))) (princ :on))
                   (princ :unwound))";
    let outcome = lisp(here, forms).run()?.exited(1)?.printed("UNWOUND")?;
    outcome.complained(&["SIMPLE-ERROR in thread 2 (worker)", "No 7.", "FAIL"]).map(drop)
}

fn error_on_a_terminal(here: &Workspace) -> Result<()> {
    let mut command = lisp(here, "(defun fail () (error \"No ~D.\" 7))");
    command.env("HOME", here.path("."));
    let mut terminal = Terminal::start(command)?;
    terminal.expect("CL-USER> ")?.enter("(type-of (nth-value 1 (join-thread (make-thread 'fail) :default nil)))")?;
    terminal.expect("in thread 2")?.expect("No 7.")?.expect("SIMPLE-ERROR")?.expect("CL-USER> ")?;
    ensure!(terminal.press(CONTROL_D)?.finish()?.success(), "the session failed");
    Ok(())
}

fn exit(here: &Workspace) -> Result<()> {
    let forms = "(unwind-protect (progn (make-thread (lambda () (unwind-protect (funcl:exit 5) (princ 1)))) (loop))
                   (princ 2))";
    lisp(here, forms).run()?.exited(5)?.printed("12")?;
    lisp(here, "(make-thread (lambda () (loop (make-list 100)))) (princ :done)").succeed()?.printed("DONE").map(drop)
}

fn images(here: &Workspace) -> Result<()> {
    let forms = "(defun work () (princ (join-thread (make-thread (lambda () (length (all-threads)))))))
                 (let ((thread (make-thread (lambda () (sleep 1000)) :name \"sleeper\")))
                   (handler-case (funcl:save-image \"refused\") (thread-error (error) (princ error *error-output*)))
                   (terminate-thread thread)
                   (join-thread thread :default nil)
                   (funcl:save-image \"saved\" :entry 'work))";
    lisp(here, forms).succeed()?.complained(&["Cannot save an image", "sleeper"])?;
    ensure!(!here.path("refused").exists(), "an image was written while a thread ran");
    here.command("saved").succeed()?.printed("2").map(drop)
}

fn running_out(here: &Workspace) -> Result<()> {
    let forms = "(defun deeper () (list (deeper)))
                 (defun larger () (let ((all '())) (declare (special all)) (loop (push (make-list 1000) all))))
                 (dolist (function '(deeper larger))
                   (princ (join-thread (make-thread (lambda () (handler-case (funcall function)
                                                                 (storage-condition () function)))))))";
    lisp(here, forms).env("FUNCL_HEAP_LIMIT", "100").succeed()?.printed("DEEPERLARGER")?;

    let forms = "(handler-case (loop (funcl-threads:make-thread (lambda () (sleep 1000))))
                   (funcl-threads:thread-error (error) (princ error *error-output*)))";
    let mut limited = here.command("/bin/sh");
    limited.args(["-c", "ulimit -v 1000000 && exec \"$0\" --eval \"$1\""]).arg(project::tool_path("funcl")).arg(forms);
    limited.succeed()?.complained(&["Cannot start a thread"]).map(drop)
}
