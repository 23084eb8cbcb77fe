//! The words outside the heap from which a thread reaches it.

use crate::bitmap::ones;
use crate::heap::{Heap, Place};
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

/// Visits the handles from `first_handle` on and every other root, and passes each frame's return address to
/// `visit_code`. It returns how many frames there are.
#[inline]
pub(super) fn for_each_root(
    thread: &mut Thread,
    heap: &Heap,
    first_handle: usize,
    mut visit: impl FnMut(Place),
    mut visit_code: impl FnMut(usize),
) -> usize {
    visit(place(&mut thread.awaited));
    for words in [
        &mut thread.roots[first_handle..],
        &mut thread.context.buffer[..thread.context.live_buffer],
        &mut thread.context.bindings[..heap.counters.binding_count],
    ] {
        words.iter_mut().for_each(|word| visit(place(word)));
    }
    thread.chain_slots().for_each(|slot| visit(Place(slot as usize)));

    let (mut walk, mut frames) = (thread.walk_stack(), 0);
    while let Some(frame) = walk.next_frame() {
        let map = thread.frame_maps.get(&heap.code, frame.return_address);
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
