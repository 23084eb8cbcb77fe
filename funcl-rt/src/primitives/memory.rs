//! Allocation and collection.

use crate::heap::Global;
use crate::target::trampolines;
use crate::{Value, gc};
use funcl_abi::{InstanceShape, Kind, ObjectType, Routine, slot, tag};

crate::primitives! {
    /// Its arguments are fixnums, so it can collect before it allocates.
    "%MAKE-VECTOR" fn make_vector(thread, kind, length) {
        let (kind, length) = (Kind::ALL[kind.to_index()], length.to_index());
        if length >> 56 != 0 || !gc::make_room_for(thread, kind.vector_words(length)) {
            return Err(thread.exhausted("HEAP"));
        }
        Ok(thread.vector(kind, length).value())
    }

    /// Every slot holds `NIL`.
    "%MAKE-ARRAY-HEADER" fn make_array_header(thread, kind, rank, simple) {
        Ok(thread.array_header(Kind::ALL[kind.to_index()], rank.to_index() as u8, !simple.is_nil()))
    }

    /// Every slot holds zero.
    "%ALLOCATE-INSTANCE" fn allocate_instance(thread, layout, length, raw_start, raw_count) {
        let [length, raw_start, raw_count] = [length, raw_start, raw_count].map(|count| count.to_index() as u32);
        Ok(thread.instance(layout, InstanceShape { length, raw_start, raw_count }))
    }

    /// A new instance with the same layout and slots.
    "%COPY-INSTANCE" fn copy_instance(thread, instance) {
        let extent = instance.extent();
        // SAFETY: The copy gets every word of an object of its size, and then its values again through the barrier.
        unsafe {
            let copy = thread.allocate(extent.words, tag::OBJECT);
            (0..extent.words).for_each(|index| copy.set_word(index, instance.slot_unchecked(index).bits()));
            if !copy.is_young() {
                extent.value_slots().for_each(|index| thread.store(copy, index, instance.slot(index)));
            }
            Ok(copy)
        }
    }

    /// Makes a new simple vector of even length weak, and returns it. `weakness` is one of the library's constants.
    "%WEAKEN-VECTOR" fn weaken_vector(thread, vector, weakness) {
        gc::weaken(thread.lock_heap_mut(), vector.to_vector(), weakness.to_index());
        Ok(vector)
    }

    /// Makes a function that was compiled as a routine that of the function of that name. It holds for the calling
    /// thread and for those that start later. A function of stage 1 is passed over, as it has no code yet.
    "%SET-ROUTINE" fn set_routine(thread, name, function) {
        let text = name.symbol_name().text();
        let routine = Routine::ALL.into_iter().find(|routine| routine.name() == text);
        let routine = routine.ok_or_else(|| thread.error(&format!("{text} has no routine.")))?;
        if function.entry() != trampolines::PRIMITIVE {
            let routines = thread.lock_heap().global(Global::Routines);
            thread.store(routines, slot::vector::DATA + routine as usize, function);
            thread.set_routine(routine, Some(function));
        }
        Ok(name)
    }

    /// A layout with no parent.
    "%MAKE-LAYOUT" fn make_layout(thread, name) {
        Ok(thread.lock().make_layout(name))
    }

    /// Makes instances of the layout descend from another.
    "%SET-LAYOUT-PARENT" fn set_layout_parent(_thread, layout, parent) {
        layout.set_layout_parent(parent);
        Ok(layout)
    }

    /// The layout of that definition of a structure, which is made if there is none.
    "%FIND-LAYOUT" fn find_layout(thread, name, fingerprint) {
        Ok(thread.lock().find_layout(name, fingerprint.to_fixnum()))
    }

    /// Every slot holds `NIL`, but for a hash of zero. It must get a function before it is called.
    "%MAKE-FUNCALLABLE" fn make_funcallable(thread) {
        let slots = slot::funcallable::HASH;
        // SAFETY: The header counts the words, and the trampoline takes such an object.
        let instance = unsafe {
            let instance = thread.filled_object(ObjectType::Function.header(1, slots), slots, Value::NIL);
            instance.set_entry(trampolines::FUNCALLABLE);
            instance
        };
        instance.set_slot(slot::funcallable::HASH, Value::fixnum(0));
        Ok(instance)
    }

    /// Collects the nursery, or with `full` everything.
    "%COLLECT" fn collect(thread, full) {
        if gc::collect(thread, !full.is_nil()) { Ok(Value::NIL) } else { Err(thread.exhausted("HEAP")) }
    }

    /// The most bytes that may be live.
    "%HEAP-LIMIT" fn heap_limit(thread) {
        Ok(Value::from_index(thread.lock_heap().policy.limit()))
    }

    /// The bytes in use, the bytes ever allocated, and the microseconds spent collecting and in the longest collection.
    "%HEAP-USAGE" fn heap_usage(thread) {
        let usage = thread.heap_usage();
        let [total, longest] = [usage.collection_time, usage.longest_pause].map(|time| time.as_micros() as usize);
        let counts = [usage.bytes_in_use, usage.bytes_allocated, total, longest];
        thread.values(&counts.map(Value::from_index))
    }
}
