//! The linker and the image writer. An executable is a runtime with a ready heap appended to it.

mod debug;
mod elf;
mod image;
mod installation;
mod library_names;
mod link;
mod options;
mod order;
mod output;
mod pool;
mod shake;
mod staleness;

pub use image::{image_instances, save_image, save_library};
pub use installation::library_path;
pub use library_names::LibraryNames;
pub use link::{Input, link};
pub use options::{Keep, LinkOptions, SymbolName};
pub use output::write_output;
pub use pool::{StaticSymbol, static_symbols};
