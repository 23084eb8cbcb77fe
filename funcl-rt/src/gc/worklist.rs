//! The objects of the old space that a marker has yet to trace.
//!
//! A long chain can leave one waiting for each of its links. So the stack has a bound, and what does not fit waits in a
//! bitmap. Marking then needs a known part of the heap's size, whatever the shape of the data.

use crate::Value;
use crate::bitmap::Bitmap;
use crate::heap::{Place, word_index};
use funcl_abi::{ObjectType, space, tag};

const DEEPEST_STACK: usize = 1 << 18;

pub(super) struct Worklist {
    stack: Vec<Value>,
    /// The first words of the objects that did not fit.
    spilled: Option<Bitmap>,
    /// None of those is below this word.
    lowest: usize,
    /// The words of the old space.
    words: usize,
}

impl Worklist {
    pub fn new(words: usize) -> Worklist {
        Worklist { stack: Vec::new(), spilled: None, lowest: words, words }
    }

    #[inline(always)]
    pub fn push(&mut self, object: Value) {
        if self.stack.len() == self.stack.capacity() {
            self.make_room();
        }
        // SAFETY: The stack has room.
        unsafe {
            self.stack.as_mut_ptr().add(self.stack.len()).write(object);
            self.stack.set_len(self.stack.len() + 1);
        }
    }

    /// When there is none, [`Worklist::restore_spilled`] may find more.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Value> {
        self.stack.pop()
    }

    #[cold]
    fn make_room(&mut self) {
        if self.stack.len() >= DEEPEST_STACK {
            let spilled = self.spilled.get_or_insert_with(|| Bitmap::new(self.words));
            for index in self.stack.drain(..).map(|object| word_index(object.address())) {
                spilled.set(index);
                self.lowest = self.lowest.min(index);
            }
        }
        self.stack.reserve(1);
    }

    /// Moves an object from the bitmap to the stack, and returns whether there was one.
    pub fn restore_spilled(&mut self) -> bool {
        let Some(spilled) = &mut self.spilled else { return false };
        self.lowest = spilled.next(self.lowest, true).unwrap_or(self.words);
        if self.lowest == self.words {
            return false;
        }
        spilled.remove(self.lowest);
        let object = Place(space::OLD.start).plus(self.lowest);
        let tag = if ObjectType::of_header(object.get().bits()).is_some() { tag::OBJECT } else { tag::CONS };
        self.push(object.tagged(tag));
        true
    }
}
