//! Room in a space whose contents never move: the holes that the last sweep left, and then the end.

use std::ops::Range;

use crate::os::Region;

/// A hole that cannot take a request of up to this size is not looked at again until the next sweep.
const SMALL_BYTES: usize = 2048;
const LARGE_HOLE_BYTES: usize = 1 << 20;

pub(super) struct Arena {
    pub region: Region,
    /// What the executable holds ends here, and is never swept.
    pub static_end: usize,
    pub end: usize,
    /// Highest first.
    holes: Vec<Range<usize>>,
    /// Not counting what the executable holds.
    pub bytes_in_use: usize,
}

impl Arena {
    pub fn new(region: Region, static_end: usize) -> Arena {
        Arena { region, static_end, end: static_end, holes: Vec::new(), bytes_in_use: 0 }
    }

    pub fn allocate(&mut self, bytes: usize) -> usize {
        self.bytes_in_use += bytes;
        let fitting = self.holes.iter().rposition(|hole| hole.len() >= bytes);
        if bytes <= SMALL_BYTES {
            self.holes.truncate(fitting.map_or(0, |index| index + 1));
        }
        let start = match fitting {
            Some(index) => &mut self.holes[index].start,
            None => {
                self.region.reach(self.end + bytes);
                &mut self.end
            }
        };
        *start += bytes;
        *start - bytes
    }

    /// The bytes that are free in a space with that end, not counting small holes.
    pub fn room(&self, space_end: usize) -> usize {
        let holes = self.holes.iter().map(Range::len).filter(|&bytes| bytes >= LARGE_HOLE_BYTES);
        space_end - self.end + holes.sum::<usize>()
    }

    /// Frees everything but these ranges, which are in address order.
    pub fn keep_only(&mut self, live: impl Iterator<Item = Range<usize>>) {
        (self.end, self.bytes_in_use) = (self.static_end, 0);
        self.holes.clear();
        for range in live {
            if self.end < range.start {
                self.holes.push(self.end..range.start);
            }
            self.end = range.end;
            self.bytes_in_use += range.len();
        }
        self.holes.reverse();
        self.region.shrink(self.end);
    }
}
