//! Leaves out of the slim runtimes the code that prints Rust's own backtraces. It reads DWARF, takes a sixth of their
//! size, and serves only a panic under `RUST_BACKTRACE`. Rust has no option for this, so the linker is told to use
//! another function for the one that reaches it. With a standard library that has no such function, nothing changes.

use std::process::Command;
use std::{env, fs};

/// Part of the mangled name of `<DisplayBacktrace as Display>::fmt`.
const PRINTER: &str = "16DisplayBacktrace";

pub fn configure() {
    if let Some(name) = printer_symbol() {
        println!("cargo::rustc-link-arg-bins=-Wl,--defsym={name}=print_no_backtrace");
    }
}

/// An archive starts with an index of its symbols, whose names end in zeros.
fn printer_symbol() -> Option<String> {
    let folder = Command::new(env::var_os("RUSTC")?).args(["--print", "target-libdir"]).output().ok()?.stdout;
    let mut files = fs::read_dir(String::from_utf8(folder).ok()?.trim_end()).ok()?.flatten();
    let is_std = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
    let archive = fs::read(files.find(|file| file.file_name().to_str().is_some_and(is_std))?.path()).ok()?;
    let mut names = archive.split(|&byte| byte == 0).filter_map(|name| str::from_utf8(name).ok());
    names
        .find(|name| name.starts_with("_R") && name.contains(PRINTER) && name.ends_with("7Display3fmt"))
        .map(Into::into)
}
