//! Finding the live objects, records and code.

use anyhow::{Context, Result};
use funcl_abi::{ObjectType, slot, space};
use funcl_rt::code::{Block, CodeSpace};
use funcl_rt::heap::Global;
use funcl_rt::image::Header;
use funcl_rt::value::Extent;
use funcl_rt::value::record_slots;
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashSet;

use super::Usage;
use crate::address_map::AddressMap;
use crate::pool::sort_records;

/// What an image is to hold, in the order that it was found.
#[derive(Default)]
pub(super) struct Live {
    /// Room for the header, and then the objects end to end. Their words are still those of the running heap.
    pub words: Vec<u64>,
    /// Where in those the occasional objects start, and the rare ones.
    pub occasional_start: usize,
    pub rare_start: usize,
    /// For each object, the index of its first word in those.
    pub forwarding: AddressMap,
    /// The first is that of `NIL`.
    pub records: Vec<Value>,
    pub blocks: Vec<Block>,
    /// The instances, in the running heap, of the structures that the caller named.
    pub sought: Vec<Value>,
}

pub(super) fn is_record(value: Value) -> bool {
    value.is_object() && space::SYMBOLS.contains(&value.address())
}

/// The value in a word of a copied object, which has yet to get its new address.
pub(super) fn copied_value(word: u64) -> Value {
    // SAFETY: The word comes from a live object, and nothing moves while an image is made.
    unsafe { Value::from_bits(word) }
}

/// The extent of the copied object that starts at that index.
pub(super) fn extent_at(words: &[u64], index: usize) -> Extent {
    Extent::of(|offset| words[index + offset])
}

struct Tracer<'a> {
    code: &'a CodeSpace,
    /// It is left out, since it holds the numbers of records. The image gets a new one.
    name_pool: Value,
    sought_names: &'a [Value],
    live: Live,
    /// The addresses of the records and blocks that have been found.
    found: FxHashSet<usize>,
}

/// All that `usage` lists must be live.
pub(super) fn trace(thread: &Thread, sought_names: &[Value], usage: &Usage) -> Result<Live> {
    let live = Live { words: vec![0; Header::WORDS], ..Live::default() };
    let name_pool = thread.lock_heap().global(Global::NamePool);
    let mut tracer =
        Tracer { code: &thread.lock_heap().code, name_pool, sought_names, live, found: FxHashSet::default() };
    tracer.reach(Value::NIL.record())?;
    tracer.reach(thread.lock_heap().globals())?;
    usage.usual_objects.iter().try_for_each(|&value| tracer.reach(value))?;
    tracer.live.occasional_start = tracer.live.words.len();
    usage.occasional_objects.iter().try_for_each(|&value| tracer.reach(value))?;
    // Any search by name compares a few names, and a table that grows reads them all. In order they compress well.
    let mut symbols = usage.symbols.clone();
    sort_records(thread, &mut symbols);
    symbols.iter().try_for_each(|symbol| tracer.reach(symbol.symbol_name().value()))?;
    tracer.live.rare_start = tracer.live.words.len();
    let mut symbols = symbols.into_iter();

    let (mut word, mut record, mut block) = (Header::WORDS, 0, 0);
    loop {
        if word < tracer.live.words.len() {
            word += tracer.scan_object(word)?;
        } else if let Some(&found) = tracer.live.blocks.get(block) {
            found.cells().iter().try_for_each(|&value| tracer.reach(value))?;
            block += 1;
        } else if let Some(symbol) = symbols.next() {
            tracer.scan_record(symbol)?;
        } else if let Some(&found) = tracer.live.records.get(record) {
            tracer.scan_record(found)?;
            record += 1;
        } else {
            return Ok(tracer.live);
        }
    }
}

impl Tracer<'_> {
    /// Copies the whole spine of a list at once, so that it stays together.
    fn reach(&mut self, mut value: Value) -> Result<()> {
        while value.is_pointer() && value != self.name_pool {
            if is_record(value) {
                if self.found.insert(value.address()) {
                    self.live.records.push(value);
                }
                break;
            }
            if self.live.forwarding.get(value.address()).is_some() {
                break;
            }
            let index =
                u32::try_from(self.live.words.len()).ok().context("an image holds at most 32 GiB of objects")?;
            self.live.forwarding.set(value.address(), index);
            self.live.words.extend(value.words());
            if self.is_sought(value) {
                self.live.sought.push(value);
            }
            value = value.cdr();
        }
        Ok(())
    }

    fn is_sought(&self, value: Value) -> bool {
        if self.sought_names.is_empty() || !value.is(ObjectType::Instance) {
            return false;
        }
        let parent = |layout: &Value| Some(layout.slot(slot::layout::PARENT)).filter(|parent| !parent.is_nil());
        std::iter::successors(value.layout(), parent)
            .any(|layout| self.sought_names.contains(&layout.slot(slot::layout::NAME)))
    }

    fn reach_code(&mut self, entry: u64) {
        if let Some(block) = self.code.block_at(entry as usize)
            && self.found.insert(block.address())
        {
            self.live.blocks.push(block);
        }
    }

    fn scan_record(&mut self, record: Value) -> Result<()> {
        record_slots(record).iter().try_for_each(|&index| self.reach(record.slot(index)))?;
        if record.is(ObjectType::Symbol) {
            self.reach_code(record.entry() as u64);
        }
        Ok(())
    }

    /// Returns the size of the copied object at that index.
    fn scan_object(&mut self, start: usize) -> Result<usize> {
        let (header, extent) = (self.live.words[start], extent_at(&self.live.words, start));
        match ObjectType::of_header(header) {
            Some(ObjectType::Instance) => self.reach(copied_value(header >> 32))?,
            Some(ObjectType::Function) => self.reach_code(self.live.words[start + slot::function::ENTRY]),
            _ => {}
        }
        extent.value_slots().try_for_each(|index| self.reach(copied_value(self.live.words[start + index])))?;
        Ok(extent.words)
    }
}
