//! The files that the tools write. A name has the old contents until the new ones are whole.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempPath};

const MOST_LINKS: usize = 40;

/// Where the symbolic links from `output` end. It is `None` for what is written through and never replaced: a device, a
/// pipe, or a descriptor, which `/proc` has links to.
fn replaceable_path(output: &Path) -> io::Result<Option<PathBuf>> {
    if output.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(None);
    }
    let proc = fs::metadata("/proc/self").map(|found| found.dev()).ok();
    let mut path = output.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(text) = path.read_link() else { return Ok(Some(path)) };
        if Some(path.symlink_metadata()?.dev()) == proc {
            return Ok(None);
        }
        path.pop();
        path.push(text);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn temporary_with_mode(output: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".funcl-").permissions(Permissions::from_mode(mode & 0o700));
    let Some(path) = replaceable_path(output)? else { return builder.tempfile() };
    if !path.exists() {
        builder.permissions(Permissions::from_mode(mode));
    }
    builder.tempfile_in(path.parent().unwrap_or(Path::new("")))
}

/// An executable file that [`replace`] can put in the place of `output`.
pub(crate) fn temporary_beside(output: &Path) -> io::Result<NamedTempFile> {
    temporary_with_mode(output, 0o777)
}

/// Whoever could read the old file can run the new one, if that is a program.
fn take_over_attributes(new: &Path, old: &fs::Metadata) -> io::Result<()> {
    let is_program = new.metadata()?.mode() & 0o100 != 0;
    // Only root can give a file away.
    chown(new, Some(old.uid()), Some(old.gid())).or_else(|_| chown(new, None, Some(old.gid()))).ok();
    let execution = if is_program { (old.mode() & 0o444) >> 2 } else { 0 };
    fs::set_permissions(new, Permissions::from_mode(old.mode() & 0o777 | execution))
}

pub(crate) fn replace(output: &Path, written: TempPath) -> Result<()> {
    let replace = || {
        let Some(path) = replaceable_path(output)? else {
            return OpenOptions::new().write(true).truncate(true).open(output)?.write_all(&fs::read(&written)?);
        };
        if let Ok(old) = path.metadata() {
            take_over_attributes(&written, &old)?;
        }
        written.persist(path).map_err(|failure| failure.error)
    };
    replace().with_context(|| format!("cannot write {}", output.display()))
}

/// Makes `contents` those of `output`, which is no program.
pub fn write_output(output: &Path, contents: &[u8]) -> Result<()> {
    write_with_mode(output, contents, 0o666)
}

/// Makes `contents` those of the program `output`.
pub fn write_executable(output: &Path, contents: &[u8]) -> Result<()> {
    write_with_mode(output, contents, 0o777)
}

fn write_with_mode(output: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let written = temporary_with_mode(output, mode).and_then(|mut file| file.write_all(contents).map(|()| file));
    replace(output, written.with_context(|| format!("cannot write {}", output.display()))?.into_temp_path())
}
