#[path = "build/link_options.rs"]
mod link_options;
#[path = "build/without_backtraces.rs"]
mod without_backtraces;

fn main() {
    link_options::configure(&["funcl-rt-static"], &link_options::Compiler::default());
    without_backtraces::configure("funcl-rt", "print_no_backtrace", true);
    without_backtraces::configure("funcl-rt-static", "print_no_backtrace", false);
}
