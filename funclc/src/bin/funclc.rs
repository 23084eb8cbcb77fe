//! The file compiler.

fn main() -> std::process::ExitCode {
    funclc::command::funclc::main()
}
