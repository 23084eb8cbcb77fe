//! The manual's table of the oldest C library and kernel that each runtime needs, against the runtimes themselves.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use conformance::{outside, project};

use crate::Suite;

/// The table holds for a funcl that was built with this C library, or an older one.
const NEWEST_BUILD_LIBRARY: [u32; 2] = [2, 36];

pub fn register(suite: &mut Suite) {
    for runtime in ["funcl-rt", "funcl", "funcl-rt-static", "funcl-static"] {
        let name = format!("requirements::{runtime}");
        suite.add_needing(&name, suitable_machine(), move |_, ()| needs_what_the_manual_says(runtime));
    }
}

fn suitable_machine() -> Result<()> {
    outside::debian_packages(["binutils"])?;
    let own = Command::new("getconf").arg("GNU_LIBC_VERSION").succeed()?.stdout;
    let is_suitable = newest_after(&own, "glibc ").is_some_and(|version| version[..] <= NEWEST_BUILD_LIBRARY[..]);
    ensure!(is_suitable, "this machine has {}; expected no newer than {NEWEST_BUILD_LIBRARY:?}", own.trim());
    Ok(())
}

/// The greatest of the version numbers that follow `prefix` in `text`.
fn newest_after(text: &str, prefix: &str) -> Option<Vec<u32>> {
    let version = |rest: &str| {
        let number = rest.split(|char: char| !char.is_ascii_digit() && char != '.').next()?;
        number.split('.').map(|part| part.parse().ok()).collect()
    };
    text.split(prefix).skip(1).filter_map(version).max()
}

fn needs_what_the_manual_says(runtime: &str) -> Result<()> {
    let manual = project::read(&project::root().join("docs/delivery.md"))?;
    let row = manual.lines().find(|line| line.starts_with(&format!("| `{runtime}` |"))).context("it has no row")?;
    let found = Command::new("readelf").args(["-VnW"]).arg(project::tool_path(runtime)).env("LC_ALL", "C").succeed()?;
    let (library, kernel) = (newest_after(&found.stdout, "GLIBC_"), newest_after(&found.stdout, "ABI: "));
    ensure!(library.is_none() == runtime.ends_with("-static"), "it needs the C library {library:?}");
    ensure!(library <= newest_after(row, "glibc "), "it needs the C library {library:?}, but the manual says {row}");
    ensure!(kernel <= newest_after(row, "Linux "), "it needs the kernel {kernel:?}, but the manual says {row}");
    Ok(())
}
