//! Where each object has been copied to, kept outside the heap in half the room of the objects.

use rustc_hash::FxHashMap;

const CHUNK_WORDS: usize = 1 << 12;

/// Maps the address of an object to the index of its first word in the copy, which is never 0.
#[derive(Default)]
pub(super) struct Forwarding(FxHashMap<usize, Box<[u32]>>);

impl Forwarding {
    pub fn get(&self, address: usize) -> Option<usize> {
        let index = self.0.get(&(address / 8 / CHUNK_WORDS))?[address / 8 % CHUNK_WORDS];
        (index != 0).then_some(index as usize)
    }

    pub fn set(&mut self, address: usize, index: u32) {
        let chunk = self.0.entry(address / 8 / CHUNK_WORDS).or_insert_with(|| vec![0; CHUNK_WORDS].into());
        chunk[address / 8 % CHUNK_WORDS] = index;
    }
}
