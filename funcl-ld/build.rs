//! Links the program at a fixed address, below the spaces of the Lisp heap.

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/fixed-address.ld");
    println!("cargo::rustc-link-arg=-no-pie");
    println!("cargo::rustc-link-arg=-T{script}");
    println!("cargo::rerun-if-changed={script}");
}
