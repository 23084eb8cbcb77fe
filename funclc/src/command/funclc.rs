//! `funclc`: decides which files to write, and leaves the compiling to the library in `funcl`.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use funcl_ld::{Diagnostics, LibraryNames, LinkOptions};
use funcl_rt::image::{self, Source};
use funcl_rt::{Thread, Unwind, Value};

use super::executable::{self, inputs_digest, temporary_object};
use super::make_rule::make_rule;
use crate::bootstrap::all_primitives;
use crate::front::dump::{LISTING, Listing};

/// Compiles Common Lisp files into objects, or into an executable
#[derive(Parser)]
#[command(name = "funclc", version)]
pub(super) struct Arguments {
    /// The files, in order; each is loaded before the next is compiled
    #[arg(required_unless_present = "system", value_name = "FILE.lisp")]
    sources: Vec<String>,

    /// The object or the executable to write [default: FILE.fco, or the name of the system]
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,

    /// Write the object of each file into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "exe"])]
    out_dir: Option<String>,

    /// Load this object or source file first
    #[arg(long, value_name = "DEP")]
    pub load: Vec<String>,

    /// Write a make rule that names the files that were read
    #[arg(long, value_name = "FILE.d")]
    dep_file: Option<PathBuf>,

    /// Print the compiled code on standard output
    #[arg(long, value_name = "FORM")]
    emit: Option<Listing>,

    /// The encoding of the source files, such as latin-1, windows-1252 or utf-16 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// Read the files as SBCL would: with :sbcl among the features, and its packages used by CL-USER
    #[arg(long)]
    pub as_sbcl: bool,

    #[command(flatten)]
    pub diagnostics: Diagnostics,

    /// Link the objects into an executable
    #[arg(long, requires = "output")]
    exe: bool,

    /// Build this ASDF system and its dependencies into a preloaded executable
    #[arg(long, value_name = "NAME", conflicts_with_all = ["sources", "out_dir", "dep_file"])]
    pub system: Option<String>,

    #[command(flatten)]
    pub link: LinkOptions,

    /// Do only the compiling for an executable, into this folder
    #[arg(long, hide = true)]
    objects_in: Option<String>,

    /// Keep what ASDF makes for that executable in this folder
    #[arg(long, hide = true, requires = "objects_in")]
    build_in: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    funcl_rt::os::signals::keep_statuses_of_children();
    let mut arguments = Arguments::parse();
    arguments.output = arguments.output.or_else(|| Some(arguments.system.as_ref()?.replace('/', "-")));
    if let Err(error) = arguments.check() {
        Arguments::command().error(ErrorKind::ArgumentConflict, error).exit();
    }
    let outcome = match &arguments.output {
        Some(output) if arguments.links() && arguments.objects_in.is_none() => {
            executable::build(&arguments, output.as_ref())
        }
        _ => compile(&arguments),
    };
    super::exit_code("funclc", arguments.diagnostics, outcome)
}

impl Arguments {
    fn links(&self) -> bool {
        self.exe || self.system.is_some()
    }

    /// What is compiled, each into one object. That of a system loads the system while the program is preloaded.
    pub fn units(&self) -> &[String] {
        if self.system.is_some() { self.system.as_slice() } else { &self.sources }
    }

    /// The checks that `clap` cannot make.
    fn check(&self) -> Result<()> {
        ensure!(self.links() || self.link == LinkOptions::default(), "the linker's options need --exe or --system");
        ensure!(
            self.links() || self.output.is_none() || self.sources.len() == 1,
            "-o names one object, but there are {} files; use --out-dir or --exe",
            self.sources.len()
        );
        let mut writers = HashMap::new();
        for (target, source) in self.targets().iter().zip(&self.sources) {
            if let Some(other) = writers.insert(target, source) {
                return Err(anyhow!("{other} and {source} would both be compiled to {target}"));
            }
        }
        let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
        for target in self.targets().iter().map(Path::new).chain(self.dep_file.as_deref()) {
            let is_target = |source: &&String| identity(target).is_some_and(|id| identity(source.as_ref()) == Some(id));
            if let Some(source) = self.sources.iter().find(is_target) {
                return Err(anyhow!("the output would overwrite {source}"));
            }
        }
        Ok(())
    }

    fn configure(&self, thread: &mut Thread) -> Result<(), Unwind> {
        if let Some(name) = &self.encoding {
            let lisp_name = thread.string(name);
            if thread.call_library("%SET-SOURCE-ENCODING", &[lisp_name])?.is_nil() {
                let message = format!("unknown encoding '{name}'; expected a name such as latin-1 or utf-16");
                Arguments::command().error(ErrorKind::InvalidValue, message).exit();
            }
        }
        if self.as_sbcl {
            thread.call_library("%READ-AS-SBCL", &[])?;
        }
        let flags = [self.diagnostics.deny_warnings, self.diagnostics.is_json()].map(|flag| thread.boolean(flag));
        thread.call_library("%CONFIGURE-DIAGNOSTICS", &flags).map(drop)
    }

    /// Build tools match files by name, so the absolute name `file` becomes what the command line called it.
    /// Any other file in the current folder gets a relative name, which holds when the folder moves.
    fn prerequisite_name(&self, file: &str) -> String {
        let (file, folder) = (Path::new(file), std::env::current_dir().unwrap_or_default());
        let given = self.load.iter().chain(&self.sources).find(|given| folder.join(given) == file);
        given.cloned().unwrap_or_else(|| file.strip_prefix(&folder).unwrap_or(file).display().to_string())
    }

    /// The files that the user asks for.
    fn targets(&self) -> Vec<String> {
        let object = |source: &String| match &self.out_dir {
            Some(folder) => Path::new(folder).join(object_name(source)),
            None => Path::new(source).with_extension("fco"),
        };
        match &self.output {
            Some(output) => vec![output.clone()],
            None => self.sources.iter().map(|source| object(source).display().to_string()).collect(),
        }
    }
}

pub(super) fn object_name(source: &str) -> String {
    format!("{}.fco", Path::new(source).file_stem().unwrap_or_default().display())
}

fn compile(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(listing) = arguments.emit {
        LISTING.get_or_init(|| listing);
    }
    if let Some(folder) = &arguments.out_dir {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {folder}"))?;
    }
    let outputs = match &arguments.objects_in {
        Some(folder) if arguments.system.is_some() => {
            let folder = Path::new(folder);
            let build_folder = arguments.build_in.as_deref().unwrap_or(folder).join("");
            let paths = [temporary_object(folder, 0), inputs_digest(folder), build_folder];
            paths.iter().map(|path| path.display().to_string()).collect()
        }
        Some(folder) => {
            let object = |index| temporary_object(Path::new(folder), index).display().to_string();
            (0..arguments.units().len()).map(object).collect()
        }
        None => arguments.targets(),
    };
    let library = funcl_ld::library_path()?;
    let task = if arguments.system.is_some() { "%BUILD-SYSTEM-COMMAND" } else { "%COMPILE-COMMAND" };
    let run = |thread: &mut Thread| {
        arguments.configure(thread)?;
        run_compiler(thread, task, [&arguments.load, arguments.units(), &outputs])
    };
    let outcome = image::run(Source::File(&library), all_primitives(), run).map_err(|message| anyhow!(message))?;
    let Some(files_read) = outcome.map_err(|_| anyhow!("a non-local exit left the compiler"))? else {
        return Ok(ExitCode::FAILURE);
    };
    if let Some(path) = &arguments.dep_file {
        let files_read: Vec<_> = files_read.iter().map(|file| arguments.prerequisite_name(file)).collect();
        funcl_ld::write_output(path, make_rule(&arguments.targets(), &files_read).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Takes the dependencies, the units and the outputs. On success it returns the names of the files that were read.
fn run_compiler(thread: &mut Thread, task: &str, names: [&[String]; 3]) -> Result<Option<Vec<String>>, Unwind> {
    let lists = names.map(|names| {
        let strings: Vec<Value> = names.iter().map(|name| thread.string(name)).collect();
        thread.list(&strings)
    });
    let succeeded = !thread.call_library(task, &lists)?.is_nil();
    Ok(succeeded.then(|| thread.nth_value(1).items().map(|name| name.to_vector().text()).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(line: &str) -> Option<String> {
        Arguments::parse_from(line.split(' ')).check().err().map(|error| error.to_string())
    }

    #[test]
    fn two_files_cannot_share_an_object() {
        assert!(complaint("funclc a/x.lisp b/x.lisp --out-dir out").is_some_and(|text| text.contains("out/x.fco")));
        assert!(complaint("funclc a.lisp b.lisp -o a.fco").is_some());
        assert_eq!(complaint("funclc --exe a/x.lisp b/x.lisp -o app"), None);
    }

    #[test]
    fn a_source_is_never_overwritten() {
        assert!(complaint("funclc Cargo.toml -o ./Cargo.toml").is_some_and(|text| text.contains("overwrite")));
    }

    #[test]
    fn a_rule_escapes_what_make_would_read() {
        assert_eq!(make_rule(&["a b.fco".into()], &["$x.lisp".into(), "#y".into()]), "a\\ b.fco: $$x.lisp \\#y\n");
    }
}
