//! The Lisp system: the REPL, scripts, and the bootstrap of the library.

fn main() -> std::process::ExitCode {
    if funcl_rt::image::has_own_image() {
        return funcl_rt::image::start("funcl", funclc::all_primitives).into();
    }
    funclc::command::funcl::main()
}

/// See `funcl-rt/build/without_backtraces.rs`.
#[unsafe(no_mangle)]
fn omit_backtrace(_: &(), _: &mut std::fmt::Formatter) -> std::fmt::Result {
    Ok(())
}
