//! Linking: adds objects to the library's heap, and saves that.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Error, Result, anyhow, ensure};
use funcl_fco::Object;
use funcl_rt::load::{link_objects, read_object};
use funcl_rt::{Thread, Value};
use tempfile::TempPath;

use crate::LinkOptions;
use crate::image::{replace, temporary_beside, write_beside};
use crate::order::link_order;

/// The file of an object.
pub struct Input {
    /// What messages call it. Only its last component reaches the executable.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Input { name: path.display().to_string(), bytes })
    }
}

/// Writes the executable `output` from the runtime and the image in `library`. This process must have no heap.
pub fn link(library: &Path, inputs: Vec<Input>, output: &Path, options: &LinkOptions) -> Result<()> {
    let objects = objects_in_order(inputs)?;
    let linked = funcl_rt::image::edit(library, |thread, header| {
        link_objects(thread, objects);
        set_start(thread, options);
        write_beside(thread, header.primitives(), library, output)
    });
    let linked = linked.map_err(Error::msg)??;
    replace(output, if options.preload { preload(&linked, output)? } else { linked })
}

fn objects_in_order(inputs: Vec<Input>) -> Result<Vec<(String, Object)>> {
    let read = |input: &Input| read_object(&input.bytes).map_err(|error| anyhow!("{} {error}", input.name));
    let mut objects = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
    let named = link_order(&objects).into_iter().map(|index| {
        let file_name = inputs[index].name.rsplit('/').next().unwrap_or_default();
        (file_name.to_owned(), std::mem::take(&mut objects[index]))
    });
    Ok(named.collect())
}

/// Sets the variables that tell `%start` what to do.
fn set_start(thread: &mut Thread, options: &LinkOptions) {
    let entry = options.entry.as_ref().map_or(Value::NIL, |entry| {
        let (package, name) = (thread.string(&entry.package), thread.string(&entry.name));
        thread.cons(package, name)
    });
    for (name, value) in [("*ENTRY*", entry), ("*PRELOADING*", thread.boolean(options.preload))] {
        let variable = thread.internal_symbol(name);
        thread.set_symbol_value(variable, value);
    }
}

/// Runs the linked program, which runs its objects and saves itself.
fn preload(linked: &Path, output: &Path) -> Result<TempPath> {
    let saved =
        temporary_beside(output).with_context(|| format!("cannot write {}", output.display()))?.into_temp_path();
    let status = Command::new(linked).arg(&saved).status();
    let status = status.context("cannot run the program to preload it")?;
    ensure!(
        status.success() && saved.metadata()?.len() > 0,
        "the program failed while it was being preloaded ({status})"
    );
    Ok(saved)
}
