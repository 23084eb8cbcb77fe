//! Signed integers of any size. Linear operations write straight to their destination; dashu does the rest.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::{DivRem, Gcd};
use smallvec::SmallVec;

use super::words::{self, TwosComplement};

/// With a factor, a divisor or a quotient this short, the schoolbook methods here are quicker than dashu's.
const SCHOOLBOOK_WORDS: usize = 80;

/// The working space of a division.
type Scratch = SmallVec<[u64; 36]>;

/// Where results go.
pub trait Destination {
    type Integer;

    /// Makes the integer whose magnitude `fill` writes to every one of `length` words. High zeros are dropped.
    fn build(&mut self, negative: bool, length: usize, fill: impl FnMut(&mut [u64])) -> Self::Integer;

    #[inline]
    fn copy(&mut self, negative: bool, magnitude: &[u64]) -> Self::Integer {
        self.build(negative, magnitude.len(), |out| out.copy_from_slice(magnitude))
    }
}

/// A borrowed integer. The magnitude has no high zeros, and zero is not negative.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    pub negative: bool,
    pub magnitude: &'a [u64],
}

impl<'a> Signed<'a> {
    #[inline]
    pub fn negated(self) -> Self {
        Self { negative: !self.negative && !self.magnitude.is_empty(), ..self }
    }

    pub fn absolute(self) -> UBig {
        UBig::from_words(self.magnitude)
    }

    #[inline]
    pub fn bits(self) -> TwosComplement<'a> {
        TwosComplement::new(self.negative, self.magnitude)
    }

    /// Both integers, the one with more words first.
    #[inline]
    fn longer_first(self, other: Self) -> (Self, Self) {
        if self.magnitude.len() >= other.magnitude.len() { (self, other) } else { (other, self) }
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => words::compare(self.magnitude, other.magnitude),
            (true, true) => words::compare(other.magnitude, self.magnitude),
            (left, right) => right.cmp(&left),
        }
    }

    #[inline]
    pub fn plus<D: Destination>(self, other: Self, to: &mut D) -> D::Integer {
        if self.negative == other.negative {
            let (long, short) = self.longer_first(other);
            to.build(self.negative, long.magnitude.len() + 1, |out| words::add(out, long.magnitude, short.magnitude))
        } else {
            let self_is_larger = words::compare(self.magnitude, other.magnitude).is_ge();
            let (large, small) = if self_is_larger { (self, other) } else { (other, self) };
            to.build(large.negative, large.magnitude.len(), |out| {
                words::subtract(out, large.magnitude, small.magnitude)
            })
        }
    }

    pub fn times<D: Destination>(self, other: Self, to: &mut D) -> D::Integer {
        let negative = self.negative != other.negative;
        let (long, short) = self.longer_first(other);
        match short.magnitude.len() {
            0 => to.copy(false, &[]),
            length @ 1..=SCHOOLBOOK_WORDS => to.build(negative, long.magnitude.len() + length, |out| {
                words::multiply(out, long.magnitude, short.magnitude)
            }),
            _ if long.magnitude == short.magnitude => to.copy(negative, long.absolute().sqr().as_words()),
            _ => to.copy(negative, (long.absolute() * short.absolute()).as_words()),
        }
    }

    /// The quotient, rounded toward zero, and the remainder. The divisor is not zero.
    pub fn truncate<D: Destination>(self, divisor: Self, to: &mut D) -> (D::Integer, D::Integer) {
        let negative = self.negative != divisor.negative;
        if self.magnitude.len() < divisor.magnitude.len() {
            (to.copy(false, &[]), to.copy(self.negative, self.magnitude))
        } else if let &[word] = divisor.magnitude {
            let mut remainder = 0;
            let quotient = to.build(negative, self.magnitude.len(), |out| {
                remainder = words::divide_by_word(self.magnitude, word, |index, digit| out[index] = digit);
            });
            (quotient, to.copy(self.negative, &[remainder]))
        } else if divisor.magnitude.len().min(self.magnitude.len() - divisor.magnitude.len()) <= SCHOOLBOOK_WORDS {
            let (long, short) = (self.magnitude.len(), divisor.magnitude.len());
            let shift = divisor.magnitude[short - 1].leading_zeros() as usize;
            let mut scratch = Scratch::from_elem(0, long + short + 2);
            let (rest, scaled) = scratch.split_at_mut(long + 1);
            words::shift_left(rest, self.magnitude, shift);
            words::shift_left(scaled, divisor.magnitude, shift);
            let quotient = to.build(negative, long + 1 - short, |out| words::divide(out, rest, &scaled[..short]));
            (quotient, to.build(self.negative, short, |out| words::shift_right(out, &rest[..short], shift)))
        } else {
            let (quotient, remainder) = self.absolute().div_rem(divisor.absolute());
            (to.copy(negative, quotient.as_words()), to.copy(self.negative, remainder.as_words()))
        }
    }

    pub fn gcd<D: Destination>(self, other: Self, to: &mut D) -> D::Integer {
        let (long, short) = self.longer_first(other);
        match *short.magnitude {
            [] => to.copy(false, long.magnitude),
            [1] => to.copy(false, &[1]),
            [word] => {
                let remainder = words::divide_by_word(long.magnitude, word, |_, _| ());
                to.copy(false, &[words::gcd_of_words(word, remainder)])
            }
            _ => {
                // The denominators of a series often have a large power of two, which Euclid's steps take out slowly.
                let twos = [long, short].map(|it| words::trailing_zeros(it.magnitude));
                let odd = (long.absolute() >> twos[0]).gcd(short.absolute() >> twos[1]);
                to.copy(false, (odd << twos[0].min(twos[1])).as_words())
            }
        }
    }

    /// Multiplies by two to the `count`, rounding down.
    pub fn shift<D: Destination>(self, count: i64, to: &mut D) -> D::Integer {
        let Self { negative, magnitude } = self;
        let distance = count.unsigned_abs() as usize;
        if count >= 0 && !magnitude.is_empty() {
            let length = magnitude.len() + distance / 64 + 1;
            return to.build(negative, length, |out| words::shift_left(out, magnitude, distance));
        }
        let kept = magnitude.len().saturating_sub(distance / 64);
        if kept == 0 {
            return to.copy(negative, &[negative.into()]);
        }
        to.build(negative, kept + 1, |out| {
            words::shift_right(&mut out[..kept], magnitude, distance);
            out[kept] = 0;
            if negative && words::trailing_zeros(magnitude) < distance {
                words::increment(out);
            }
        })
    }

    /// Combines the bits of two's complement by a commutative `operation`.
    #[inline]
    pub fn bitwise<D: Destination>(self, other: Self, operation: impl Fn(u64, u64) -> u64, to: &mut D) -> D::Integer {
        let (long, short) = self.longer_first(other);
        let (left, right) = (long.bits(), short.bits());
        // A mask, for one, decides all the bits above its own.
        let short_decides = operation(0, right.sign_word) == operation(u64::MAX, right.sign_word);
        let length = if short_decides { short.magnitude.len() } else { long.magnitude.len() } + 1;
        let negative = operation(left.sign_word, right.sign_word) != 0;
        to.build(negative, length, |out| words::bitwise(out, &left, &right, &operation))
    }

    /// The number of bits in two's complement, without the sign.
    pub fn length(self) -> usize {
        let length = words::bit_length(self.magnitude);
        length - usize::from(self.negative && words::trailing_zeros(self.magnitude) + 1 == length)
    }

    /// The number of bits in two's complement that differ from the sign.
    pub fn count(self) -> usize {
        let ones: usize = self.magnitude.iter().map(|word| word.count_ones() as usize).sum();
        if self.negative { ones - 1 + words::trailing_zeros(self.magnitude) } else { ones }
    }
}
