//! Where the programs of the toolchain and their library are.
//!
//! The programs lie in one folder. The library is the image in `funcl`. Cargo installs a `funcl` that has none, so then
//! the library is built on first use, and kept in the user's cache.

use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{Hash, Hasher};
use std::io::IsTerminal;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHasher;

/// The program that can build the library, and that is the library once it has an image.
const BUILDER: &str = "funcl";
/// The program that holds the library's sources.
const SOURCE_HOLDER: &str = "funcl-ld";
const SOURCES: &str = "stdlib";

/// One of the programs beside the running one.
pub(crate) fn program_path(name: &str) -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find the running program")?.with_file_name(name);
    let remedy = "Install the packages funclc, funcl-ld and funcl-rt into one folder";
    ensure!(path.exists(), "{} is missing. {remedy}", path.display());
    Ok(path)
}

/// An executable whose image is the library. It is built if there is none.
pub fn library_path() -> Result<PathBuf> {
    let builder = program_path(BUILDER)?;
    if funcl_rt::image::holds_image(&builder).with_context(|| format!("cannot read {}", builder.display()))? {
        return Ok(builder);
    }
    let (cache, source_holder) = (cache_folder()?, program_path(SOURCE_HOLDER)?);
    let folder = cache.join(format!("library-{:016x}", identity(&[&builder, &source_holder])?));
    let library = folder.join(BUILDER);
    if !library.exists() {
        build_once(&builder, &source_holder, &library)
            .with_context(|| format!("cannot build the library in {}", folder.display()))?;
    }
    Ok(library)
}

/// A folder with the sources of the library. A library in the cache has them beside it.
pub fn library_sources() -> Result<PathBuf> {
    let beside = std::env::current_exe().context("cannot find the running program")?.with_file_name(SOURCES);
    if beside.join("load-order.txt").exists() {
        return Ok(beside);
    }
    let (cache, source_holder) = (cache_folder()?, program_path(SOURCE_HOLDER)?);
    let folder = cache.join(format!("sources-{:016x}", identity(&[&source_holder])?));
    if !folder.exists() {
        let work = tempfile::tempdir_in(&cache)?;
        let status = Command::new(&source_holder).arg("--unpack-library").arg(work.path().join(SOURCES)).status()?;
        ensure!(status.success(), "{} failed ({status})", source_holder.display());
        // Another process may have been quicker.
        fs::rename(work.path().join(SOURCES), &folder)
            .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

/// The folder in which the user's programs keep their caches.
pub fn user_cache() -> Option<PathBuf> {
    let absolute = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
}

/// funcl's folder in the user's cache. Programs are run from it, so only the user may enter it.
fn cache_folder() -> Result<PathBuf> {
    let base = user_cache();
    let folder = base.context("there is no folder to build the library in. Set HOME or XDG_CACHE_HOME")?.join("funcl");
    make_private(&folder)
        .with_context(|| format!("cannot use the cache {}, which XDG_CACHE_HOME can move", folder.display()))?;
    Ok(folder)
}

fn make_private(folder: &Path) -> Result<()> {
    const PRIVATE: u32 = 0o700;
    DirBuilder::new().recursive(true).mode(PRIVATE).create(folder)?;
    let found = fs::metadata(folder)?;
    // SAFETY: The call has no preconditions.
    ensure!(found.uid() == unsafe { libc::geteuid() }, "it belongs to another user");
    if found.mode() & !PRIVATE & 0o777 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(PRIVATE))?;
    }
    Ok(())
}

/// A number that changes when one of the programs is installed again.
fn identity(programs: &[&Path]) -> Result<u64> {
    let mut hasher = FxHasher::default();
    for program in programs {
        let file = fs::metadata(program)?;
        (program, file.len(), file.modified()?).hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// Of the processes that get here together, one builds and the others wait. The library appears whole or not at all.
fn build_once(builder: &Path, source_holder: &Path, library: &Path) -> Result<()> {
    let (lock, work) = (library.with_file_name("lock"), library.with_file_name("work"));
    fs::create_dir_all(library.parent().context("it has no folder")?)?;
    let lock = File::create(lock)?;
    lock.lock()?;
    if library.exists() {
        return Ok(());
    }
    if std::io::stderr().is_terminal() {
        eprintln!("Building funcl's library, which is done once.");
    }
    // A build that was interrupted has left these behind.
    let sources = library.with_file_name(SOURCES);
    [&work, &sources].into_iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
    run(Command::new(source_holder).arg("--unpack-library").arg(&sources), &lock)?;
    // The bootstrap has shown that a third stage would give the bytes of the second.
    for stage in ["1", "2"] {
        run(Command::new(builder).args(["--stage", stage]).args([&sources, &work]), &lock)?;
    }
    let built = work.join("stage2").join(BUILDER);
    File::open(&built)?.sync_all()?;
    fs::rename(built, library)?;
    Ok(fs::remove_dir_all(work)?)
}

/// The command shares the lock as its input, so the lock holds until it ends, even if this process is killed.
fn run(command: &mut Command, lock: &File) -> Result<()> {
    // These are meant for the user's program.
    for variable in ["FUNCL_GC_STRESS", "FUNCL_GC_VERIFY", "FUNCL_HEAP_LIMIT", "FUNCL_STACK_LIMIT", "FUNCL_PERF_MAP"] {
        command.env_remove(variable);
    }
    let status = command.stdin(Stdio::from(lock.try_clone()?)).stdout(std::io::stderr()).status()?;
    ensure!(status.success(), "{} failed ({status})", command.get_program().display());
    Ok(())
}
