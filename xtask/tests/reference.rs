//! `docs/primitives.md` is made from the comments of the primitives. `FUNCL_BLESS=1` rewrites it.

mod sources;

use std::fmt::Write;
use std::fs;

use sources::{root, sources};

const INTRODUCTION: &str = "# Runtime primitives

These functions of `FUNCL-INTERNALS` are written in Rust. They trust the library to pass the right types. Those of
`funclc` exist only where the compiler does. `cargo xtask test` checks that this page matches their comments, and
rewrites it under `FUNCL_BLESS=1`.
";

/// The comment that those lines start with, as one line. A link to Rust keeps only its text.
fn comment<'a>(lines: impl Iterator<Item = &'a str>, marker: &str) -> String {
    let parts: Vec<_> = lines.map_while(|line| line.trim_start().strip_prefix(marker)).map(str::trim).collect();
    parts.join(" ").replace("[`", "`").replace("`]", "`").replace('|', "\\|")
}

/// The row of a line such as `"%NAME" fn name(thread, first) {`, which follows the lines `before`, or of one such as
/// `"%NAME" sin(x)`, which names a function of C.
fn row(line: &str, before: &[&str]) -> Option<String> {
    let (name, rest) = line.trim_start().strip_prefix("\"%")?.split_once("\" ")?;
    let Some(rest) = rest.strip_prefix("fn ") else {
        let (function, parameters) = rest.strip_suffix(')')?.split_once('(')?;
        let (name, parameters) = (name.to_lowercase(), parameters.replace(',', ""));
        return Some(format!("| `(%{name} {parameters})` | C's `{function}`, which does not trap. |\n"));
    };
    let parameters = rest.split(['(', ')']).nth(1)?.split(',').skip(1).collect::<String>();
    let length = before.iter().rev().take_while(|line| line.trim_start().starts_with("///")).count();
    assert!(length > 0, "%{name} has no comment");
    let meaning = comment(before[before.len() - length..].iter().copied(), "///");
    Some(format!("| `(%{}{})` | {meaning} |\n", name.to_lowercase(), parameters.replace('_', "-")))
}

#[test]
fn the_reference_of_primitives_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for folder in ["funcl-rt/src/primitives", "funclc/src/primitives"] {
        let mut files = sources(folder);
        files.sort();
        for (path, text) in files {
            let lines: Vec<&str> = text.lines().collect();
            let rows: String = (0..lines.len()).filter_map(|index| row(lines[index], &lines[..index])).collect();
            if !rows.is_empty() {
                let (path, subject) = (path.display(), comment(text.lines(), "//!"));
                write!(page, "\n## `{folder}/{path}`\n\n{subject}\n\n| Call | Meaning |\n| --- | --- |\n{rows}")
                    .unwrap();
            }
        }
    }
    let path = root().join("docs/primitives.md");
    if std::env::var_os("FUNCL_BLESS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/primitives.md is out of date");
}

#[test]
fn each_internal_name_in_the_manual_exists() {
    let folders = ["stdlib", "funcl-abi/src", "funcl-rt/src", "funclc/src"];
    let code = folders.into_iter().flat_map(sources).map(|(_, text)| text.to_lowercase()).collect::<String>();
    for page in ["architecture", "library", "development"] {
        let text = fs::read_to_string(root().join(format!("docs/{page}.md"))).unwrap();
        let words = text.split(|letter: char| letter.is_whitespace() || "`()'".contains(letter));
        for name in words.filter(|word| word.strip_prefix('%').is_some_and(|rest| rest.starts_with(char::is_lowercase)))
        {
            assert!(code.contains(name), "docs/{page}.md names {name}, which the code does not");
        }
    }
}
