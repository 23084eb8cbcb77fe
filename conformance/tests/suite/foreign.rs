//! Programs that use a C library, and the reports of what is missing.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use conformance::http_server::{HttpServer, greet};
use conformance::process::Run;
use conformance::{outside, project};

use crate::Suite;
use crate::workspace::{Workspace, same_bytes};

fn c_compiler() -> Result<()> {
    ensure!(Command::new("cc").arg("--version").succeed().is_ok(), "no C compiler is installed as `cc`");
    Ok(())
}

fn build_library(here: &Workspace) -> Result<()> {
    here.copy_fixture("foreign")?;
    let options = ["-O2", "-shared", "-fPIC", "-pthread", "library.c", "-o", "libfixture.so"];
    Command::new("cc").current_dir(here.path("")).args(options).succeed()?;
    Ok(())
}

pub fn register(suite: &mut Suite) {
    for name in ["callbacks", "pins"] {
        suite.add_needing(&format!("foreign::{name}"), c_compiler(), move |here, ()| {
            build_library(here)?;
            let expected = String::from_utf8(here.read(&format!("{name}.out"))?)?;
            let mut program = here.build(&[here.path(format!("{name}.lisp"))])?;
            program.succeed()?.printed(&expected)?;
            program.env("FUNCL_GC_STRESS", "64").succeed()?.printed(&expected)?;
            Ok(())
        });
    }
    suite.add_needing("foreign::an-image-reopens-its-libraries", c_compiler(), |here, ()| reopening(here));
    suite.add("foreign::what-is-missing-is-named", what_is_missing);
    suite.add("foreign::a-static-program-has-sockets-and-no-libraries", static_program);
    suite.add("foreign::the-http-server-example", http_server);
    let sqlite = outside::debian_packages(["cl-asdf", "cl-cffi", "libsqlite3-0:amd64"]);
    suite.add_needing("foreign::the-sqlite-example", sqlite, |here, ()| sqlite_words(here));
}

fn reopening(here: &Workspace) -> Result<()> {
    build_library(here)?;
    let save = "(funcl:save-image \"saved\" :entry 'image::main)";
    here.line("funcl --load image.lisp --eval").arg(save).succeed()?;
    for output in ["preloaded", "again"] {
        here.line("funclc --exe image.lisp --preload --entry IMAGE::MAIN -o").arg(output).succeed()?;
    }
    same_bytes(&here.path("preloaded"), &here.path("again"))?;
    for program in ["saved", "preloaded"] {
        here.command(program).succeed()?.printed("(42 42 -1.0)\n")?;
    }
    fs::remove_file(here.path("libfixture.so"))?;
    for program in ["saved", "preloaded"] {
        here.command(program).run()?.exited(1)?.complained(&["needs the shared library ./libfixture.so"])?;
    }
    Ok(())
}

/// Prints the port of a listener, closes that, and connects to the port.
const REFUSAL: &str = r#"(let* ((listener (funcl-sockets:socket-listen "127.0.0.1" 0))
       (port (nth-value 1 (funcl-sockets:socket-local-address listener))))
  (princ port)
  (funcl-sockets:socket-close listener)
  (funcl-sockets:socket-connect "127.0.0.1" port))"#;

fn expect_refusal(program: &mut Command) -> Result<()> {
    let outcome = program.run()?.exited(1)?;
    let report = format!("Cannot connect to 127.0.0.1:{}: Connection refused.", outcome.stdout);
    outcome.complained(&["CONNECTION-REFUSED", &report])?;
    Ok(())
}

fn what_is_missing(here: &Workspace) -> Result<()> {
    for (form, phrases) in [
        (r#"(funcl-foreign:open-library "libabsent.so")"#, ["FOREIGN-LIBRARY-ERROR", "libabsent.so", "No such file"]),
        (r#"(funcl-foreign:foreign-call "absent" :int)"#, ["UNDEFINED-FOREIGN-SYMBOL", "\"absent\"", "no library"]),
    ] {
        here.line("funcl --eval").arg(form).run()?.exited(1)?.complained(&phrases)?;
    }
    expect_refusal(here.line("funcl --eval").arg(REFUSAL))
}

fn static_program(here: &Workspace) -> Result<()> {
    let library = r#"(when (funcl:arguments) (funcl-foreign:open-library "libm.so.6"))"#;
    here.write("main.lisp", format!("{library}\n{REFUSAL}"))?;
    here.line("funclc --exe main.lisp --static -o app").succeed()?;
    here.command("app").arg("library").run()?.exited(1)?.complained(&["libm.so.6", "static"])?;
    expect_refusal(&mut here.command("app"))
}

fn http_server(here: &Workspace) -> Result<()> {
    let server = HttpServer::start(&here.path(""))?;
    greet(&mut server.connections(100)?, 100)?;
    server.connect()?.expect("nonsense", "400 Bad Request", "That is not HTTP.\n")?;
    let mut connection = server.connect()?;
    connection.expect("GET /absent HTTP/1.1", "404 Not Found", "Try /hello/world or /count.\n")?;
    connection.expect("GET /count HTTP/1.0", "200 OK", "This is request 10002.\n")
}

fn sqlite_words(here: &Workspace) -> Result<()> {
    let mut build = here.line("funclc --system sqlite-words -o");
    build.arg(here.path("words")).current_dir(project::root().join("examples/sqlite"));
    build.env("XDG_CACHE_HOME", here.path("cache")).succeed()?;
    let count = |text| here.command("words").arg("words.db").run_on(text)?.exited(0);
    count("Été, the one;\nthe été's ÉTÉ")?.printed("    3 été\n    2 the\n    1 one\n    1 s\n")?;
    count("one one one")?.printed("    4 one\n    3 été\n    2 the\n    1 s\n")?;
    here.command("words").arg("absent/words.db").run()?.exited(1)?.complained(&["unable to open database file"])?;
    Ok(())
}
