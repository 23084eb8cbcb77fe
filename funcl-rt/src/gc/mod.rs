//! The collectors. Objects start in a nursery, and those that survive move to a compacted old space.
//!
//! Every word outside the nursery that points into it is a root of a thread, or is in a remembered set.

mod compact;
mod image;
mod mark;
mod minor;
mod pins;
mod roots;
#[cfg(test)]
mod tests;
mod verify;
mod warming;
mod weak;
mod worklist;

use std::time::Instant;

use self::mark::Marks;
pub(crate) use self::pins::{collect_before_pinning, pinnable_vector};
pub(crate) use self::weak::weaken;
use crate::heap::{Event, Heap, LARGE_BYTES, Shortage};
use crate::thread::Rest;
use crate::{Thread, os};

/// The same at a safepoint. It collects first if a large object would bring that about, which lowers the peak.
#[inline]
pub fn make_room_for(thread: &mut Thread, words: usize) -> bool {
    let bytes = words.saturating_mul(8);
    if bytes >= LARGE_BYTES && thread.lock_heap().trials.due(thread.lock_heap().old_bytes()).is_some() {
        try_collect(thread, false, 0, 0);
    }
    // After another thread's collection, there may be no need for one.
    while bytes >= LARGE_BYTES
        && (thread.lock_heap().policy.is_over_trigger(thread.lock_heap().old_bytes().saturating_add(bytes))
            || !thread.has_room(words))
        && try_collect(thread, true, 0, bytes).is_none()
    {}
    thread.has_room(words)
}

/// Makes `bytes` fit below the limit, and collects if that is due. It returns false if the heap is exhausted.
pub fn collect_for(thread: &mut Thread, bytes: usize) -> bool {
    loop {
        if !thread.collection_requested && thread.refill_buffer(bytes) {
            return true;
        }
        if let Some(has_room) = try_collect(thread, false, bytes, 0) {
            return has_room;
        }
    }
}

/// Collects the nursery, and everything if `full` is set or that is due. It returns as `collect_for` does.
pub fn collect(thread: &mut Thread, full: bool) -> bool {
    loop {
        if let Some(has_room) = try_collect(thread, full, 0, 0) {
            return has_room;
        }
    }
}

/// Afterwards `young_bytes` fit below the limit, and a large object of `old_bytes` starts no collection. It
/// returns `None` if another thread has collected instead.
fn try_collect(thread: &mut Thread, full: bool, young_bytes: usize, old_bytes: usize) -> Option<bool> {
    let started = Instant::now();
    thread.with_world_stopped(|thread| {
        thread.lock_heap().notify_observer(thread, Event::Collecting);
        let is_verified = thread.lock_heap().policy.wants_verifying(thread.lock_heap().counters.collections + 1);
        if is_verified {
            verify::verify_heap(thread, "before");
        }
        let busy_threads = thread.with_all_threads(empty_nursery);
        let heap = thread.lock_heap();
        let is_asked_for = full && old_bytes == 0;
        let full = full
            || heap.full_collection_requested
            || heap.policy.is_over_trigger(heap.old_bytes())
            || heap.policy.weak_pointers_want_full(heap.old_bytes() + heap.other_bytes())
            || heap.policy.stress_wants_full(heap.counters.collections)
            || heap.lacks_headroom(0);
        let trial_bytes = if full { None } else { heap.trials.due(heap.old_bytes()) };
        let has_room =
            !full && trial_bytes.is_none() || collect_everything(thread, trial_bytes, old_bytes, is_asked_for);
        thread.with_all_threads(|heap, all| all.iter_mut().for_each(|thread| thread.copy_from(heap)));
        thread.lock_heap_mut().reset_nursery(busy_threads, young_bytes);
        if is_verified {
            verify::verify_heap(thread, "after");
        }
        thread.lock_heap().notify_observer(thread, Event::Collected);
        thread.refill_buffer(young_bytes);
        thread.collection_requested = thread.lock_heap().shortage.is_some();
        let pause = started.elapsed();
        thread.lock_heap_mut().collection_time += pause;
        thread.lock_heap_mut().longest_pause = thread.lock_heap().longest_pause.max(pause);
        has_room
    })
}

/// It does nothing if more than `trial_bytes` are alive, and returns whether the heap has room.
#[cold]
fn collect_everything(
    thread: &mut Thread,
    trial_bytes: Option<usize>,
    coming_bytes: usize,
    is_asked_for: bool,
) -> bool {
    let started = Instant::now();
    let marks = thread.with_all_threads(|heap, threads| heap.mark(threads, trial_bytes));
    let (marking, gave_up_at) = (started.elapsed(), trial_bytes.filter(|_| marks.is_none()));
    let has_room = marks.is_none_or(|marks| {
        let has_room = free_the_rest(thread, marks, coming_bytes);
        thread.lock_heap_mut().give_back_memory(is_asked_for || trial_bytes.is_some());
        thread.lock_heap_mut().regain_headroom() && has_room
    });
    let heap = thread.lock_heap_mut();
    heap.trials.note_marking(gave_up_at.unwrap_or(heap.old_bytes()), marking, heap.old_bytes());
    has_room
}

fn free_the_rest(thread: &mut Thread, mut marks: Marks, coming_bytes: usize) -> bool {
    let pins = pins::pinned_words(thread);
    let heap = thread.lock_heap_mut();
    let old_top = heap.old_top;
    let (new_top, gaps) = compact::compact(&mut marks, &pins, old_top);
    heap.gap_bytes = gaps.iter().map(|gap| gap.len()).sum();
    heap.should_close_gaps = heap.gap_bytes > pins::TOLERATED_GAP_BYTES;
    gaps.into_iter().for_each(pins::empty_gap);
    (heap.old_top, heap.dirty_end) = (new_top, heap.dirty_end.max(old_top));
    let code_bytes = heap.code.bytes_in_use();
    heap.code.sweep(&marks.blocks);
    if heap.code.bytes_in_use() != code_bytes {
        thread.with_all_threads(|_, threads| threads.iter_mut().for_each(|thread| thread.frame_maps.clear()));
    }
    let Heap { records, threads, .. } = thread.lock_heap_mut();
    if records.sweep(threads, |index| marks.records.contains(index)) {
        thread.lock().refill_name_pool();
    }
    thread.lock_heap_mut().policy.has_weak_pointers = marks.weak.has_weak_pointers;
    if marks.weak.has_weak_pointers || marks.weak.has_dropped_keys {
        // The library runs the finalizers that are due, and closes the streams that were dropped.
        thread.interrupt();
    }

    let heap = thread.lock_heap_mut();
    heap.counters.full_collections += 1;
    heap.full_collection_requested = false;
    let room = heap.room();
    let coming_bytes = if coming_bytes <= room { coming_bytes } else { 0 };
    heap.policy.note_full_collection(heap.old_bytes() + coming_bytes, heap.other_bytes(), heap.nursery.shares);
    heap.records.plan(heap.old_bytes() + heap.code.bytes_in_use() + marks.image_bytes, room);
    if heap.records.are_too_many() {
        heap.shortage = Some(Shortage::Symbols);
    } else if heap.code.is_nearly_full() {
        heap.shortage = Some(Shortage::Code);
    }
    room > 0
}

/// Runs a minor collection, and returns how many of the threads can be busy at once.
fn empty_nursery(heap: &mut Heap, threads: &mut [&mut Thread]) -> usize {
    let busy_threads = threads.iter().filter(|thread| thread.is_busy()).count();
    let mut disturbed: Vec<&mut Thread> =
        threads.iter_mut().map(|thread| &mut **thread).filter(|thread| thread.rest != Rest::Undisturbed).collect();
    for thread in &mut disturbed {
        heap.nursery.bytes_in_use += thread.give_up_buffer();
        (thread.bytes_in_nursery, thread.collection_requested) = (0, false);
        if thread.rest == Rest::Resting {
            thread.rest = Rest::Undisturbed;
        }
    }
    let (allocated, work) = (heap.nursery.bytes_in_use, heap.copy_survivors(&mut disturbed));
    heap.counters.collections += 1;
    heap.bytes_allocated += allocated;
    heap.policy.note_minor_collection(allocated / heap.nursery.shares, work / heap.nursery.shares);
    if heap.policy.stress.is_some() {
        heap.nursery.poison();
    }
    if busy_threads == 1 { 1 } else { busy_threads.min(os::processor_count()) }
}
