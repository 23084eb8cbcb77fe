//! A tool that is killed, or that runs out of disk, leaves the old output or the new one. What it keeps is private.

use std::os::unix::fs::FileTypeExt;
use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

const OLD: &[u8] = b"earlier output";
const KILLS: u32 = 12;
/// Each writes `out`.
const WRITERS: [(&str, &str); 6] = [
    ("compiler", "funclc main.lisp -o out"),
    ("compile-file", "funcl --script compile.lisp"),
    ("linker", "funcl-ld main.fco -o out"),
    ("preloading-linker", "funcl-ld main.fco --preload -o out"),
    ("compiler-and-linker", "funclc --exe main.lisp -o out"),
    ("save-image", "funcl --script save.lisp"),
];

pub fn register(suite: &mut Suite) {
    for (name, line) in WRITERS {
        suite.add(format!("interruptions::killed-{name}"), move |here| killed(here, line));
        suite.add(format!("interruptions::full-disk-{name}"), move |here| full_disk(here, line));
    }
    suite.add("interruptions::special-output", special_output);
    suite.add("interruptions::private-temporary-files", private_temporary_files);
    suite.add("interruptions::nothing-is-writable-and-executable", nothing_is_writable_and_executable);
}

fn prepare(here: &Workspace) -> Result<()> {
    let functions = (0..200).map(|number| format!("(defun f{number} (x) (list x {number}))\n"));
    here.write("main.lisp", functions.collect::<String>())?;
    here.write(
        "compile.lisp",
        "(compile-file \"main.lisp\" :output-file (make-pathname :name \"out\" :type :unspecific))",
    )?;
    here.write("save.lisp", "(funcl:save-image \"out\")")?;
    here.line("funclc main.lisp").succeed()?;
    here.write("out", OLD)
}

fn killed(here: &Workspace, line: &str) -> Result<()> {
    prepare(here)?;
    let start = Instant::now();
    here.line(line).succeed()?;
    let (duration, new) = (start.elapsed(), here.read("out")?);
    for moment in 0..KILLS {
        here.write("out", OLD)?;
        let mut command = here.line(line);
        let mut child = command.env("TMPDIR", here.path(".")).stdin(Stdio::null()).stderr(Stdio::null()).spawn()?;
        thread::sleep(duration * (moment + 2) / KILLS);
        child.kill()?;
        child.wait()?;
        let found = here.read("out")?;
        ensure!(found == OLD || found == new, "the output is neither the old nor the new: {} bytes", found.len());
    }
    here.line(line).succeed()?;
    ensure!(here.read("out")? == new, "what the killed runs left changed the next one's output");
    Ok(())
}

/// A limit on the size of files stops a write part of the way through: by a signal, or if that is ignored by an error.
fn full_disk(here: &Workspace, line: &str) -> Result<()> {
    prepare(here)?;
    let files = project::entries(&here.path("."))?;
    let mut words = line.split(' ');
    let tool = project::tool_path(words.next().unwrap_or_default());
    let run = |limit| here.limited(limit, &tool).args(words.clone()).run();
    run("-f 16 && trap '' XFSZ")?.exited(1)?.complained(&["too large"])?;
    ensure!(project::entries(&here.path("."))? == files, "the failure left a file behind");
    ensure!(!run("-f 16")?.status.success(), "it wrote past the limit");
    ensure!(here.read("out")? == OLD, "the earlier output was changed");
    Ok(())
}

/// A pipe stands in for a device such as `/dev/null`, which renaming a file over would destroy.
fn special_output(here: &Workspace) -> Result<()> {
    prepare(here)?;
    fs::remove_file(here.path("out"))?;
    here.command("/usr/bin/mkfifo").arg("out").succeed()?;
    for line in WRITERS.map(|(_, line)| line).into_iter().chain(["funclc main.lisp --dep-file out"]) {
        let pipe = here.path("out");
        let reader = thread::spawn(|| fs::read(pipe));
        here.line(line).succeed()?;
        ensure!(here.path("out").metadata()?.file_type().is_fifo(), "{line} replaced the pipe");
        ensure!(!reader.join().expect("reading does not panic")?.is_empty(), "{line} wrote nothing");
    }
    Ok(())
}

fn private_temporary_files(here: &Workspace) -> Result<()> {
    fs::create_dir(here.path("tmp"))?;
    let listing = r#"(funcl:run-program "find" '("tmp" "-mindepth" "1" "-maxdepth" "1" "-printf" "mode %m\\n")
                                        :output *error-output*)"#;
    here.write("main.lisp", format!("(eval-when (:compile-toplevel :load-toplevel) {listing})"))?;
    let mut funclc = here.line("funclc --exe --preload main.lisp -o app");
    let outcome = funclc.env("TMPDIR", here.path("tmp")).succeed()?;
    let modes: Vec<_> = outcome.stderr.lines().filter_map(|line| line.strip_prefix("mode ")).collect();
    ensure!(!modes.is_empty() && modes.iter().all(|mode| mode.ends_with("00")), "their modes are {modes:?}");
    ensure!(project::entries(&here.path("tmp"))?.is_empty(), "a temporary file is left");
    Ok(())
}

/// One thread reads the mappings while another installs code.
fn nothing_is_writable_and_executable(here: &Workspace) -> Result<()> {
    here.write(
        "main.lisp",
        r#"(let ((compiler (funcl-threads:make-thread (lambda () (dotimes (i 300) (compile nil `(lambda () ,i))))))
                 (seen '()))
             (loop do (with-open-file (in "/proc/self/maps")
                        (loop for line = (read-line in nil) while line
                              do (pushnew (subseq line (+ (position #\Space line) 2) (+ (position #\Space line) 4))
                                          seen :test #'string=)))
                   while (funcl-threads:thread-alive-p compiler))
             (princ (remove "--" (sort seen #'string<) :test #'string=)))"#,
    )?;
    here.line("funcl --script main.lisp").succeed()?.printed("(-x w-)")?;
    here.build(&[here.path("main.lisp")])?.succeed()?.printed("(-x w-)").map(drop)
}
