//! Runs a process to its end, and keeps its output, time and peak memory.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

const USUAL_LIMIT: Duration = Duration::from_secs(300);

pub struct Outcome {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub time: Duration,
    pub peak_bytes: u64,
}

pub trait Run {
    /// Runs with `input` on a pipe as standard input. `SIGALRM` ends a process that outlasts `limit`.
    fn run_with(&mut self, input: &str, limit: Duration) -> Result<Outcome>;

    fn run_on(&mut self, input: &str) -> Result<Outcome> {
        self.run_with(input, USUAL_LIMIT)
    }

    fn run(&mut self) -> Result<Outcome> {
        self.run_on("")
    }

    /// Runs, and fails unless the process exits 0.
    fn succeed(&mut self) -> Result<Outcome> {
        self.run()?.exited(0)
    }
}

impl Run for Command {
    fn run_with(&mut self, input: &str, limit: Duration) -> Result<Outcome> {
        let command = format!("{self:?}");
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.stdin(Stdio::piped()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        limit_time(self, limit);
        let start = Instant::now();
        let mut child = self.spawn().with_context(|| format!("cannot start {command}"))?;
        // The output goes to files, so this cannot deadlock. A process may end without reading its input.
        let written = child.stdin.take().context("the pipe is missing")?.write_all(input.as_bytes());
        let (status, peak_bytes) = wait(child)?;
        let time = start.elapsed();
        if let Err(error) = written {
            ensure!(error.kind() == io::ErrorKind::BrokenPipe, error);
        }
        Ok(Outcome { command, status, stdout: contents(stdout)?, stderr: contents(stderr)?, time, peak_bytes })
    }
}

/// Has `SIGALRM` end the process if it outlasts `limit`. It starts with no signal ignored that a shell may have.
pub fn limit_time(command: &mut Command, limit: Duration) {
    let seconds = u32::try_from(limit.as_secs()).unwrap_or(u32::MAX);
    // SAFETY: The calls are async-signal-safe, and the closure touches no memory of the parent.
    unsafe {
        command.pre_exec(move || {
            for signal in [libc::SIGHUP, libc::SIGINT] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::alarm(seconds);
            Ok(())
        });
    }
}

/// Waits for the child. Returns its status and its peak resident size.
fn wait(child: Child) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and the child is ours and has not been waited for.
    while unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss.unsigned_abs() * 1024))
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Outcome {
    /// Fails unless the process exited with `code`.
    pub fn exited(self, code: i32) -> Result<Self> {
        match (self.status.code(), self.status.signal()) {
            (Some(found), _) if found == code => Ok(self),
            (_, Some(libc::SIGALRM)) => Err(self.failure("it ran out of time")),
            _ => Err(self.failure(&format!("it ended with {}; expected exit status {code}", self.status))),
        }
    }

    /// Fails unless standard output is exactly `expected`.
    pub fn printed(self, expected: &str) -> Result<Self> {
        match compare_text(&self.stdout, expected) {
            Ok(()) => Ok(self),
            Err(difference) => Err(self.failure(&difference.to_string())),
        }
    }

    /// Fails unless standard error has each of the phrases, in either case, and no Rust panic.
    pub fn complained(self, phrases: &[impl AsRef<str>]) -> Result<Self> {
        let complaint = self.stderr.to_lowercase();
        if complaint.contains("panicked at") {
            return Err(self.failure("it panicked"));
        }
        match phrases.iter().map(AsRef::as_ref).find(|phrase| !complaint.contains(&phrase.to_lowercase())) {
            Some(phrase) => Err(self.failure(&format!("its error does not mention {phrase:?}"))),
            None => Ok(self),
        }
    }

    fn failure(&self, problem: &str) -> anyhow::Error {
        let stderr: Vec<_> = self.stderr.lines().take(30).collect();
        anyhow!("{}\n{problem}\nstandard error:\n{}", self.command, stderr.join("\n"))
    }
}

/// Fails with the first line on which two texts differ.
pub fn compare_text(found: &str, expected: &str) -> Result<()> {
    fn lines(text: &str) -> impl Iterator<Item = &str> {
        text.split_inclusive('\n').chain([""])
    }
    for (index, (found, expected)) in lines(found).zip(lines(expected)).enumerate() {
        ensure!(found == expected, "line {} is {found:?}; expected {expected:?}", index + 1);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_extra_line_is_a_difference() {
        let difference = |found, expected| compare_text(found, expected).unwrap_err().to_string();
        assert_eq!(difference("a\n", "a\nb\n"), r#"line 2 is ""; expected "b\n""#);
        assert_eq!(difference("a\nb", "a\n"), r#"line 2 is "b"; expected """#);
        assert!(compare_text("a\n", "a\n").is_ok());
    }

    #[test]
    fn a_process_that_hangs_is_ended() {
        let outcome = Command::new("sleep").arg("60").run_with("", Duration::from_secs(1)).unwrap();
        assert_eq!(outcome.status.signal(), Some(libc::SIGALRM));
    }
}
