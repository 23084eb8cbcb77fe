//! The linker and the image writer. An executable is a runtime with a ready heap appended to it.

mod address_map;
mod debug;
mod diagnostics;
mod elf;
mod image;
mod installation;
mod library_names;
mod link;
mod options;
mod order;
mod output;
mod pack;
mod pool;
mod save;
mod shake;
mod staleness;
mod target;

pub use debug::activation_name;
pub use diagnostics::Diagnostics;
pub use image::image_instances;
pub use installation::{library_path, library_sources, user_cache};
pub use library_names::LibraryNames;
pub use link::{Executable, Input, link, linking_programs};
pub use options::{Keep, LinkOptions, SymbolName};
pub use output::{write_executable, write_output};
pub use pool::{StaticSymbol, static_symbols};
pub use save::{save_image, save_library};
pub use target::open_frame_bytes;
