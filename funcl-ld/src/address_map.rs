//! A number for each of many objects, kept outside the heap in half the room of the objects.

use rustc_hash::FxHashMap;

const CHUNK_WORDS: usize = 1 << 12;

/// Maps the address of an object to a number, which is never 0.
#[derive(Default)]
pub struct AddressMap(FxHashMap<usize, Box<[u32]>>);

impl AddressMap {
    pub fn get(&self, address: usize) -> Option<usize> {
        let number = self.0.get(&(address / 8 / CHUNK_WORDS))?[address / 8 % CHUNK_WORDS];
        (number != 0).then_some(number as usize)
    }

    pub fn set(&mut self, address: usize, number: u32) {
        let chunk = self.0.entry(address / 8 / CHUNK_WORDS).or_insert_with(|| vec![0; CHUNK_WORDS].into());
        chunk[address / 8 % CHUNK_WORDS] = number;
    }
}
