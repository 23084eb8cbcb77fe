//! Properties that must hold of random data. The Lisp is in `properties/`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use conformance::process::Run;
use conformance::project;
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;

use crate::Suite;
use crate::workspace::{Workspace, load_options};

pub fn register(suite: &mut Suite) {
    suite.add("properties::printing-then-reading", |here| {
        here.tool("funcl").args(load_options(&sources("printing"))).succeed()?.printed("20000").map(drop)
    });
    suite.add("properties::literals-in-objects", |here| {
        here.build(&sources("literals"))?.succeed()?.printed("3000")?;
        here.line("funcl --load objects.fco --load literals.fco").succeed()?.printed("3000").map(drop)
    });
    suite.add("properties::packages-across-images", packages);
    suite.add("properties::integers-agree-with-num-bigint", integers);
}

fn sources(name: &str) -> [PathBuf; 2] {
    ["objects", name].map(|name| project::data("properties").join(name).with_extension("lisp"))
}

/// Each image goes on with the steps, and saves the next.
fn packages(here: &Workspace) -> Result<()> {
    let mut lisp = here.tool("funcl");
    lisp.args(load_options(&sources("packages")));
    for generation in 0..5 {
        let image = format!("image-{generation}");
        lisp.args(["--eval", &format!("(progn (take-steps 3000) (funcl:save-image {image:?}))")]);
        lisp.succeed()?.printed("3000")?;
        lisp = here.command(image);
    }
    Ok(())
}

/// An integer whose words are often all zeros or all ones, since those carry and borrow the furthest.
fn random_integer(random: &mut fastrand::Rng) -> BigInt {
    let most = [400, 60, 60, 3, 3].get(random.usize(..30)).unwrap_or(&7);
    let halves = random.usize(..*most);
    let mut half =
        |_| [0, 1, u32::MAX, 1 << 31, 1 << 30, (1 << 30) - 1, random.u32(..), random.u32(..)][random.usize(..8)];
    let magnitude = BigUint::new((0..halves).map(&mut half).collect());
    BigInt::from_biguint(if random.bool() { Sign::Plus } else { Sign::Minus }, magnitude)
}

/// Forms on two integers and a small count, each with its value.
fn cases(a: &BigInt, b: &BigInt, count: u32) -> Vec<(String, BigInt)> {
    let (magnitude, bits) = (BigInt::from(a.magnitude().clone()), if a.sign() == Sign::Minus { !a } else { a.clone() });
    let mask = (BigInt::from(1) << count) - 1;
    let mut cases = vec![
        (format!("(+ {a} {b})"), a + b),
        (format!("(- {a} {b})"), a - b),
        (format!("(* {a} {b})"), a * b),
        (format!("(logand {a} {b})"), a & b),
        (format!("(logior {a} {b})"), a | b),
        (format!("(logxor {a} {b})"), a ^ b),
        (format!("(lognot {a})"), !a),
        (format!("(ash {a} {count})"), a << count),
        (format!("(ash {a} -{count})"), a >> count),
        (format!("(ldb (byte {count} 37) {a})"), a >> 37 & mask),
        (format!("(gcd {a} {b})"), a.gcd(b)),
        (format!("(max {a} {b})"), a.max(b).clone()),
        (format!("(if (< {a} {b}) 1 0)"), (a < b).into()),
        (format!("(if (<= {a} {b}) 1 0)"), (a <= b).into()),
        (format!("(if (= {a} {b}) 1 0)"), (a == b).into()),
        (format!("(if (= {a} {a}) 1 0)"), 1.into()),
        (format!("(- (+ {a} {b}) {a})"), b.clone()),
        (format!("(isqrt {magnitude})"), magnitude.sqrt()),
        (format!("(expt {a} {})", count % 5), a.pow(count % 5)),
        (format!("(integer-length {a})"), bits.bits().into()),
        (format!("(logcount {a})"), bits.magnitude().count_ones().into()),
        (format!("#{}r{}", count % 35 + 2, a.to_str_radix(count % 35 + 2)), a.clone()),
    ];
    if b.sign() != Sign::NoSign {
        cases.extend([
            (format!("(values (truncate {a} {b}))"), a / b),
            (format!("(rem {a} {b})"), a % b),
            (format!("(values (floor {a} {b}))"), a.div_floor(b)),
            (format!("(nth-value 1 (floor {a} {b}))"), a.mod_floor(b)),
            (format!("(mod {a} {b})"), a.mod_floor(b)),
            (format!("(values (ceiling {a} {b}))"), Integer::div_ceil(a, b)),
            (format!("(/ {} {b})", a * b), a.clone()),
        ]);
    }
    cases
}

fn integers(here: &Workspace) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut all = Vec::new();
    for _ in 0..2000 {
        all.extend(cases(&random_integer(&mut random), &random_integer(&mut random), random.u32(..200)));
    }
    let mut input = String::new();
    all.iter().try_for_each(|(form, _)| writeln!(input, "{form}"))?;
    let output = here.tool("funcl").run_on(&input)?.exited(0)?.stdout;
    ensure!(output.lines().count() == all.len(), "some forms printed no value");
    for ((form, expected), found) in all.iter().zip(output.lines()) {
        ensure!(found == expected.to_string(), "{form} is {found}; expected {expected}");
    }
    Ok(())
}
