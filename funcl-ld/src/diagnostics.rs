//! How a tool reports its warnings and its failure. `funclc` shares these options.

use std::io::Write;

use anyhow::{Result, bail};
use serde_json::json;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Diagnostics {
    /// Fail if there is any warning
    #[arg(long)]
    pub deny_warnings: bool,

    /// How to write diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum MessageFormat {
    /// As text, on standard error
    #[default]
    Human,
    /// One object on each line of standard output
    Json,
}

impl Diagnostics {
    pub fn is_json(self) -> bool {
        self.message_format == MessageFormat::Json
    }

    /// Prints what has no place in a file. `level` is `warning` or `error`.
    pub fn print(self, program: &str, level: &str, message: &str) {
        let rendered = format!("{program}: {level}: {message}\n");
        if !self.is_json() {
            return eprint!("{rendered}");
        }
        let object = json!({
            "level": level, "message": message, "file": null, "line": null, "column": null, "end_column": null,
            "notes": [], "rendered": rendered,
        });
        // A reader that has gone is no reason to fail.
        writeln!(std::io::stdout(), "{object}").ok();
    }

    /// Prints the warnings of a link, and fails if they are denied.
    pub fn warn(self, warnings: &[String]) -> Result<()> {
        warnings.iter().for_each(|warning| self.print("funcl-ld", "warning", warning));
        match warnings.len() {
            1 if self.deny_warnings => bail!("there is 1 warning; --deny-warnings allows none"),
            count @ 2.. if self.deny_warnings => bail!("there are {count} warnings; --deny-warnings allows none"),
            _ => Ok(()),
        }
    }
}
