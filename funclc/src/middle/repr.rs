//! The ways in which a value is held.

use serde::Deserialize;
/// How a value is held. The collector sees only `Tagged` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Repr {
    /// The instruction has no result.
    None,
    Tagged,
    Word,
    Single,
    Double,
}
