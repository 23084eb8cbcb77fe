//! Runs funcl's tools as a user would. The integration tests and `cargo xtask` share this code.
//!
//! | Folder | What it holds |
//! | --- | --- |
//! | `cases/` | Programs on symbol identity, each run in five ways. |
//! | `programs/` | Programs on the language, each linked and also loaded from source. |
//! | `errors/` | Bad programs, with what the error must say. |
//! | `faults/` | Programs that once went wrong, by kind, each with what it must print. |
//! | `fixtures/` | Inputs of the tests of the tools. |
//! | `bench/`, `figures/` | What `cargo xtask bench` measures. |
//! | `robustness/` | Fuzzers of the standard functions and of the parsers. |
//! | `libraries/` | A test of each Debian library. |
//! | `fuzz/` | What the random programs of `cargo xtask fuzz` use. |
//! | `properties/` | Properties that must hold of random data. |
//! | `differential/` | Writers of programs whose executables are compared with the script. |
//! | `seeded/` | Races, interrupts and signals at random moments. |
//! | `ansi/` | The driver and the expected failures of the ANSI test suite. |

pub mod ansi;
pub mod bench;
pub mod differential;
pub mod editor;
pub mod fuzz;
pub mod http_server;
pub mod libraries;
pub mod outside;
pub mod process;
pub mod project;
pub mod robustness;
pub mod terminal;
