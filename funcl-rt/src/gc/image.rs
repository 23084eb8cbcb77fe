//! The parts of the executable from which a full collection starts.
//!
//! As the linker wrote it, an image refers only to itself. So only the pages that the program has since written can lead
//! to anything that dies or moves, and the system knows which those are.

use funcl_abi::{RECORD_BYTES, Weakness, space};

use super::mark::record_at;
use crate::heap::{Heap, Place};
use crate::os::{PAGE_BYTES, PageMap};
use crate::value::record_slots;

/// A word may come more than once.
pub(super) enum Part {
    Word(Place),
    /// That of an object, which may name a layout or code.
    Header(Place),
    WeakVector(Place),
}

/// Returns the bytes of the pages that it has read.
pub(super) fn for_each_changed_part(heap: &Heap, mut visit: impl FnMut(Part)) -> usize {
    if heap.image_end == space::IMAGE.start {
        return 0;
    }
    Place(space::IMAGE.start).touch();
    let (map, mut bytes) = (PageMap::open(space::IMAGE.start), 0);
    for start in [space::SYMBOLS.start, space::SIDE_RECORDS.start] {
        bytes += map.for_each_written(start..start + heap.records.static_count * RECORD_BYTES, &mut |page| {
            let indices = (page.start - start) / RECORD_BYTES..(page.end - start).div_ceil(RECORD_BYTES);
            for record in indices.map(record_at) {
                let places = record_slots(record).iter().map(|&index| Place(record.address()).plus(index));
                places.filter(|place| page.contains(&place.0)).for_each(|place| visit(Part::Word(place)));
            }
        });
    }
    bytes += map.for_each_written(heap.code.static_cells(), &mut |page| {
        page.step_by(8).for_each(|cell| visit(Part::Word(Place(cell))));
    });
    let mut last_weak_vector = None;
    bytes += map.for_each_written(space::IMAGE.start..heap.page_index, &mut |page| {
        let mut object = heap.object_at_page((page.start - space::IMAGE.start) / PAGE_BYTES);
        while object.0 < page.end {
            let extent = object.extent();
            visit(Part::Header(object));
            if Weakness::of_header(object.get().bits()).is_none() {
                let [first, end] = [page.start, page.end].map(|address| address.saturating_sub(object.0) / 8);
                for run in &extent.runs {
                    (run.start.max(first)..run.end.min(end)).for_each(|index| visit(Part::Word(object.plus(index))));
                }
            } else if last_weak_vector.replace(object) != Some(object) {
                visit(Part::WeakVector(object));
            }
            object = object.plus(extent.words);
        }
    });
    bytes
}
