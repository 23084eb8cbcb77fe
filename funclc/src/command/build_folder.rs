//! The folder in the user's cache where `funclc --system` builds one project: its objects, and its last program.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::hash::Hash;
use std::io::IsTerminal;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const PROGRAM: &str = "program";
/// Has a digest that ties the program to its key, and the warnings of its link.
const LABEL: &str = "program.json";

/// Only one build has it at a time. Whatever is in it is checked before it is used.
pub struct BuildFolder {
    path: PathBuf,
    _lock: File,
}

/// The digest of all that a link depends on.
#[derive(Clone, Copy)]
pub struct LinkKey(u128);

pub struct Program {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

fn digest(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

impl LinkKey {
    /// `inputs` stands for the sources and the options, and `tools` are the programs that the link uses.
    pub fn new(inputs: impl Hash, tools: &[PathBuf]) -> Result<LinkKey> {
        let tools = tools.iter().map(|tool| Ok(xxh3_128(&fs::read(tool)?))).collect::<Result<Vec<_>>>()?;
        Ok(LinkKey(digest((inputs, tools))))
    }

    fn seal(self, program: &Program) -> String {
        format!("{:032x}", digest((self.0, &program.bytes, &program.warnings)))
    }
}

impl BuildFolder {
    /// Waits for the folder of the builds of `system` that have this `variant`, and start in the working directory.
    /// There is none if the cache cannot be written.
    pub fn lock(system: &str, variant: impl Hash) -> Option<BuildFolder> {
        let project = digest((std::env::current_exe().ok(), std::env::current_dir().ok(), system, variant)) as u64;
        let label: String = system.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let path = funcl_ld::user_cache()?.join(format!("common-lisp/funclc/{label}-{project:016x}"));
        DirBuilder::new().recursive(true).mode(0o700).create(&path).ok()?;
        tempfile::tempfile_in(&path).ok()?;
        let lock = File::open(&path).ok()?;
        if let Err(refusal) = lock.try_lock() {
            if matches!(refusal, TryLockError::WouldBlock) && std::io::stderr().is_terminal() {
                eprintln!("Waiting for another build of {system}.");
            }
            lock.lock().ok()?;
        }
        Some(BuildFolder { path: path.canonicalize().ok()?, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last program, if it has this key and is whole.
    pub fn program(&self, key: LinkKey) -> Option<Program> {
        let (seal, warnings): (String, _) = serde_json::from_slice(&fs::read(self.path.join(LABEL)).ok()?).ok()?;
        let program = Program { bytes: fs::read(self.path.join(PROGRAM)).ok()?, warnings };
        (key.seal(&program) == seal).then_some(program)
    }

    pub fn keep_program(&self, key: LinkKey, program: &Program) -> Result<()> {
        fs::write(self.path.join(PROGRAM), &program.bytes)?;
        Ok(fs::write(self.path.join(LABEL), serde_json::to_vec(&(key.seal(program), &program.warnings))?)?)
    }
}
