//! The way in to a linked program.

use super::{Source, has_own_image, run};
use crate::Hook;
use crate::entries::packed::{guard_compiler, open_own_packs};
use crate::primitives::Primitive;

/// Defines the C `main` of a runtime that has these primitives. Rust's own would first read `/proc/self/maps`.
#[macro_export]
macro_rules! runtime_main {
    ($primitives:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn main() -> i32 {
            $crate::image::start(env!("CARGO_BIN_NAME"), || $primitives).into()
        }

        /// See `build/without_backtraces.rs`.
        #[unsafe(no_mangle)]
        fn print_no_backtrace(_: &(), _: &mut std::fmt::Formatter) -> std::fmt::Result {
            Ok(())
        }

        /// The same.
        #[unsafe(no_mangle)]
        extern "C" fn never_unwind() -> ! {
            std::process::abort()
        }
    };
}

/// Runs the program in the executable's image, which ends the process. It returns an exit status if it cannot.
/// The compiler may be compressed, so none of its code may run before this call.
pub fn start(runtime_name: &str, primitives: fn() -> &'static [Primitive]) -> u8 {
    if !has_own_image() {
        return describe(runtime_name);
    }
    crate::primitives::os::files::reserve_standard_descriptors();
    open_own_packs();
    let primitives = guard_compiler(primitives(), crate::primitives::ALL.len());
    let complaint = run(Source::Own, primitives, |thread| thread.call_hook(Hook::Start, &[]).is_ok()).err();
    eprintln!("funcl: error: {}", complaint.as_deref().unwrap_or("a non-local exit left the program"));
    1
}

/// What a runtime does when it is run by itself.
fn describe(name: &str) -> u8 {
    const PURPOSE: &str = "is a runtime. funcl-ld makes a program by appending a Lisp image to a copy of it.";
    match std::env::args_os().nth(1).as_ref().and_then(|argument| argument.to_str()) {
        Some("-V" | "--version") => println!("{name} {}", env!("CARGO_PKG_VERSION")),
        Some("-h" | "--help") => println!("{name} {PURPOSE}\n\nUsage: {name} [--help | --version]"),
        _ => {
            eprintln!("{name}: error: there is nothing to run. This {PURPOSE}");
            return 2;
        }
    }
    0
}
