//! The figures for a delivered program: its size, its start-up and the time to link it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{Bench, Cost, Figure, Target, measure};
use crate::http_server::HttpServer;
use crate::process::Run;
use crate::{outside, project};

pub const FIGURES: &[Figure] =
    &[("hello", hello), ("grep-size", grep_size), ("setting", setting), ("service", service)];

const GREETING: &str = "Hello, world!\n";
/// A start takes too little time for a few runs to find the best.
const STARTS_FOR_EACH_RUN: u32 = 100;

/// Prints and returns the size of a program after `strip`.
fn stripped_megabytes(name: &str, program: &Path) -> Result<f64> {
    Command::new("strip").arg(program).succeed()?;
    let megabytes = fs::metadata(program)?.len() as f64 / 1e6;
    println!("{name:22}{megabytes:>10.2} MB stripped");
    Ok(megabytes)
}

fn c_hello(bench: &Bench) -> Result<PathBuf> {
    let (source, program) = (bench.folder.join("hello.c"), bench.folder.join("hello-c"));
    fs::write(&source, "#include <stdio.h>\nint main(void) { puts(\"Hello, world!\"); }\n")?;
    Command::new("cc").arg("-O2").arg(source).arg("-o").arg(&program).succeed()?;
    Ok(program)
}

/// The time from starting a program until it has ended, with nothing else in between.
fn start_seconds(program: &Path) -> Result<f64> {
    let start = Instant::now();
    let output = Command::new(program).output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success() && output.stdout == GREETING.as_bytes(), "{} failed", program.display());
    Ok(seconds)
}

fn hello(bench: &Bench) -> Result<Vec<Target>> {
    let (object, program) = (bench.folder.join("hello.fco"), bench.folder.join("hello"));
    project::tool("funclc").arg(project::root().join("examples/hello.lisp")).arg("-o").arg(&object).succeed()?;
    let best =
        |cost: &dyn Fn() -> Result<Cost>| (1..bench.runs).try_fold(cost()?, |best, _| anyhow::Ok(best.min(cost()?)));
    let link = best(&|| measure(project::tool("funcl-ld").arg(&object).arg("-o").arg(&program), ""))?;
    link.print("linking hello");
    let megabytes = stripped_megabytes("hello", &program)?;
    let memory = best(&|| measure(&mut Command::new(&program), GREETING))?.megabytes;

    let (peer, mut own_seconds, mut peer_seconds) = (c_hello(bench)?, f64::MAX, f64::MAX);
    for _ in 0..bench.runs * STARTS_FOR_EACH_RUN {
        own_seconds = own_seconds.min(start_seconds(&program)?);
        peer_seconds = peer_seconds.min(start_seconds(&peer)?);
    }
    println!("{:22}{:>10.2}{:>10.2} ms for C", "starting hello", own_seconds * 1e3, peer_seconds * 1e3);
    Ok(vec![
        Target { what: "hello, MB stripped", value: megabytes, limit: 1.0 },
        Target { what: "hello, time over that of C", value: own_seconds / peer_seconds, limit: 1.5 },
        Target { what: "hello, MB of memory", value: memory, limit: 5.0 },
        Target { what: "linking hello, ms", value: link.seconds * 1e3, limit: 100.0 },
    ])
}

/// The least of several times, in milliseconds. It prints a row.
fn best_milliseconds(bench: &Bench, name: &str, seconds: impl Fn() -> Result<f64>) -> Result<f64> {
    let best = (0..bench.runs * 10).try_fold(f64::MAX, |best, _| anyhow::Ok(best.min(seconds()?)))? * 1e3;
    println!("{name:22}{best:>10.2}");
    Ok(best)
}

/// A program that can find symbols by name, and so keeps all of the library.
fn setting(bench: &Bench) -> Result<Vec<Target>> {
    let (source, program) = (bench.folder.join("setting.lisp"), bench.folder.join("setting"));
    fs::write(&source, "(print (getf (read) :port))")?;
    project::tool("funclc").arg("--exe").arg(source).arg("-o").arg(&program).succeed()?;
    let megabytes = stripped_megabytes("reading a setting", &program)?;
    let run = || Command::new(&program).run_on("(:port 80)")?.exited(0)?.printed("\n80 ");
    best_milliseconds(bench, "running it", || Ok(run()?.time.as_secs_f64()))?;
    Ok(vec![Target { what: "reading a setting, MB stripped", value: megabytes, limit: 5.0 }])
}

/// It needs Debian's `cl-hunchentoot` and `cl-yason`.
fn service(bench: &Bench) -> Result<Vec<Target>> {
    outside::debian_packages(["cl-asdf", "cl-hunchentoot", "cl-yason"])?;
    let size_and_time = |name: &str, options: &[&str]| {
        let (program, mut build) = (bench.folder.join("service"), project::tool("funclc"));
        build.current_dir(project::data("figures/service")).args(["--system", "service", "-o"]).arg(&program);
        build.args(options).succeed()?;
        let megabytes = stripped_megabytes(name, &program)?;
        let milliseconds = best_milliseconds(bench, "until it listens", || {
            let start = Instant::now();
            let (server, seconds) = (HttpServer::run(&program)?, start.elapsed().as_secs_f64());
            server.connect()?.expect("GET /greet?name=Ada HTTP/1.1", "200 OK", r#"{"greeting":"Hello, Ada!"}"#)?;
            Ok(seconds)
        })?;
        anyhow::Ok((megabytes, milliseconds))
    };
    let (plain, compressed) = (size_and_time("service", &[])?, size_and_time("with --compress", &["--compress"])?);
    Ok(vec![
        Target { what: "a service, MB stripped", value: plain.0, limit: 14.0 },
        Target { what: "a service, ms until it listens", value: plain.1, limit: 20.0 },
        Target { what: "a service with --compress, MB stripped", value: compressed.0, limit: 6.0 },
        Target { what: "a service with --compress, ms until it listens", value: compressed.1, limit: 100.0 },
    ])
}

fn grep_size(bench: &Bench) -> Result<Vec<Target>> {
    let size = |name: &str, options: &[&str]| {
        let program = bench.folder.join("grep");
        let mut build = project::tool("funclc");
        build.current_dir(project::root().join("examples/grep")).args(["--system", "grep", "-o"]).arg(&program);
        build.args(options).succeed()?;
        let megabytes = stripped_megabytes(name, &program)?;
        Command::new(&program).arg("^b(an)+a$").run_on("apple\nbanana\n")?.exited(0)?.printed("banana\n")?;
        anyhow::Ok(megabytes)
    };
    Ok(vec![
        Target { what: "grep, MB stripped", value: size("grep", &[])?, limit: 8.0 },
        Target { what: "grep with --shake, MB stripped", value: size("grep with --shake", &["--shake"])?, limit: 3.0 },
    ])
}
