//! What a symbol holds: its value, its function, and the records that hang from its info list.

use super::name::scramble;
use crate::heap::{Heap, Shortage};
use crate::target::trampolines;
use crate::{Locked, Thread, Value};
use funcl_abi::{BINDING_WORDS, ObjectType, SYMBOL_HEADER, slot, symbol_flag};

/// The key of a symbol's `setf` record in its info list. The other fixnums there are the fingerprints of layouts.
const SETF_RECORD_KEY: Value = Value::fixnum(0);

/// Giving more symbols than this an index among the bindings is a condition. The rest are for code that is being
/// installed, which is told at the next safepoint.
const BINDING_LIMIT: usize = 1_000_000;
/// From half of that on, a full collection looks for the indices of dead symbols after so many new ones.
const BINDINGS_PER_SWEEP: usize = 1 << 16;

/// The cons of a symbol's info list that holds the key's value, or `NIL`.
fn info_cell(symbol: Value, key: Value) -> Value {
    assert!(symbol.is_symbol());
    // SAFETY: A symbol has that slot.
    let mut rest = unsafe { symbol.record().slot_unchecked(slot::symbol::INFO) };
    while rest.is_cons() && rest.car() != key {
        rest = rest.cdr().cdr();
    }
    rest.cdr()
}

impl Locked<'_> {
    pub fn set_info(&mut self, symbol: Value, key: Value, value: Value) {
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
        let mut record = self.lock_heap().info(symbol, SETF_RECORD_KEY);
        if record.is_nil() {
            record = self.make_symbol(symbol.symbol_name());
            self.define_variable(record, symbol_flag::SETF_RECORD, symbol);
            self.set_info(symbol, SETF_RECORD_KEY, record);
        }
        record
    }

    /// Sets the flags and the global value of a symbol.
    pub(super) fn define_variable(&mut self, symbol: Value, flags: i64, value: Value) {
        symbol.record().set_slot(slot::symbol::FLAGS, Value::fixnum(flags));
        self.store(symbol.record(), slot::symbol::VALUE, value);
    }

    /// Stores a function or `UNBOUND` in the function cell, and aims the calls through the symbol at it.
    pub fn set_function(&mut self, symbol: Value, function: Value) {
        let entry = if function == Value::UNBOUND {
            trampolines::PRIMITIVE
        } else if function.header() >> 32 == 1 {
            function.entry()
        } else {
            trampolines::CLOSURE
        };
        self.store(symbol.record(), slot::symbol::FUNCTION, function);
        // SAFETY: The trampolines read the function cell, and a function without captures ignores its object.
        unsafe { symbol.record().set_entry(entry) };
    }

    /// The function object for that index into `primitives`, with words of its own from `slot::primitive::DATA` on.
    pub fn make_primitive(&mut self, index: usize, name: Value, data: &[Value]) -> Value {
        let slots = [&[Value::from_index(index), name], data].concat();
        let words = 1 + slots.len();
        // SAFETY: The header counts the words, and the trampoline takes such an object.
        let function = unsafe {
            let function = self.filled_object(ObjectType::Function.header(0, words), words, Value::NIL);
            function.set_entry(trampolines::PRIMITIVE);
            function
        };
        (slot::primitive::INDEX..).zip(slots).for_each(|(index, value)| self.store(function, index, value));
        function
    }

    /// The symbol's index among a thread's bindings. It gets one if it has none.
    pub fn binding_index(&mut self, symbol: Value) -> usize {
        let record = symbol.record();
        if record.header() >> 32 == 0 {
            let index = self.heap().records.free_bindings.pop().map_or_else(|| self.new_binding_index(), u64::from);
            assert!(symbol.is_symbol());
            // SAFETY: It is still the header of a symbol.
            unsafe { record.set_word(0, index << 32 | SYMBOL_HEADER) };
        }
        (record.header() >> 32) as usize
    }

    fn new_binding_index(&mut self) -> u64 {
        let index = self.heap().counters.binding_count;
        if index == BINDING_WORDS {
            self.fatal("too many different symbols have been bound dynamically");
        }
        if index >= BINDING_LIMIT {
            self.heap().shortage = Some(Shortage::Bindings);
            self.request_full_collection();
        } else if index > BINDING_LIMIT / 2 && index.is_multiple_of(BINDINGS_PER_SWEEP) {
            self.request_full_collection();
        }
        self.heap().counters.binding_count += 1;
        self.heap().threads.iter().for_each(|thread| thread.clear_binding(index));
        index as u64
    }

    /// The one layout of the structure definition with that name and positive fingerprint.
    pub fn find_layout(&mut self, name: Value, fingerprint: i64) -> Value {
        let mut layout = self.lock_heap().info(name, Value::fixnum(fingerprint));
        if layout.is_nil() {
            layout = self.layout_record(name, scramble(name.symbol_hash() ^ fingerprint as u64));
            self.set_info(name, Value::fixnum(fingerprint), layout);
        }
        layout
    }

    /// A layout that is different from every other.
    pub fn make_layout(&mut self, name: Value) -> Value {
        self.heap().counters.layouts_made += 1;
        // A table's place comes from the low bits above the last. With an odd multiplier, the layouts of any run of
        // classes that is no longer than the table get different places.
        let spread = (self.heap().counters.layouts_made as u32).wrapping_mul(0x9E37_79B1);
        self.layout_record(name, u64::from(spread) << 1)
    }

    fn layout_record(&mut self, name: Value, hash: u64) -> Value {
        let layout = self.allocate_record(ObjectType::Layout.header(0, slot::layout::HASH), 0);
        layout.set_layout_parent(Value::NIL);
        layout.set_slot(slot::layout::DESCRIPTOR, Value::NIL);
        layout.set_slot(slot::layout::HASH, Value::fixnum(hash as i64));
        self.store(layout, slot::layout::NAME, name);
        layout
    }
}

impl Value {
    /// Makes a layout descend from another, or from none. Layouts are never young, so it needs no barrier.
    pub fn set_layout_parent(self, parent: Value) {
        self.set_slot(slot::layout::PARENT, parent);
        let parent_of = |layout: &Value| Some(layout.slot(slot::layout::PARENT)).filter(|it| !it.is_nil());
        let mut lineage: Vec<Value> = std::iter::successors(Some(self), parent_of).collect();
        for depth in 0..slot::LINEAGE_LENGTH {
            self.set_slot(slot::layout::LINEAGE + depth, lineage.pop().unwrap_or(Value::NIL));
        }
    }
}

impl Heap {
    /// The fact under that key, or `NIL`.
    pub fn info(&self, symbol: Value, key: Value) -> Value {
        info_cell(symbol, key).car()
    }

    /// Whether another symbol can have an index within the limit.
    pub(crate) fn has_binding_index_left(&self) -> bool {
        self.counters.binding_count < BINDING_LIMIT || !self.records.free_bindings.is_empty()
    }
}

impl Thread {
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
}
