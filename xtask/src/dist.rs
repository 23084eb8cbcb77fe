//! The archive that installs funcl without Rust.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use conformance::project;

use crate::execute;

const NAME: &str = concat!("funcl-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");
/// They make equal contents give an equal archive.
const TAR_OPTIONS: [&str; 6] =
    ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", "--mode=u+w,go=rX"];

/// Packs the programs, the manual and the examples, and returns the archive.
pub fn write_archive() -> Result<PathBuf> {
    let folder = project::output_folder("dist")?;
    let staging = tempfile::tempdir_in(&folder)?;
    let mut files: Vec<(PathBuf, PathBuf)> =
        project::PROGRAMS.map(|name| (project::tool_path(name), PathBuf::from("bin").join(name))).into();
    let pages = ["docs", "examples"].into_iter().map(|name| project::files_under(&project::root().join(name)));
    for file in pages
        .collect::<Result<Vec<_>>>()?
        .concat()
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(|name| project::root().join(name)))
    {
        files.push((file.clone(), file.strip_prefix(project::root())?.to_owned()));
    }
    for (source, name) in files {
        let copy = staging.path().join(NAME).join(name);
        fs::create_dir_all(copy.parent().context("a file lies in a folder")?)?;
        fs::copy(&source, copy).with_context(|| format!("cannot copy {}", source.display()))?;
    }
    let (packed, archive) = (staging.path().join("packed"), folder.join(format!("{NAME}.tar.gz")));
    execute(Command::new("tar").args(TAR_OPTIONS).arg("-czf").arg(&packed).arg("-C").arg(staging.path()).arg(NAME))?;
    fs::rename(packed, &archive)?;
    Ok(archive)
}
