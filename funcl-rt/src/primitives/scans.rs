//! Searching, comparing, filling, reversing and converting long runs of a simple vector whose elements are whole bytes.
//! The loops over blocks become vector instructions. The library handles short runs and bits itself.

use std::cell::Cell;
use std::ops::Range;

use crate::target::instructions::with_wide_vectors;
use crate::value::Vector;
use crate::{Thread, Value};
use funcl_abi::{Kind, slot};

/// How many elements are tested between two branches.
const BLOCK: usize = 16;

/// Evaluates `$body` with `$element` as the unsigned type that is as wide as the elements of `$vector`.
macro_rules! by_width {
    ($thread:ident, $vector:expr, $element:ident => $body:expr) => {
        by_width!($thread, $vector, $element => $body; 8 u8, 16 u16, 32 u32, 64 u64)
    };
    ($thread:ident, $vector:expr, $element:ident => $body:expr; $($bits:literal $unsigned:ty),*) => {
        match $vector.kind().element_bits() {
            $($bits => {
                type $element = $unsigned;
                $body
            })*
            _ => return Err($thread.changed_in_use()),
        }
    };
}

/// Tests a block at a time, without a branch, and returns where the first that may have a hit starts.
#[inline(always)]
fn skip_misses<const COUNT: usize, Left: Copy, Right: Copy>(
    left: &[Left],
    right: &[Right],
    is_hit: impl Fn(Left, Right) -> bool,
) -> usize {
    let mut skipped = 0;
    for (left, right) in left.as_chunks::<COUNT>().0.iter().zip(right.as_chunks::<COUNT>().0) {
        if (0..COUNT).fold(false, |found, place| found | is_hit(left[place], right[place])) {
            break;
        }
        skipped += COUNT;
    }
    skipped
}

/// A bit for each place of two blocks whose elements pass the test.
#[inline(always)]
fn hits<Left: Copy, Right: Copy>(
    left: &[Left; BLOCK],
    right: &[Right; BLOCK],
    is_hit: impl Fn(Left, Right) -> bool,
) -> u32 {
    (0..BLOCK).fold(0, |bits, place| bits | u32::from(is_hit(left[place], right[place])) << place)
}

/// The first place at which the elements of two runs of one length pass the test.
fn first_hit<Left: Copy, Right: Copy>(
    left: &[Left],
    right: &[Right],
    is_hit: impl Fn(Left, Right) -> bool + Copy,
) -> Option<usize> {
    with_wide_vectors(
        #[inline(always)]
        move || {
            let Some(last) = left.len().checked_sub(BLOCK) else {
                return left.iter().zip(right).position(|(&left, &right)| is_hit(left, right));
            };
            let is_narrow = size_of::<Left>() + size_of::<Right>() == 2;
            let start = if is_narrow { skip_misses::<{ 4 * BLOCK }, _, _>(left, right, is_hit) } else { 0 };
            let start = last.min(start + skip_misses::<BLOCK, _, _>(&left[start..], &right[start..], is_hit));
            let hits = hits(left[start..].first_chunk()?, right[start..].first_chunk()?, is_hit);
            (hits != 0).then(|| start + hits.trailing_zeros() as usize)
        },
    )
}

fn position<T: Copy + Eq>(elements: &[T], item: T) -> Option<usize> {
    first_hit(elements, elements, move |element, _| element == item)
}

fn last_position<T: Copy + Eq>(elements: &[T], item: T) -> Option<usize> {
    with_wide_vectors(
        #[inline(always)]
        move || {
            let mut end = elements.len();
            for block in elements.as_rchunks::<BLOCK>().1.iter().rev() {
                if block.iter().fold(false, |found, &it| found | (it == item)) {
                    break;
                }
                end -= BLOCK;
            }
            elements[..end].iter().rposition(|&it| it == item)
        },
    )
}

/// Tries the places at which both ends of the pattern match.
fn search<T: Copy + Eq>(pattern: &[T], text: &[T]) -> Option<usize> {
    let (&first, &last) = (pattern.first()?, pattern.last()?);
    let ends = text.get(pattern.len() - 1..)?;
    let mut start = 0;
    loop {
        start += first_hit(&text[start..ends.len()], &ends[start..], move |a, b| (a == first) & (b == last))?;
        if text[start..].starts_with(pattern) {
            return Some(start);
        }
        start += 1;
    }
}

fn common_prefix<Left: Copy + Into<u32>, Right: Copy + Into<u32>>(left: &[Left], right: &[Right]) -> usize {
    first_hit(left, right, |left, right| left.into() != right.into()).unwrap_or(left.len())
}

fn fill<T: Copy>(elements: &mut [T], item: T) {
    with_wide_vectors(
        #[inline(always)]
        move || elements.fill(item),
    );
}

fn reverse<T>(elements: &mut [T]) {
    with_wide_vectors(
        #[inline(always)]
        || elements.reverse(),
    );
}

/// Reads the first element once, since another thread may store a young value there at any time.
fn fill_values(thread: &mut Thread, vector: Vector, range: Range<usize>) {
    let item = std::hint::black_box(vector.get(range.start));
    assert!(range.end <= vector.length());
    let first = vector.value().slot_address(slot::vector::DATA + range.start);
    if item.is_young() && !vector.value().is_young() {
        // SAFETY: The vector has those elements, which are values.
        let old = unsafe { std::slice::from_raw_parts(first, range.len()) };
        // A word that holds a young value is remembered already.
        let start = first_hit(old, old, |value, _| !value.is_young()).unwrap_or(old.len());
        for offset in (start..old.len()).filter(|&offset| !old[offset].is_young()) {
            thread.remember(first.wrapping_add(offset));
        }
    }
    // SAFETY: As above, and the barrier has been seen to.
    fill(unsafe { std::slice::from_raw_parts_mut(first.cast(), range.len()) }, item.bits());
}

/// Converts elements up to the first that is not ASCII, as far as there is room, and returns how many.
/// Another thread may change one in between, so `convert` must give a valid element for any.
fn convert_ascii<From: Copy + PartialOrd + std::convert::From<u8>, To>(
    from: &[From],
    to: &mut [To],
    convert: impl Fn(From) -> To,
) -> usize {
    let from = &from[..from.len().min(to.len())];
    let count = first_hit(from, from, |element, _| element > 0x7F.into()).unwrap_or(from.len());
    with_wide_vectors(
        #[inline(always)]
        move || to.iter_mut().zip(&from[..count]).for_each(|(to, &from)| *to = convert(from)),
    );
    count
}

/// Changes the case of the 26 letters from the code `first` on, and returns whether all the codes are ASCII.
fn flip_letters(to: &[Cell<u32>], from: &[Cell<u32>], first: u32) -> bool {
    with_wide_vectors(
        #[inline(always)]
        move || {
            let flip = |seen, (to, from): (&Cell<u32>, &Cell<u32>)| {
                let code = from.get();
                to.set(code ^ if code.wrapping_sub(first) < 26 { 32 } else { 0 });
                seen | code
            };
            to.iter().zip(from).fold(0, flip) < 0x80
        },
    )
}

/// The bits that an element of a vector of that kind has if it holds the item, or their low part.
fn element_bits(kind: Kind, item: Value) -> Option<u64> {
    if kind == Kind::T {
        return Some(item.bits());
    }
    let narrow = item.as_character().or_else(|| item.as_single().map(f32::to_bits));
    narrow.map(u64::from).or(item.as_fixnum().map(i64::cast_unsigned)).or_else(|| item.as_double().map(f64::to_bits))
}

fn index_or_nil(index: Option<usize>) -> Value {
    index.map_or(Value::NIL, Value::from_index)
}

crate::primitives! {
    /// The index of the first or the last element whose bits are those of the item, cut to its width, or `NIL`.
    /// Unless the vector holds any objects, the item is a fixnum, a character or a float.
    "%VECTOR-POSITION" fn vector_position(thread, item, vector, start, end, from_end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        let Some(bits) = element_bits(vector.kind(), item) else { return Ok(Value::NIL) };
        let offset = by_width!(thread, vector, Element => {
            let elements = &thread.items::<Element>(vector)[range.clone()];
            let item = bits as Element;
            if from_end.is_nil() { position(elements, item) } else { last_position(elements, item) }
        });
        Ok(index_or_nil(offset.map(|offset| range.start + offset)))
    }

    /// The index of the first run in the text that has the bits of the pattern, which is not empty, or `NIL`.
    /// The elements of both are 8 bits wide, or 32.
    "%VECTOR-SEARCH" fn vector_search(thread, pattern, start, end, text, from, to) {
        let (pattern, wanted) = thread.elements_between(pattern, start, end)?;
        let (text, range) = thread.elements_between(text, from, to)?;
        assert!(pattern.kind() == text.kind());
        let offset = by_width!(thread, text, Element => {
            search(&thread.items::<Element>(pattern)[wanted], &thread.items(text)[range.clone()])
        }; 8 u8, 32 u32);
        Ok(index_or_nil(offset.map(|offset| range.start + offset)))
    }

    /// How often an octet occurs in a part of a simple vector of octets.
    "%COUNT-OCTET" fn count_octet(thread, octet, octets, start, end) {
        let octet = octet.to_fixnum() as u8;
        // Each count fits in an octet, so one instruction adds a block of them.
        let runs = thread.bytes(octets.to_vector())[start.to_index()..end.to_index()].chunks(14 * BLOCK);
        let counts = runs.map(|run| run.iter().fold(0u8, |count, &it| count.wrapping_add((it == octet).into())));
        Ok(Value::from_index(counts.map(usize::from).sum()))
    }

    /// How many elements are the same bits before two differ. The vectors have one kind, or are both strings.
    "%VECTOR-COMMON-PREFIX" fn vector_common_prefix(thread, left, left_start, right, right_start, count) {
        let left = thread.elements(left, left_start, count.to_index())?;
        let right = thread.elements(right, right_start, count.to_index())?;
        let mixed = |(narrow, first): (Vector, Range<usize>), (wide, second): (Vector, Range<usize>)| {
            common_prefix(&thread.bytes(narrow)[first], &thread.codes(wide)[second])
        };
        Ok(Value::from_index(match [left.0, right.0].map(|vector| vector.kind().element_bits() / 8) {
            [1, 4] => mixed(left, right),
            [4, 1] => mixed(right, left),
            [size, other] if size == other && size > 0 => {
                let bytes = |vector, range: Range<usize>| &thread.bytes(vector)[size * range.start..size * range.end];
                let (left, right) = (bytes(left.0, left.1), bytes(right.0, right.1));
                if left == right { count.to_index() } else { common_prefix(left, right) / size }
            }
            _ => return Err(thread.changed_in_use()),
        }))
    }

    /// Copies the ASCII that starts a range of octets or base characters to a string of characters, or the other way,
    /// as far as there is room. Returns how much.
    "%COPY-ASCII" fn copy_ascii(thread, to, to_start, from, start, end) {
        let (to, place) = thread.elements(to, to_start, 0)?;
        let (from, range) = thread.elements_between(from, start, end)?;
        Ok(Value::from_index(if to.kind() == Kind::Character {
            let (from, to) = thread.bytes_and_codes(from, to);
            convert_ascii(&from[range], &mut to[place.start..], |octet| u32::from(octet & 0x7F))
        } else {
            let (to, from) = thread.bytes_and_codes(to, from);
            convert_ascii(&from[range], &mut to[place.start..], |code| code as u8 & 0x7F)
        }))
    }

    /// Copies a string of characters to one of the same length, or to itself, and changes the case of the ASCII letters
    /// from the code `first` on. Returns whether it has only ASCII.
    "%FLIP-LETTERS" fn flip_letters_of_string(thread, to, from, first) {
        let from = thread.codes(from.to_vector()) as *const [u32];
        let to = thread.codes_mut(to.to_vector()) as *mut [u32];
        // SAFETY: A cell is laid out as its contents are, and cells may overlap. Nothing moves meanwhile.
        let (to, from) = unsafe { (&*(to as *const [Cell<u32>]), &*(from as *const [Cell<u32>])) };
        let is_ascii = flip_letters(to, from, first.to_index() as u32);
        Ok(thread.boolean(is_ascii))
    }

    /// Copies the element at `start` to all up to `end`, which is greater. They are at most a word wide.
    "%VECTOR-REPLICATE" fn vector_replicate(thread, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        if vector.kind() == Kind::T {
            fill_values(thread, vector, range);
        } else {
            by_width!(thread, vector, Element => {
                let elements = &mut thread.items_mut::<Element>(vector)[range];
                fill(elements, elements[0]);
            });
        }
        Ok(vector.value())
    }

    /// Reverses a range of elements that are at most a word wide and are not pointers.
    "%VECTOR-REVERSE" fn vector_reverse(thread, vector, start, end) {
        let (vector, range) = thread.elements_between(vector, start, end)?;
        by_width!(thread, vector, Element => reverse(&mut thread.items_mut::<Element>(vector)[range]));
        Ok(vector.value())
    }
}
