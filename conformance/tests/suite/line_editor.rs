//! The REPL on a terminal: its banner, prompt, editing, history and completion.

use anyhow::{Result, ensure};
use conformance::terminal::{CONTROL_C, CONTROL_D, Terminal};

use crate::Suite;
use crate::workspace::Workspace;

const PROMPT: &str = "CL-USER> ";
const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const BACKSPACE: &str = "\x7f";

pub fn register(suite: &mut Suite) {
    suite.add("terminal::keys-edit-the-line", editing);
    suite.add("terminal::a-form-spans-lines", several_lines);
    suite.add("terminal::history-outlasts-the-process", history);
    suite.add("terminal::tab-completes-symbols", completion);
    suite.add("terminal::the-prompt-follows-the-package", packages);
}

/// Starts `funcl`, with the workspace as its home, and waits for the first prompt.
fn start(here: &Workspace) -> Result<Terminal> {
    let mut command = here.tool("funcl");
    command.env("HOME", here.path("."));
    let mut terminal = Terminal::start(command)?;
    terminal.expect("funcl ")?.expect(PROMPT)?;
    Ok(terminal)
}

/// Enters the keys, and waits for a line that holds just the value, and then for the next prompt.
fn evaluate(terminal: &mut Terminal, keys: &str, value: &str) -> Result<()> {
    terminal.enter(keys)?.expect(&format!("\n{value}\r\n"))?.expect("> ").map(drop)
}

fn leave(mut terminal: Terminal) -> Result<()> {
    let status = terminal.press(CONTROL_D)?.finish()?;
    ensure!(status.success(), "the end of input gave {status}");
    Ok(())
}

fn editing(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    evaluate(&mut terminal, &format!("(* 6 8){LEFT}{BACKSPACE}7"), "42")?;
    evaluate(&mut terminal, "(length \"λé\")", "2")?;
    terminal.press("(car dropped")?.expect("dropped")?.press(CONTROL_C)?.expect("\n")?.expect(PROMPT)?;
    evaluate(&mut terminal, "(+ * **)", "44")?;
    leave(terminal)
}

fn several_lines(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    evaluate(&mut terminal, "(+ 1 ; not closed here )\r(length \")\r\")\r10)", "13")?;
    terminal.enter("(+ 1 1) (+ 2 2)")?.expect("\n2\r\n4\r\n")?.expect(PROMPT)?;
    leave(terminal)
}

fn history(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    evaluate(&mut terminal, "(* 11\r11)", "121")?;
    evaluate(&mut terminal, "(* 12 12)", "144")?;
    leave(terminal)?;
    let mut terminal = start(here)?;
    evaluate(&mut terminal, &UP.repeat(3), "121")?;
    leave(terminal)
}

fn completion(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    evaluate(&mut terminal, "(integer-len\t 255)", "8")?;
    evaluate(&mut terminal, "(defun rarely-named () 77)", "RARELY-NAMED")?;
    evaluate(&mut terminal, "(rarel\t)", "77")?;
    evaluate(&mut terminal, "(funcl:argu\t)", "NIL")?;
    leave(terminal)
}

fn packages(here: &Workspace) -> Result<()> {
    let mut terminal = start(here)?;
    terminal.enter("(defpackage :garden (:use :cl)) (in-package :garden)")?.expect("GARDEN> ")?;
    evaluate(&mut terminal, "(package-name (symbol-package 'rose))", "\"GARDEN\"")?;
    leave(terminal)
}
