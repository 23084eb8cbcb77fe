//! Making the data that an object describes. `None` means that the description is malformed.

use funcl_abi::{InstanceShape, Kind, ObjectType, slot, tag};
use funcl_fco::{Item, Items};

use crate::{Thread, Value};

pub(super) fn string(thread: &mut Thread, length: usize, mut next: impl FnMut() -> Option<u32>) -> Option<Value> {
    let string = thread.vector(Kind::Character, length);
    for code in thread.codes_mut(string) {
        *code = next()?;
    }
    Some(string.value())
}

pub(super) fn raw_kind(kind: u8, length: u64, bytes: &[u8]) -> Option<Kind> {
    let kind = *Kind::ALL.get(usize::from(kind))?;
    (kind != Kind::T && (length as usize).checked_mul(kind.element_bits())?.div_ceil(8) == bytes.len()).then_some(kind)
}

pub(super) fn raw_vector(thread: &mut Thread, kind: u8, length: u64, bytes: &[u8]) -> Option<Value> {
    let vector = thread.vector(raw_kind(kind, length, bytes)?, length as usize);
    thread.bytes_mut(vector).copy_from_slice(bytes);
    Some(vector.value())
}

pub(super) fn simple_array(thread: &mut Thread, dimensions: &[Value], data: Value) -> Option<Value> {
    let storage = data.as_vector()?;
    let times = |size: usize, it: &Value| Some(size.saturating_mul(it.as_fixnum()?.try_into().ok()?));
    if dimensions.iter().try_fold(1, times)? != storage.length() {
        return None;
    }
    let array = thread.array_header(storage.kind(), dimensions.len().try_into().ok()?, true);
    thread.store(array, slot::array::DATA, data);
    array.set_slot(slot::array::OFFSET, Value::fixnum(0));
    array.set_slot(slot::array::TOTAL_SIZE, Value::from_index(storage.length()));
    (slot::array::DIMENSIONS..).zip(dimensions).for_each(|(at, &size)| array.set_slot(at, size));
    Some(array)
}

/// Whether the value is the layout of a structure that has been defined.
#[inline]
pub(super) fn is_defined(layout: Value) -> bool {
    // SAFETY: A layout has that slot.
    layout.is(ObjectType::Layout) && !unsafe { layout.slot_unchecked(slot::layout::DESCRIPTOR) }.is_nil()
}

/// Its slots hold zeros.
#[inline]
pub(super) fn structure(thread: &mut Thread, layout: Value, slots: usize, raw: [u8; 2]) -> Option<Value> {
    let shape = InstanceShape { length: slots.try_into().ok()?, raw_start: raw[0].into(), raw_count: raw[1].into() };
    let is_sound = shape == InstanceShape::of_header(shape.bits().into())
        && (shape.raw_count == 0 || shape.raw_start + shape.raw_count <= shape.length);
    (is_sound && is_defined(layout)).then(|| thread.instance(layout, shape))
}

/// Sets the words of a new object from `first` on. Those that hold no values are raw doubles.
#[inline]
pub(super) fn fill(
    thread: &mut Thread,
    object: Value,
    first: usize,
    values: impl Iterator<Item = Value>,
) -> Option<()> {
    let extent = object.extent();
    assert!(first == extent.runs[0].start);
    for (index, value) in (first..extent.words).zip(values) {
        // SAFETY: The object has that word, and the extent says what it is meant to hold.
        unsafe {
            if index < extent.runs[0].end || extent.runs[1].contains(&index) {
                thread.store_at(object.slot_address(index), value);
            } else {
                object.set_word(index, value.as_double()?.to_bits());
            }
        }
    }
    Some(())
}

/// Its conses lie in a row.
fn list(thread: &mut Thread, elements: &[Value], tail: Value) -> Option<Value> {
    let last = elements.len().checked_sub(1)?;
    // SAFETY: Both words of each cons are written here.
    unsafe {
        let list = thread.allocate(2 * elements.len(), tag::CONS);
        for (index, &element) in elements.iter().enumerate() {
            let rest = if index == last { tail } else { Value::from_bits(list.bits() + 16 * (index as u64 + 1)) };
            thread.store_at(list.slot_address(2 * index + slot::cons::CAR), element);
            thread.store_at(list.slot_address(2 * index + slot::cons::CDR), rest);
        }
        Some(list)
    }
}

/// No Lisp runs meanwhile, so nothing needs a root.
pub(super) fn tree(thread: &mut Thread, parts: &[Value], items: &[u8]) -> Option<Value> {
    let (mut items, mut stack) = (Items(items), Vec::<Value>::new());
    while !items.0.is_empty() {
        let item = items.item()?;
        let operands = match item {
            Item::Vector(count) => count,
            Item::List(count) | Item::Array(count) | Item::Structure { slots: count, .. } => count.checked_add(1)?,
            _ => 0,
        };
        let base = stack.len().checked_sub(operands)?;
        let value = match (item, &stack[base..]) {
            (Item::Part(index), _) => *parts.get(index)?,
            (Item::Immediate(bits), _) => Value::immediate(bits)?,
            (Item::List(_), [elements @ .., tail]) => list(thread, elements, *tail)?,
            (Item::Vector(length), elements) => {
                let vector = thread.vector(Kind::T, length).value();
                fill(thread, vector, slot::vector::DATA, elements.iter().copied()).map(|()| vector)?
            }
            (Item::String(length), _) if length <= items.0.len() => {
                string(thread, length, || items.number()?.try_into().ok())?
            }
            (Item::RawVector { kind, length, bytes }, _) => raw_vector(thread, kind, length, bytes)?,
            (Item::Array(_), [dimensions @ .., data]) => simple_array(thread, dimensions, *data)?,
            (Item::Structure { raw_start, raw_count, .. }, [layout, slots @ ..]) => {
                let instance = structure(thread, *layout, slots.len(), [raw_start, raw_count])?;
                fill(thread, instance, slot::instance::SLOTS, slots.iter().copied()).map(|()| instance)?
            }
            _ => return None,
        };
        stack.truncate(base);
        stack.push(value);
    }
    stack.pop().filter(|_| stack.is_empty())
}
