#[path = "build/link_options.rs"]
mod link_options;
#[path = "build/without_backtraces.rs"]
mod without_backtraces;

fn main() {
    link_options::configure(&["funcl-rt-static"], "");
    without_backtraces::configure();
}
