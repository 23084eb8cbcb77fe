//! Backtraces, the debugger on a terminal, gdb and perf.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use conformance::outside;
use conformance::process::Run;
use conformance::terminal::{CONTROL_C, CONTROL_D, Terminal};

use crate::Suite;
use crate::workspace::Workspace;

const FRAMES: [&str; 4] = [
    ": LEAF-STEP at walk.lisp:5\n",
    ": GUARDED at walk.lisp:9\n",
    ": (METHOD VISIT (LIST)) at walk.lisp:13\n",
    ": MAIN at walk.lisp:26\n",
];

pub fn register(suite: &mut Suite) {
    suite.add("debugging::a-backtrace-has-files-and-lines", backtrace);
    suite.add("debugging::a-report-starts-its-own-line", fresh_line);
    suite.add("debugging::the-debugger-has-numbered-restarts", restarts);
    suite.add("debugging::the-debugger-shows-and-evaluates-in-frames", frames);
    suite.add("debugging::step-stops-at-each-call", step);
    suite.add("debugging::control-c-enters-the-debugger", control_c);
    suite.add_needing("debugging::gdb-breaks-walks-and-steps", outside::debian_packages(["gdb"]), gdb);
    suite.add_needing("debugging::perf-names-functions", outside::debian_packages(["linux-perf"]), perf);
}

fn build(here: &Workspace, options: &[&str]) -> Result<()> {
    here.copy_fixture("debugging")?;
    let mut compiler = here.line("funclc --exe --entry cl-user::main -o app");
    compiler.arg(here.path("walk.lisp")).args(options).succeed().map(drop)
}

/// Fails unless the text has the parts in that order.
pub fn has_in_order(text: &str, parts: &[&str]) -> Result<()> {
    let after = |rest, part: &&str| str::split_once(rest, part).map(|(_, after)| after).context(part.to_string());
    parts.iter().try_fold(text, after).map(drop).with_context(|| format!("this lacks a part:\n{text}"))
}

fn backtrace(here: &Workspace) -> Result<()> {
    let check = |mut command: Command| {
        let report = command.run()?.exited(1)?.printed("\n2 \n\n")?.stderr;
        has_in_order(&report, &[&["Unhandled TYPE-ERROR: ", "Backtrace:"][..], &FRAMES].concat())?;
        ensure!(!report.contains("FUNCL") && !report.contains('%'), "it shows the library's workings:\n{report}");
        ensure!(report.matches("GUARDED").count() == 1, "a function is there twice:\n{report}");
        Ok(())
    };
    for options in [&[][..], &["--preload"]] {
        build(here, options)?;
        check(here.command("app"))?;
    }
    here.command("/usr/bin/strip").arg("app").succeed()?;
    check(here.command("app"))?;
    here.line("funclc walk.lisp").succeed()?;
    check(here.line("funcl --load walk.fco --eval (main)"))?;
    check(here.line("funcl --load walk.lisp --eval (main)"))
}

fn fresh_line(here: &Workspace) -> Result<()> {
    here.write("a.lisp", "(princ 'unfinished)\n(error \"Stop.\")")?;
    let mut shell = here.command("/bin/sh");
    shell.args(["-c", "\"$0\" --script a.lisp 2>&1"]).arg(conformance::project::tool_path("funcl"));
    let output = shell.run()?.exited(1)?.stdout;
    has_in_order(&output, &["UNFINISHED\nUnhandled SIMPLE-ERROR: Stop.\n", "a.lisp:2:1"])
}

fn start(here: &Workspace) -> Result<Terminal> {
    here.copy_fixture("debugging")?;
    let mut command = here.line("funcl --load walk.lisp");
    command.env("HOME", here.path("."));
    conformance::process::limit_time(&mut command, std::time::Duration::from_secs(300));
    let mut terminal = Terminal::start(command)?;
    terminal.expect("CL-USER> ")?;
    Ok(terminal)
}

fn restarts(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    terminal.enter("(main)")?.expect("\nTYPE-ERROR: ")?.expect("(LEAF-STEP ")?.expect(" at walk.lisp:5")?;
    terminal.expect("  0: [ABORT] Return to the top level.")?.expect("CL-USER [1]> ")?;
    terminal.enter(":backtrace")?.expect("(MAIN) at walk.lisp:26")?.expect("[1]> ")?;
    terminal.enter("(* 2 (absent 20))")?.expect("UNDEFINED-FUNCTION")?.expect("  1: [USE-VALUE]")?;
    terminal.expect("  2: [ABORT] Return to debugger level 1.")?.expect("  3: [ABORT]")?.expect("[2]> ")?;
    terminal.enter("1")?.expect("Enter a form")?.enter("#'1+")?.expect("42\r\n")?.expect("[1]> ")?;
    terminal.enter("0")?.expect("CL-USER> ")?;
    terminal
        .enter("(progn (cerror \"Go on.\" \"Wait.\") (* 7 11))")?
        .expect("0: [CONTINUE] Go on.")?
        .expect("[1]> ")?;
    terminal.enter(":continue")?.expect("77\r\n")?.expect("CL-USER> ")?;
    terminal.enter("(break)")?.expect("[1]> ")?.press(CONTROL_D)?.expect("CL-USER> ")?;
    ensure!(terminal.press(CONTROL_D)?.finish()?.success(), "the session did not end well");
    Ok(())
}

fn frames(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    terminal.enter("(proclaim '(optimize (debug 2))) (load \"walk.lisp\") (cerror \"Go on.\" \"Wait.\")")?;
    terminal.expect("[1]> ")?.enter("(guarded (list 20 5))")?.expect("[2]> ")?;
    // A mistake leaves the level as it is.
    for mistake in [":frame 99", ":fraem 0", ":frame x"] {
        terminal.enter(mistake)?.expect("\r\n")?.expect("[2]> ")?;
    }
    terminal.enter(":frame 0")?.expect("(LEAF-STEP (20 5)) at walk.lisp:5")?.expect("[2]> ")?;
    terminal.enter(":locals")?.expect("ITEMS = (20 5)")?.expect("TWICE = 40")?.expect("[2]> ")?;
    terminal.enter(":source")?.expect("(length (second items))")?.expect("[2]> ")?;
    terminal.enter("(+ twice 2)")?.expect("42\r\n")?.expect("[2]> ")?;
    terminal.enter(":up")?.expect("(GUARDED (20 5))").map(drop)
}

fn step(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    terminal.enter("(step (list (guarded '(3 ())) (hot-loop 0)))")?.expect("(GUARDED (3 NIL))")?.expect("[1]> ")?;
    terminal.enter(":step")?.expect("(LEAF-STEP (3 NIL))")?.expect("[1]> ")?;
    terminal.enter(":out")?.expect("(HOT-LOOP 0)")?.expect("[1]> ")?;
    terminal.enter(":continue")?.expect("(7 0)\r\n")?.expect("CL-USER> ").map(drop)
}

fn control_c(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    terminal.enter("(defvar *done* nil) (defun spin () (format t \"~R~%\" 9) (loop until *done*) (* 6 7))")?;
    terminal.expect("SPIN\r\n")?.expect("> ")?.enter("(spin)")?.expect("nine")?.press(CONTROL_C)?;
    terminal.expect("INTERACTIVE-INTERRUPT")?.expect(": (SPIN)")?.expect("0: [CONTINUE]")?.expect("[1]> ")?;
    terminal.enter("(progn (format t \"~R~%\" 8) (sleep 1000))")?.expect("eight")?.press(CONTROL_C)?.expect("[2]> ")?;
    terminal.enter(":abort")?.expect("[1]> ")?.enter("(setf *done* t)")?.expect("T\r\n")?.expect("[1]> ")?;
    terminal.enter("0")?.expect("42\r\n")?.expect("CL-USER> ").map(drop)
}

fn run_gdb(here: &Workspace, commands: &[&str]) -> Result<String> {
    let mut gdb = here.command("/usr/bin/gdb");
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "app"]);
    Ok(gdb.args(commands.iter().flat_map(|command| ["-ex", command])).succeed()?.stdout)
}

fn gdb(here: &Workspace, (): ()) -> Result<()> {
    let callers = [
        "COMMON-LISP-USER::GUARDED.part () at walk.lisp:9",
        "COMMON-LISP-USER::GUARDED (ITEMS=...) at walk.lisp:8",
        "VISIT (LIST)) (ITEMS=...) at walk.lisp:13",
        "COMMON-LISP-USER::MAIN () at walk.lisp:26",
    ];
    for options in [&[][..], &["--preload"]] {
        build(here, options)?;
        let session =
            run_gdb(here, &["break walk.lisp:3", "run well", "bt", "print TWICE.fixnum", "next", "next", "continue"])?;
        let stop = ["Breakpoint 1, COMMON-LISP-USER::LEAF-STEP (ITEMS=...) at walk.lisp:3\n3\t    (print twice)"];
        let steps = ["$1 = 2", "\n4\t    (terpri)\n", "5\t    (+ twice", "exited normally"];
        has_in_order(&session, &[&stop[..], &callers, &steps].concat())?;
        ensure!(!session.contains("??"), "a frame has no name:\n{session}");
    }
    // The stack can be walked from each instruction of a function, and from inside the runtime.
    let mut commands = vec!["break *'COMMON-LISP-USER::LEAF-STEP'", "run well"];
    commands.extend(["bt", "nexti"].repeat(12));
    has_in_order(&run_gdb(here, &commands)?, &callers.repeat(12))?;
    has_in_order(&run_gdb(here, &["catch syscall write", "run", "bt"])?, &[&["LEAF-STEP"][..], &callers].concat())
}

/// perf keeps a copy of each program that it records, and must not take the second for the first.
fn perf(here: &Workspace, (): ()) -> Result<()> {
    let perf = |line: &str| here.command("/usr/bin/perf").env("HOME", here.path("")).args(line.split(' ')).succeed();
    here.copy_fixture("debugging")?;
    for name in ["HOT-LOOP", "RENAMED-LOOP"] {
        here.write("walk.lisp", String::from_utf8(here.read("walk.lisp")?)?.replace("hot-loop", &name.to_lowercase()))?;
        here.line("funclc --exe walk.lisp --entry cl-user::main -o app").succeed()?;
        perf("record --quiet --event cpu-clock:u ./app spin")?;
        let report = perf("report --input perf.data --stdio --quiet --sort symbol")?.stdout;
        has_in_order(report.trim_start().lines().next().unwrap_or_default(), &["COMMON-LISP-USER::", name])?;
    }
    perf("record --quiet --event cpu-clock:u --freq 200 --call-graph dwarf ./app spin")?;
    let stacks = perf("script --input perf.data --fields ip,sym")?.stdout;
    let has_callers = |stack: &str| has_in_order(stack, &["::RENAMED-LOOP", "::MAIN", "funcl_enter"]).is_ok();
    ensure!(stacks.split("\n\n").any(has_callers), "no sample has its callers:\n{stacks}");
    Ok(())
}
