//! Links the programs that hold the compiler as the runtimes are linked.

#[path = "../funcl-rt/build/link_options.rs"]
mod link_options;

/// The larger crates that a program uses only through the compiler's primitives. The linker can compress them, so
/// neither `funcl-rt` nor `std` may depend on one: the code that unpacks could share an instance of a generic with it.
const COMPILER_CRATES: &str = "annotate_snippets anstyle anyhow crossbeam_deque crossbeam_epoch dynasmrt encoding_rs \
    funcl_ld funclc iced_x86 nix petgraph rayon rayon_core regalloc2 rustix rustyline serde_json strsim tempfile \
    unicode_names2 unicode_segmentation unicode_width walkdir yore";

fn main() {
    link_options::configure(&["funcl-static"], COMPILER_CRATES);
}
