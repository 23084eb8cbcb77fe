//! The primitives of a program that holds the compiler.

mod builds;
mod character_names;
mod compiler;
mod diagnostics;
mod encodings;
mod images;
mod inspection;
mod line_editor;
mod profiler;
mod unicode;

use funcl_rt::primitives::Primitive;

/// The runtime's primitives, and then the compiler's.
#[inline]
pub fn all() -> Vec<Primitive> {
    [
        funcl_rt::primitives::ALL,
        builds::PRIMITIVES,
        character_names::PRIMITIVES,
        compiler::PRIMITIVES,
        diagnostics::PRIMITIVES,
        encodings::PRIMITIVES,
        funcl_rt::primitives::object_files::PRIMITIVES,
        images::PRIMITIVES,
        inspection::PRIMITIVES,
        line_editor::PRIMITIVES,
        profiler::PRIMITIVES,
        unicode::PRIMITIVES,
    ]
    .concat()
}
