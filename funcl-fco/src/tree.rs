//! The contents of a [`crate::Constant::Tree`]: a program for a stack machine, which leaves the one value of the tree.
//!
//! An item is a byte that tells its kind, a number, and for some kinds more. A number takes seven bits of each of its
//! bytes, lowest first, and the high bit says that more follow.

/// Each pushes one value, after popping those that it is made of, of which the first was pushed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item<'a> {
    /// The part of the tree with that index.
    Part(usize),
    Immediate(u64),
    /// So many elements, and the tail.
    List(usize),
    Vector(usize),
    /// So many characters. Their codes follow as numbers, which the reader takes with [`Items::number`].
    String(usize),
    RawVector {
        kind: u8,
        length: u64,
        bytes: &'a [u8],
    },
    /// So many dimensions, and the vector of elements.
    Array(usize),
    /// The layout, and so many slots.
    Structure {
        slots: usize,
        raw_start: u8,
        raw_count: u8,
    },
}

mod kind {
    pub const PART: u8 = 0;
    pub const IMMEDIATE: u8 = 1;
    /// The same with the bits inverted, which shortens a negative fixnum.
    pub const INVERTED: u8 = 2;
    /// The same with the halves exchanged, which shortens a single float.
    pub const ROTATED: u8 = 3;
    pub const LIST: u8 = 4;
    pub const VECTOR: u8 = 5;
    pub const STRING: u8 = 6;
    pub const RAW_VECTOR: u8 = 7;
    pub const ARRAY: u8 = 8;
    pub const STRUCTURE: u8 = 9;
}

/// What is left to read.
pub struct Items<'a>(pub &'a [u8]);

impl<'a> Items<'a> {
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// `None` if what comes next is no item.
    #[inline]
    pub fn item(&mut self) -> Option<Item<'a>> {
        let (kind, number) = (*self.0.split_off_first()?, self.number()?);
        let count = number as usize;
        Some(match kind {
            kind::PART => Item::Part(count),
            kind::IMMEDIATE => Item::Immediate(number),
            kind::INVERTED => Item::Immediate(!number),
            kind::ROTATED => Item::Immediate(number.rotate_left(32)),
            kind::LIST => Item::List(count),
            kind::VECTOR => Item::Vector(count),
            kind::STRING => Item::String(count),
            kind::RAW_VECTOR => {
                let (kind, size) = (*self.0.split_off_first()?, self.number()? as usize);
                Item::RawVector { kind, length: number, bytes: self.0.split_off(..size)? }
            }
            kind::ARRAY => Item::Array(count),
            kind::STRUCTURE => Item::Structure {
                slots: count & 0xFFFF,
                raw_start: (count >> 16) as u8,
                raw_count: (count >> 24) as u8,
            },
            _ => return None,
        })
    }
}

pub(crate) fn write_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[cfg(feature = "write")]
impl Item<'_> {
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        let (number, kind) = match self {
            Item::Part(index) => (index as u64, kind::PART),
            Item::Immediate(bits) => {
                (bits, kind::IMMEDIATE).min((!bits, kind::INVERTED)).min((bits.rotate_left(32), kind::ROTATED))
            }
            Item::List(count) => (count as u64, kind::LIST),
            Item::Vector(count) => (count as u64, kind::VECTOR),
            Item::String(count) => (count as u64, kind::STRING),
            Item::RawVector { length, .. } => (length, kind::RAW_VECTOR),
            Item::Array(rank) => (rank as u64, kind::ARRAY),
            Item::Structure { slots, raw_start, raw_count } => {
                (slots as u64 | u64::from(raw_start) << 16 | u64::from(raw_count) << 24, kind::STRUCTURE)
            }
        };
        out.push(kind);
        write_number(number, out);
        if let Item::RawVector { kind, bytes, .. } = self {
            out.push(kind);
            write_number(bytes.len() as u64, out);
            out.extend_from_slice(bytes);
        }
    }
}
