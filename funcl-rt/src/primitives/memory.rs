//! Allocation and collection.

use crate::layout::{InstanceShape, Kind, ObjectType, slot, tag};
use crate::machine::trampolines;
use crate::{Thread, Value};

/// An object of that header whose other words are all `contents`, which is no pointer.
fn filled_object(thread: &mut Thread, header: u64, slots: usize, contents: Value) -> Value {
    let object = thread.allocate(1 + slots, tag::OBJECT);
    object.set_slot_raw(0, Value::from_bits(header));
    (1..=slots).for_each(|index| object.set_slot_raw(index, contents));
    object
}

crate::primitives! {
    /// Its arguments are fixnums, so it can collect before it allocates.
    "%MAKE-VECTOR" fn make_vector(thread, kind, length) {
        let (kind, length) = (Kind::ALL[kind.to_index()], length.to_index());
        if length >> 56 != 0 || !thread.make_room_for(kind.vector_words(length)) {
            return Err(thread.exhausted("HEAP"));
        }
        Ok(thread.vector(kind, length).value())
    }

    /// Every slot holds `NIL`.
    "%MAKE-ARRAY-HEADER" fn make_array_header(thread, kind, rank, simple) {
        let slots = slot::array::DIMENSIONS - 1 + rank.to_index();
        let shape = (rank.to_index() as u64) << 16 | u64::from(!simple.is_nil()) << 24;
        Ok(filled_object(thread, ObjectType::ArrayHeader.header(kind.to_index() as u8, slots) | shape, slots, Value::NIL))
    }

    /// Every slot holds zero.
    "%ALLOCATE-INSTANCE" fn allocate_instance(thread, layout, length, raw_start, raw_count) {
        let [length, raw_start, raw_count] = [length, raw_start, raw_count].map(|count| count.to_index() as u32);
        let header = layout.bits() << 32 | u64::from(InstanceShape { length, raw_start, raw_count }.bits());
        Ok(filled_object(thread, header, length as usize, Value::fixnum(0)))
    }

    "%COPY-INSTANCE" fn copy_instance(thread, instance) {
        let extent = crate::gc::Extent::of(instance.address());
        let copy = thread.allocate(extent.words, tag::OBJECT);
        (0..extent.words).for_each(|index| copy.set_slot_raw(index, instance.slot(index)));
        if !copy.is_young() {
            extent.value_slots().for_each(|index| thread.store(copy, index, instance.slot(index)));
        }
        Ok(copy)
    }

    "%MAKE-LAYOUT" fn make_layout(thread, name) {
        Ok(thread.make_layout(name))
    }

    "%SET-LAYOUT-PARENT" fn set_layout_parent(_thread, layout, parent) {
        layout.set_layout_parent(parent);
        Ok(layout)
    }

    "%FIND-LAYOUT" fn find_layout(thread, name, fingerprint) {
        Ok(thread.find_layout(name, fingerprint.to_fixnum()))
    }

    /// Every slot holds `NIL`, but for a hash of zero. It must get a function before it is called.
    "%MAKE-FUNCALLABLE" fn make_funcallable(thread) {
        let slots = slot::funcallable::HASH;
        let instance = filled_object(thread, ObjectType::Function.header(1, slots), slots, Value::NIL);
        instance.set_slot_raw(slot::function::ENTRY, Value::from_bits(trampolines::FUNCALLABLE as u64));
        instance.set_slot_raw(slot::funcallable::HASH, Value::fixnum(0));
        Ok(instance)
    }

    "%COLLECT" fn collect(thread, full) {
        if thread.collect(!full.is_nil()) { Ok(Value::NIL) } else { Err(thread.exhausted("HEAP")) }
    }

    /// The most bytes that may be live.
    "%HEAP-LIMIT" fn heap_limit(thread) {
        Ok(Value::from_index(thread.heap_limit()))
    }

    /// The bytes in use, the bytes ever allocated, and the microseconds spent collecting and in the longest collection.
    "%HEAP-USAGE" fn heap_usage(thread) {
        let usage = thread.heap_usage();
        let [total, longest] = [usage.collection_time, usage.longest_pause].map(|time| time.as_micros() as usize);
        let counts = [usage.bytes_in_use, usage.bytes_allocated, total, longest];
        thread.values(&counts.map(Value::from_index))
    }
}
