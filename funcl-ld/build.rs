#[path = "../funcl-rt/build/link_options.rs"]
mod link_options;

fn main() {
    link_options::configure(&[], &link_options::Compiler::default());
}
