//! Thousands of damaged objects each get an error that names the file, in little memory.

use anyhow::{Context, Result, ensure};
use conformance::process::Run;
use conformance::project;

use crate::Suite;
use crate::workspace::Workspace;

const COUNT: usize = 10_000;
/// The linker gets one in so many, since each needs a process.
const LINKED_SHARE: usize = 50;
const LOAD_ALL: &str = r#"
    (dotimes (number (parse-integer (first (funcl:arguments))))
      (let* ((name (format nil "~D.fco" number))
             (message (handler-case (progn (load name) "it loads")
                        (error (condition) (princ-to-string condition)))))
        (unless (and (search name message) (search "Recompile" message))
          (format t "~A: ~A~%" name message))))"#;

pub fn register(suite: &mut Suite) {
    suite.add("damaged-objects::each-is-named", each_is_named);
}

/// A linear congruential generator.
struct Chance(u64);

impl Chance {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    /// Does what disks, editors and interrupted copies do, often in the headers at both ends.
    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let length = bytes.len();
        let start = [self.below(64), length - 1 - self.below(512), self.below(length)][self.below(3)];
        let end = length.min(start + 1 + self.below(16));
        match self.below(7) {
            0 => bytes[start] ^= 1 << self.below(8),
            1 => bytes[start..end].fill([0, 0x7F, 0xFF][self.below(3)]),
            2 => bytes[start..end].fill_with(|| self.below(256) as u8),
            3 => bytes.truncate(start),
            4 => drop(bytes.drain(start..end)),
            5 => bytes.insert(start, b'\r'),
            _ => bytes.extend_from_within(start..end),
        }
    }
}

fn each_is_named(here: &Workspace) -> Result<()> {
    let objects = here.compile(&[project::data("fixtures/saved-source.lisp")])?;
    let sound = std::fs::read(objects.first().context("there is no object")?)?;
    let mut chance = Chance(1);
    for number in 0..COUNT {
        let mut bytes = sound.clone();
        while bytes == sound {
            chance.damage(&mut bytes);
        }
        here.write(&format!("{number}.fco"), bytes)?;
    }
    here.write("load-all.lisp", LOAD_ALL)?;
    let outcome = here.line(&format!("funcl --script load-all.lisp {COUNT}")).succeed()?.printed("")?;
    ensure!(outcome.peak_bytes < 100_000_000, "loading them took {} bytes", outcome.peak_bytes);
    for name in (0..COUNT).step_by(LINKED_SHARE).map(|number| format!("{number}.fco")) {
        here.line("funcl-ld -o app").arg(&name).run()?.exited(1)?.complained(&[&*name, "Recompile"])?;
    }
    Ok(())
}
