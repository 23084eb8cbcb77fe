//! The parts of the executable from which a full collection starts.
//!
//! As the linker wrote it, an image refers only to itself. So only the pages that the program has since written can
//! lead to anything that dies or moves, and the system knows which those are.

use std::ops::Range;

use funcl_abi::{ObjectType, RECORD_BYTES, Weakness, space};

use crate::heap::{Heap, Place};
use crate::os::{PAGE_BYTES, PageMap};

/// A word may come more than once.
pub(super) enum Part {
    Word(Place),
    /// That of an object, which may name a layout or code.
    Header(Place),
    WeakVector(Place),
}

#[inline(always)]
fn visit_words(addresses: Range<usize>, visit: &mut impl FnMut(Part)) {
    addresses.step_by(8).map(Place).filter(|place| place.get().is_pointer()).for_each(|place| visit(Part::Word(place)));
}

/// Returns the bytes of the pages that it has read.
pub(super) fn for_each_changed_part(heap: &Heap, mut visit: impl FnMut(Part)) -> usize {
    if heap.image_end == space::IMAGE.start {
        return 0;
    }
    Place(space::IMAGE.start).touch();
    let (map, mut bytes) = (PageMap::open(space::IMAGE.start), 0);
    // The headers and the entry points of records pass for values that are no pointers.
    let records = |start| start..start + heap.records.static_count * RECORD_BYTES;
    for words in [records(space::SYMBOLS.start), records(space::SIDE_RECORDS.start), heap.code.static_cells()] {
        bytes += map.for_each_written(words, &mut |page| visit_words(page, &mut visit));
    }
    let mut last_weak_vector = None;
    bytes += map.for_each_written(space::IMAGE.start..heap.page_index, &mut |page| {
        let mut object = heap.object_at_page((page.start - space::IMAGE.start) / PAGE_BYTES);
        while object.0 < page.end {
            if ObjectType::of_header(object.get().bits()).is_none() {
                visit_words(object.0..object.plus(2).0, &mut visit);
                object = object.plus(2);
                continue;
            }
            let extent = object.extent();
            visit(Part::Header(object));
            if Weakness::of_header(object.get().bits()).is_none() {
                for run in &extent.runs {
                    visit_words(
                        page.start.max(object.plus(run.start).0)..page.end.min(object.plus(run.end).0),
                        &mut visit,
                    );
                }
            } else if last_weak_vector.replace(object) != Some(object) {
                visit(Part::WeakVector(object));
            }
            object = object.plus(extent.words);
        }
    });
    bytes
}
