//! The text of the workspace.

use std::fs;
use std::path::{Path, PathBuf};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each file below a folder of the workspace, by its path from there, with its text.
pub fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let root = root().join(folder);
    let (mut pending, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            files.push((path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap()));
        }
    }
    files
}
