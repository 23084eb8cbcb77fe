//! The Lisp system: the REPL, scripts, and the bootstrap of the library.

fn main() -> std::process::ExitCode {
    funclc::command::funcl::main()
}
