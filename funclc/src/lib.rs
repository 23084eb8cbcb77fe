//! The compiler, and what the `funclc` and `funcl` programs share.
//!
//! A form passes through [`front`], [`middle`] and [`target`]. [`backend`] runs the last two.

mod backend;
mod bootstrap;
pub mod command;
mod front;
mod middle;
mod own_program;
mod primitives;
mod target;

pub use bootstrap::all_primitives;
