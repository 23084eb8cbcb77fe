//! The words outside the heap from which a thread reaches it.

use super::Heap;
use super::bitmap::ones;
use super::extent::Place;
use crate::{Thread, Value};

fn place(word: &mut Value) -> Place {
    Place(std::ptr::from_mut(word) as usize)
}

impl Heap {
    /// The root that belongs to no thread.
    pub(super) fn own_root(&mut self) -> Place {
        place(&mut self.globals)
    }
}

impl Thread {
    /// Visits the handles from `first_handle` on and every other root, and passes each frame's return address to
    /// `visit_code`. It returns how many frames there are.
    #[inline]
    pub(super) fn for_each_root(
        &mut self,
        heap: &Heap,
        first_handle: usize,
        mut visit: impl FnMut(Place),
        mut visit_code: impl FnMut(usize),
    ) -> usize {
        visit(place(&mut self.awaited));
        for words in [
            &mut self.roots[first_handle..],
            &mut self.buffer[..self.live_buffer],
            &mut self.bindings[..heap.counters.binding_count],
        ] {
            words.iter_mut().for_each(|word| visit(place(word)));
        }
        self.chain_slots().for_each(|slot| visit(Place(slot as usize)));

        let (mut walk, mut frames) = (self.walk_stack(), 0);
        while let Some(frame) = walk.next_frame() {
            let map = self.frame_maps.get(&heap.code, frame.return_address);
            let (slots, registers) = (Place(frame.slots as usize), Place(frame.registers as usize));
            if !frame.registers.is_null() {
                ones(map.registers.into()).for_each(|number| visit(registers.plus(number)));
            }
            ones(map.near_slots.into()).for_each(|index| visit(slots.plus(index)));
            map.listed_slots.iter().for_each(|&index| visit(slots.plus(index as usize)));
            visit_code(frame.return_address);
            walk.skip(map.frame_words as usize);
            frames += 1;
        }
        frames
    }
}
