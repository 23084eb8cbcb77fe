//! The `funcl-ld` program.

use std::io::{BufWriter, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Parser;
use funcl_ld::{Diagnostics, Input, LinkOptions};
use include_dir::{Dir, include_dir};

/// They are in this program because it is no part of any runtime, and is the quickest to build again.
static LIBRARY_SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../stdlib");

/// Links objects that funclc compiled into an executable.
#[derive(Parser)]
#[command(name = "funcl-ld", version, arg_required_else_help = true)]
struct Arguments {
    /// The objects. They run in the order that their dependencies need, and otherwise in the order given
    #[arg(value_name = "OBJECT", required = true)]
    objects: Vec<PathBuf>,

    /// The executable to write
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    output: PathBuf,

    #[command(flatten)]
    options: LinkOptions,

    #[command(flatten)]
    diagnostics: Diagnostics,

    /// Print the address and the name of each static symbol of an executable, and link nothing
    #[arg(long, value_name = "EXECUTABLE", exclusive = true)]
    dump_static_symbol_pool: Option<PathBuf>,

    /// Write the sources of the library into a folder, and link nothing
    #[arg(long, value_name = "DIR", exclusive = true)]
    unpack_library: Option<PathBuf>,
}

fn dump_pool(executable: &Path) -> Result<()> {
    let symbols = funcl_ld::static_symbols(executable)?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    match symbols.iter().try_for_each(|symbol| writeln!(out, "{symbol}")).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(executable) = arguments.dump_static_symbol_pool {
        return dump_pool(&executable);
    }
    if let Some(folder) = arguments.unpack_library {
        let unpacked = std::fs::create_dir_all(&folder).and_then(|()| LIBRARY_SOURCES.extract(&folder));
        return unpacked.with_context(|| format!("cannot write {}", folder.display()));
    }
    let identity = |path: &Path| std::fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
    let output = identity(&arguments.output);
    if let Some(object) = arguments.objects.iter().find(|object| output.is_some() && identity(object) == output) {
        bail!("the output would overwrite {}", object.display());
    }
    let inputs = arguments.objects.iter().map(|path| Input::read(path)).collect::<Result<_>>()?;
    funcl_ld::link(&funcl_ld::library_path()?, inputs, &arguments.output, &arguments.options, arguments.diagnostics)?
        .install(&arguments.output)
}

fn main() -> ExitCode {
    funcl_rt::os::signals::keep_statuses_of_children();
    let arguments = Arguments::parse();
    let diagnostics = arguments.diagnostics;
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            diagnostics.print("funcl-ld", "error", &format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
