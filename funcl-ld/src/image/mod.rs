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
use funcl_rt::code::Block;
use funcl_rt::image::PrimitivesDigest;
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashSet;
use tempfile::TempPath;

use crate::debug::Function;
use crate::elf::{Runtime, Segment, write_executable};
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
    Ok(trace::trace(thread, names, &[])?.sought)
}

fn save(thread: &mut Thread, runtime: &Path, purpose: Purpose, output: &Path) -> Result<()> {
    let image = Image::of(thread, PrimitivesDigest::of(&thread.primitives), purpose, &Usage::default());
    let image = image.with_context(|| format!("cannot write {}", output.display()))?;
    replace(output, image.write_beside(Runtime::parse(&read_runtime(runtime)?)?, output)?)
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

/// What a program is likely to use. It decides only where things lie.
#[derive(Default)]
pub(crate) struct Usage {
    /// These objects come first, in this order.
    pub objects: Vec<Value>,
    /// These blocks come last.
    pub seldom_blocks: FxHashSet<Block>,
}

/// A copy of the heap, to be appended to a runtime.
pub(crate) struct Image {
    pub segments: Vec<Segment>,
    pub functions: Vec<Function<'static>>,
    /// The address at which the blocks start that are seldom used.
    pub seldom_code: usize,
}

pub(crate) fn read_runtime(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Image {
    /// `primitives` are those of the runtime.
    pub fn of(thread: &Thread, primitives: PrimitivesDigest, purpose: Purpose, usage: &Usage) -> Result<Image> {
        let live = trace::trace(thread, &[], &usage.objects)?;
        Ok(place::place(thread, live, &usage.seldom_blocks, primitives, purpose))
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
