//! Links the programs at a fixed address, below the spaces of the Lisp heap, so that an image can be appended.

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../funcl-ld/fixed-address.ld");
    println!("cargo::rustc-link-arg=-no-pie");
    println!("cargo::rustc-link-arg=-T{script}");
    println!("cargo::rerun-if-changed={script}");
}
