//! Stages 2 and 3: each file is compiled by a fresh process of the stage before, and then all are loaded.

use std::io::Write;
use std::path::{self, Path};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use funcl_rt::{Thread, Value};
use rayon::prelude::*;

use super::library::{self, Library};
use super::{activity, create_folder, object_name, read};
use crate::front::toplevel::batch::workers;

/// Writes the object of every file into `folder`. One that fails does not stop the others.
pub fn compile(library: &Library, compiler: &Path, folder: &Path) -> Result<()> {
    let (compiler, folder) = (path::absolute(compiler)?, path::absolute(folder)?);
    let compile = |file: &String| compile_file(library, &compiler, file, &folder.join(object_name(file))).err();
    let failures: Vec<_> = match workers() {
        Some(pool) => pool.install(|| library.files.par_iter().with_max_len(1).filter_map(compile).collect()),
        None => library.files.iter().filter_map(compile).collect(),
    };
    let failures: Vec<String> = failures.iter().map(|error| format!("\n  {error:#}")).collect();
    ensure!(failures.is_empty(), "cannot compile the library:{}", failures.concat());
    Ok(())
}

fn compile_file(library: &Library, compiler: &Path, file: &str, object: &Path) -> Result<()> {
    create_folder(object.parent().context("an object lies in a folder")?)?;
    let object = object.to_str().with_context(|| format!("{} is not UTF-8", object.display()))?;
    let form = format!("(funcl-internals::%compile-library-file {} {})", lisp_string(file), lisp_string(object));
    let mut command = Command::new(compiler);
    // The processes already keep every processor busy.
    command.args(["--eval", &form]).current_dir(&library.root).env("RAYON_NUM_THREADS", "1");
    let outcome = activity::during(format!("compiling {file}"), || command.output())
        .with_context(|| format!("cannot start {}", compiler.display()))?;
    std::io::stderr().write_all(&[outcome.stdout, outcome.stderr].concat())?;
    ensure!(outcome.status.success(), "{file} ({})", outcome.status);
    Ok(())
}

fn lisp_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn load(thread: &mut Thread, library: &Library, folder: &Path) -> Result<()> {
    for file in &library.files {
        let name = object_name(file).display().to_string();
        let object = funcl_rt::load::read_object(&read(&folder.join(&name))?)
            .map_err(|error| anyhow::anyhow!("{name} {error}"))?;
        let load = |thread: &mut Thread| funcl_rt::load::load_object(thread, &object, &name);
        activity::during(format!("loading {name}"), || {
            thread.scope(|thread| library::with_policy(thread, Value::NIL, load))
        })
        .map_err(|_| anyhow!("a non-local exit left {name}"))?;
    }
    Ok(())
}
