//! A set of small numbers, one bit each.

use std::ops::Range;

pub struct Bitmap(Vec<u64>);

/// The numbers of the set bits of a word, lowest first.
#[inline]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// A bitmap as seen by another thread than the one that is adding to it.
#[derive(Clone, Copy)]
pub struct Glimpse(*const u64);

impl Glimpse {
    /// It may miss a number that has just been added.
    ///
    /// # Safety
    /// The bitmap must still be there, at the same size, and the number must be within its bound.
    #[inline]
    pub unsafe fn contains(self, index: usize) -> bool {
        // SAFETY: The caller promises that. The processor reads and writes an aligned word in one step.
        unsafe { self.0.add(index / 64).read_volatile() >> (index % 64) & 1 == 1 }
    }
}

impl Bitmap {
    pub fn glimpse(&self) -> Glimpse {
        Glimpse(self.0.as_ptr())
    }

    /// Adds the numbers of a set that has the same bound.
    pub fn merge(&mut self, other: &Bitmap) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    /// An empty set for the numbers up to and including `bound`.
    pub fn new(bound: usize) -> Bitmap {
        Bitmap(vec![0; bound / 64 + 1])
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn grow(&mut self, bound: usize) {
        self.0.resize(self.0.len().max(bound / 64 + 1), 0);
    }

    /// Lets it grow to that bound without moving.
    pub fn reserve(&mut self, bound: usize) {
        self.0.reserve((bound / 64 + 1).saturating_sub(self.0.len()));
    }

    /// Removes the numbers from `bound` up.
    pub fn truncate(&mut self, bound: usize) {
        self.0.resize(bound / 64 + 1, 0);
        self.0[bound / 64] &= (1 << (bound % 64)) - 1;
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    pub fn remove(&mut self, index: usize) {
        self.0[index / 64] &= !(1 << (index % 64));
    }

    /// Sets a bit, and returns whether it was clear.
    #[inline]
    pub fn insert(&mut self, index: usize) -> bool {
        let was_clear = !self.contains(index);
        self.set(index);
        was_clear
    }

    /// Sets the bits of a range that is not empty.
    #[inline]
    pub fn set_range(&mut self, range: Range<usize>) {
        let (first, last) = (range.start / 64, (range.end - 1) / 64);
        let (from_start, to_end) = (u64::MAX << (range.start % 64), u64::MAX >> (63 - (range.end - 1) % 64));
        if first == last {
            self.0[first] |= from_start & to_end;
        } else {
            self.0[first] |= from_start;
            self.0[first + 1..last].fill(u64::MAX);
            self.0[last] |= to_end;
        }
    }

    /// The same for a count from 1 to 63.
    #[inline(always)]
    pub fn set_short_range(&mut self, start: usize, count: usize) {
        let (bits, shift) = ((1 << count) - 1, start % 64);
        self.0[start / 64] |= bits << shift;
        if shift + count > 64 {
            self.0[start / 64 + 1] |= bits >> (64 - shift);
        }
    }

    /// The first number from `start` on that is in the set, or that is not, as `member` says.
    #[inline]
    pub fn next(&self, start: usize, member: bool) -> Option<usize> {
        self.next_below(start, member, 64 * self.0.len())
    }

    /// The same among the numbers below `end`.
    #[inline]
    pub fn next_below(&self, start: usize, member: bool, end: usize) -> Option<usize> {
        let words = &self.0[..end.div_ceil(64)];
        let flip = if member { 0 } else { u64::MAX };
        let mut index = start / 64;
        let mut word = (words.get(index)? ^ flip) & u64::MAX << (start % 64);
        while word == 0 {
            index += 1;
            word = words.get(index)? ^ flip;
        }
        Some(64 * index + word.trailing_zeros() as usize).filter(|&number| number < end)
    }

    pub fn last_set_up_to(&self, end: usize) -> Option<usize> {
        let mut index = end / 64;
        let mut word = self.0[index] & u64::MAX >> (63 - end % 64);
        while word == 0 {
            index = index.checked_sub(1)?;
            word = self.0[index];
        }
        Some(64 * index + word.ilog2() as usize)
    }

    pub fn ones(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| ones(word).map(move |bit| 64 * index + bit))
    }
}
