//! Source compiles to the same program however an editor has saved it, and wherever.

use std::fs;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

/// What SBCL prints for the fixture as it is.
const OUTPUT: &str = "crème\nbrûlée costs 1.50\n\"Two\nlines.\" 3\n";

pub fn register(suite: &mut Suite) {
    suite.add("saved-sources::line-ends-and-marks", line_ends_and_marks);
    suite.add("saved-sources::other-whitespace", other_whitespace);
    suite.add("saved-sources::returns-in-a-string", returns_in_a_string);
    suite.add("saved-sources::odd-paths", odd_paths);
    suite.add("saved-sources::other-encodings", other_encodings);
    suite.add("saved-sources::bad-octets-in-a-comment", bad_octets_in_a_comment);
}

fn sample() -> Result<String> {
    project::read(&project::data("fixtures/saved-source.lisp"))
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

/// Checks what the source prints, compiled and loaded, and returns its object.
fn object_of(here: &Workspace, source: impl AsRef<[u8]>, options: &[&str]) -> Result<Vec<u8>> {
    here.write("main.lisp", source)?;
    here.line("funclc main.lisp -o main.fco --deny-warnings").args(options).succeed()?;
    here.line("funcl --load main.fco").succeed()?.printed(OUTPUT)?;
    here.tool("funcl").args(options).args(["--script", "main.lisp"]).succeed()?.printed(OUTPUT)?;
    here.read("main.fco")
}

fn line_ends_and_marks(here: &Workspace) -> Result<()> {
    let text = sample()?;
    let plain = object_of(here, &text, &[])?;
    let crlf = text.replace('\n', "\r\n");
    for variant in [&crlf, &text.replace('\n', "\r"), &format!("\u{feff}{crlf}"), text.trim_end()] {
        ensure!(object_of(here, variant, &[])? == plain, "another object comes of {variant:?}");
    }
    object_of(here, format!("\u{feff}#!/usr/bin/env funcl\r\n{crlf}"), &[]).map(drop)
}

fn other_whitespace(here: &Workspace) -> Result<()> {
    let text = sample()?.replace("\n  ", "\n\t").replace("\n(", "\n\x0c(").replace("name price", "name\tprice\x0c");
    object_of(here, text, &[]).map(drop)
}

/// Libraries have such strings in files whose lines end in linefeeds.
fn returns_in_a_string(here: &Workspace) -> Result<()> {
    here.write("main.lisp", ";;; HTTP\n(princ (map 'list #'char-code \"\r\n\"))\n")?;
    here.line("funcl --script main.lisp").succeed()?.printed("(13 10)").map(drop)
}

fn odd_paths(here: &Workspace) -> Result<()> {
    for name in ["my projects/café crème", "a*b?[c]/~x\\y", "日本語/v1.2.final", "-dash/'quoted' \"$HOME\";#"] {
        let [source, object, program] = [".lisp", ".fco", ""].map(|suffix| format!("./{name}{suffix}"));
        fs::create_dir_all(here.path(&source).with_file_name(""))?;
        here.write(&source, sample()?)?;
        here.tool("funclc").arg(&source).succeed()?;
        here.tool("funcl").args(["--load", &source, "--load", &object]).succeed()?.printed(&OUTPUT.repeat(2))?;
        here.tool("funcl-ld").args([&object, "-o", &program]).succeed()?;
        here.command(&program).succeed()?.printed(OUTPUT)?;
    }
    Ok(())
}

fn other_encodings(here: &Workspace) -> Result<()> {
    let text = sample()?;
    let plain = object_of(here, &text, &[])?;
    let utf_16 = format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().collect::<Vec<_>>();
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes].map(|order| utf_16.iter().copied().flat_map(order));
    for (encoding, octets) in [
        ("latin-1", latin_1(&text)),
        ("cp1252", latin_1(&text)),
        ("UTF-16", little.collect()),
        ("utf-16", big.collect()),
    ] {
        ensure!(object_of(here, octets, &["--encoding", encoding])? == plain, "another object comes of {encoding}");
        here.line("funclc main.lisp").run()?.exited(1)?.complained(&["main.lisp:1:", "UTF-8", "--encoding"])?;
    }
    here.write("main.lisp", latin_1(&text.replace("café", "cafe")))?;
    for line in ["funclc main.lisp", "funcl --script main.lisp"] {
        here.line(line).run()?.exited(1)?.printed("")?.complained(&["main.lisp:9:10", "UTF-8", "--encoding"])?;
    }
    for line in ["funclc main.lisp --encoding klingon", "funcl --encoding klingon"] {
        here.line(line).run()?.exited(2)?.complained(&["klingon"])?;
    }
    Ok(())
}

/// As in SBCL, they do not keep a library from loading.
fn bad_octets_in_a_comment(here: &Workspace) -> Result<()> {
    here.write("main.lisp", latin_1(";;; By René.\n(princ ; Voilà.\n 1)"))?;
    here.line("funcl --script main.lisp").succeed()?.printed("1")?.complained(&["main.lisp:1:", "warning"])?;
    let form = "(princ (nth-value 2 (compile-file \"main.lisp\")))";
    here.tool("funcl").args(["--eval", form]).succeed()?.printed("NIL").map(drop)
}
