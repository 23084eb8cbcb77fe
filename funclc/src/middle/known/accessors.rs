//! The functions that read one word of an object, and whose `setf` functions write it.

use funcl_abi::slot;

use crate::middle::ast::Place;
use crate::middle::types::{CHARACTER_KINDS, Range, Type, class};

#[derive(Clone, Copy)]
pub struct Accessor {
    pub place: Place,
    pub arity: usize,
    pub result: Type,
    /// Whether it has a `setf` function.
    pub writable: bool,
}

pub fn accessors() -> Vec<(&'static str, Accessor)> {
    use Place::*;
    let row = |place, arity, result, writable| Accessor { place, arity, result, writable };
    let reader = |place, result| row(place, 1, result, false);
    let typed = |place, result| row(place, 1, result, true);
    let plain = |place| typed(place, Type::ANY);
    vec![
        ("%CAR", plain(Car)),
        ("%CDR", plain(Cdr)),
        ("%SYMBOL-NAME", reader(SymbolSlot(slot::symbol::NAME), Type::vectors(CHARACTER_KINDS))),
        ("%SYMBOL-HASH", reader(SymbolSlot(slot::symbol::HASH), Type::FIXNUM)),
        ("%SYMBOL-PACKAGE", typed(SymbolSlot(slot::symbol::PACKAGE), Type::of(class::PACKAGE | class::NIL))),
        ("%SYMBOL-PLIST", plain(SymbolSlot(slot::symbol::PLIST))),
        ("%SYMBOL-INFO", typed(SymbolSlot(slot::symbol::INFO), Type::LIST)),
        ("%SYMBOL-FLAGS", typed(SymbolSlot(slot::symbol::FLAGS), Type::FIXNUM)),
        ("%SYMBOL-GLOBAL-VALUE", plain(SymbolSlot(slot::symbol::VALUE))),
        ("%SYMBOL-VALUE", plain(SymbolValue)),
        ("%SYMBOL-FUNCTION", reader(SymbolSlot(slot::symbol::FUNCTION), Type::of(class::FUNCTION | class::UNBOUND))),
        ("%PACKAGE-NAME", plain(Slot(slot::package::NAME))),
        ("%PACKAGE-NICKNAMES", plain(Slot(slot::package::NICKNAMES))),
        ("%PACKAGE-USE-LIST", plain(Slot(slot::package::USE_LIST))),
        ("%PACKAGE-USED-BY-LIST", plain(Slot(slot::package::USED_BY_LIST))),
        ("%PACKAGE-SHADOWING-SYMBOLS", plain(Slot(slot::package::SHADOWING_SYMBOLS))),
        ("%PACKAGE-LOCAL-NICKNAMES", plain(Slot(slot::package::LOCAL_NICKNAMES))),
        ("%PACKAGE-DOCUMENTATION", plain(Slot(slot::package::DOCUMENTATION))),
        ("%INSTANCE-REF", row(InstanceSlot, 2, Type::ANY, true)),
        ("%INSTANCE-DOUBLE", row(InstanceDouble, 2, Type::DOUBLE, true)),
        ("%INSTANCE-LAYOUT", typed(InstanceLayout, Type::of(class::LAYOUT))),
        ("%LAYOUT-NAME", plain(Slot(slot::layout::NAME))),
        ("%LAYOUT-PARENT", reader(Slot(slot::layout::PARENT), Type::of(class::LAYOUT | class::NIL))),
        ("%LAYOUT-DESCRIPTOR", plain(Slot(slot::layout::DESCRIPTOR))),
        ("%LAYOUT-HASH", reader(Fixed(slot::layout::HASH), Type::FIXNUM)),
        ("%FUNCALLABLE-FUNCTION", plain(Slot(slot::funcallable::FUNCTION))),
        ("%FUNCALLABLE-LAYOUT", plain(Slot(slot::funcallable::LAYOUT))),
        ("%FUNCALLABLE-SLOTS", plain(Slot(slot::funcallable::SLOTS))),
        ("%FUNCALLABLE-HASH", plain(Slot(slot::funcallable::HASH))),
        ("%VECTOR-REF", row(Element { checked: false }, 2, Type::ANY, true)),
        ("%WORD-REF", row(Word, 2, Type::ANY, true)),
        ("%ARRAY-DATA", plain(ArrayData)),
        ("%ARRAY-FILL-POINTER", plain(Slot(slot::array::FILL_POINTER))),
        ("%ARRAY-DISPLACED-TO", plain(Slot(slot::array::DISPLACED_TO))),
        ("%ARRAY-OFFSET", plain(Slot(slot::array::OFFSET))),
        ("%ARRAY-TOTAL-SIZE", typed(Slot(slot::array::TOTAL_SIZE), Type::INDEX)),
        ("%ARRAY-DIMENSION", row(ArrayDimension, 2, Type::INDEX, true)),
        ("%RATIO-NUMERATOR", reader(Fixed(slot::ratio::NUMERATOR), Type::INTEGER)),
        ("%RATIO-DENOMINATOR", reader(Fixed(slot::ratio::DENOMINATOR), Type::integers(Range::new(2, Range::INFINITY)))),
        ("%COMPLEX-REAL", reader(Fixed(slot::complex::REAL), Type::REAL)),
        ("%COMPLEX-IMAGINARY", reader(Fixed(slot::complex::IMAGINARY), Type::REAL)),
    ]
}
