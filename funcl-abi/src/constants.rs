//! The constants that the library starts with, so that it repeats no number of this crate.

use crate::kinds::Kind;
use crate::objects::{ObjectType, Weakness, slot, symbol_flag};
use crate::spaces::space;
use crate::tags::tag;

/// The names in `FUNCL-INTERNALS`, and the values.
pub fn lisp_constants() -> impl Iterator<Item = (&'static str, i64)> {
    let others = [
        ("+KIND-COUNT+", Kind::ALL.len() as i64),
        ("+SPECIAL-FLAG+", symbol_flag::SPECIAL),
        ("+CONSTANT-FLAG+", symbol_flag::CONSTANT),
        ("+SETF-RECORD-FLAG+", symbol_flag::SETF_RECORD),
        ("+KEY-WEAKNESS+", Weakness::Key as i64),
        ("+VALUE-WEAKNESS+", Weakness::Value as i64),
        ("+KEY-AND-VALUE-WEAKNESS+", Weakness::KeyAndValue as i64),
        ("+KEY-OR-VALUE-WEAKNESS+", Weakness::KeyOrValue as i64),
        ("+GUARD-WEAKNESS+", Weakness::Guard as i64),
        ("+BIGNUM-HEADER+", ObjectType::Bignum as i64),
        ("+VECTOR-HEADER+", ObjectType::Vector as i64),
        ("+ARRAY-HEADER+", ObjectType::ArrayHeader as i64),
        ("+ARRAY-DIMENSIONS-WORD+", slot::array::DIMENSIONS as i64),
        ("+VECTOR-DATA-WORD+", slot::vector::DATA as i64),
        ("+OBJECT-TAG+", tag::OBJECT as i64),
        ("+IMAGE-START+", space::IMAGE.start as i64),
        ("+IMAGE-END+", space::IMAGE.end as i64),
    ];
    Kind::ALL.into_iter().map(|kind| (kind.constant_name(), kind as i64)).chain(others)
}
