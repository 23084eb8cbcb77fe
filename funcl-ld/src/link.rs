//! Linking: adds objects to the library's heap, leaves out what they cannot reach, and appends the rest to a runtime.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Error, Result, anyhow, ensure};
use funcl_fco::Object;
use funcl_rt::image::PrimitivesDigest;
use funcl_rt::load::{link_objects, read_object};
use funcl_rt::{Thread, Value};
use tempfile::TempPath;

use crate::elf::{Runtime, describe_parts, needs_loader};
use crate::image::{Image, Purpose, Usage, read_runtime};
use crate::installation::program_path;
use crate::order::link_order;
use crate::output::{replace, temporary_beside};
use crate::pack::Packing;
use crate::shake::{Program, Shaken};
use crate::staleness::refuse_stale_objects;
use crate::{Diagnostics, LibraryNames, LinkOptions};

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

/// A linked program that does not have its name yet.
#[must_use]
pub struct Executable {
    file: TempPath,
    /// They have been printed.
    pub warnings: Vec<String>,
}

impl Executable {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(std::fs::read(&self.file)?)
    }

    pub fn install(self, output: &Path) -> Result<()> {
        replace(output, self.file)
    }
}

/// The programs besides the library whose bytes decide those of a link: the linker, and the runtimes that it may take.
pub fn linking_programs(options: &LinkOptions) -> Result<Vec<PathBuf>> {
    let runtimes: &[&str] = if options.is_static { &["funcl-static", "funcl-rt-static"] } else { &["funcl-rt"] };
    runtimes.iter().map(|name| program_path(name)).chain([Ok("/proc/self/exe".into())]).collect()
}

/// Links the objects and the image in `library`, beside `output`. This process must have no heap.
pub fn link(
    library: &Path,
    inputs: Vec<Input>,
    output: &Path,
    options: &LinkOptions,
    diagnostics: Diagnostics,
) -> Result<Executable> {
    let (objects, link) = (objects_in_order(inputs)?, Link { library, output, options, diagnostics });
    if options.preload {
        edit(&link.preload(objects)?, |thread, full| link.finish(thread, Vec::new(), full))
    } else {
        edit(library, |thread, full| {
            link.set_entry(thread);
            link.finish(thread, objects, full)
        })
    }
}

fn objects_in_order(inputs: Vec<Input>) -> Result<Vec<(String, Object)>> {
    let read = |input: &Input| read_object(&input.bytes).map_err(|error| anyhow!("{} {error}", input.name));
    let mut objects = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
    refuse_stale_objects(&inputs.iter().map(|input| input.name.as_str()).zip(&objects).collect::<Vec<_>>())?;
    let named = link_order(&objects).into_iter().map(|index| {
        let file_name = inputs[index].name.rsplit('/').next().unwrap_or_default();
        (file_name.to_owned(), Object { predecessors: Vec::new(), ..std::mem::take(&mut objects[index]) })
    });
    Ok(named.collect())
}

/// Runs `body` in the heap of an executable. It is also given the digest of that executable's primitives.
fn edit<R>(executable: &Path, body: impl FnOnce(&mut Thread, PrimitivesDigest) -> Result<R>) -> Result<R> {
    funcl_rt::image::edit(executable, |thread, header| body(thread, header.primitives())).map_err(Error::msg)?
}

fn set_variable(thread: &mut Thread, name: &str, value: Value) {
    let variable = thread.internal_symbol(name);
    thread.set_symbol_value(variable, value);
}

struct Link<'a> {
    library: &'a Path,
    output: &'a Path,
    options: &'a LinkOptions,
    diagnostics: Diagnostics,
}

impl Link<'_> {
    fn set_entry(&self, thread: &mut Thread) {
        let entry = self.options.entry.as_ref().map_or(Value::NIL, |entry| {
            let (package, name) = (thread.string(&entry.package), thread.string(&entry.name));
            thread.cons(package, name)
        });
        set_variable(thread, "*ENTRY*", entry);
    }

    /// Links the whole library with the objects, and lets that program run them and save itself.
    fn preload(&self, objects: Vec<(String, Object)>) -> Result<TempPath> {
        let whole = edit(self.library, |thread, primitives| {
            self.set_entry(thread);
            link_objects(thread, objects);
            let preloader = thread.internal_symbol("PRELOAD-PROGRAM");
            set_variable(thread, "*PRELOADER*", preloader);
            self.write(Image::of(thread, primitives, Purpose::Open, &Usage::default())?, self.library, None)
        })?;
        let saved = temporary_beside(self.output).with_context(|| format!("cannot write {}", self.output.display()))?;
        let saved = saved.into_temp_path();
        let mut command = Command::new(&whole);
        if self.diagnostics.is_json() {
            command.stdout(std::io::stderr());
        }
        let status = command.arg(&saved).status().context("cannot run the program to preload it")?;
        let has_saved = status.success() && saved.metadata()?.len() > 0;
        ensure!(has_saved, "the program failed while it was being preloaded ({status})");
        Ok(saved)
    }

    /// `full` is the digest of the primitives of a runtime that has the compiler.
    fn finish(
        &self,
        thread: &mut Thread,
        objects: Vec<(String, Object)>,
        full: PrimitivesDigest,
    ) -> Result<Executable> {
        let program = Program::new(thread, objects)?;
        let warnings = [program.undefined_functions(thread), program.unmatched_keeps(self.options)].concat();
        self.diagnostics.warn(&warnings)?;
        let shaken = program.shake(thread, self.options);
        if self.options.shake {
            set_variable(thread, "*SHAKEN*", thread.t());
        }
        let slim = PrimitivesDigest::of(funcl_rt::primitives::ALL);
        let (primitives, purpose) =
            if shaken.needs_compiler { (full, Purpose::Program) } else { (slim, Purpose::Final) };
        let image = Image::of(thread, primitives, purpose, &shaken.usage)?;
        let written = self.write(image, &self.runtime_path(shaken.needs_compiler)?, self.packing(&shaken))?;
        let parts = if self.options.map { describe_parts(&std::fs::read(&written)?)? } else { String::new() };
        match std::io::stdout().write_all([shaken.explanations, parts, shaken.map].concat().as_bytes()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
            _ => Ok(Executable { file: written, warnings }),
        }
    }

    /// A shared library could take `SIGSEGV` in a way that the runtime does not see. A program that is small anyway is
    /// not worth that.
    fn packing(&self, shaken: &Shaken) -> Option<Packing> {
        match (shaken.needs_compiler, shaken.usage.compiles) {
            _ if self.options.no_compress => None,
            _ if self.options.compress => Some(Packing::All),
            (true, true) => Some(Packing::ReadyCompiler),
            (true, false) => Some(Packing::SpareCompiler),
            (false, _) => {
                (!shaken.usage.opens_libraries).then_some(Packing::Unusual { is_short: !self.options.preload })
            }
        }
    }

    fn write(&self, mut image: Image, runtime: &Path, packing: Option<Packing>) -> Result<TempPath> {
        let (bytes, runtime_pack);
        bytes = read_runtime(runtime)?;
        let mut runtime = Runtime::parse(&bytes)?;
        if let Some(packing) = packing {
            packing.apply_to(&mut image)?;
            let has_compiler = runtime.has_compiler();
            runtime_pack = packing.take_from(&mut runtime)?;
            runtime.add_pack(&runtime_pack, has_compiler);
        }
        image.write_beside(Runtime { ready_pack: None, ..runtime }, self.output)
    }

    fn runtime_path(&self, needs_compiler: bool) -> Result<PathBuf> {
        if !self.options.is_static {
            return if needs_compiler { Ok(self.library.to_owned()) } else { program_path("funcl-rt") };
        }
        let path = program_path(if needs_compiler { "funcl-static" } else { "funcl-rt-static" })?;
        ensure!(
            !needs_loader(&std::fs::read(&path)?)?,
            "--static is not available: the C library had no static form, libc.a, when funcl was built. \
             Install that, and then funcl again"
        );
        Ok(path)
    }
}
