//! The image writer. It copies all that the globals reach, and leaves the running heap as it is.
//!
//! Every address in the copy follows from the order of one traversal and from the names of symbols, so equal heaps
//! give equal bytes wherever their objects lie and whenever they were collected.

mod forwarding;
mod place;
mod trace;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use funcl_rt::image::PrimitivesDigest;
use funcl_rt::{Thread, Value};
use tempfile::TempPath;

use crate::elf::write_executable;
use crate::output::{replace, temporary_beside};

/// Writes the executable `output`: the program `runtime`, less any image that it has, and the present heap.
pub fn save_image(thread: &mut Thread, runtime: &Path, output: &Path) -> Result<()> {
    save(thread, runtime, Purpose::Open, output)
}

/// The same for a heap that holds only the library.
pub fn save_library(thread: &mut Thread, runtime: &Path, output: &Path) -> Result<()> {
    save(thread, runtime, Purpose::Library, output)
}

/// The instances that an image of the present heap would hold, of the structures with those names and of any that
/// include them. They are in the order of the image.
pub fn image_instances(thread: &Thread, names: &[Value]) -> Result<Vec<Value>> {
    Ok(trace::trace(thread, names)?.sought)
}

fn save(thread: &mut Thread, runtime: &Path, purpose: Purpose, output: &Path) -> Result<()> {
    let runtime = Runtime { path: runtime, primitives: PrimitivesDigest::of(&thread.primitives) };
    replace(output, write_beside(thread, runtime, purpose, output)?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// All its code is marked as the library's.
    Library,
    /// It can be linked with, or saved again.
    Open,
    /// It is only run. Code that will not move or be patched loses its relocations.
    Final,
}

/// The executable that an image is appended to.
#[derive(Clone, Copy)]
pub(crate) struct Runtime<'a> {
    pub path: &'a Path,
    pub primitives: PrimitivesDigest,
}

/// Writes the executable to a temporary file in the folder of `output`.
pub(crate) fn write_beside(thread: &Thread, runtime: Runtime, purpose: Purpose, output: &Path) -> Result<TempPath> {
    let bytes = std::fs::read(runtime.path).with_context(|| format!("cannot read {}", runtime.path.display()))?;
    let write = || {
        let file = temporary_beside(output)?;
        let (segments, functions) = place::place(thread, trace::trace(thread, &[])?, runtime.primitives, purpose);
        let mut out = BufWriter::new(file.as_file());
        write_executable(&bytes, &segments, &functions, &mut out)?;
        out.flush()?;
        drop(out);
        anyhow::Ok(file.into_temp_path())
    };
    write().with_context(|| format!("cannot write {}", output.display()))
}
