//! The tools of the archive work wherever it is unpacked.

use std::process::Command;

use anyhow::Result;
use conformance::process::Run;
use conformance::project;

#[test]
fn the_archive_holds_working_tools() -> Result<()> {
    let mut dist = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let archive = dist.arg("dist").env("FUNCL_BUILD", project::build_folder()).succeed()?.stdout;
    let folder = tempfile::tempdir()?;
    let command = |program: &str| {
        let mut command = Command::new(folder.path().join(program));
        command.current_dir(folder.path()).env_clear();
        command
    };
    Command::new("tar").args(["--strip-components=1", "-xf", archive.trim_end(), "-C"]).arg(folder.path()).succeed()?;
    for options in [&[][..], &["--static"], &["--static", "--keep", "cl:eval"]] {
        command("bin/funclc").args(["--exe", "examples/hello.lisp", "-o", "hello"]).args(options).succeed()?;
        command("hello").succeed()?.printed("Hello, world!\n")?;
    }
    command("bin/funcl").run_on("(+ 1 2)")?.exited(0)?.printed("3\n").map(drop)
}
