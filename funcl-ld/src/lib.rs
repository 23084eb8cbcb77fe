//! The linker.

pub mod elf;
