//! The ways in which a value is held.

use serde::Deserialize;
/// How a value is held. The collector sees only `Tagged` ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Repr {
    /// The instruction has no result.
    None,
    #[default]
    Tagged,
    Word,
    Single,
    Double,
}

impl Repr {
    pub fn is_float(self) -> bool {
        matches!(self, Repr::Single | Repr::Double)
    }
}
