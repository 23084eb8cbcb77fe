//! What the library's image holds besides the library: the files in `shipped/`, and the identity of this build.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};
use funcl_ld::LibraryNames;
use funcl_rt::{Thread, Value};
use rustc_hash::FxHasher;
use walkdir::WalkDir;

use crate::own_program::OWN_EXECUTABLE;

/// Sets `*shipped-files*` and `*build-identity*`. The identity changes with the compiler and with any file in `root`.
pub fn install(thread: &mut Thread, root: &Path) -> Result<()> {
    let mut hasher = FxHasher::default();
    fs::read(OWN_EXECUTABLE).context("cannot read the running program")?.hash(&mut hasher);
    let mut shipped = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(root)?.to_string_lossy();
            let bytes = fs::read(entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?;
            (&name, &bytes).hash(&mut hasher);
            if let Some(name) = name.strip_prefix("shipped/") {
                let (name, octets) = (thread.string(name), thread.octets(&bytes));
                shipped.push(thread.cons(name, octets));
            }
        }
    }
    let identity = Value::fixnum((hasher.finish() >> 16) as i64);
    for (name, value) in [("*SHIPPED-FILES*", thread.list(&shipped)), ("*BUILD-IDENTITY*", identity)] {
        let variable = thread.internal_symbol(name);
        thread.set_symbol_value(variable, value);
    }
    Ok(())
}
