//! A program saves a file in a loop and gets a signal at a random moment. `docs/files.md` says what must be left.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use conformance::process::Run;
use conformance::project;
use fastrand::Rng;

use super::Settings;
use crate::workspace::Workspace;

const MODE: u32 = 0o640;
const STOPPING: [i32; 4] = [libc::SIGSTOP, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
const IGNORED: [i32; 6] = [libc::SIGCHLD, libc::SIGCONT, libc::SIGPIPE, libc::SIGURG, libc::SIGWINCH, libc::SIGXFSZ];
/// Half of the trials have one of these.
const COMMON: [i32; 6] = [libc::SIGHUP, libc::SIGINT, libc::SIGKILL, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    Absent,
    HardLinked,
    SymbolicLink,
    DanglingLink,
}

#[derive(Debug)]
struct Trial {
    kind: Kind,
    if_exists: &'static str,
    is_flushed: bool,
    /// How many threads save. With none, the main thread does.
    threads: u32,
    signal: i32,
    delay: Duration,
}

pub fn under_signals(here: &Workspace) -> Result<()> {
    let Settings { seed, time } = Settings::read()?;
    here.build(&[project::data("seeded/saver.lisp")])?;
    let (mut random, start) = (Rng::with_seed(seed), Instant::now());
    for number in 1.. {
        let trial = Trial::new(&mut random);
        trial.run(here).with_context(|| format!("FUNCL_STRESS_SEED={seed}, trial {number}: {trial:?}"))?;
        if start.elapsed() >= time {
            eprintln!("saver.lisp: {number} trials");
            break;
        }
    }
    Ok(())
}

/// What the program saves as that version.
fn contents(version: u64) -> String {
    format!("{version}\n").repeat(1 + (version * 7919 % 9000) as usize) + "end\n"
}

fn whole_version(text: &str) -> Result<u64> {
    let version = text.lines().next().and_then(|line| line.parse().ok()).filter(|&version| text == contents(version));
    version.with_context(|| format!("{} bytes are neither the old contents nor the new", text.len()))
}

fn send(child: &Child, signal: i32) {
    // SAFETY: The child has not been waited for, so the number is still its own.
    unsafe { libc::kill(child.id() as i32, signal) };
}

fn wait_for_end(child: &mut Child) -> Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_micros(500));
    }
    child.kill()?;
    child.wait()?;
    bail!("the program did not end")
}

impl Trial {
    fn new(random: &mut Rng) -> Trial {
        use Kind::*;
        // The C library keeps the signals between the named ones and SIGRTMIN.
        let all = Vec::from_iter((1..=libc::SIGSYS).chain([libc::SIGRTMIN(), libc::SIGRTMAX()]));
        let signals = if random.bool() { &all[..] } else { &COMMON };
        let kind = [Plain, Plain, Absent, HardLinked, HardLinked, SymbolicLink, DanglingLink][random.usize(..7)];
        let modes = ["supersede", "supersede", "supersede", "rename-and-delete", "append", "rename"];
        // :RENAME leaves the other links with the old file.
        let if_exists = modes[random.usize(..modes.len() - usize::from(kind == HardLinked))];
        Trial {
            kind,
            if_exists,
            is_flushed: random.bool(),
            threads: [0, 0, 1, 4][random.usize(..if if_exists == "append" { 3 } else { 4 })],
            signal: signals[random.usize(..signals.len())],
            delay: Duration::from_micros(1 << random.u32(6..15)).mul_f64(random.f64()),
        }
    }

    fn has_old_file(&self) -> bool {
        !matches!(self.kind, Kind::Absent | Kind::DanglingLink)
    }

    fn is_linked_to(&self) -> bool {
        matches!(self.kind, Kind::SymbolicLink | Kind::DanglingLink)
    }

    fn name(&self) -> &'static str {
        if self.is_linked_to() { "saved/other" } else { "saved/file" }
    }

    fn prepare(&self, here: &Workspace) -> Result<()> {
        fs::remove_dir_all(here.path("saved")).ok();
        fs::create_dir(here.path("saved"))?;
        if self.has_old_file() {
            here.write("saved/file", contents(0))?;
            fs::set_permissions(here.path("saved/file"), fs::Permissions::from_mode(MODE))?;
        }
        if self.kind == Kind::HardLinked {
            fs::hard_link(here.path("saved/file"), here.path("saved/other"))?;
        } else if self.is_linked_to() {
            symlink("file", here.path("saved/other"))?;
        }
        Ok(())
    }

    /// Returns the last version that the program has said it saved.
    fn interrupt(&self, here: &Workspace) -> Result<u64> {
        let mut command = here.limited("-c 0", "app");
        command.args([self.name(), self.if_exists, &self.is_flushed.to_string(), &self.threads.to_string()]);
        // SAFETY: The calls are async-signal-safe. A shell may have had some of the signals ignored.
        unsafe {
            command.pre_exec(|| {
                (1..=libc::SIGSYS).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
                Ok(())
            });
        }
        let mut child = command.stdout(Stdio::piped()).stderr(fs::File::create(here.path("errors"))?).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().context("the pipe is missing")?).lines();
        lines.next();
        thread::sleep(self.delay);
        send(&child, self.signal);
        let goes_on = STOPPING.contains(&self.signal) || IGNORED.contains(&self.signal);
        if goes_on {
            thread::sleep(self.delay);
            send(&child, libc::SIGCONT);
            send(&child, libc::SIGTERM);
        }
        let (status, errors) = (wait_for_end(&mut child)?, project::read(&here.path("errors"))?);
        let expected = if goes_on { libc::SIGTERM } else { self.signal };
        ensure!(status.signal() == Some(expected) && errors.is_empty(), "the program ended with {status}: {errors}");
        Ok(lines.last().transpose()?.map_or(Ok(0), |line| line.parse())?)
    }

    fn check_contents(&self, here: &Workspace, saved: u64) -> Result<()> {
        if !here.path("saved/file").exists() {
            ensure!(!self.has_old_file() && (saved == 0 || self.threads > 1), "the file is gone");
            return Ok(());
        }
        let text = project::read(&here.path("saved/file"))?;
        if self.if_exists == "append" {
            let log = String::from_iter((u64::from(!self.has_old_file())..=saved).map(contents));
            ensure!(text.starts_with(&log), "the log has lost some of its first {saved} entries");
        } else if self.signal != libc::SIGKILL || !(self.is_flushed || self.kind == Kind::HardLinked) {
            let found = whole_version(&text)?;
            ensure!(self.threads > 1 || [saved, saved + 1].contains(&found), "version {saved} was saved, not {found}");
            if here.path("saved/file.bak").exists() {
                whole_version(&project::read(&here.path("saved/file.bak"))?).context("in the backup")?;
            }
        }
        Ok(())
    }

    fn check_folder(&self, here: &Workspace) -> Result<()> {
        for entry in fs::read_dir(here.path("saved"))? {
            let name = entry?.file_name();
            ensure!(["file", "file.bak", "other"].iter().any(|known| name == *known), "{name:?} is left behind");
        }
        ensure!(here.path("saved/other").is_symlink() == self.is_linked_to(), "the symbolic link is gone");
        if self.has_old_file() {
            let file = here.path("saved/file").metadata()?;
            ensure!(file.mode() & 0o7777 == MODE, "the mode is {:o}", file.mode());
            let is_linked = || here.path("saved/other").metadata().is_ok_and(|other| other.ino() == file.ino());
            ensure!(self.kind != Kind::HardLinked || is_linked(), "the hard link is broken");
        }
        Ok(())
    }

    fn run(&self, here: &Workspace) -> Result<()> {
        self.prepare(here)?;
        self.check_contents(here, self.interrupt(here)?)?;
        if self.signal == libc::SIGKILL {
            here.command("app").arg(self.name()).succeed()?;
            ensure!(project::read(&here.path("saved/file"))? == contents(1), "the next save went wrong");
        }
        self.check_folder(here)
    }
}
