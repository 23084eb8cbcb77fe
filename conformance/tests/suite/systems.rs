//! ASDF: loading it, building with it, and `funclc --system`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::terminal::Terminal;
use conformance::{outside, project};

use crate::Suite;
use crate::workspace::{Workspace, same_bytes};

type Test = fn(&Workspace) -> Result<()>;

pub fn register(suite: &mut Suite) {
    let tests: [(&str, Test); 8] = [
        ("the-cache-is-private-and-mends-itself", cache),
        ("uiop-works-as-in-sbcl", uiop),
        ("only-what-changed-is-compiled", recompiling),
        ("an-image-and-program-op-keep-asdf", images),
        ("a-program-is-reproducible-and-stands-alone", programs),
        ("failures-name-their-cause", failures),
        ("progress-shows-on-a-terminal", progress),
        ("the-grep-example", grep),
    ];
    for (name, test) in tests {
        let software = outside::debian_packages(["cl-asdf", "cl-ppcre"]);
        suite.add_needing(&format!("systems::{name}"), software, move |here, ()| test(here));
    }
    suite.add_needing("systems::funcl-asdf-chooses-the-source", outside::references(), |here, references| {
        let mut funcl = lisp(here, "(princ (asdf:asdf-version))");
        funcl.env("FUNCL_ASDF", references.join("asdf.lisp")).succeed()?.printed("3.3.7.3")?;
        funcl.env("FUNCL_ASDF", "absent.lisp").run()?.exited(1)?.complained(&["absent.lisp", "cl-asdf"]).map(drop)
    });
}

/// Gives the command a home of its own, in which `common-lisp/` is where ASDF looks for systems.
fn at_home(here: &Workspace, mut command: Command) -> Command {
    command.env("HOME", here.path(""));
    for name in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CL_SOURCE_REGISTRY", "FUNCL_ASDF"] {
        command.env_remove(name);
    }
    command
}

fn lisp(here: &Workspace, form: &str) -> Command {
    let mut command = at_home(here, here.tool("funcl"));
    command.args(["--eval", "(require :asdf)", "--eval", form]);
    command
}

fn install_systems(here: &Workspace) -> Result<()> {
    here.command("/bin/cp").arg("-r").arg(project::data("fixtures/systems")).arg("common-lisp").succeed().map(drop)
}

fn cache(here: &Workspace) -> Result<()> {
    let first_use = || {
        let outcome =
            lisp(here, "(princ (asdf:component-name (asdf:find-system :uiop)))").succeed()?.printed("uiop")?;
        ensure!(outcome.stderr.is_empty(), "it complained: {}", outcome.stderr);
        Ok(())
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(first_use);
        first_use().and(other.join().expect("the thread does not panic"))
    })?;
    let folder = here.path(".cache/funcl");
    ensure!(fs::metadata(&folder)?.permissions().mode() & 0o077 == 0, "others can use the cache");
    let objects = project::files_under(&folder)?;
    ensure!(objects.len() == 2, "the cache holds {objects:?}; expected the objects of UIOP and ASDF");
    let whole = fs::read(&objects[0])?;
    fs::write(&objects[0], &whole[..whole.len() / 2])?;
    first_use()?;
    ensure!(fs::read(&objects[0])? == whole, "the damaged object was not made again");
    Ok(())
}

fn uiop(here: &Workspace) -> Result<()> {
    let (source, expected) = (project::data("fixtures/systems/uiop.lisp"), project::data("fixtures/systems/uiop.out"));
    let mut funcl = lisp(here, "(setf *print-pretty* nil)");
    funcl.arg("--load").arg(source).run()?.exited(7)?.printed(&project::read(&expected)?).map(drop)
}

fn recompiling(here: &Workspace) -> Result<()> {
    install_systems(here)?;
    let form = "(defmethod asdf:perform :before ((operation asdf:compile-op) (file asdf:cl-source-file))
                  (format t \"~A \" (pathname-name (asdf:component-pathname file))))
                (asdf:test-system :depot)";
    lisp(here, form).succeed()?.printed("case all package macros stock the-label main tested 36\n")?;
    lisp(here, form).succeed()?.printed("tested 36\n")?;
    let macros = "common-lisp/depot/src/parts/macros.lisp";
    here.write(macros, project::read(&here.path(macros))?.replace("12", "13"))?;
    lisp(here, form).succeed()?.printed("macros stock main tested 39\n").map(drop)
}

fn images(here: &Workspace) -> Result<()> {
    install_systems(here)?;
    lisp(here, "(funcl:save-image \"image\")").succeed()?;
    let input = "(asdf:make :depot)\n(princ uiop:*command-line-arguments*)";
    let outcome = at_home(here, here.command("image")).args(["--", "word"]).run_on(input)?.exited(0)?;
    ensure!(outcome.stdout.contains("(-- word)"), "UIOP does not have the image's arguments: {}", outcome.stdout);
    here.command("common-lisp/depot/depot-program")
        .arg("--help")
        .succeed()?
        .printed("DÉPÔT 36 (\"--help\")\n")
        .map(drop)
}

/// The second build is in another place, and has a warm cache.
fn programs(here: &Workspace) -> Result<()> {
    let elsewhere = Workspace::new()?;
    for (place, passes) in [(here, 1), (&elsewhere, 2)] {
        install_systems(place)?;
        for _ in 0..passes {
            at_home(place, place.line("funclc --system depot -o plain")).succeed()?.printed("")?;
            at_home(place, place.line("funclc --system depot/opened --entry depot:main -o opened")).succeed()?;
        }
    }
    for folder in ["common-lisp", ".cache"] {
        fs::remove_dir_all(here.path(folder))?;
    }
    for (program, label) in [("plain", "DÉPÔT"), ("opened", "OPENED")] {
        at_home(here, here.command(program)).arg("x").succeed()?.printed(&format!("{label} 36 (\"x\")\n"))?;
        same_bytes(&here.path(program), &elsewhere.path(program))?;
    }
    Ok(())
}

fn failures(here: &Workspace) -> Result<()> {
    install_systems(here)?;
    here.write("app", "as before")?;
    for (system, phrases) in [
        ("absent", &["absent", "not found"][..]),
        ("broken/dependency", &["no-such-library", "broken/dependency"]),
        ("broken/hen", &["circular", "broken/hen", "broken/egg"]),
        ("broken", &["malformed.lisp:2:", "WIDTH"]),
    ] {
        lisp(here, &format!("(asdf:load-system {system:?})")).run()?.exited(1)?.complained(phrases)?;
        let line = format!("funclc --system {system} --entry cl:list -o app");
        at_home(here, here.line(&line)).run()?.exited(1)?.complained(phrases)?;
    }
    let left = project::files_under(&here.path(".cache/common-lisp"))?;
    ensure!(left.is_empty(), "a failed build left {left:?}");
    at_home(here, here.line("funclc --system inferred -o app")).run()?.exited(1)?.complained(&["--entry"])?;
    ensure!(here.read("app")? == b"as before", "a failed build changed its output");
    here.write("sloppy.asd", r#"(defsystem "sloppy" :components ((:file "sloppy")))"#)?;
    here.write("sloppy.lisp", "(defun sloppy (&optional spare) 1)")?;
    // The second time, ASDF has the object already.
    for _ in 0..2 {
        let strict = here.line("funclc --system sloppy --deny-warnings --entry cl-user::sloppy -o app");
        at_home(here, strict).run()?.exited(1)?.complained(&["sloppy.lisp:1:", "--deny-warnings"])?;
    }
    Ok(())
}

fn progress(here: &Workspace) -> Result<()> {
    install_systems(here)?;
    let mut terminal = Terminal::start(at_home(here, here.line("funclc --system depot -o app")))?;
    terminal.expect("[4/7] depot/parts/macros")?;
    ensure!(terminal.finish()?.success(), "the build failed");
    let stderr = at_home(here, here.line("funclc --system depot/opened --entry depot:main -o app")).succeed()?.stderr;
    ensure!(stderr.is_empty(), "on a pipe it prints {stderr:?}");
    Ok(())
}

fn grep(here: &Workspace) -> Result<()> {
    let mut build = at_home(here, here.line("funclc --system grep -o"));
    build.arg(here.path("grep")).current_dir(project::root().join("examples/grep")).succeed()?;
    here.write("fruit", "apple 12\nBanana\ncherry 345\n")?;
    here.command("grep").args(["-no", r"\d+", "fruit"]).succeed()?.printed("1:12\n3:345\n")?;
    here.command("grep").args(["-i", "^b(an)+a$"]).run_on("x\nBanana\n")?.exited(0)?.printed("Banana\n")?;
    here.command("grep").args(["plum", "fruit"]).run()?.exited(1)?;
    here.command("grep").args(["(", "fruit"]).run()?.exited(2)?.complained(&["paren"]).map(drop)
}
