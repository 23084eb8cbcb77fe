//! What a symbol holds: its value, its function, and the records that hang from its info list.

use super::name::scramble;
use crate::gc::Shortage;
use crate::layout::{ObjectType, SYMBOL_HEADER, slot, symbol_flag};
use crate::machine::thread::BINDING_WORDS;
use crate::machine::trampolines;
use crate::{Thread, Value};

/// The key of a symbol's `setf` record in its info list. The other fixnums there are the fingerprints of layouts.
const SETF_RECORD_KEY: Value = Value::fixnum(0);

/// Giving more symbols than this an index among the bindings is a condition. The rest are for code that is being
/// installed, which is told at the next safepoint.
const BINDING_LIMIT: usize = 1_000_000;
/// From half of that on, a full collection looks for the indices of dead symbols after so many new ones.
const BINDINGS_PER_SWEEP: usize = 1 << 16;

/// The cons of a symbol's info list that holds the key's value, or `NIL`.
fn info_cell(symbol: Value, key: Value) -> Value {
    let mut rest = symbol.record().slot(slot::symbol::INFO);
    while rest.is_cons() && rest.car() != key {
        rest = rest.cdr().cdr();
    }
    rest.cdr()
}

impl Thread {
    /// The fact under that key, or `NIL`.
    pub fn info(&self, symbol: Value, key: Value) -> Value {
        self.heap.hold();
        info_cell(symbol, key).car()
    }

    pub fn set_info(&mut self, symbol: Value, key: Value, value: Value) {
        self.heap.hold();
        // Lisp adds facts without the heap's lock.
        loop {
            let facts = symbol.record().slot(slot::symbol::INFO);
            let cell = info_cell(symbol, key);
            if cell.is_cons() {
                return self.store(cell, slot::cons::CAR, value);
            }
            let more = self.dotted_list(&[key, value], facts);
            if self.compare_and_swap(symbol.record(), slot::symbol::INFO, facts, more) {
                return;
            }
        }
    }

    /// The hidden symbol that holds the function cell and the facts of `(setf symbol)`.
    pub fn setf_record(&mut self, symbol: Value) -> Value {
        let mut record = self.info(symbol, SETF_RECORD_KEY);
        if record.is_nil() {
            record = self.make_symbol(symbol.symbol_name());
            self.define_variable(record, symbol_flag::SETF_RECORD, symbol);
            self.set_info(symbol, SETF_RECORD_KEY, record);
        }
        record
    }

    /// Sets the flags and the global value of a symbol.
    pub(super) fn define_variable(&mut self, symbol: Value, flags: i64, value: Value) {
        symbol.record().set_slot_raw(slot::symbol::FLAGS, Value::fixnum(flags));
        self.store(symbol.record(), slot::symbol::VALUE, value);
    }

    /// Stores a function or `UNBOUND` in the function cell, and aims the calls through the symbol at it.
    pub fn set_function(&mut self, symbol: Value, function: Value) {
        self.heap.hold();
        let entry = if function == Value::UNBOUND {
            Value::from_bits(trampolines::PRIMITIVE as u64)
        } else if function.header() >> 32 == 1 {
            function.slot(slot::function::ENTRY)
        } else {
            Value::from_bits(trampolines::CLOSURE as u64)
        };
        self.store(symbol.record(), slot::symbol::FUNCTION, function);
        symbol.record().set_slot_raw(slot::symbol::ENTRY, entry);
    }

    /// The function object for that index into `primitives`, with words of its own from `slot::primitive::DATA` on.
    pub fn make_primitive(&mut self, index: usize, name: Value, data: &[Value]) -> Value {
        let slots = [&[Value::from_bits(trampolines::PRIMITIVE as u64), Value::from_index(index), name], data].concat();
        self.object(ObjectType::Function.header(0, slots.len()), &slots)
    }

    /// The value of the current binding, or `UNBOUND`.
    pub fn symbol_value(&self, symbol: Value) -> Value {
        match self.bindings[(symbol.record().header() >> 32) as usize] {
            Value::NO_BINDING => symbol.record().slot(slot::symbol::VALUE),
            value => value,
        }
    }

    pub fn set_symbol_value(&mut self, symbol: Value, value: Value) {
        match &mut self.bindings[(symbol.record().header() >> 32) as usize] {
            &mut Value::NO_BINDING => self.store(symbol.record(), slot::symbol::VALUE, value),
            binding => *binding = value,
        }
    }

    /// The symbol's index among a thread's bindings. It gets one if it has none.
    pub fn binding_index(&mut self, symbol: Value) -> usize {
        let record = symbol.record();
        self.heap.hold();
        if record.header() >> 32 == 0 {
            let index = self.heap.records.free_bindings.pop().map_or_else(|| self.new_binding_index(), u64::from);
            record.set_slot_raw(0, Value::from_bits(index << 32 | SYMBOL_HEADER));
        }
        (record.header() >> 32) as usize
    }

    /// Whether another symbol can have an index within the limit.
    pub(crate) fn has_binding_index_left(&self) -> bool {
        self.heap.counters.binding_count < BINDING_LIMIT || !self.heap.records.free_bindings.is_empty()
    }

    fn new_binding_index(&mut self) -> u64 {
        let index = self.heap.counters.binding_count;
        if index == BINDING_WORDS {
            self.fatal("too many different symbols have been bound dynamically");
        }
        if index >= BINDING_LIMIT {
            self.heap.shortage = Some(Shortage::Bindings);
            self.request_full_collection();
        } else if index > BINDING_LIMIT / 2 && index.is_multiple_of(BINDINGS_PER_SWEEP) {
            self.request_full_collection();
        }
        self.heap.counters.binding_count += 1;
        self.heap.threads.iter().for_each(|thread| thread.clear_binding(index));
        index as u64
    }

    /// The one layout of the structure definition with that name and positive fingerprint.
    pub fn find_layout(&mut self, name: Value, fingerprint: i64) -> Value {
        let mut layout = self.info(name, Value::fixnum(fingerprint));
        if layout.is_nil() {
            layout = self.layout_record(name, scramble(name.symbol_hash() ^ fingerprint as u64));
            self.set_info(name, Value::fixnum(fingerprint), layout);
        }
        layout
    }

    /// A layout that is different from every other.
    pub fn make_layout(&mut self, name: Value) -> Value {
        self.heap.counters.layouts_made += 1;
        // A table's place comes from the low bits above the last. With an odd multiplier, the layouts of any run of
        // classes that is no longer than the table get different places.
        let spread = (self.heap.counters.layouts_made as u32).wrapping_mul(0x9E37_79B1);
        self.layout_record(name, u64::from(spread) << 1)
    }

    fn layout_record(&mut self, name: Value, hash: u64) -> Value {
        let layout = self.allocate_record();
        layout.set_slot_raw(0, Value::from_bits(ObjectType::Layout.header(0, slot::layout::HASH)));
        layout.set_slot_raw(slot::symbol::ENTRY, Value::fixnum(0));
        layout.set_layout_parent(Value::NIL);
        layout.set_slot_raw(slot::layout::DESCRIPTOR, Value::NIL);
        layout.set_slot_raw(slot::layout::HASH, Value::fixnum(hash as i64));
        self.store(layout, slot::layout::NAME, name);
        layout
    }
}

impl Value {
    /// Makes a layout descend from another, or from none. Layouts are never young, so it needs no barrier.
    pub fn set_layout_parent(self, parent: Value) {
        self.set_slot_raw(slot::layout::PARENT, parent);
        let parent_of = |layout: &Value| Some(layout.slot(slot::layout::PARENT)).filter(|it| !it.is_nil());
        let mut lineage: Vec<Value> = std::iter::successors(Some(self), parent_of).collect();
        for depth in 0..slot::layout::LINEAGE_LENGTH {
            self.set_slot_raw(slot::layout::LINEAGE + depth, lineage.pop().unwrap_or(Value::NIL));
        }
    }
}
