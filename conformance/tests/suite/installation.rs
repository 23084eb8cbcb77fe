//! The tools as a user gets them, away from the checkout.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, ensure};
use conformance::process::Run;
use conformance::{outside, project};

use crate::Suite;
use crate::workspace::{Workspace, same_bytes};

/// For a build of the library or of the programs, on a machine that is busy with other tests.
const LONG: Duration = Duration::from_secs(900);

pub fn register(suite: &mut Suite) {
    suite.add("install::each-program-has-help-and-a-version", help_and_version);
    suite.add("install::first-use-builds-one-private-library", first_use);
    suite.add("install::a-missing-part-is-named", missing_parts);
    suite.add_needing("install::cargo-installs-from-git", own_sources(), |here, ()| cargo_install(here));
    suite.add_needing("install::make-rebuilds-only-what-changed", outside::debian_packages(["make"]), |here, ()| {
        make(here)
    });
}

fn own_sources() -> Result<()> {
    ensure!(!project::uses_another_build(), "the tools under test were not built from this checkout");
    outside::debian_packages(["git"])
}

fn help_and_version(here: &Workspace) -> Result<()> {
    for name in project::PROGRAMS {
        here.tool(name).arg("--version").succeed()?.printed(&format!("{name} {}\n", env!("CARGO_PKG_VERSION")))?;
        let help = here.tool(name).arg("--help").succeed()?.stdout;
        ensure!(help.contains(&format!("Usage: {name} ")), "the help of {name} is {help:?}");
    }
    Ok(())
}

/// Puts a `funcl` that has no library, as Cargo builds it, into `bin`.
fn copy_bare_funcl(here: &Workspace) -> Result<()> {
    fs::copy(project::build_folder().join("stage0/funcl"), here.path("bin/funcl"))?;
    Ok(())
}

fn copy_bare_programs(here: &Workspace) -> Result<()> {
    fs::create_dir(here.path("bin"))?;
    for name in project::PROGRAMS {
        fs::copy(project::tool_path(name), here.path("bin").join(name))?;
    }
    copy_bare_funcl(here)
}

/// A command line for an installed program, whose home is this folder.
fn installed(here: &Workspace, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = here.command(Path::new("bin").join(words.next().unwrap_or_default()));
    command.args(words).env_clear().env("HOME", here.path(""));
    command
}

fn first_use(here: &Workspace) -> Result<()> {
    copy_bare_programs(here)?;
    fs::copy(project::root().join("examples/hello.lisp"), here.path("hello.lisp"))?;
    here.line("funclc hello.lisp -o hello.fco").succeed()?;
    let lines = [("funclc --exe hello.lisp -o compiled", ""), ("funcl-ld hello.fco -o linked", ""), ("funcl", "3\n")];
    std::thread::scope(|scope| {
        let first_use =
            |(line, output)| move || installed(here, line).run_with("(+ 1 2)", LONG)?.exited(0)?.printed(output);
        let users = lines.map(|line| scope.spawn(first_use(line)));
        users.into_iter().try_for_each(|user| user.join().map_err(|_| anyhow!("a thread panicked"))?.map(drop))
    })?;
    here.command("linked").succeed()?.printed("Hello, world!\n")?;
    same_bytes(&here.path("compiled"), &here.path("linked"))?;

    let cache = here.path(".cache/funcl");
    ensure!(fs::metadata(&cache)?.permissions().mode() & 0o777 == 0o700, "others can enter the cache");
    let libraries = project::entries(&cache)?;
    ensure!(libraries.len() == 1, "the cache holds {libraries:?}");
    let names: Vec<_> = project::entries(&libraries[0])?.iter().map(|file| project::stem(file)).collect();
    ensure!(names == ["funcl", "lock", "stdlib"], "the build left {names:?}");
    Ok(())
}

fn missing_parts(here: &Workspace) -> Result<()> {
    copy_bare_programs(here)?;
    installed(here, "funcl").env_remove("HOME").run()?.exited(1)?.complained(&["HOME", "XDG_CACHE_HOME"])?;
    here.write(".cache", "a file")?;
    installed(here, "funcl").run()?.exited(1)?.complained(&[".cache/funcl", "XDG_CACHE_HOME"])?;

    fs::copy(project::tool_path("funcl"), here.path("bin/funcl"))?;
    fs::remove_file(here.path("bin/funcl-rt"))?;
    here.write("one.lisp", "(print 1)")?;
    installed(here, "funclc --exe one.lisp -o app").run()?.exited(1)?.complained(&["funcl-rt is missing"]).map(drop)
}

/// It builds in a new folder: Cargo takes what it has once built from git to be current, whatever the commit.
fn cargo_install(here: &Workspace) -> Result<()> {
    let listing =
        Command::new("git").current_dir(project::root()).args(["ls-files", "-co", "--exclude-standard"]).succeed()?;
    for name in listing.stdout.lines().filter(|name| project::root().join(name).is_file()) {
        let copy = here.path("checkout").join(name);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(project::root().join(name), copy)?;
    }
    for line in ["init -q", "add -A", "-c user.name=test -c user.email=test@invalid commit -qm test"] {
        Command::new("git").current_dir(here.path("checkout")).args(line.split(' ')).succeed()?;
    }
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["install", "--locked", "--git", &format!("file://{}", here.path("checkout").display())]);
    cargo.args(["funclc", "funcl-ld", "funcl-rt", "--debug", "--root"]).arg(here.path(""));
    cargo.arg("--target-dir").arg(here.path("target")).run_with("", LONG)?.exited(0)?;
    fs::remove_dir_all(here.path("checkout"))?;

    let mut expected = project::PROGRAMS;
    expected.sort_unstable();
    let programs: Vec<_> = project::entries(&here.path("bin"))?.iter().map(|file| project::stem(file)).collect();
    ensure!(programs == expected, "Cargo installed {programs:?}");
    // An unoptimised compiler would take minutes over the library.
    copy_bare_funcl(here)?;
    fs::copy(project::root().join("examples/hello.lisp"), here.path("hello.lisp"))?;
    for line in ["funclc --exe hello.lisp -o hello", "funclc --exe hello.lisp -o hello --static"] {
        installed(here, line).run_with("", LONG)?.exited(0)?;
        here.command("hello").succeed()?.printed("Hello, world!\n")?;
    }
    Ok(())
}

fn make(here: &Workspace) -> Result<()> {
    for file in project::entries(&project::root().join("examples/make"))? {
        fs::copy(&file, here.path(file.file_name().unwrap_or_default()))?;
    }
    let makes = |expected: &[&str]| {
        let mut make = Command::new("make");
        make.current_dir(here.path("")).env("FUNCLC", project::tool_path("funclc"));
        let output = make.env("FUNCL_LD", project::tool_path("funcl-ld")).succeed()?.stdout;
        let made: Vec<_> = output.lines().filter_map(|line| line.split_once(" -o ")?.1.split(' ').next()).collect();
        ensure!(made == expected, "make built {made:?}; expected {expected:?}");
        // Two files can get one time if they are written together.
        let past = SystemTime::now() - Duration::from_secs(60);
        project::entries(&here.path(""))?.iter().try_for_each(|file| Ok(fs::File::open(file)?.set_modified(past)?))
    };
    makes(&["package.fco", "geometry.fco", "report.fco", "main.fco", "shapes"])?;
    here.command("shapes").succeed()?.printed("12 square metres\n")?;
    makes(&[])?;
    here.write("main.lisp", String::from_utf8(here.read("main.lisp")?)?.replace("3 4", "5 6"))?;
    makes(&["main.fco", "shapes"])?;
    here.write("units.lisp", String::from_utf8(here.read("units.lisp")?)?.replace("metres", "feet"))?;
    makes(&["report.fco", "main.fco", "shapes"])?;
    here.command("shapes").succeed()?.printed("30 square feet\n").map(drop)
}
