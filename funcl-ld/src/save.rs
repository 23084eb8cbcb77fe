//! Saving the running heap as an executable.

use std::path::Path;

use anyhow::{Context, Result};
use funcl_rt::Thread;
use funcl_rt::image::PrimitivesDigest;

use crate::elf::Runtime;
use crate::image::{Image, Purpose, Usage, read_runtime};
use crate::output::replace;
use crate::pack::ready_pack;

/// Writes the executable `output`: the program `runtime`, less any image that it has, and the present heap.
pub fn save_image(thread: &mut Thread, runtime: &Path, output: &Path) -> Result<()> {
    save(thread, Runtime { ready_pack: None, ..Runtime::parse(&read_runtime(runtime)?)? }, Purpose::Open, output)
}

/// The same for a heap that holds only the library. One that `is_for_linking` makes links quicker.
pub fn save_library(thread: &mut Thread, runtime: &Path, output: &Path, is_for_linking: bool) -> Result<()> {
    let bytes = read_runtime(runtime)?;
    let pack = is_for_linking.then(|| ready_pack(Runtime::parse(&bytes)?)).transpose()?;
    save(thread, Runtime { ready_pack: pack.as_deref(), ..Runtime::parse(&bytes)? }, Purpose::Library, output)
}

fn save(thread: &mut Thread, runtime: Runtime, purpose: Purpose, output: &Path) -> Result<()> {
    let image = Image::of(thread, PrimitivesDigest::of(thread.primitives), purpose, &Usage::default());
    let image = image.with_context(|| format!("cannot write {}", output.display()))?;
    replace(output, image.write_beside(runtime, output)?)
}
