//! Ranges of integers, and what arithmetic makes of them.

/// The integers from `low` to `high`. A bound of `±Range::INFINITY` is no bound; all others are far smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const INFINITY: i128 = 1 << 120;
    /// Bounds beyond this are rounded outwards.
    pub const LARGEST_BOUND: i128 = 1 << 100;

    pub const EMPTY: Range = Range { low: Range::INFINITY, high: -Range::INFINITY };
    pub const ALL: Range = Range { low: -Range::INFINITY, high: Range::INFINITY };
    pub const NATURAL: Range = Range { low: 0, high: Range::INFINITY };
    pub const FIXNUM: Range = Range::signed(63);
    pub const INDEX: Range = Range::unsigned(56);
    pub const SIGNED_WORD: Range = Range::signed(64);
    pub const UNSIGNED_WORD: Range = Range::unsigned(64);

    /// The least range that holds the integers from `low` to `high`.
    pub fn new(low: i128, high: i128) -> Range {
        if low > high {
            return Range::EMPTY;
        }
        let largest = Range::LARGEST_BOUND;
        Range {
            low: if low < -largest { -Range::INFINITY } else { low.min(largest) },
            high: if high > largest { Range::INFINITY } else { high.max(-largest) },
        }
    }

    pub fn only(number: i128) -> Range {
        Range::new(number, number)
    }

    pub const fn unsigned(bits: u32) -> Range {
        Range { low: 0, high: (1 << bits) - 1 }
    }

    pub const fn signed(bits: u32) -> Range {
        Range { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, number: i128) -> bool {
        (self.low..=self.high).contains(&number)
    }

    pub fn is_within(self, other: Range) -> bool {
        self.is_empty() || other.low <= self.low && self.high <= other.high
    }

    /// Whether 64 bits, signed or unsigned, hold all of it.
    pub fn fits_word(self) -> bool {
        self.is_within(Range::SIGNED_WORD) || self.is_within(Range::UNSIGNED_WORD)
    }

    pub fn meet(self, other: Range) -> Range {
        Range::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn join(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn without(self, other: Range) -> Range {
        if self.is_within(other) {
            Range::EMPTY
        } else if other.contains(self.low) {
            Range::new(other.high + 1, self.high)
        } else if other.contains(self.high) {
            Range::new(self.low, other.low - 1)
        } else {
            self
        }
    }

    pub fn negated(self) -> Range {
        Range::new(-self.high, -self.low)
    }

    pub fn plus(self, other: Range) -> Range {
        Range::new(self.low + other.low, self.high + other.high)
    }

    /// The least range that holds `operation` of the corners.
    fn corners(self, other: Range, operation: impl Fn(i128, i128) -> i128) -> Range {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
            .map(|(left, right)| operation(left, right).clamp(-Range::INFINITY, Range::INFINITY));
        Range::new(corners.into_iter().fold(i128::MAX, i128::min), corners.into_iter().fold(i128::MIN, i128::max))
    }

    pub fn times(self, other: Range) -> Range {
        self.corners(other, i128::saturating_mul)
    }

    pub fn shifted(self, count: Range) -> Range {
        self.corners(count, |number, count| match count {
            _ if number.abs() == Range::INFINITY => number,
            0.. => number.saturating_mul(1 << count.min(120)),
            _ => number >> (-count).min(127),
        })
    }

    /// The quotients, rounded towards zero or, with `floor`, down.
    pub fn quotient(self, divisor: Range, floor: bool) -> Range {
        let by = |divisor: Range| {
            if divisor.is_empty() {
                return Range::EMPTY;
            }
            self.corners(divisor, |number, divisor| match number / divisor {
                _ if number.abs() == Range::INFINITY => number * divisor.signum(),
                quotient if floor && number % divisor != 0 && (number < 0) != (divisor < 0) => quotient - 1,
                quotient => quotient,
            })
        };
        by(divisor.meet(Range::new(1, Range::INFINITY))).join(by(divisor.meet(Range::new(-Range::INFINITY, -1))))
    }

    /// The remainders, which with `floor` have the divisor's sign and otherwise the dividend's.
    pub fn remainder(self, divisor: Range, floor: bool) -> Range {
        if let (Some(number), Some(quotient)) = (self.single(), self.quotient(divisor, floor).single())
            && let Some(divisor) = divisor.single()
        {
            return Range::only(number - quotient * divisor);
        }
        if floor && !(self.low >= 0 && divisor.low >= 0) {
            return Range::new((divisor.low + 1).min(0), (divisor.high - 1).max(0));
        }
        let bound = (divisor.high.max(-divisor.low) - 1).max(0);
        Range::new(self.low.clamp(-bound, 0), self.high.clamp(0, bound))
    }

    /// The least range of the form `[-2^n, 2^n)` or `[0, 2^n)` that holds both.
    fn bit_hull(self, other: Range) -> Range {
        let both = self.join(other);
        let limit = (both.high.max(!both.low).max(0) as u128 + 1).next_power_of_two() as i128;
        Range::new(if both.low < 0 { -limit } else { 0 }, limit - 1)
    }

    /// The results of `logior` or `logxor`, which `operation` computes.
    pub fn bitwise(self, other: Range, operation: impl Fn(i128, i128) -> i128) -> Range {
        match (self.single(), other.single()) {
            (Some(left), Some(right)) => Range::only(operation(left, right)),
            _ => self.bit_hull(other),
        }
    }

    pub fn masked(self, other: Range) -> Range {
        let below = |range: Range| if range.low >= 0 { Range::new(0, range.high) } else { Range::ALL };
        self.bitwise(other, |left, right| left & right).meet(below(self)).meet(below(other))
    }
}
