//! Links the programs that hold the compiler as the runtimes are linked.

#[path = "../funcl-rt/build/link_options.rs"]
mod link_options;
#[path = "../funcl-rt/build/without_backtraces.rs"]
mod without_backtraces;

/// The larger crates that a program uses only through the compiler's primitives. The linker can compress them, so
/// neither `funcl-rt` nor `std` may depend on one: the code that unpacks could share an instance of a generic with it.
const COMPILER_CRATES: &str = "annotate_snippets anstyle anyhow crossbeam_deque crossbeam_epoch dynasmrt encoding_rs \
    funcl_ld funclc iced_x86 lzma_rust2 nix petgraph rayon rayon_core regalloc2 rustix rustyline serde_json strsim \
    tempfile unicode_names2 unicode_segmentation unicode_width walkdir yore";

/// What writes objects and images, and what runs the stages of the bootstrap.
const COMPILER_PATHS: &str = "bincode::enc bincode::features::serde::ser crc32fast faerie funcl_fco::write \
    funcl_rt::code::block::copy funcl_rt::symbols::initial gimli goblin hashbrown::raw::inner indexmap scroll \
    serde_core::ser std::process::Command std::sys::fs::copy std::sys::io::kernel_copy std::sys::process::env \
    std::sys::process::unix std::thread::functions::available_parallelism string_interner target_lexicon xxhash_rust \
    zlib_rs::deflate";

/// Of those, the ones whose tables have no names to go by.
const COMPILER_CONSTANTS: &str = "crc32fast faerie goblin scroll target_lexicon";

fn main() {
    let compiler =
        link_options::Compiler { crates: COMPILER_CRATES, paths: COMPILER_PATHS, constants: COMPILER_CONSTANTS };
    link_options::configure(&["funcl-static"], &compiler);
    // The profiles for development keep them.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        without_backtraces::configure("funcl", "omit_backtrace", false);
        without_backtraces::configure("funcl-static", "print_no_backtrace", false);
    }
}
