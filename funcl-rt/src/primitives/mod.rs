//! The functions that Lisp calls and Rust implements. They trust the library to pass the right types, but not to
//! pass indices that fit, nor an array to stay the same: see [`Thread::elements`].

mod debugging;
mod floats;
mod foreign;
mod integers;
mod memory;
pub(crate) mod os;
mod scans;
mod symbols;
mod threads;
mod unicode;
mod vectors;

use crate::{Thread, Unwind, Value};

/// Its arguments are not rooted. It returns one value, or what [`Thread::values`] or [`Thread::tail_call`] does.
#[derive(Clone, Copy)]
pub struct Primitive {
    /// The name of its symbol in `FUNCL-INTERNALS`.
    pub name: &'static str,
    /// `None` if it takes any number of arguments.
    pub arity: Option<usize>,
    pub function: fn(&mut Thread, &[Value]) -> Result<Value, Unwind>,
}

/// Defines a module's `PRIMITIVES`. Each entry reads `"%NAME" fn name(thread, argument...) { body }`.
#[macro_export]
macro_rules! primitives {
    ($($(#[$doc:meta])* $lisp:literal fn $name:ident($thread:ident $(, $argument:ident)*) $body:block)*) => {
        $(
            $(#[$doc])*
            fn $name(
                $thread: &mut $crate::Thread,
                arguments: &[$crate::Value],
            ) -> Result<$crate::Value, $crate::Unwind> {
                let &[$($argument),*] = arguments else { unreachable!("the caller checks the arity") };
                $body
            }
        )*

        pub const PRIMITIVES: &[$crate::primitives::Primitive] = &[$($crate::primitives::Primitive {
            name: $lisp,
            arity: Some(<[&str]>::len(&[$(stringify!($argument)),*])),
            function: $name,
        }),*];
    };
}

/// The runtime's primitives, in the order that images refer to them by. A program appends its own.
pub fn all() -> Vec<Primitive> {
    let tables: &[&[Primitive]] = &[
        debugging::PRIMITIVES,
        floats::PRIMITIVES,
        foreign::PRIMITIVES,
        integers::PRIMITIVES,
        crate::load::PRIMITIVES,
        memory::PRIMITIVES,
        crate::gc::weak::PRIMITIVES,
        os::children::PRIMITIVES,
        os::environment::PRIMITIVES,
        os::files::PRIMITIVES,
        os::process::PRIMITIVES,
        os::replacing::PRIMITIVES,
        scans::PRIMITIVES,
        os::signals::PRIMITIVES,
        symbols::PRIMITIVES,
        threads::PRIMITIVES,
        os::undo::PRIMITIVES,
        unicode::PRIMITIVES,
        vectors::PRIMITIVES,
    ];
    tables.concat()
}
