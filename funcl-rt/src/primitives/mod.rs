//! The functions that Lisp calls and Rust implements. They trust the library to pass the right types, but not to
//! pass indices that fit, nor an array to stay the same: see [`crate::Thread::elements`].

mod debugging;
mod floats;
mod foreign;
mod integers;
mod linked;
mod memory;
pub mod object_files;
pub(crate) mod os;
mod scans;
mod symbols;
mod threads;
mod vectors;

pub use crate::thread::Primitive;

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
pub static ALL: &[Primitive] = constcat::concat_slices!([Primitive]:
    debugging::PRIMITIVES,
    floats::PRIMITIVES,
    foreign::PRIMITIVES,
    integers::PRIMITIVES,
    linked::PRIMITIVES,
    memory::PRIMITIVES,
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
    vectors::PRIMITIVES,
);
