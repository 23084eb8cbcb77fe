//! Leaves out of the runtimes the code that prints Rust's own backtraces. It reads DWARF, takes 150 KB, and serves only
//! a panic under `RUST_BACKTRACE`. Rust has no option for this, so the linker is told to use another function for those
//! that reach it. With a standard library that has no such functions, nothing changes.
//!
//! The slim dynamic one loses the unwinder in the same way. A panic aborts, and a program does not map the tables that
//! unwinding needs. The static C library has its own use for the unwinder.

use std::process::Command;
use std::{env, fs};

/// Parts of the mangled names of `<DisplayBacktrace as Display>::fmt`, and of the same for `Backtrace`.
const PRINTERS: [&str; 2] = ["16DisplayBacktrace", "_9BacktraceNt"];

/// The names that the standard library uses, after `_Unwind_`.
const UNWINDER: &str = "Backtrace DeleteException FindEnclosingFunction GetCFA GetDataRelBase GetIP GetIPInfo \
                        GetLanguageSpecificData GetRegionStart GetTextRelBase RaiseException Resume SetGR SetIP";

/// Has `program` call its function `stand_in` in their place. One that `never_unwinds` loses the unwinder too.
pub fn configure(program: &str, stand_in: &str, never_unwinds: bool) {
    let printers = printer_symbols().unwrap_or_default();
    for name in &printers {
        println!("cargo::rustc-link-arg-bin={program}=-Wl,--defsym={name}={stand_in}");
    }
    for name in UNWINDER.split(' ').filter(|_| never_unwinds && !printers.is_empty()) {
        println!("cargo::rustc-link-arg-bin={program}=-Wl,--defsym=_Unwind_{name}=never_unwind");
    }
}

/// An archive starts with an index of its symbols, whose names end in zeros.
fn printer_symbols() -> Option<Vec<String>> {
    let folder = Command::new(env::var_os("RUSTC")?).args(["--print", "target-libdir"]).output().ok()?.stdout;
    let mut files = fs::read_dir(String::from_utf8(folder).ok()?.trim_end()).ok()?.flatten();
    let is_std = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
    let archive = fs::read(files.find(|file| file.file_name().to_str().is_some_and(is_std))?.path()).ok()?;
    let names = || archive.split(|&byte| byte == 0).filter_map(|name| str::from_utf8(name).ok());
    let named = |part| names().find(|it| it.starts_with("_R") && it.contains(part) && it.ends_with("7Display3fmt"));
    Some(PRINTERS.into_iter().filter_map(named).map(Into::into).collect())
}
