//! Searching, comparing, filling and converting long runs of a simple vector.
//! The loops over blocks become vector instructions.

use std::ops::Range;

use crate::layout::{Kind, slot};
use crate::value::Vector;
use crate::{Thread, Value};

const BLOCK: usize = 16;

fn position<T: Copy + Eq>(elements: &[T], item: T) -> Option<usize> {
    let lacks_item = |block: &&[T; BLOCK]| !block.iter().fold(false, |found, &it| found | (it == item));
    let skipped = BLOCK * elements.as_chunks().0.iter().take_while(lacks_item).count();
    Some(skipped + elements[skipped..].iter().position(|&it| it == item)?)
}

fn bit_position(vector: Vector, bit: bool, start: usize, end: usize) -> Option<usize> {
    let found = (start / 64..end.div_ceil(64)).find_map(|index| {
        let word = vector.value().slot(slot::vector::DATA + index).bits();
        let matches = if bit { word } else { !word } & u64::MAX << start.saturating_sub(64 * index);
        (matches != 0).then(|| 64 * index + matches.trailing_zeros() as usize)
    });
    found.filter(|&index| index < end)
}

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    if left == right {
        return left.len();
    }
    let blocks = left.as_chunks::<{ 2 * BLOCK }>().0.iter().zip(right.as_chunks().0);
    let skipped = 2 * BLOCK * blocks.take_while(|(left, right)| left == right).count();
    skipped + left[skipped..].iter().zip(&right[skipped..]).take_while(|(left, right)| left == right).count()
}

fn replicate<const SIZE: usize>(bytes: &mut [u8]) {
    let elements = bytes.as_chunks_mut::<SIZE>().0;
    elements.fill(elements[0]);
}

/// Reads the first element once, since another thread may store a young value there at any time.
fn fill_values(thread: &mut Thread, vector: Value, range: Range<usize>) {
    let slots = slot::vector::DATA + range.start..slot::vector::DATA + range.end;
    let item = std::hint::black_box(vector.slot(slots.start));
    if item.is_young() && !vector.is_young() {
        slots.for_each(|index| thread.store(vector, index, item));
    } else {
        slots.for_each(|index| vector.set_slot_raw(index, item));
    }
}

/// Converts whole blocks up to the first that is not all ASCII, and returns how many elements they hold.
fn convert_ascii<From: Copy + Into<u32>, To>(from: &[From], to: &mut [To], convert: fn(From) -> To) -> usize {
    let blocks = from.as_chunks::<BLOCK>().0.iter().zip(to.as_chunks_mut().0);
    let ascii = blocks.take_while(|(block, _)| block.iter().fold(0, |bits, &it| bits | it.into()) < 0x80);
    BLOCK * ascii.map(|(from, to)| *to = from.map(convert)).count()
}

fn find(vector: Vector, item: Value, start: usize, end: usize) -> Option<usize> {
    let offset = match vector.kind() {
        Kind::Bit => {
            let bit = item.as_fixnum().filter(|bit| matches!(bit, 0 | 1))?;
            return bit_position(vector, bit == 1, start, end);
        }
        Kind::Character => position(&vector.codes()[start..end], item.as_character()?),
        Kind::BaseChar => position(&vector.bytes()[start..end], item.as_character()?.try_into().ok()?),
        Kind::U8 => position(&vector.bytes()[start..end], item.as_fixnum()?.try_into().ok()?),
        _ => position(&vector.values()[start..end], item),
    };
    Some(start + offset?)
}

crate::primitives! {
    /// The index of the first element that is `eq` to the item, or `NIL`. The vector holds any objects, characters,
    /// octets or bits.
    "%VECTOR-POSITION" fn vector_position(thread, item, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        Ok(find(vector, item, range.start, range.end).map_or(Value::NIL, Value::from_index))
    }

    /// How often an octet occurs in a part of a simple vector of octets.
    "%COUNT-OCTET" fn count_octet(_thread, octet, octets, start, end) {
        let octet = octet.to_fixnum() as u8;
        // Each count fits in an octet, so one instruction adds a block of them.
        let runs = octets.to_vector().bytes()[start.to_index()..end.to_index()].chunks(14 * BLOCK);
        let counts = runs.map(|run| run.iter().fold(0u8, |count, &it| count.wrapping_add((it == octet).into())));
        Ok(Value::from_index(counts.map(usize::from).sum()))
    }

    /// How many elements are the same bits before two differ. The vectors have one kind, whose elements are whole bytes.
    "%VECTOR-COMMON-PREFIX" fn vector_common_prefix(thread, left, left_start, right, right_start, count) {
        let left = thread.elements(left, left_start, count.to_index())?;
        let right = thread.elements(right, right_start, count.to_index())?;
        let size = left.0.kind().element_bits() / 8;
        if size == 0 || left.0.kind().element_bits() != right.0.kind().element_bits() {
            return Err(thread.changed_in_use());
        }
        let [left, right] = [left, right].map(|(vector, range)| &vector.bytes()[size * range.start..size * range.end]);
        Ok(Value::from_index(common_prefix(left, right) / size))
    }

    /// Copies some ASCII from octets to a string of characters, or the other way, and returns how much.
    "%COPY-ASCII" fn copy_ascii(thread, to, to_start, from, start, end) {
        let (to, place) = thread.elements(to, to_start, 0)?;
        let (from, range) = thread.elements_between(from, start, end)?;
        Ok(Value::from_index(match from.kind() {
            Kind::U8 => convert_ascii(&from.bytes()[range], &mut to.codes()[place.start..], u32::from),
            _ => convert_ascii(&from.codes()[range], &mut to.bytes_mut()[place.start..], |code| code as u8),
        }))
    }

    /// Copies the element at `start` to all up to `end`. The elements are whole bytes.
    "%VECTOR-REPLICATE" fn vector_replicate(thread, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        let size = vector.kind().element_bits() / 8;
        let bytes = &mut vector.bytes_mut()[size * range.start..size * range.end];
        match size {
            _ if bytes.is_empty() => {}
            _ if vector.kind() == Kind::T => fill_values(thread, vector.value(), range),
            1 => bytes.fill(bytes[0]),
            2 => replicate::<2>(bytes),
            4 => replicate::<4>(bytes),
            8 => replicate::<8>(bytes),
            _ => replicate::<16>(bytes),
        }
        Ok(vector.value())
    }
}
