//! The effects of operations.

/// What may be done with an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It depends only on its arguments.
    Pure,
    /// It may be dropped if its result is not used.
    Reads,
    /// It may signal, but need not be repeated.
    Checks,
    Writes,
}
