//! The image writer. It copies all that the globals reach, and leaves the running heap as it is.
//!
//! Every address in the copy follows from the order of one traversal and from the names of symbols, so equal heaps
//! give equal bytes wherever their objects lie and whenever they were collected.

mod place;
mod trace;
mod usage;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use funcl_rt::image::PrimitivesDigest;
use funcl_rt::{Thread, Value};
use tempfile::TempPath;

pub(crate) use self::usage::{Demand, Usage};
use crate::debug::Function;
use crate::elf::{Runtime, Segment, write_executable};
use crate::output::temporary_beside;

/// The instances that an image of the present heap would hold, of the structures with those names and of any that
/// include them. They are in the order of the image.
pub fn image_instances(thread: &Thread, names: &[Value]) -> Result<Vec<Value>> {
    Ok(trace::trace(thread, names, &Usage::default())?.sought)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// All its code is marked as the library's.
    Library,
    /// It can be linked with, or saved again.
    Open,
    /// It is seldom saved again. Code that will not be patched has its relocations and lines after all the blocks.
    Program,
    /// It is only run. Code that will not move or be patched loses its relocations.
    Final,
}

/// A copy of the heap, to be appended to a runtime.
pub(crate) struct Image {
    pub segments: Vec<Segment>,
    pub functions: Vec<Function<'static>>,
    /// The addresses from which on each demand holds, in order. Each segment's start is among them.
    pub demands: Vec<(usize, Demand)>,
}

pub(crate) fn read_runtime(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Image {
    /// `primitives` are those of the runtime.
    pub fn of(thread: &Thread, primitives: PrimitivesDigest, purpose: Purpose, usage: &Usage) -> Result<Image> {
        let live = trace::trace(thread, &[], usage)?;
        Ok(place::place(thread, live, usage, primitives, purpose))
    }

    /// Writes the executable to a temporary file in the folder of `output`.
    pub fn write_beside(&self, runtime: Runtime, output: &Path) -> Result<TempPath> {
        let write = || {
            let file = temporary_beside(output)?;
            let mut out = BufWriter::new(file.as_file());
            write_executable(runtime, &self.segments, &self.functions, &mut out)?;
            out.flush()?;
            drop(out);
            anyhow::Ok(file.into_temp_path())
        };
        write().with_context(|| format!("cannot write {}", output.display()))
    }
}
