//! Runs a process on a pseudo-terminal of its own, types at it and waits for what it shows.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

pub const CONTROL_C: &str = "\x03";
pub const CONTROL_D: &str = "\x04";
pub const ENTER: &str = "\r";

const PATIENCE: Duration = Duration::from_secs(120);

/// The process is killed when this is dropped.
pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    /// The output that follows the last match.
    unseen: Vec<u8>,
}

impl Terminal {
    /// Starts the command with a new controlling terminal as its three standard streams.
    pub fn start(mut command: Command) -> Result<Self> {
        let (keyboard, device) = open_pair()?;
        command.env("TERM", "xterm").stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device);
        // SAFETY: both calls are async-signal-safe, and the closure touches no memory of the parent.
        unsafe {
            command.pre_exec(|| {
                checked(libc::setsid()).and_then(|_| checked(libc::ioctl(0, libc::TIOCSCTTY, 0))).map(drop)
            });
        }
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let (sender, screen) = mpsc::channel();
        let mut output = keyboard.try_clone()?;
        // Reading fails once no process has the terminal open.
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        Ok(Self { child, keyboard, screen, unseen: Vec::new() })
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// Types the keys. A line editor may drop what is typed before its prompt, so wait for that first.
    pub fn press(&mut self, keys: &str) -> Result<&mut Self> {
        self.keyboard.write_all(keys.as_bytes())?;
        Ok(self)
    }

    /// Types the line, and Enter.
    pub fn enter(&mut self, line: &str) -> Result<&mut Self> {
        self.press(line)?.press(ENTER)
    }

    /// Waits until the text appears after the previous match. What is typed appears too, as its echo.
    pub fn expect(&mut self, text: &str) -> Result<&mut Self> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(start) = self.unseen.windows(text.len()).position(|window| window == text.as_bytes()) {
                self.unseen.drain(..start + text.len());
                return Ok(self);
            }
            if !self.receive(deadline).with_context(|| format!("{text:?} did not appear"))? {
                bail!("the process ended before {text:?} appeared; it showed {:?}", self.unseen_text());
            }
        }
    }

    /// Waits for the process to end.
    pub fn finish(&mut self) -> Result<ExitStatus> {
        let deadline = Instant::now() + PATIENCE;
        while self.receive(deadline).context("the process did not end")? {}
        Ok(self.child.wait()?)
    }

    /// Takes more output. Returns false if there will be none.
    fn receive(&mut self, deadline: Instant) -> Result<bool> {
        match self.screen.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(bytes) => self.unseen.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => return Ok(false),
            Err(RecvTimeoutError::Timeout) => bail!("the terminal shows {:?}", self.unseen_text()),
        }
        Ok(true)
    }

    fn unseen_text(&self) -> String {
        String::from_utf8_lossy(&self.unseen).into_owned()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// Returns the controlling end and the device. Neither leaks into a process that another test starts.
fn open_pair() -> io::Result<(File, OwnedFd)> {
    let controller = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open("/dev/ptmx")?;
    let descriptor = controller.as_raw_fd();
    let size = libc::winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the descriptor is open, `size` outlives its call, and nothing else owns the new descriptor.
    unsafe {
        checked(libc::unlockpt(descriptor))?;
        checked(libc::ioctl(descriptor, libc::TIOCSWINSZ, &size))?;
        let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
        let device = checked(libc::ioctl(descriptor, libc::TIOCGPTPEER, flags))?;
        Ok((controller, OwnedFd::from_raw_fd(device)))
    }
}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
