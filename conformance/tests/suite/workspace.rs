//! A temporary folder in which a test runs the tools.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use conformance::project;
use tempfile::TempDir;

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), contents)?)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    /// Copies in the files of a folder of `fixtures`.
    pub fn copy_fixture(&self, name: &str) -> Result<()> {
        let folder = project::data("fixtures").join(name);
        for file in project::entries(&folder)? {
            fs::copy(&file, self.path(file.strip_prefix(&folder)?))?;
        }
        Ok(())
    }

    /// A command that runs in this folder. `program` is a file here, or an absolute path.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(self.path(program));
        command.current_dir(&self.0);
        command
    }

    pub fn tool(&self, name: &str) -> Command {
        self.command(project::tool_path(name))
    }

    /// The same as `command`, under the limit that those options of `ulimit` set.
    pub fn limited(&self, options: &str, program: impl AsRef<Path>) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", &format!("ulimit -c 0; ulimit {options} && exec \"$@\""), "sh"]).arg(self.path(program));
        command
    }

    /// A command line for one of the tools, whose arguments hold no spaces.
    pub fn line(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.tool(words.next().unwrap_or_default());
        command.args(words);
        command
    }

    /// Compiles each source with the earlier ones loaded. Returns the objects.
    pub fn compile(&self, sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut objects = Vec::new();
        for source in sources {
            let object = self.path(format!("{}.fco", project::stem(source)));
            self.tool("funclc").arg(source).arg("-o").arg(&object).args(load_options(&objects)).succeed()?;
            objects.push(object);
        }
        Ok(objects)
    }

    /// Compiles and links the sources. Returns the command that runs the program.
    pub fn build(&self, sources: &[PathBuf]) -> Result<Command> {
        self.tool("funcl-ld").args(self.compile(sources)?).args(["-o", "app"]).succeed()?;
        Ok(self.command("app"))
    }
}

pub fn load_options(files: &[PathBuf]) -> impl Iterator<Item = &OsStr> {
    files.iter().flat_map(|file| ["--load".as_ref(), file.as_os_str()])
}

pub fn same_bytes(first: &Path, second: &Path) -> Result<()> {
    let read = |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    ensure!(read(first)? == read(second)?, "{} and {} differ", first.display(), second.display());
    Ok(())
}
