#[path = "build/link_options.rs"]
mod link_options;
#[path = "build/without_backtraces.rs"]
mod without_backtraces;

fn main() {
    link_options::configure(&["funcl-rt-static"], &link_options::Compiler::default());
    without_backtraces::configure();
}
