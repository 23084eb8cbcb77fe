//! The size of an object and the words of it that hold values, for both collectors and the image writer.

use std::ops::Range;

use funcl_abi::{InstanceShape, Kind, ObjectType, Tracing, slot};

/// The shape of a cons, or of an object outside the symbol space.
///
/// Two references are not among its values: an instance's layout, in its header, and a function's entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub words: usize,
    /// The values come in at most two runs, on both sides of an instance's raw doubles.
    pub(crate) runs: [Range<usize>; 2],
}

impl Extent {
    /// The extent of what starts at that untagged address.
    ///
    /// # Safety
    /// The first word must be readable, and so must the length if that is the header of a vector.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Extent {
        // SAFETY: The caller promises that.
        Extent::of(|index| unsafe { (address as *const u64).add(index).read() })
    }

    /// The extent of the object whose words `word` gives by their indices.
    #[inline(always)]
    pub fn of(word: impl Fn(usize) -> u64) -> Extent {
        let header = word(0);
        let counted = 1 + (header >> 32) as usize;
        let values_from = |start, words| Extent { words, runs: [start..words, 0..0] };
        if header as u8 == ObjectType::Instance as u8 {
            let shape = InstanceShape::of_header(header);
            let words = slot::instance::SLOTS + shape.length as usize;
            if shape.raw_count == 0 {
                return values_from(slot::instance::SLOTS, words);
            }
            let raw_start = slot::instance::SLOTS + shape.raw_start as usize;
            let raw_end = raw_start + shape.raw_count as usize;
            return Extent { words, runs: [slot::instance::SLOTS..raw_start, raw_end..words] };
        }
        match ObjectType::of_header(header).map(ObjectType::tracing) {
            None => values_from(0, 2),
            Some(Tracing::From(start)) => values_from(start, counted),
            Some(Tracing::Nothing | Tracing::Record(_)) => values_from(counted, counted),
            Some(Tracing::Elements(start)) => {
                let kind = Kind::ALL[usize::from((header >> 8) as u8)];
                let words = kind.vector_words(word(slot::vector::LENGTH) as usize >> 1);
                values_from(if kind == Kind::T { start } else { words }, words)
            }
        }
    }

    /// The indices of the words that hold values.
    #[inline]
    pub fn value_slots(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        self.runs[0].clone().chain(self.runs[1].clone())
    }

    /// Visits the indices of the values, last first, so that a stack gives them back in order.
    #[inline(always)]
    pub(crate) fn for_each_slot_backwards(&self, mut visit: impl FnMut(usize)) {
        for run in self.runs.iter().rev() {
            for index in run.clone().rev() {
                visit(index);
            }
        }
    }
}
