//! How the programs that hold a Lisp heap are linked. The build scripts of their crates share this file.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The functions of the C library that can block or take over a signal that Lisp needs.
const SIGNAL_FUNCTIONS: &str = "sigprocmask pthread_sigmask sigaction signal __sysv_signal sysv_signal bsd_signal \
    sigset sigignore sighold sigblock sigsetmask";

fn linker_script(compiler_crates: &str) -> String {
    let sections = |kind| {
        let of_crate = |name| format!("*/lib{name}-*.rlib:*(.{kind} .{kind}.*)\n");
        compiler_crates.split_whitespace().map(of_crate).collect::<String>()
    };
    let script = include_str!("fixed-address.ld");
    script.replace("COMPILER_CONSTANTS", &sections("rodata")).replace("COMPILER_CODE", &sections("text"))
}

/// Links the crate's programs at a fixed address, below the spaces of the Lisp heap, so that an image can be appended.
/// Those in `static_programs` need no shared library, if the C library has a static form here. The code and
/// the constants of `compiler_crates` get segments of their own.
pub fn configure(static_programs: &[&str], compiler_crates: &str) {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let script = out.join("fixed-address.ld");
    fs::write(&script, linker_script(compiler_crates)).expect("OUT_DIR can be written");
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
