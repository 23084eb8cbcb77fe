//! How a program behaves in a shell: arguments, signals, pipes, buffers and full disks.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use libc::{SIGHUP, SIGINT, SIGPIPE, SIGTERM};

use crate::Suite;
use crate::workspace::Workspace;

pub fn register(suite: &mut Suite) {
    suite.add("manners::every-argument-arrives", arguments);
    suite.add("manners::a-program-runs-under-any-name", names);
    suite.add("manners::signals-unwind", signals);
    suite.add("manners::a-signal-loses-no-output", signal_while_writing);
    suite.add("manners::a-closed-pipe-is-quiet", closed_pipe);
    suite.add("manners::output-is-buffered-and-flushed", buffering);
    suite.add("manners::a-failed-write-is-an-error", full_disk);
}

fn build(here: &Workspace) -> Result<()> {
    here.copy_fixture("manners")?;
    here.line("funclc --exe program.lisp --entry cl-user::main -o app").succeed().map(drop)
}

fn shell(here: &Workspace, script: &str) -> Command {
    let mut command = here.command("/bin/sh");
    command.args(["-c", script]);
    command
}

/// Starts the program with pipes, and waits until it says that it is ready. It is killed after a minute.
fn start(here: &Workspace, mut command: Command) -> Result<Child> {
    fs::remove_file(here.path("cleaned")).ok();
    conformance::process::limit_time(&mut command, Duration::from_secs(60));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().context("no pipe")?).read_line(&mut line)?;
    ensure!(line == "ready\n", "it said {line:?}");
    Ok(child)
}

fn start_in_mode(here: &Workspace, mode: &str) -> Result<Child> {
    let mut command = here.command("app");
    command.arg(mode);
    start(here, command)
}

fn send(child: &Child, signal: i32) {
    // SAFETY: The call touches no memory, and the child has not been waited for.
    unsafe { libc::kill(child.id().cast_signed(), signal) };
}

/// Returns standard output, once the program has run its cleanup and ended quietly by that signal.
fn ended_by(here: &Workspace, mut child: Child, signal: i32) -> Result<String> {
    let _open = child.stdin.take();
    let output = child.wait_with_output()?;
    ensure!(output.status.signal() == Some(signal), "it ended with {}; expected signal {signal}", output.status);
    ensure!(output.stderr.is_empty(), "it said {}", String::from_utf8_lossy(&output.stderr));
    ensure!(here.path("cleaned").exists(), "the cleanup did not run");
    Ok(String::from_utf8(output.stdout)?)
}

fn arguments(here: &Workspace) -> Result<()> {
    build(here)?;
    let odd_file = b"caf\xE9 \xF0\x9F.txt";
    fs::write(here.path(OsStr::from_bytes(odd_file)), "inside\n")?;
    let words: [&[u8]; 9] =
        [b"--help", b"--help", b"--version", b"--eval", b"", b"--", "λ \n".as_bytes(), b"\xFF\xED\xB2\x80", odd_file];
    let output = here.command("app").args(words.map(OsStr::from_bytes)).output()?;
    let expected: Vec<u8> = words[1..].iter().flat_map(|word| [b"[", *word, b"]"].concat()).collect();
    ensure!(output.status.success() && output.stdout == expected, "it gave {output:?}");
    ensure!(here.read("echo")? == b"-------inside", "the file that an argument names was not read");
    Ok(())
}

fn names(here: &Workspace) -> Result<()> {
    build(here)?;
    let script = "set -e; mkdir bin; mv app bin/other; ln -s bin/other link; ./link x one
                  (PATH=$PWD/bin:$PATH; mkdir far; cd far; other x two)
                  strip bin/other; bin/other x three";
    shell(here, script).succeed()?.printed("[one][two][three]").map(drop)
}

fn signals(here: &Workspace) -> Result<()> {
    build(here)?;
    for mode in ["spin", "recur", "sleep", "read", "join"] {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let child = start_in_mode(here, mode)?;
            std::thread::sleep(Duration::from_millis(20));
            send(&child, signal);
            send(&child, signal);
            let printed = ended_by(here, child, signal).with_context(|| format!("in mode {mode}"))?;
            ensure!(printed == "started\ncleanup\n", "in mode {mode} it printed {printed:?}");
        }
    }
    let child = start_in_mode(here, "handle")?;
    send(&child, SIGINT);
    let output = child.wait_with_output()?;
    ensure!(output.status.success() && output.stdout == b"started\nhandled\ncleanup\n", "it gave {output:?}");

    let child = start(here, shell(here, "trap '' HUP; exec ./app sleep"))?;
    send(&child, SIGHUP);
    std::thread::sleep(Duration::from_millis(50));
    send(&child, SIGTERM);
    ended_by(here, child, SIGTERM).context("with SIGHUP ignored").map(drop)
}

fn signal_while_writing(here: &Workspace) -> Result<()> {
    build(here)?;
    for bytes in (1..=8).map(|round| round * 30_011) {
        let mut child = start_in_mode(here, "flood")?;
        let mut first = vec![0; bytes];
        child.stdout.as_mut().context("no pipe")?.read_exact(&mut first)?;
        send(&child, SIGTERM);
        let printed = String::from_utf8(first)? + &ended_by(here, child, SIGTERM)?;
        let numbers = printed.strip_prefix("started\n").and_then(|rest| rest.strip_suffix("cleanup\n"));
        let expected = (0..).flat_map(|number: u64| format!("{number}\n").into_bytes());
        ensure!(numbers.is_some_and(|text| text.bytes().eq(expected.take(text.len()))), "the output has a gap");
    }
    // Nobody reads this one's output.
    let mut child = start_in_mode(here, "flood")?;
    let _unread = child.stdout.take();
    std::thread::sleep(Duration::from_millis(200));
    send(&child, SIGTERM);
    ended_by(here, child, SIGTERM).map(drop)
}

fn closed_pipe(here: &Workspace) -> Result<()> {
    build(here)?;
    let mut child = start_in_mode(here, "flood")?;
    drop(child.stdout.take());
    ended_by(here, child, SIGPIPE).map(drop)
}

fn buffering(here: &Workspace) -> Result<()> {
    build(here)?;
    let mut child = start(here, shell(here, "exec ./app quiet > out"))?;
    let early = here.read("out")?;
    here.write("go", "")?;
    ensure!(child.wait()?.success() && early.is_empty(), "a line was written before the buffer was full");
    ensure!(here.read("out")? == b"started\ncleanup\n", "the buffer was not written");
    for (mode, code) in [("return", 0), ("leave", 3), ("fail", 1), ("overflow", 1), ("unclosed", 0)] {
        here.command("app").arg(mode).run()?.exited(code)?.printed("started\ncleanup\n")?;
    }
    ensure!(here.read("unclosed")? == b"kept\n", "a file that was left open lost its output");
    Ok(())
}

fn full_disk(here: &Workspace) -> Result<()> {
    build(here)?;
    for mode in ["return", "flood"] {
        let phrases = ["standard output", "No space left"];
        shell(here, &format!("./app {mode} > /dev/full")).run()?.exited(1)?.complained(&phrases)?;
    }
    shell(here, "ulimit -f 8; ./app flood > out").run()?.exited(1)?.complained(&["too large"])?;
    here.command("app").arg("full").succeed()?.printed("started\nrefused\ncleanup\n").map(drop)
}
