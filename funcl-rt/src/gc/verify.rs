//! The heap verifier, which `FUNCL_GC_VERIFY` runs before and after collections. It trusts nothing that it reads.
//!
//! It checks that:
//! - the image and the old space are whole objects, end to end;
//! - every root, and every value in what they reach, is a valid immediate or points to the start of an object of the
//!   kind that its tag says, and that no two young objects overlap;
//! - every word outside the nursery that points into it is a root that a minor collection visits, or is remembered;
//! - symbols and layouts that are reached have not been swept, and nor has the code of functions and frames;
//! - numbers are in their canonical form, and a symbol's cells hold what their readers assume.

use std::fmt;
use std::ops::Range;

use super::mark::record_at;
use super::roots::for_each_root;
use crate::bitmap::Bitmap;
use crate::code::FIRST_BLOCK;
use crate::heap::{Heap, Place};
use crate::value::{Extent, record_index, record_slots};
use crate::{Thread, Value};
use funcl_abi::{Kind, ObjectType, RECORD_BYTES, immediate, slot, space, tag};

/// A word that breaks a rule.
struct Damage {
    address: usize,
    contents: u64,
    rule: &'static str,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the word at {:#x} holds {:#x}: {}", self.address, self.contents, self.rule)
    }
}

type Verdict<T = ()> = Result<T, Damage>;

fn require(truth: bool, place: Place, rule: &'static str) -> Verdict {
    if truth { Ok(()) } else { Err(Damage { address: place.0, contents: place.get().bits(), rule }) }
}

/// The part of a space that holds objects, with a bit for each word.
struct Area {
    range: Range<usize>,
    /// Where objects start. The nursery has gaps, so there they are noted as they are reached.
    starts: Bitmap,
    /// The words of the objects that have been reached.
    reached: Bitmap,
}

impl Area {
    fn new(range: Range<usize>) -> Area {
        Area { starts: Bitmap::new(range.len() / 8), reached: Bitmap::new(range.len() / 8), range }
    }

    fn walked(range: Range<usize>) -> Verdict<Area> {
        let mut area = Area::new(range);
        let mut object = Place(area.range.start);
        while object.0 < area.range.end {
            area.starts.set(area.index(object));
            object = object.plus(area.extent(object)?.words);
        }
        Ok(area)
    }

    fn index(&self, word: Place) -> usize {
        (word.0 - self.range.start) / 8
    }

    fn extent(&self, object: Place) -> Verdict<Extent> {
        let (header, room) = (object.get().bits(), (self.range.end - object.0) / 8);
        if header as u8 == ObjectType::Vector as u8 {
            let has_length = room > 1 && object.plus(slot::vector::LENGTH).get().bits() & (0x7F << 57 | 1) == 0;
            require(usize::from((header >> 8) as u8) < Kind::ALL.len() && has_length, object, "a malformed vector")?;
        }
        let extent = object.extent();
        let fits = extent.words <= room && extent.runs.iter().all(|run| run.start.max(run.end) <= extent.words);
        require(fits, object, "an object that runs past its end").map(|()| extent)
    }
}

struct Verifier<'a> {
    heap: &'a Heap,
    areas: [Area; 3],
    records: Bitmap,
    blocks: Bitmap,
    /// Sorted.
    remembered: Vec<usize>,
    /// Objects and records whose parts are still to be checked.
    pending: Vec<Value>,
}

impl Verifier<'_> {
    /// Checks a word that every minor collection visits.
    fn root(&mut self, place: Place) -> Verdict {
        let value = place.get();
        if !value.is_pointer() {
            let is_valid = value.bits() & tag::MASK != tag::IMMEDIATE
                || match value.bits() & 0xFF {
                    immediate::CHARACTER => value.bits() >> 8 <= u64::from(char::MAX),
                    immediate::SINGLE => value.bits() as u32 >> 8 == 0,
                    _ => value.bits() <= immediate::MISSING,
                };
            return require(is_valid, place, "no immediate has these bits");
        }
        if space::SYMBOLS.contains(&value.address()) {
            return self.record(place, value);
        }
        let object = Place(value.address());
        let Some(area) = self.areas.iter_mut().find(|area| area.range.contains(&object.0)) else {
            return require(false, place, "it points outside the heap");
        };
        let index = area.index(object);
        let is_new = !area.reached.contains(index);
        if is_new && value.is_young() {
            area.starts.set(index);
        }
        require(area.starts.contains(index), place, "it points inside an object")?;
        let has_header = ObjectType::of_header(object.get().bits()).is_some();
        require(has_header == value.is_object(), place, "its tag is not that of its object")?;
        if is_new {
            let words = index..index + area.extent(object)?.words;
            let overlaps = value.is_young() && words.clone().any(|word| area.reached.contains(word));
            require(!overlaps, place, "its object overlaps another")?;
            area.reached.set_range(words);
            self.pending.push(value);
        }
        Ok(())
    }

    /// Checks a word of an object, of a record or of the cells.
    fn part(&mut self, place: Place) -> Verdict {
        if place.get().is_young() && !space::NURSERY.contains(&place.0) {
            require(self.remembered.binary_search(&place.0).is_ok(), place, "it is young, but not remembered")?;
        }
        self.root(place)
    }

    fn record(&mut self, place: Place, record: Value) -> Verdict {
        let is_aligned = record.is_object() && (record.address() - space::SYMBOLS.start).is_multiple_of(RECORD_BYTES);
        require(is_aligned && record_index(record) < self.heap.records.count, place, "it points to no record")?;
        require(!record_slots(record).is_empty(), place, "its record has been swept")?;
        if self.records.insert(record_index(record)) {
            self.pending.push(record);
        }
        Ok(())
    }

    /// Checks the block that an address is in. Returns false if there is none.
    fn code(&mut self, address: usize) -> Verdict<bool> {
        let Some(block) = self.heap.code.block_at(address) else {
            return Ok((space::CODE.start..FIRST_BLOCK).contains(&address));
        };
        if self.heap.code.mark(&mut self.blocks, address).is_some() {
            (0..block.cells().len()).try_for_each(|index| self.part(Place(block.cells_address()).plus(index)))?;
        }
        Ok(true)
    }

    fn record_parts(&mut self, record: Value) -> Verdict {
        let word = |index| Place(record.address()).plus(index);
        record_slots(record).iter().try_for_each(|&index| self.part(word(index)))?;
        if !record.is(ObjectType::Symbol) {
            return Ok(());
        }
        let holds = |index, kind: ObjectType, none: Value| record.slot(index) == none || record.slot(index).is(kind);
        use slot::symbol::{FUNCTION, NAME, PACKAGE};
        require(record.slot(NAME).is(ObjectType::Vector), word(NAME), "a symbol's name is no string")?;
        require(holds(PACKAGE, ObjectType::Package, Value::NIL), word(PACKAGE), "a symbol's home is no package")?;
        require(holds(FUNCTION, ObjectType::Function, Value::UNBOUND), word(FUNCTION), "it is no function")
    }

    fn object_parts(&mut self, value: Value) -> Verdict {
        let object = Place(value.address());
        let extent = object.extent();
        extent.value_slots().try_for_each(|index| self.part(object.plus(index)))?;
        let is_integer = |part: Value| part.as_fixnum().is_some() || part.is(ObjectType::Bignum);
        match value.object_type() {
            Some(ObjectType::Instance) => {
                let layout = Place((value.header() >> 32) as usize).tagged(0);
                require(space::SYMBOLS.contains(&(layout.bits() as usize)), object, "an instance has no layout")?;
                self.record(object, layout)?;
                require(layout.is(ObjectType::Layout), object, "an instance has no layout")
            }
            Some(ObjectType::Function) => {
                let entry = object.plus(slot::function::ENTRY);
                require(self.code(entry.get().bits() as usize)?, entry, "a function has no code")
            }
            Some(ObjectType::Bignum) => {
                let (high, is_negative) = (object.plus(extent.words - 1).get().bits(), value.header() >> 8 & 1);
                let least = if extent.words == 2 { (1 << 62) + is_negative } else { 1 };
                require(extent.words > 1 && high >= least, object, "a bignum has a shorter form")
            }
            Some(ObjectType::Ratio) => {
                let [numerator, denominator] = [1, 2].map(|index| value.slot(index));
                let is_proper = denominator.as_fixnum().is_none_or(|denominator| denominator > 1);
                require(is_integer(numerator) && is_integer(denominator) && is_proper, object, "a malformed ratio")
            }
            _ => Ok(()),
        }
    }
}

impl Heap {
    fn verify(&mut self, threads: &mut [&mut Thread]) -> Verdict {
        let (mut roots, mut return_addresses) = (vec![self.own_root()], Vec::new());
        let mut remembered: Vec<_> = self.remembered.words().collect();
        for thread in threads {
            thread.flush_remembered();
            remembered.extend(thread.remembered.words());
            for handle in &thread.roots[..thread.old_roots] {
                let place = Place(std::ptr::from_ref(handle) as usize);
                require(!handle.is_young(), place, "a handle that counts as old is young")?;
            }
            for_each_root(thread, self, 0, |root| roots.push(root), |address| return_addresses.push(address));
        }
        remembered.sort_unstable();
        let mut verifier = Verifier {
            heap: self,
            areas: [
                Area::walked(space::IMAGE.start..self.image_end)?,
                Area::walked(space::OLD.start..self.old_top)?,
                Area::new(space::NURSERY.start..self.nursery.top()),
            ],
            records: Bitmap::new(self.records.count),
            blocks: self.code.empty_marks(),
            remembered,
            pending: (0..self.records.static_count.max(1)).map(record_at).collect(),
        };
        roots.into_iter().try_for_each(|root| verifier.root(root))?;
        self.code.static_cells().step_by(8).try_for_each(|cell| verifier.part(Place(cell)))?;
        // Walking the stacks has found each frame's code.
        return_addresses.into_iter().try_for_each(|address| verifier.code(address - 1).map(drop))?;
        while let Some(value) = verifier.pending.pop() {
            if space::SYMBOLS.contains(&value.address()) {
                verifier.record_parts(value)?;
            } else {
                verifier.object_parts(value)?;
            }
        }
        Ok(())
    }
}

/// Ends the process if the heap is damaged. The world must be stopped. `moment` is "before" or "after".
#[cold]
pub(super) fn verify_heap(thread: &mut Thread, moment: &str) {
    if let Err(damage) = thread.with_all_threads(Heap::verify) {
        thread.fatal(&format!("the heap is damaged {moment} a collection: {damage}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gc;
    use crate::testing::with_thread;

    /// The rule that is broken once an old vector holds what `contents` makes, stored without the write barrier.
    fn broken_rule(contents: fn(&mut Thread) -> u64) -> Option<&'static str> {
        with_thread(|thread| {
            let holder = thread.old_vector(Kind::T, 4).value();
            thread.root(holder);
            Place(holder.address()).plus(slot::vector::DATA).set_bits(contents(thread));
            thread.with_all_threads(Heap::verify).err().map(|damage| damage.rule)
        })
    }

    fn old_object(thread: &mut Thread) -> u64 {
        thread.old_vector(Kind::T, 4).value().bits()
    }

    fn swept_symbol(thread: &mut Thread) -> u64 {
        let [lost, kept] = ["LOST", "KEPT"].map(|name| thread.lock().make_symbol(name));
        thread.root(kept);
        gc::collect(thread, true);
        lost.bits()
    }

    #[test]
    fn each_kind_of_damage_is_found() {
        assert_eq!(broken_rule(old_object), None);
        assert_eq!(broken_rule(|thread| thread.string("young").bits()), Some("it is young, but not remembered"));
        assert_eq!(broken_rule(|thread| old_object(thread) + 16), Some("it points inside an object"));
        let wrong_tag = |thread: &mut Thread| old_object(thread) - tag::OBJECT + tag::CONS;
        assert_eq!(broken_rule(wrong_tag), Some("its tag is not that of its object"));
        assert_eq!(broken_rule(|_| 0xDBDB_DBDB_DBDB_DBDB), Some("it points outside the heap"));
        assert_eq!(broken_rule(|_| ObjectType::Box as u64), Some("no immediate has these bits"));
        assert_eq!(broken_rule(swept_symbol), Some("its record has been swept"));
    }
}
