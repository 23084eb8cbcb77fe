//! How compiling and linking grow with their input: each shape of program against a tenth of its size.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Command;

use anyhow::Result;

use super::{Bench, Cost, Figure, Target, measure};
use crate::process::Run;
use crate::project;

pub const FIGURES: &[Figure] = &[("compile-scaling", compiling), ("link-scaling", linking)];

/// Linear growth is 10, plus the cache misses of larger tables. Quadratic growth would be 100.
const MOST_GROWTH: f64 = 15.0;
const OBJECTS: usize = 2_000;

/// A program that is `parts` repeated between `before` and `after`.
struct Shape {
    name: &'static str,
    targets: [&'static str; 2],
    parts: usize,
    before: &'static str,
    part: fn(usize) -> String,
    after: &'static str,
}

macro_rules! shapes {
    ($($name:literal: $parts:literal, $before:literal, $part:expr, $after:literal;)*) => {
        [$(Shape {
            name: $name,
            targets: [concat!($name, ", time over a tenth's"), concat!($name, ", memory over a tenth's")],
            parts: $parts,
            before: $before,
            part: $part,
            after: $after,
        }),*]
    };
}

const SHAPES: [Shape; 7] = shapes! {
    "100,000 lines": 20_000, "", five_lines, "";
    "5,000 clauses": 5_000, "(defun f (x) (case x", |n| format!("({} (list {n} x))", 3 * n), "))";
    "1,000,000 in a list": 1_000_000, "(defvar *data* '(", |n| n.to_string(), "))";
    "1,000,000 in a vector": 1_000_000, "(defvar *data* #(", |n| n.to_string(), "))";
    "10,000 statements": 10_000, "(defun f (x y)", |n| format!("(when (> x {n}) (setf x (- x (car y))))"), "x)";
    "10,000 arguments": 10_000, "(defun f (x) (list", |n| format!("(cons x {n})"), "))";
    "3,000 local functions": 3_000, "(defun f (x) (labels (", local_function, ") (g0 x)))";
};

fn five_lines(n: usize) -> String {
    let callee = n.saturating_sub(1);
    format!(
        "(defun f{n} (x y)\n  (let ((z (+ x {n})))\n    (if (< z y)\n      (f{callee} z y)\n      (list x y \"{n}\"))))"
    )
}

fn local_function(n: usize) -> String {
    format!("(g{n} (y) (if (eql y x) (g{} (cdr y)) (cons (g{} y) {n})))", n / 2, n / 3)
}

/// Prints the rows of the two sizes, and returns how the time and the memory grow.
fn growth(bench: &Bench, name: &str, targets: [&'static str; 2], commands: [Command; 2]) -> Result<[Target; 2]> {
    let best = |mut command: Command| -> Result<Cost> {
        (1..bench.runs).try_fold(measure(&mut command, "")?, |best, _| Ok(best.min(measure(&mut command, "")?)))
    };
    let [small, large] = commands.map(best);
    let (small, large) = (small?, large?);
    large.print(name);
    small.print("  a tenth");
    Ok([
        Target { what: targets[0], value: large.seconds / small.seconds, limit: MOST_GROWTH },
        Target { what: targets[1], value: large.megabytes / small.megabytes, limit: MOST_GROWTH },
    ])
}

fn compiling(bench: &Bench) -> Result<Vec<Target>> {
    let folder = tempfile::tempdir_in(&bench.folder)?;
    let mut targets = Vec::new();
    for shape in SHAPES {
        let command = |count: usize| -> Result<Command> {
            let source = folder.path().join(format!("{count}.lisp"));
            // A child's peak memory counts what this process has when it forks, so the text is never held whole.
            let mut out = BufWriter::new(File::create(&source)?);
            writeln!(out, "{}", shape.before)?;
            (0..count).map(shape.part).try_for_each(|part| writeln!(out, "{part}"))?;
            writeln!(out, "{}", shape.after)?;
            out.flush()?;
            let mut funclc = project::tool("funclc");
            funclc.arg(source);
            Ok(funclc)
        };
        targets.extend(growth(bench, shape.name, shape.targets, [command(shape.parts / 10)?, command(shape.parts)?])?);
    }
    Ok(targets)
}

/// Each object has ten functions, and calls the one before it. They are given in reverse, so the linker must order them.
fn linking(bench: &Bench) -> Result<Vec<Target>> {
    let folder = tempfile::tempdir_in(&bench.folder)?;
    let tool = |name: &str, files: &mut dyn Iterator<Item = usize>, extension: &str| {
        let mut command = project::tool(name);
        command.current_dir(&folder).args(files.map(|file| format!("{file}.{extension}")));
        command
    };
    for file in 0..OBJECTS {
        let functions: Vec<_> = (10 * file..10 * file + 10).map(five_lines).collect();
        let text = format!("{}\n(defvar *v{file}* (f{} 2 1))", functions.join("\n"), 10 * file);
        fs::write(folder.path().join(format!("{file}.lisp")), text)?;
    }
    tool("funclc", &mut (0..OBJECTS), "lisp").args(["--out-dir", "."]).succeed()?;
    let commands = [OBJECTS / 10, OBJECTS].map(|count| {
        let mut linker = tool("funcl-ld", &mut (0..count).rev(), "fco");
        linker.args(["-o", "app"]);
        linker
    });
    let targets = ["2,000 objects, time over a tenth's", "2,000 objects, memory over a tenth's"];
    let targets = growth(bench, "2,000 objects", targets, commands)?;
    Command::new(folder.path().join("app")).succeed()?;
    Ok(targets.into())
}
