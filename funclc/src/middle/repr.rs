//! The ways in which a value is held.

/// How a value is held. The collector sees only `Tagged` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    /// The instruction has no result.
    None,
    Tagged,
    Word,
    Single,
    Double,
}
