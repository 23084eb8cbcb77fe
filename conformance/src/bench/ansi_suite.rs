//! The time of the ANSI test suite, which is mostly that of the compiler. It is long enough to need only one run.

use std::process::Command;

use anyhow::Result;

use super::{Bench, Cost, Figure, Row, Target};
use crate::process::Run;
use crate::{ansi, outside, project};

pub const FIGURES: &[Figure] = &[("ansi", ansi_suite)];

fn ansi_suite(bench: &Bench) -> Result<Vec<Target>> {
    let cost = |mut lisp: Command| -> Result<Cost> {
        let folder = ansi::copy_suite(&outside::references()?)?;
        lisp.current_dir(&folder).args(["--load", "gclload.lsp"]);
        Ok(Cost::of(&lisp.run_with("", ansi::TIME_LIMIT)?.exited(0)?))
    };
    // Some tests enter the debugger, which would otherwise end SBCL.
    let mut sbcl = bench.sbcl.command();
    sbcl.args(["--eval", "(sb-ext:enable-debugger)"]);
    let row = Row { name: "ansi".into(), funcl: cost(project::tool("funcl"))?, sbcl: cost(sbcl)? };
    row.print();
    Ok(vec![Target { what: "ANSI test suite, time ratio", value: row.time_ratio(), limit: 1.0 }])
}
