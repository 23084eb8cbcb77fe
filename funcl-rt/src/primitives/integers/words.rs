//! Arithmetic on magnitudes: slices of words, low first. Each kernel writes every word of `out`.

use std::cmp::Ordering;

use crate::target::instructions::{add_with_carry, divide_pair, start_product, subtract_with_borrow};

/// The carry stays in the processor's flag for so many words.
const UNROLL: usize = 8;

/// `words` without its high zeros.
#[inline]
pub fn trim(words: &[u64]) -> &[u64] {
    &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
}

/// Compares magnitudes that have no high zeros.
#[inline]
pub fn compare(left: &[u64], right: &[u64]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

/// Runs an addition or a subtraction along `long`, which is as long as `out`. Returns the last carry.
#[inline(always)]
fn ripple(out: &mut [u64], long: &[u64], short: &[u64], step: impl Fn(u8, u64, u64, &mut u64) -> u8) -> u8 {
    let (out, out_high) = out.split_at_mut(short.len());
    let (long, long_high) = long.split_at(short.len());
    let (out_blocks, out_rest) = out.as_chunks_mut::<UNROLL>();
    let (long_blocks, long_rest) = long.as_chunks::<UNROLL>();
    let (short_blocks, short_rest) = short.as_chunks::<UNROLL>();
    let mut carry = 0;
    for ((out, long), short) in out_blocks.iter_mut().zip(long_blocks).zip(short_blocks) {
        for index in 0..UNROLL {
            carry = step(carry, long[index], short[index], &mut out[index]);
        }
    }
    for ((out, &long), &short) in out_rest.iter_mut().zip(long_rest).zip(short_rest) {
        carry = step(carry, long, short, out);
    }
    let mut done = 0;
    while done < long_high.len() && (carry != 0 || long_high.len() <= UNROLL) {
        carry = step(carry, long_high[done], 0, &mut out_high[done]);
        done += 1;
    }
    if done < long_high.len() {
        out_high[done..].copy_from_slice(&long_high[done..]);
    }
    carry
}

/// `out` has one word more than `long`.
pub fn add(out: &mut [u64], long: &[u64], short: &[u64]) {
    out[long.len()] = ripple(&mut out[..long.len()], long, short, add_with_carry).into();
}

/// `out` is as long as `large`.
pub fn subtract(out: &mut [u64], large: &[u64], small: &[u64]) {
    ripple(out, large, small, subtract_with_borrow);
}

/// Adds one, modulo the size of `words`.
pub fn increment(words: &mut [u64]) {
    for word in words {
        *word = word.wrapping_add(1);
        if *word != 0 {
            break;
        }
    }
}

/// The schoolbook product. `out` is as long as both factors together, and `short` is not empty.
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    let mut carry = 0;
    for (out, &word) in out.iter_mut().zip(long) {
        (*out, carry) = word.carrying_mul(short[0], carry);
    }
    out[long.len()] = carry;
    for (row, &factor) in short.iter().enumerate().skip(1) {
        let (done, mut carry) = start_product::<false>(&mut out[row..], long, factor);
        for (out, &word) in out[row + done..].iter_mut().zip(&long[done..]) {
            (*out, carry) = word.carrying_mul_add(factor, *out, carry);
        }
        out[row + long.len()] = carry;
    }
}

/// The bits that a left shift by `shift`, below 64, pushes out of `word`.
#[inline]
fn shifted_out(word: u64, shift: u32) -> u64 {
    word >> 1 >> (63 - shift)
}

/// Divides by one word, and returns the remainder. `emit` gets the index and the value of each word of the quotient.
/// A long dividend is worth Möller and Granlund's reciprocal method.
#[inline]
pub fn divide_by_word(dividend: &[u64], divisor: u64, mut emit: impl FnMut(usize, u64)) -> u64 {
    if dividend.len() <= 4 {
        return dividend.iter().enumerate().rfold(0, |high, (index, &low)| {
            let (quotient, remainder) = divide_pair(high, low, divisor);
            emit(index, quotient);
            remainder
        });
    }
    let shift = divisor.leading_zeros();
    let divisor = divisor << shift;
    let reciprocal = divide_pair(!divisor, u64::MAX, divisor).0;
    // The remainder is scaled like the divisor, which leaves its low bits free for the next word's high ones.
    let mut remainder = 0;
    for (index, &word) in dividend.iter().enumerate().rev() {
        let (high, low) = (remainder | shifted_out(word, shift), word << shift);
        let estimate = u128::from(reciprocal) * u128::from(high) + (u128::from(high) << 64 | u128::from(low));
        let mut quotient = ((estimate >> 64) as u64).wrapping_add(1);
        remainder = low.wrapping_sub(quotient.wrapping_mul(divisor));
        let too_large = remainder > estimate as u64;
        quotient = quotient.wrapping_sub(too_large.into());
        remainder = std::hint::select_unpredictable(too_large, remainder.wrapping_add(divisor), remainder);
        if remainder >= divisor {
            std::hint::cold_path();
            quotient += 1;
            remainder -= divisor;
        }
        emit(index, quotient);
    }
    remainder >> shift
}

/// Long division, as in Knuth's algorithm D. The divisor has its top bit set and at least two words, and exceeds as
/// many high words of `rest`, which becomes the remainder. `quotient` is as much shorter than `rest`.
pub fn divide(quotient: &mut [u64], rest: &mut [u64], divisor: &[u64]) {
    let length = divisor.len();
    for (index, digit) in quotient.iter_mut().enumerate().rev() {
        let window = &mut rest[index..=index + length];
        // This is at most two too large, and after a look at the next words seldom is so at all.
        let top = divisor[length - 1];
        *digit = u64::MAX;
        if window[length] < top {
            let (estimate, left) = divide_pair(window[length], window[length - 1], top);
            let (low, high) = estimate.carrying_mul(divisor[length - 2], 0);
            *digit = estimate - u64::from((high, low) > (left, window[length - 2]));
        }
        let (done, mut borrow) = start_product::<true>(window, divisor, *digit);
        for (word, &factor) in window[done..].iter_mut().zip(&divisor[done..]) {
            let (low, high) = factor.carrying_mul(*digit, borrow);
            let is_short;
            (*word, is_short) = word.overflowing_sub(low);
            borrow = high + u64::from(is_short);
        }
        let mut high = window[length].wrapping_sub(borrow);
        while high != 0 {
            let add = |carry, (word, &part): (&mut u64, &u64)| add_with_carry(carry, *word, part, word);
            high = high.wrapping_add(window.iter_mut().zip(divisor).fold(0, add).into());
            *digit -= 1;
        }
    }
}

/// Up to this length, dividing by a power of ten over and over is the quickest way to the digits.
pub const SHORT_DECIMAL_WORDS: usize = 12;

/// Writes the sign and the digits of a short magnitude at the end of `text`, and returns them.
pub fn decimal<'a>(negative: bool, magnitude: &[u64], text: &'a mut [u8; 21 * SHORT_DECIMAL_WORDS]) -> &'a [u8] {
    const GROUP: u32 = 18;
    let (mut rest, mut length) = ([0; SHORT_DECIMAL_WORDS], magnitude.len());
    rest[..length].copy_from_slice(magnitude);
    let mut start = text.len();
    while length > 0 {
        let mut group = 0;
        for word in rest[..length].iter_mut().rev() {
            (*word, group) = divide_pair(group, *word, 10u64.pow(GROUP));
        }
        length = trim(&rest[..length]).len();
        start -= GROUP as usize;
        for pair in text[start..][..GROUP as usize].as_chunks_mut::<2>().0.iter_mut().rev() {
            let digits = (group % 100) as u8;
            (*pair, group) = ([b'0' + digits / 10, b'0' + digits % 10], group / 100);
        }
    }
    match text[start..].iter().position(|&digit| digit != b'0') {
        None => b"0",
        Some(zeros) => {
            text[start + zeros - 1] = b'-';
            &text[start + zeros - usize::from(negative)..]
        }
    }
}

/// The binary algorithm.
pub fn gcd_of_words(mut left: u64, mut right: u64) -> u64 {
    if left == 0 || right == 0 {
        return left | right;
    }
    let twos = (left | right).trailing_zeros();
    left >>= left.trailing_zeros();
    while right != 0 {
        right >>= right.trailing_zeros();
        (left, right) = (left.min(right), left.abs_diff(right));
    }
    left << twos
}

/// `out` has `count / 64 + 1` words more than `words`, which is not empty.
pub fn shift_left(out: &mut [u64], words: &[u64], count: usize) {
    let shift = (count % 64) as u32;
    let (zeros, out) = out.split_at_mut(count / 64);
    zeros.fill(0);
    out[0] = words[0] << shift;
    for ((out, &low), &high) in out[1..].iter_mut().zip(words).zip(&words[1..]) {
        *out = high << shift | shifted_out(low, shift);
    }
    out[words.len()] = shifted_out(words[words.len() - 1], shift);
}

/// `out` has `count / 64` words fewer than `words`, and is not empty.
pub fn shift_right(out: &mut [u64], words: &[u64], count: usize) {
    let (words, shift) = (&words[count / 64..], count % 64);
    for ((out, &low), &high) in out.iter_mut().zip(words).zip(&words[1..]) {
        *out = low >> shift | high << 1 << (63 - shift);
    }
    out[words.len() - 1] = words[words.len() - 1] >> shift;
}

/// The number of low zero bits of a magnitude that is not zero.
pub fn trailing_zeros(words: &[u64]) -> usize {
    let lowest = words.iter().position(|&word| word != 0).expect("the magnitude is not zero");
    64 * lowest + words[lowest].trailing_zeros() as usize
}

/// The number of bits of a magnitude that has no high zeros.
pub fn bit_length(words: &[u64]) -> usize {
    words.last().map_or(0, |top| 64 * words.len() - top.leading_zeros() as usize)
}

/// A sign and a magnitude, read as endless words of two's complement.
pub struct TwosComplement<'a> {
    magnitude: &'a [u64],
    /// Every word above the magnitude.
    pub sign_word: u64,
    /// Negation carries into the words up to this one. It is `None` for a number that is not negative.
    last_carry: Option<usize>,
}

impl<'a> TwosComplement<'a> {
    #[inline]
    pub fn new(negative: bool, magnitude: &'a [u64]) -> Self {
        let last_carry = negative.then(|| trailing_zeros(magnitude) / 64);
        Self { magnitude, sign_word: if negative { u64::MAX } else { 0 }, last_carry }
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        let carry = self.last_carry.is_some_and(|last| index <= last);
        (self.magnitude.get(index).unwrap_or(&0) ^ self.sign_word).wrapping_add(carry.into())
    }

    /// The `size` bits, fewer than 64, from `position` up.
    pub fn field(&self, position: usize, size: usize) -> u64 {
        let pair = u128::from(self.word(position / 64 + 1)) << 64 | u128::from(self.word(position / 64));
        (pair >> (position % 64)) as u64 & ((1 << size) - 1)
    }
}

/// Writes the magnitude of a bitwise operation's result, which must fit.
#[inline]
pub fn bitwise(out: &mut [u64], left: &TwosComplement, right: &TwosComplement, operation: impl Fn(u64, u64) -> u64) {
    let sign_word = operation(left.sign_word, right.sign_word);
    let word = |index| operation(left.word(index), right.word(index)) ^ sign_word;
    // Between the carries of negation and the end of the shorter, each word depends on just the two that are there.
    let end = out.len().min(left.magnitude.len()).min(right.magnitude.len());
    let start = left.last_carry.max(right.last_carry).map_or(0, |last| last + 1).min(end);
    for index in (0..start).chain(end..out.len()) {
        out[index] = word(index);
    }
    for ((out, x), y) in out[start..end].iter_mut().zip(&left.magnitude[start..]).zip(&right.magnitude[start..]) {
        *out = operation(x ^ left.sign_word, y ^ right.sign_word) ^ sign_word;
    }
    if sign_word != 0 {
        increment(out);
    }
}
