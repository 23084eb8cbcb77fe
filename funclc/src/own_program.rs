//! The executable that is running.

use std::path::PathBuf;

use anyhow::Result;

/// The running program, even if its file has been replaced.
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// The executable that a saved image starts from. `funclc` has no image of its own, and borrows `funcl`.
pub fn runtime_path() -> Result<PathBuf> {
    if funcl_rt::image::has_own_image() { Ok(OWN_EXECUTABLE.into()) } else { funcl_ld::library_path() }
}
