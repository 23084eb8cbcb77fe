//! Links the programs at a fixed address, below the spaces of the heap, so that an image can be appended to them.

fn main() {
    println!("cargo::rustc-link-arg=-no-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
