//! Where the sources and the built tools are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

/// The tools, and then the runtimes that are no tool.
pub const PROGRAMS: [&str; 6] = ["funcl", "funclc", "funcl-ld", "funcl-rt", "funcl-rt-static", "funcl-static"];

const BUILD: &str = "FUNCL_BUILD";

/// The workspace. It is asked of Cargo at run time, so a checkout that has moved needs no rebuild.
pub fn root() -> &'static Path {
    static CRATE: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("CARGO_MANIFEST_DIR").expect("Cargo runs this program").into());
    CRATE.parent().expect("every crate is a folder of the workspace")
}

/// A file or folder of this crate.
pub fn data(path: &str) -> PathBuf {
    root().join("conformance").join(path)
}

/// Where `cargo xtask bootstrap` puts the tools and the stages. `FUNCL_BUILD` names another place.
pub fn build_folder() -> PathBuf {
    root().join(std::env::var_os(BUILD).unwrap_or_else(|| "target/funcl".into()))
}

/// Whether the tools to test or measure are a build that is already there, such as one of an earlier commit.
pub fn uses_another_build() -> bool {
    std::env::var_os(BUILD).is_some()
}

pub fn tool_path(name: &str) -> PathBuf {
    build_folder().join("bin").join(name)
}

pub fn tool(name: &str) -> Command {
    Command::new(tool_path(name))
}

/// Makes a folder under `target` for files that are worth a look afterwards.
pub fn output_folder(name: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The entries of a folder, sorted.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The files in a folder and in the folders below it, sorted.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// Those of `files_under` that have the extension.
pub fn files_of_type(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = files_under(folder)?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    Ok(files)
}

/// The name of a file, without its folder or extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// A path as a Lisp string literal.
pub fn lisp_string(path: &Path) -> String {
    format!("\"{}\"", path.display().to_string().replace('\\', "\\\\").replace('"', "\\\""))
}
