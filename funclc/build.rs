//! Links the programs that hold the compiler as the runtimes are linked.

#[path = "../funcl-rt/build/link_options.rs"]
mod link_options;

fn main() {
    link_options::configure(&["funcl-static"]);
}
