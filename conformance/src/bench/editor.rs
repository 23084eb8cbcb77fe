//! How long `M-x slime` takes, once each Lisp has compiled SLIME's server. The peer is Debian's SBCL.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Cost, Figure, Target};
use crate::process::Run;
use crate::{editor, project};

pub const FIGURES: &[Figure] = &[("slime", connect)];

fn connect(bench: &Bench) -> Result<Vec<Target>> {
    editor::installed()?;
    let home = tempfile::tempdir()?;
    let side = |lisp: &Path| {
        let outcome = editor::emacs(lisp, home.path())?.args(["--funcall", "editor-connect"]).succeed()?;
        Ok(Cost { seconds: outcome.stdout.trim().parse()?, ..Cost::of(&outcome) })
    };
    let (funcl, sbcl) = (|| side(&project::tool_path("funcl")), || side(Path::new(editor::DEBIAN_SBCL)));
    funcl().and(sbcl())?;
    let value = bench.compare("M-x slime", funcl, sbcl)?.time_ratio();
    Ok(vec![Target { what: "connecting SLIME once cached, time ratio", value, limit: 1.0 }])
}
