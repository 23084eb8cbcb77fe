//! Searching, comparing, filling and converting long runs of a simple vector.
//! The loops over blocks become vector instructions.

use std::ops::Range;

use crate::value::Vector;
use crate::{Thread, Value};
use funcl_abi::{Kind, slot};

const BLOCK: usize = 16;

fn position<T: Copy + Eq>(elements: &[T], item: T) -> Option<usize> {
    let lacks_item = |block: &&[T; BLOCK]| !block.iter().fold(false, |found, &it| found | (it == item));
    let skipped = BLOCK * elements.as_chunks().0.iter().take_while(lacks_item).count();
    Some(skipped + elements[skipped..].iter().position(|&it| it == item)?)
}

fn bit_position(words: &[u64], bit: bool, start: usize, end: usize) -> Option<usize> {
    let found = (start / 64..end.div_ceil(64)).find_map(|index| {
        let word = words[index];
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
fn fill_values(thread: &mut Thread, vector: Vector, range: Range<usize>) {
    let Some(item) = range.clone().next().map(|first| std::hint::black_box(vector.get(first))) else { return };
    assert!(range.end <= vector.length());
    let places = range.map(|index| vector.value().slot_address(slot::vector::DATA + index));
    // SAFETY: The vector has those elements.
    unsafe {
        if item.is_young() && !vector.value().is_young() {
            places.for_each(|place| thread.store_at(place, item));
        } else {
            places.for_each(|place| place.write(item));
        }
    }
}

/// Converts whole blocks up to the first that is not all ASCII, and returns how many elements they hold.
fn convert_ascii<From: Copy + Into<u32>, To>(from: &[From], to: &mut [To], convert: fn(From) -> To) -> usize {
    let blocks = from.as_chunks::<BLOCK>().0.iter().zip(to.as_chunks_mut().0);
    let ascii = blocks.take_while(|(block, _)| block.iter().fold(0, |bits, &it| bits | it.into()) < 0x80);
    BLOCK * ascii.map(|(from, to)| *to = from.map(convert)).count()
}

fn find(thread: &Thread, vector: Vector, item: Value, start: usize, end: usize) -> Option<usize> {
    let offset = match vector.kind() {
        Kind::Bit => {
            let bit = item.as_fixnum().filter(|bit| matches!(bit, 0 | 1))?;
            return bit_position(thread.words(vector), bit == 1, start, end);
        }
        Kind::Character => position(&thread.codes(vector)[start..end], item.as_character()?),
        Kind::BaseChar => position(&thread.bytes(vector)[start..end], item.as_character()?.try_into().ok()?),
        Kind::U8 => position(&thread.bytes(vector)[start..end], item.as_fixnum()?.try_into().ok()?),
        _ => position(&thread.words(vector)[start..end], item.bits()),
    };
    Some(start + offset?)
}

crate::primitives! {
    /// The index of the first element that is `eq` to the item, or `NIL`. The vector holds any objects, characters,
    /// octets or bits.
    "%VECTOR-POSITION" fn vector_position(thread, item, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        Ok(find(thread, vector, item, range.start, range.end).map_or(Value::NIL, Value::from_index))
    }

    /// How often an octet occurs in a part of a simple vector of octets.
    "%COUNT-OCTET" fn count_octet(thread, octet, octets, start, end) {
        let octet = octet.to_fixnum() as u8;
        // Each count fits in an octet, so one instruction adds a block of them.
        let runs = thread.bytes(octets.to_vector())[start.to_index()..end.to_index()].chunks(14 * BLOCK);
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
        let [left, right] = [left, right].map(|(vector, range)| &thread.bytes(vector)[size * range.start..size * range.end]);
        Ok(Value::from_index(common_prefix(left, right) / size))
    }

    /// Copies some ASCII from octets to a string of characters, or the other way, and returns how much.
    "%COPY-ASCII" fn copy_ascii(thread, to, to_start, from, start, end) {
        let (to, place) = thread.elements(to, to_start, 0)?;
        let (from, range) = thread.elements_between(from, start, end)?;
        Ok(Value::from_index(if from.kind() == Kind::U8 {
            let (from, to) = thread.bytes_and_codes(from, to);
            convert_ascii(&from[range], &mut to[place.start..], u32::from)
        } else {
            let (to, from) = thread.bytes_and_codes(to, from);
            convert_ascii(&from[range], &mut to[place.start..], |code| code as u8)
        }))
    }

    /// Copies the element at `start` to all up to `end`. The elements are whole bytes.
    "%VECTOR-REPLICATE" fn vector_replicate(thread, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        let size = vector.kind().element_bits() / 8;
        if vector.kind() == Kind::T {
            fill_values(thread, vector, range);
            return Ok(vector.value());
        }
        let bytes = &mut thread.bytes_mut(vector)[size * range.start..size * range.end];
        match size {
            _ if bytes.is_empty() => {}
            1 => bytes.fill(bytes[0]),
            2 => replicate::<2>(bytes),
            4 => replicate::<4>(bytes),
            8 => replicate::<8>(bytes),
            _ => replicate::<16>(bytes),
        }
        Ok(vector.value())
    }
}
