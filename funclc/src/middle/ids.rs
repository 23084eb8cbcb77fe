//! The numbers by which a unit names its parts.

use cranelift_entity::entity_impl;
use serde::Deserialize;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
        #[serde(transparent)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A lexical variable. Each is bound in one place.
    VariableId = "x",
    FunctionId = "f",
    /// An object that the code refers to. Objects that are `eq` have one id.
    LiteralId = "k",
    /// A `block` or a `tagbody`.
    ExitId = "e",
    /// A variable as the user knows it. A parameter and the variable that is bound from it have one.
    NameId = "n",
}
