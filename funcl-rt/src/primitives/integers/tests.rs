//! Checks the kernels against dashu, on operands chosen to carry, borrow and cancel.

use dashu_int::ops::{BitTest, DivRem, Gcd, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

use super::signed::{Destination, Signed};
use super::words;
use crate::testing::with_thread;
use crate::{Thread, Value};

struct Dashu;

impl Destination for Dashu {
    type Integer = IBig;

    fn build(&mut self, negative: bool, length: usize, mut fill: impl FnMut(&mut [u64])) -> IBig {
        // The nursery is not cleared, so a kernel that skips a word must fail here.
        let mut words = vec![0xDEAD_BEEF_DEAD_BEEF; length];
        fill(&mut words);
        IBig::from_parts(if negative { Sign::Negative } else { Sign::Positive }, UBig::from_words(&words))
    }
}

fn signed(integer: &IBig) -> Signed<'_> {
    let (sign, magnitude) = integer.as_sign_words();
    Signed { negative: sign == Sign::Negative, magnitude }
}

fn samples() -> Vec<IBig> {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut random = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state
    };
    let mut magnitudes: Vec<UBig> = (0..64).map(|bits| UBig::from(random() >> bits)).collect();
    for bits in [0, 1, 62, 63, 64, 65, 127, 128, 192, 512, 576, 1100] {
        let power = UBig::ONE << bits;
        magnitudes.extend([&power - UBig::ONE, &power + UBig::ONE, power]);
    }
    for length in (2..=18).chain([24, 33, 80, 81, 170]) {
        let dense: Vec<u64> = (0..length).map(|_| random()).collect();
        let sparse: Vec<u64> = (0..length).map(|_| [0, u64::MAX, 1 << 63, random()][random() as usize % 4]).collect();
        magnitudes.extend([UBig::from_words(&dense), UBig::from_words(&sparse)]);
    }
    magnitudes.into_iter().map(IBig::from).flat_map(|integer| [-&integer, integer]).collect()
}

fn for_each_pair(check: impl Fn(&IBig, &IBig)) {
    let samples = samples();
    samples.iter().for_each(|left| samples.iter().for_each(|right| check(left, right)));
}

#[test]
fn sums_differences_and_order() {
    for_each_pair(|a, b| {
        assert_eq!(signed(a).plus(signed(b), &mut Dashu), a + b, "{a} + {b}");
        assert_eq!(signed(a).plus(signed(b).negated(), &mut Dashu), a - b, "{a} - {b}");
        assert_eq!(signed(a).compare(signed(b)), a.cmp(b), "{a} against {b}");
    });
}

#[test]
fn products_quotients_and_divisors() {
    for_each_pair(|a, b| {
        let product = a * b;
        assert_eq!(signed(a).times(signed(b), &mut Dashu), product, "{a} * {b}");
        if b.is_zero() {
            assert_eq!(signed(a).gcd(signed(b), &mut Dashu), a.unsigned_abs().into());
        } else {
            assert_eq!(signed(a).truncate(signed(b), &mut Dashu), a.div_rem(b), "{a} / {b}");
            assert_eq!(signed(&product).truncate(signed(b), &mut Dashu), (a.clone(), IBig::ZERO));
            assert_eq!(signed(a).gcd(signed(b), &mut Dashu), a.gcd(b).into(), "gcd of {a} and {b}");
        }
    });
}

#[test]
fn bitwise_operations() {
    for_each_pair(|a, b| {
        assert_eq!(signed(a).bitwise(signed(b), |x, y| x & y, &mut Dashu), a & b, "{a} & {b}");
        assert_eq!(signed(a).bitwise(signed(b), |x, y| x | y, &mut Dashu), a | b, "{a} | {b}");
        assert_eq!(signed(a).bitwise(signed(b), |x, y| x ^ y, &mut Dashu), a ^ b, "{a} ^ {b}");
    });
}

#[test]
fn shifts_and_fields() {
    for a in &samples() {
        for count in (0..200).chain([511, 512, 513, 5000]) {
            let power = IBig::ONE << count;
            let below = dashu_int::ops::DivEuclid::div_euclid(a, &power);
            assert_eq!(signed(a).shift(count as i64, &mut Dashu), a * &power, "{a} << {count}");
            assert_eq!(signed(a).shift(-(count as i64), &mut Dashu), below, "{a} >> {count}");
            for size in [0, 1, 33, 62] {
                let field = &below & ((IBig::ONE << size) - IBig::ONE);
                assert_eq!(IBig::from(signed(a).bits().field(count, size)), field, "{size} bits at {count} of {a}");
            }
        }
    }
}

#[test]
fn lengths_and_counts() {
    for a in &samples() {
        let differing = if *a < IBig::ZERO { !a } else { a.clone() }.unsigned_abs();
        assert_eq!(signed(a).length(), differing.bit_len(), "{a}");
        assert_eq!(signed(a).count(), differing.count_ones(), "{a}");
    }
}

#[test]
fn results_in_the_heap_are_canonical() {
    let samples: Vec<IBig> = samples().into_iter().skip(2 * 60).collect();
    with_thread(|thread| {
        let lisp = |thread: &mut Thread, integer: &IBig| {
            thread.integer_from_words(signed(integer).negative, signed(integer).magnitude)
        };
        for (a, b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
            let arguments = [lisp(thread, a), lisp(thread, b)];
            let operations = [super::add, super::subtract, super::multiply, super::and, super::exclusive_or];
            let results = operations.map(|operation| operation(thread, &arguments).unwrap());
            for (result, expected) in results.into_iter().zip([a + b, a - b, a * b, a & b, a ^ b]) {
                assert!(result.eql(lisp(thread, &expected)), "{expected} from {a} and {b}");
            }
            if !b.is_zero() {
                super::truncate(thread, &arguments).unwrap();
                assert!(thread.nth_value(0).eql(lisp(thread, &(a / b))), "{a} / {b}");
                assert!(thread.nth_value(1).eql(lisp(thread, &(a % b))), "{a} % {b}");
            }
        }
    });
}

#[test]
fn digits_go_both_ways() {
    with_thread(|thread| {
        let [text, expected] = [" ff0000000000000000 ", "-FF0000000000000000"];
        let arguments = [thread.string(text), Value::fixnum(1), Value::fixnum(19), Value::fixnum(16)];
        assert_eq!(super::parse_digits(thread, &arguments).unwrap().as_i128(), Some(255 << 64));
        let arguments = [thread.integer(-255 << 64), Value::fixnum(16)];
        assert_eq!(super::to_string(thread, &arguments).unwrap().to_vector().text(), expected);
    });
}

#[test]
fn short_decimals() {
    let powers = (0..232).map(|power| IBig::from(10).pow(power));
    for integer in samples().into_iter().chain(powers) {
        let Signed { negative, magnitude } = signed(&integer);
        if magnitude.len() <= words::SHORT_DECIMAL_WORDS {
            assert_eq!(words::decimal(negative, magnitude, &mut [0; _]), integer.to_string().as_bytes());
        }
    }
}
