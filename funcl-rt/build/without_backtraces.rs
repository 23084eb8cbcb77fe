//! Leaves out of the slim runtimes the code that prints Rust's own backtraces. It reads DWARF, takes a sixth of their
//! size, and serves only a panic under `RUST_BACKTRACE`. Rust has no option for this, so the linker is told to use
//! another function for the one that reaches it. With a standard library that has no such function, nothing changes.
//!
//! The dynamic one loses the unwinder in the same way. A panic aborts, and a program does not map the tables that
//! unwinding needs. The static C library has its own use for the unwinder.

use std::process::Command;
use std::{env, fs};

/// Part of the mangled name of `<DisplayBacktrace as Display>::fmt`.
const PRINTER: &str = "16DisplayBacktrace";

/// The names that the standard library uses, after `_Unwind_`.
const UNWINDER: &str = "Backtrace DeleteException FindEnclosingFunction GetCFA GetDataRelBase GetIP GetIPInfo \
                        GetLanguageSpecificData GetRegionStart GetTextRelBase RaiseException Resume SetGR SetIP";

pub fn configure() {
    if let Some(name) = printer_symbol() {
        println!("cargo::rustc-link-arg-bins=-Wl,--defsym={name}=print_no_backtrace");
        for name in UNWINDER.split(' ') {
            println!("cargo::rustc-link-arg-bin=funcl-rt=-Wl,--defsym=_Unwind_{name}=never_unwind");
        }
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
