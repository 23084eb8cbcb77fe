//! How the programs that hold a Lisp heap are linked. The build scripts of their crates share this file.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The functions of the C library that can block or take over a signal that Lisp needs.
const SIGNAL_FUNCTIONS: &str = "sigprocmask pthread_sigmask sigaction signal __sysv_signal sysv_signal bsd_signal \
    sigset sigignore sighold sigblock sigsetmask";

/// The crates and modules that many runs do without. Their code may be compressed, so neither the way to the handler of
/// faults nor that handler may use them.
const SELDOM_PATHS: &str = "core::fmt::float core::num::bignum core::num::dec2flt core::num::flt2dec core::num::imp \
    core::unicode dashu_base dashu_int funcl_fco::details funcl_fco::pack funcl_fco::validate \
    funcl_rt::code::activations funcl_rt::code::block::annex funcl_rt::gc::collect_everything funcl_rt::gc::compact \
    funcl_rt::gc::image funcl_rt::gc::mark funcl_rt::gc::verify funcl_rt::gc::weak funcl_rt::image::file \
    funcl_rt::primitives::debugging funcl_rt::primitives::floats funcl_rt::primitives::foreign \
    funcl_rt::primitives::integers funcl_rt::primitives::object_files funcl_rt::primitives::os::children \
    funcl_rt::primitives::os::replacing funcl_rt::primitives::threads funcl_rt::value::debug zmij";

/// What only the compiler uses.
#[derive(Default)]
pub struct Compiler {
    /// All that is in the archives of these crates.
    pub crates: &'static str,
    /// The functions that are named after these crates and modules, which the runtime's own crates depend on.
    pub paths: &'static str,
    /// The constants in the archives of these crates, which the runtime's may also depend on.
    pub constants: &'static str,
}

/// The patterns of the sections of that kind which hold what is defined under those paths, in both of Rust's ways to
/// mangle a name. They pass over a generic function of another crate that only takes a type from there. That may have
/// been merged with a function that every run needs.
fn sections_under(paths: &str, kind: &str) -> String {
    /// How many characters can come between `_R` and the name of the first crate. That of a second comes later.
    const PREFIX_LENGTHS: RangeInclusive<usize> = 14..=30;
    let of_path = |path: &str| {
        let counted = |segment: &str| format!("{}{segment}", segment.len());
        let (mangled, dotted) = (path.split("::").map(counted).collect::<String>(), path.replace("::", ".."));
        let legacy = [format!("_ZN{mangled}"), format!("_ZN??_$LT${dotted}.."), format!("_ZN???_$LT${dotted}..")];
        let names = PREFIX_LENGTHS.map(|length| format!("_R{}_{mangled}", "?".repeat(length))).chain(legacy);
        format!("*({})\n", names.map(|name| format!(".{kind}.{name}* ")).collect::<String>())
    };
    paths.split_whitespace().map(of_path).collect()
}

fn linker_script(compiler: &Compiler) -> String {
    let of_compiler = |kind: &str| {
        let others = if kind == "text" { "" } else { compiler.constants };
        let crates = compiler.crates.split_whitespace().chain(others.split_whitespace());
        crates.map(|name| format!("*/lib{name}-*.rlib:*(.{kind} .{kind}.*)\n")).collect::<String>()
            + &sections_under(compiler.paths, kind)
    };
    include_str!("fixed-address.ld")
        .replace("SELDOM_CODE", &["text", "rodata"].map(|kind| sections_under(SELDOM_PATHS, kind)).concat())
        .replace("COMPILER_CONSTANTS", &["rodata", "data.rel.ro"].map(of_compiler).concat())
        .replace("COMPILER_CODE", &of_compiler("text"))
}

/// Links the crate's programs at a fixed address, below the spaces of the Lisp heap, so that an image can be appended.
/// Those in `static_programs` need no shared library, if the C library has a static form here.
pub fn configure(static_programs: &[&str], compiler: &Compiler) {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let script = out.join("fixed-address.ld");
    fs::write(&script, linker_script(compiler)).expect("OUT_DIR can be written");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-no-pie");
    println!("cargo::rustc-link-arg=-T{}", script.display());
    println!("cargo::rustc-link-arg=-Wl,--build-id=sha1");

    // Loading the unwinder as a shared library would take a fifth of a short run.
    let unwinder = stand_ins(&out.join("unwinder"), &[("gcc_s", "libgcc_eh.a")]);
    println!("cargo::rustc-link-arg=-L{}", unwinder.display());

    // A thread has to know when a shared library blocks the signals that Lisp needs, or takes one over.
    for program in static_programs.iter().filter_map(|name| name.strip_suffix("-static")) {
        for name in SIGNAL_FUNCTIONS.split(' ') {
            let options = format!("--defsym={name}=funcl_rust_{name},--export-dynamic-symbol={name}");
            println!("cargo::rustc-link-arg-bin={program}=-Wl,{options}");
        }
    }

    if has_archive("libc.a") {
        let libraries = [("c", "libc.a libgcc_eh.a libgcc.a"), ("m", "libm.a")];
        let archives = stand_ins(&out.join("archives"), &libraries);
        for program in static_programs {
            println!("cargo::rustc-link-arg-bin={program}=-static");
            println!("cargo::rustc-link-arg-bin={program}=-L{}", archives.display());
        }
    }
}

/// Rust asks for the system's libraries in their shared form, and `cargo install` takes no flag that says otherwise.
/// So this makes a folder of linker scripts that bear the names of shared libraries, and stand for archives.
fn stand_ins(folder: &Path, libraries: &[(&str, &str)]) -> PathBuf {
    fs::create_dir_all(folder).expect("OUT_DIR can be written");
    for (name, archives) in libraries {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP({archives})\n"))
            .expect("OUT_DIR can be written");
    }
    folder.to_owned()
}

fn has_archive(name: &str) -> bool {
    let driver = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let answer = Command::new(driver).arg(format!("-print-file-name={name}")).output();
    answer.is_ok_and(|answer| answer.stdout.starts_with(b"/"))
}
