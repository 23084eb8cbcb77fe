//! `funclc --exe` and `funclc --system`. Linking needs a process without a heap, so a child does the compiling.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use funcl_ld::{Input, LinkOptions};

use super::build_folder::{BuildFolder, LinkKey, Program};
use super::funclc::{Arguments, object_name};
use crate::own_program::OWN_EXECUTABLE;

/// Sources in different folders may have one name, so these are numbered.
pub fn temporary_object(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("{index}.fco"))
}

/// Where the child leaves the digest of all that the build of a system has read, if that decides the program.
pub fn inputs_digest(folder: &Path) -> PathBuf {
    folder.join("inputs")
}

pub fn build(arguments: &Arguments, output: &Path) -> Result<ExitCode> {
    let folder = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    let variant = (&arguments.load, &arguments.encoding, arguments.as_sbcl);
    let cache = arguments.system.as_ref().and_then(|system| BuildFolder::lock(system, variant));
    let mut command = Command::new(OWN_EXECUTABLE);
    command.arg("--objects-in").arg(folder.path());
    command.arg("--build-in").arg(cache.as_ref().map_or(folder.path(), BuildFolder::path));
    let status = command.args(std::env::args_os().skip(1)).status().context("cannot start the compiler")?;
    if !status.success() {
        ensure!(status.code().is_some(), "the compiler failed ({status})");
        return Ok(if status.code() == Some(2) { ExitCode::from(2) } else { ExitCode::FAILURE });
    }
    let input = |(index, source): (usize, &String)| {
        Ok(Input { name: object_name(source), bytes: fs::read(temporary_object(folder.path(), index))? })
    };
    let objects: Vec<Input> = arguments.units().iter().enumerate().map(input).collect::<Result<_>>()?;
    let options =
        LinkOptions { preload: arguments.link.preload || arguments.system.is_some(), ..arguments.link.clone() };
    let prints_report = options.map || !options.why.is_empty();
    let slot = match (&cache, fs::read(inputs_digest(folder.path()))) {
        (Some(cache), Ok(digest)) if !prints_report => {
            let inputs = (digest, &objects[0].bytes, format!("{options:?}"));
            Some((cache, LinkKey::new(inputs, &funcl_ld::linking_programs(&options)?)?))
        }
        _ => None,
    };
    if let Some(program) = slot.and_then(|(cache, key)| cache.program(key)) {
        arguments.diagnostics.warn(&program.warnings)?;
        funcl_ld::write_executable(output, &program.bytes)?;
        return Ok(ExitCode::SUCCESS);
    }
    let linked = funcl_ld::link(&funcl_ld::library_path()?, objects, output, &options, arguments.diagnostics)?;
    if let Some((cache, key)) = slot {
        // Without it, the next build only links again.
        cache.keep_program(key, &Program { bytes: linked.bytes()?, warnings: linked.warnings.clone() }).ok();
    }
    linked.install(output)?;
    Ok(ExitCode::SUCCESS)
}
