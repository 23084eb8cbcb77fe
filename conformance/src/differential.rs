//! Builds programs as plain, preloaded, static and compressed executables, and compares each with the program run as a script.
//! The scripts in `differential/` write the programs.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::Run;
use crate::project;

const WAYS: [&[&str]; 4] = [&[], &["--preload"], &["--static"], &["--compress"]];
/// That link takes seconds, so it is made for one of so many programs.
const COMPRESSED_SHARE: u32 = 4;

/// Where the programs come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Ten forms each of the ANSI suite, which is in these references.
    AnsiForms(&'a Path),
    Reflection,
}

pub struct Summary {
    programs: u32,
    /// Those from which the linker left out most of the library.
    pub cut_down: u32,
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} programs agree in every way; {} of them were cut down", self.programs, self.cut_down)
    }
}

/// The compiler has a section of its own, which has another name where it is compressed.
pub fn holds_compiler(executable: &[u8]) -> bool {
    ["\0.text.compiler\0", "\0.compiler.packed\0"]
        .iter()
        .any(|name| memchr::memmem::find(executable, name.as_bytes()).is_some())
}

/// Writes `count` programs in the empty `folder`, and stops at the first difference.
pub fn run(source: Source, seed: u32, count: u32, folder: &Path) -> Result<Summary> {
    let in_folder = |mut command: Command| {
        command.current_dir(folder);
        command
    };
    let tool = |name| in_folder(project::tool(name));
    let (script, suite) = match source {
        Source::AnsiForms(references) => ("differential/ansi-forms.lisp", Some(references.join("ansi-tests"))),
        Source::Reflection => ("differential/reflection.lisp", None),
    };
    tool("funcl")
        .arg("--script")
        .arg(project::data(script))
        .args([seed, count].map(|it| it.to_string()))
        .args(suite)
        .succeed()?;
    let mut cut_down = 0;
    for number in 1..=count {
        let program = format!("{number}.lisp");
        let context = || format!("{}, of seed {seed}", folder.join(&program).display());
        fs::write(folder.join("script.lisp"), format!("(load {program:?}) (main)"))?;
        let expected = tool("funcl").args(["--script", "script.lisp"]).succeed().with_context(context)?.stdout;
        tool("funclc").args([&program, "-o", "app.fco"]).succeed().with_context(context)?;
        for way in WAYS.into_iter().filter(|&way| way != ["--compress"] || number % COMPRESSED_SHARE == 1) {
            tool("funcl-ld").args(["app.fco", "--entry", "main", "-o", "app"]).args(way).succeed()?;
            let outcome = in_folder(Command::new(folder.join("app"))).succeed();
            outcome
                .and_then(|it| it.printed(&expected))
                .with_context(|| format!("{}, linked with {way:?}", context()))?;
            cut_down += u32::from(way.is_empty() && !holds_compiler(&fs::read(folder.join("app"))?));
        }
    }
    Ok(Summary { programs: count, cut_down })
}
