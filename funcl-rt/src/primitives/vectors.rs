//! Copying between simple vectors of one kind.

use crate::Thread;
use crate::target::instructions::Pair;
use crate::value::Vector;
use funcl_abi::{Kind, slot};

/// The `count` bits, at most 64, from that position on. The higher bits of the result are arbitrary.
fn read_bits(words: &[u64], position: usize, count: usize) -> u64 {
    let word = |offset: usize| words[position / 64 + offset];
    let shift = position % 64;
    word(0) >> shift | if shift + count > 64 { word(1) << (64 - shift) } else { 0 }
}

/// Fills one word of the target at a time, in the direction that reads each bit before it is overwritten.
fn copy_bits(thread: &Thread, to: Vector, to_start: usize, from: Vector, from_start: usize, count: usize) {
    let copy_word = |index: usize| {
        if to_start <= 64 * index && 64 * index + 64 <= to_start + count {
            let bits = read_bits(thread.words(from), from_start + (64 * index - to_start), 64);
            // SAFETY: The vector has that word, which holds bits.
            return unsafe { to.value().set_word(slot::vector::DATA + index, bits) };
        }
        let (start, end) = (to_start.max(64 * index), (to_start + count).min(64 * index + 64));
        let mask = u64::MAX >> (64 - (end - start)) << (start % 64);
        let bits = read_bits(thread.words(from), from_start + (start - to_start), end - start) << (start % 64);
        let old = thread.words(to)[index];
        // SAFETY: The vector has that word, which holds bits.
        unsafe { to.value().set_word(slot::vector::DATA + index, old & !mask | bits & mask) };
    };
    let words = to_start / 64..(to_start + count).div_ceil(64);
    if to_start % 64 == from_start % 64 && words.len() > 2 {
        // The words between the two ends are copied as they are.
        let (first, last) = (words.start, words.end - 1);
        let (earlier, later) = if to_start <= from_start { (first, last) } else { (last, first) };
        let word = |vector: Vector, index| vector.value().slot_address(slot::vector::DATA + index);
        copy_word(earlier);
        // SAFETY: Both vectors have those words, which hold bits.
        unsafe { word(to, first + 1).copy_from(word(from, from_start / 64 + 1), last - first - 1) };
        copy_word(later);
    } else if to_start <= from_start {
        words.for_each(copy_word);
    } else {
        words.rev().for_each(copy_word);
    }
}

const PAIRS_AT_ONCE: usize = 8;

/// Calls `copy` for each offset below `count`, in the direction that reads each element before it is overwritten.
fn in_safe_order(count: usize, is_forward: bool, copy: impl FnMut(usize)) {
    if is_forward { (0..count).for_each(copy) } else { (0..count).rev().for_each(copy) }
}

/// The write barrier must see the very value that is stored, whatever other threads do to the source.
fn copy_values(thread: &mut Thread, to: Vector, to_start: usize, from: Vector, from_start: usize, count: usize) {
    let source = from.value().slot_address(slot::vector::DATA + from_start);
    let target = to.value().slot_address(slot::vector::DATA + to_start);
    // SAFETY: The caller has checked that both vectors have `count` elements from those addresses on.
    unsafe {
        if to.value().is_young() && to.value() != from.value() {
            let (source_pairs, target_pairs) = (source.cast::<Pair>(), target.cast::<Pair>());
            for block in 0..count / (2 * PAIRS_AT_ONCE) {
                for at in (0..PAIRS_AT_ONCE).map(|offset| block * PAIRS_AT_ONCE + offset) {
                    target_pairs.add(at).write_volatile(source_pairs.add(at).read_volatile());
                }
            }
            for at in count - count % (2 * PAIRS_AT_ONCE)..count {
                target.add(at).write_volatile(source.add(at).read_volatile());
            }
            return;
        }
        let is_old = !to.value().is_young();
        in_safe_order(count, target <= source, |at| {
            let (value, place) = (source.add(at).read_volatile(), target.add(at));
            // A word that holds a young value is remembered already.
            if is_old && value.is_young() && !place.read_volatile().is_young() {
                thread.remember(place);
            }
            place.write_volatile(value);
        });
    }
}

/// Copies elements between vectors of one kind. The ranges may overlap.
fn copy_elements(thread: &mut Thread, to: Vector, to_start: usize, from: Vector, from_start: usize, count: usize) {
    let kind = to.kind();
    assert!(kind == from.kind() && to_start + count <= to.length() && from_start + count <= from.length());
    if kind == Kind::Bit && count > 0 {
        return copy_bits(thread, to, to_start, from, from_start, count);
    }
    if kind == Kind::T {
        return copy_values(thread, to, to_start, from, from_start, count);
    }
    let size = kind.element_bits() / 8;
    let element =
        |vector: Vector, index: usize| (vector.value().address() + 8 * slot::vector::DATA + size * index) as *mut u8;
    // SAFETY: Both ranges are within their vectors, whose elements have that size.
    unsafe { element(to, to_start).copy_from(element(from, from_start), size * count) };
}

crate::primitives! {
    /// Returns the target.
    "%VECTOR-COPY" fn vector_copy(thread, to, to_start, from, from_start, count) {
        let (to, target) = thread.elements(to, to_start, count.to_index())?;
        let (from, source) = thread.elements(from, from_start, count.to_index())?;
        if to.kind() != from.kind() {
            return Err(thread.changed_in_use());
        }
        copy_elements(thread, to, target.start, from, source.start, count.to_index());
        Ok(to.value())
    }

    /// Copies bytes between two vectors of integers, of any widths. The target's kind must use all the bits of its
    /// elements. The starts and the count are in bytes.
    "%COPY-BYTES" fn copy_bytes(thread, to, to_start, from, from_start, count) {
        let [to_start, from_start, count] = [to_start, from_start, count].map(|it| it.to_index());
        let source = thread.bytes(from.to_vector()).get(from_start..from_start + count).map(<[u8]>::as_ptr);
        let target = thread.bytes_mut(to.to_vector()).get_mut(to_start..to_start + count).map(<[u8]>::as_mut_ptr);
        let (Some(source), Some(target)) = (source, target) else { return Err(thread.changed_in_use()) };
        // SAFETY: Both ranges are within their vectors, and the target holds no pointers.
        unsafe { target.copy_from(source, count) };
        Ok(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::with_thread;
    use crate::{Value, gc};

    #[test]
    fn bits_are_copied_like_a_slice() {
        with_thread(|thread| {
            let bits = |thread: &Thread, vector| {
                (0..200).map(|i| thread.bytes(vector)[i / 8] >> (i % 8) & 1).collect::<Vec<_>>()
            };
            let starts = [0, 1, 5, 63, 64, 65, 70];
            for (to, from) in starts.into_iter().flat_map(|to| starts.map(|from| (to, from))) {
                for count in [0, 1, 7, 63, 64, 65, 130] {
                    let vector = thread.vector(Kind::Bit, 200);
                    thread
                        .bytes_mut(vector)
                        .iter_mut()
                        .zip(1u8..)
                        .for_each(|(byte, seed)| *byte = seed.wrapping_mul(157));
                    let mut expected = bits(thread, vector);
                    expected.copy_within(from..from + count, to);
                    copy_elements(thread, vector, to, vector, from, count);
                    assert_eq!(bits(thread, vector), expected, "{count} bits from {from} to {to}");
                }
            }
        });
    }

    #[test]
    fn values_are_copied_like_a_slice() {
        with_thread(|thread| {
            for (to, from, count) in [(0, 1, 399), (1, 0, 399), (130, 3, 256), (3, 130, 129), (7, 7, 0)] {
                for vector in [thread.vector(Kind::T, 400), thread.old_vector(Kind::T, 400)] {
                    let mut expected: Vec<_> = (0..400).map(Value::fixnum).collect();
                    (slot::vector::DATA..).zip(&expected).for_each(|(at, &it)| vector.value().set_slot(at, it));
                    expected.copy_within(from..from + count, to);
                    copy_elements(thread, vector, to, vector, from, count);
                    assert_eq!(Vec::from_iter(vector.values()), expected, "{count} values from {from} to {to}");
                }
            }
        });
    }

    #[test]
    fn young_elements_copied_into_an_old_vector_survive() {
        with_thread(|thread| {
            let (old, young) = (thread.old_vector(Kind::T, 3), thread.vector(Kind::T, 1));
            let string = thread.string("kept");
            thread.store(young.value(), slot::vector::DATA, string);
            copy_elements(thread, old, 0, young, 0, 1);
            copy_elements(thread, old, 1, old, 0, 2);
            gc::collect(thread, false);
            assert!(!old.get(1).is_young());
            assert_eq!(format!("{:?}", Vec::from_iter(old.values())), r#"["kept", "kept", 0]"#);
        });
    }
}
