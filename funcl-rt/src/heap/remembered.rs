//! A remembered set: the addresses of words outside the nursery that may point into it.

use crate::bitmap::Bitmap;
use funcl_abi::space;

/// The list is searched for duplicates from this length on.
const LONG_LIST: usize = 1 << 18;

/// The number of a word of the old space.
#[inline(always)]
pub fn word_index(address: usize) -> usize {
    (address - space::OLD.start) / 8
}

/// It stays small beside the heap also while a program stores without allocating, and so without collecting.
#[derive(Default)]
pub(crate) struct Remembered {
    listed: Vec<usize>,
    /// How many were listed when duplicates were last removed.
    distinct: usize,
    /// Words of the old space, once a bit for each of its words takes less room than listing them.
    dense: Option<Bitmap>,
}

impl Remembered {
    #[inline]
    pub fn add(&mut self, word: usize) {
        if self.listed.len() == self.listed.capacity() {
            self.condense();
        }
        self.listed.push(word);
    }

    pub fn add_all(&mut self, words: &[usize]) {
        self.listed.extend_from_slice(words);
        self.condense();
    }

    /// A word may come more than once.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = usize> {
        let dense = self.dense.iter().flat_map(Bitmap::ones).map(|index| space::OLD.start + 8 * index);
        self.listed.iter().copied().chain(dense)
    }

    pub fn clear(&mut self) {
        self.listed.clear();
        (self.distinct, self.dense) = (0, None);
    }

    #[inline(never)]
    fn condense(&mut self) {
        if self.listed.len() < LONG_LIST.max(2 * self.distinct) {
            return;
        }
        let is_old = |word: &usize| *word >= space::OLD.start;
        let old = || self.listed.iter().copied().filter(is_old);
        if let Some(last) = old().max().map(word_index).filter(|last| old().count() > last / 64) {
            let dense = self.dense.get_or_insert_with(|| Bitmap::new(last));
            dense.grow(last);
            old().for_each(|word| dense.set(word_index(word)));
            self.listed.retain(|word| !is_old(word));
        }
        self.listed.sort_unstable();
        self.listed.dedup();
        self.distinct = self.listed.len();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn many_words_are_all_kept_in_a_short_list() {
        let words = || (0..3 * LONG_LIST).map(|index| space::OLD.start + 24 * index).chain([space::IMAGE.start]);
        let mut set = Remembered::default();
        set.add(space::IMAGE.start);
        words().for_each(|word| set.add(word));
        assert!(set.listed.len() <= LONG_LIST);
        assert!(set.words().collect::<BTreeSet<_>>() == words().collect());
    }
}
