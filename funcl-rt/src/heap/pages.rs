//! The last object of an image, which tells where a walk of any one of its pages starts.
//!
//! It is a vector of kind `U32`. For each page before it, it has the number of the word that starts the object in which
//! the page begins.

use funcl_abi::{Kind, ObjectType, slot, space, tag};

use super::{Heap, Place};
use crate::os::PAGE_BYTES;
use crate::value::{Extent, Value};

/// Adds that vector to the words of an image's objects, and returns its address.
pub fn append_page_index(words: &mut Vec<u64>) -> usize {
    let (mut starts, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let end = start + Extent::of(|offset| words[start + offset]).words;
        starts.resize((8 * end).div_ceil(PAGE_BYTES), start as u64);
        start = end;
    }
    words.extend([ObjectType::Vector.header(Kind::U32 as u8, 0), Value::from_index(starts.len()).bits()]);
    words.extend(starts.chunks(2).map(|pair| pair.iter().rev().fold(0, |word, start| word << 32 | start)));
    space::IMAGE.start + 8 * start
}

impl Heap {
    /// The object in which that page of the image begins.
    pub(crate) fn object_at_page(&self, page: usize) -> Place {
        let index = Place(self.page_index);
        assert!(page < index.tagged(tag::OBJECT).to_vector().length());
        let pair = index.plus(slot::vector::DATA + page / 2).get().bits();
        Place(space::IMAGE.start).plus((pair >> (32 * (page % 2))) as u32 as usize)
    }
}
