//! The runtime of the programs that cannot reach the compiler.

#![no_main]

funcl_rt::runtime_main!(funcl_rt::primitives::ALL);
