//! The runtime of the static programs that can reach the compiler.

#![no_main]

funcl_rt::runtime_main!(funclc::all_primitives());
