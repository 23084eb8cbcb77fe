//! The image writer. It copies all that the globals reach, and leaves the running heap as it is.
//!
//! Every address in the copy follows from the order of one traversal and from the names of symbols, so equal heaps
//! give equal bytes wherever their objects lie and whenever they were collected.

mod forwarding;
mod place;
mod trace;

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use funcl_rt::Thread;
use funcl_rt::image::PrimitivesDigest;
use tempfile::{NamedTempFile, TempPath};

use crate::elf::write_executable;

/// Writes the executable `output`: the program `runtime`, less any image that it has, and the present heap.
pub fn save_image(thread: &mut Thread, runtime: &Path, output: &Path) -> Result<()> {
    let written = write_beside(thread, PrimitivesDigest::of(&thread.primitives), runtime, output)?;
    replace(output, written)
}

/// Writes the executable to a temporary file in the folder of `output`.
pub(crate) fn write_beside(
    thread: &Thread,
    primitives: PrimitivesDigest,
    runtime: &Path,
    output: &Path,
) -> Result<TempPath> {
    let runtime = std::fs::read(runtime).with_context(|| format!("cannot read {}", runtime.display()))?;
    let write = || {
        let file = temporary_beside(output)?;
        let (segments, functions) = place::place(thread, trace::trace(thread)?, primitives);
        let mut out = BufWriter::new(file.as_file());
        write_executable(&runtime, &segments, &functions, &mut out)?;
        out.flush()?;
        drop(out);
        anyhow::Ok(file.into_temp_path())
    };
    write().with_context(|| format!("cannot write {}", output.display()))
}

pub(crate) fn temporary_beside(output: &Path) -> std::io::Result<NamedTempFile> {
    let folder = output.parent().unwrap_or(Path::new(""));
    tempfile::Builder::new().prefix(".funcl-").permissions(Permissions::from_mode(0o777)).tempfile_in(folder)
}

pub(crate) fn replace(output: &Path, written: TempPath) -> Result<()> {
    written
        .persist(output)
        .map_err(|failure| failure.error)
        .with_context(|| format!("cannot write {}", output.display()))
}
