//! The views of a value, and the conversions between them.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use funcl_abi::immediate;

use super::Specializer;
use crate::middle::ast::Constant;
use crate::middle::ir::{Binary, Conversion, Op, Repr, ValueId};
use crate::middle::types::{Range, Type};

#[derive(Clone, Copy)]
pub enum View {
    Tagged,
    /// The low 64 bits of an integer, or the code of a character.
    Word,
    Float,
    /// Arithmetic that may overflow offers these three, and a use picks one: the whole result, tagged; its low
    /// 64 bits; and its low 63 bits as a fixnum.
    Exact,
    Modular,
    Wrapped,
    /// The parts of a complex of floats.
    Real,
    Imaginary,
}

#[derive(Default)]
pub struct Views {
    table: SecondaryMap<ValueId, [PackedOption<ValueId>; 8]>,
    undo: Vec<(ValueId, View)>,
    scopes: Vec<usize>,
    /// Those that the debugging tables have yet to hear of.
    pub fresh: Vec<(ValueId, View)>,
}

impl Views {
    pub fn enter(&mut self) {
        self.scopes.push(self.undo.len());
    }

    pub fn leave(&mut self) {
        let start = self.scopes.pop().expect("the walk is balanced");
        self.undo.drain(start..).for_each(|(value, view)| self.table[value][view as usize] = None.into());
    }

    pub fn get(&self, value: ValueId, view: View) -> Option<ValueId> {
        self.table[value][view as usize].expand()
    }

    /// It holds in the blocks that the present one dominates.
    pub fn set(&mut self, value: ValueId, view: View, new: ValueId) {
        if self.get(value, view).is_none() {
            self.table[value][view as usize] = new.into();
            self.undo.push((value, view));
            self.fresh.push((value, view));
        }
    }
}

impl Specializer<'_> {
    pub(super) fn raw(&mut self, bits: u64) -> ValueId {
        self.new.floating(Op::Raw(bits), Repr::Word)
    }

    pub(super) fn binary(&mut self, op: Binary, repr: Repr, left: ValueId, right: ValueId) -> ValueId {
        let commutes = matches!(op, Binary::Add | Binary::Multiply | Binary::And | Binary::Or | Binary::Xor);
        let args = if commutes && self.new.op(left).is_constant() { [right, left] } else { [left, right] };
        self.emit(Op::Binary(op), repr, &args)
    }

    pub(super) fn binary_with(&mut self, op: Binary, repr: Repr, left: ValueId, bits: u64) -> ValueId {
        let right = self.raw(bits);
        self.binary(op, repr, left, right)
    }

    pub(super) fn convert(&mut self, conversion: Conversion, repr: Repr, value: ValueId) -> ValueId {
        self.emit(Op::Convert(conversion), repr, &[value])
    }

    pub(super) fn is(&self, value: ValueId, ty: &Type) -> bool {
        self.facts.ty(value).is_subtype_of(ty)
    }

    pub(super) fn known_integer(&self, value: ValueId) -> Option<i128> {
        self.facts.ty(value).as_range()?.single()
    }

    pub(super) fn known_constant(&self, value: ValueId) -> Option<Constant> {
        match self.old.op(value) {
            Op::Constant(constant) => Some(constant),
            _ if *self.facts.ty(value) == Type::NULL => Some(Constant::NIL),
            _ => self.known_integer(value).map(Constant::Integer),
        }
    }

    /// Whether its word costs nothing and its tagged form would.
    pub(super) fn is_untagged(&self, value: ValueId) -> bool {
        self.views.get(value, View::Word).is_some() && self.views.get(value, View::Tagged).is_none()
    }

    /// Whether an operation on these is cheaper on their words.
    pub(super) fn are_untagged(&self, values: &[ValueId]) -> bool {
        values.iter().all(|&value| self.is_untagged(value) || self.known_constant(value).is_some())
    }

    pub(super) fn view_as(&mut self, value: ValueId, repr: Repr) -> ValueId {
        match repr {
            Repr::Tagged | Repr::None => self.tagged(value),
            Repr::Word => self.word(value),
            Repr::Single | Repr::Double => self.float(value, repr),
        }
    }

    pub(super) fn tagged(&mut self, value: ValueId) -> ValueId {
        let tagged = self.tagged_once(value);
        self.views.set(value, View::Tagged, tagged);
        tagged
    }

    /// For a use that may yet be dropped, and so must not steer later ones.
    pub(super) fn tagged_once(&mut self, value: ValueId) -> ValueId {
        let is_fixnum = self.is(value, &Type::FIXNUM);
        if let Some(constant) = self.known_constant(value) {
            self.new.constant(constant)
        } else if let op @ Op::Function(_) = self.old.op(value) {
            self.new.floating(op, Repr::Tagged)
        } else if let Some(tagged) = self.views.get(value, View::Tagged) {
            tagged
        } else if let Some(wrapped) = self.views.get(value, View::Wrapped).filter(|_| is_fixnum) {
            wrapped
        } else if let Some(exact) = self.views.get(value, View::Exact).filter(|_| !is_fixnum) {
            exact
        } else if let Some(float) = self.views.get(value, View::Float) {
            self.box_float(float)
        } else if let Some(real) = self.views.get(value, View::Real) {
            self.box_complex(value, self.new.values[real].repr)
        } else {
            let word = self.word(value);
            match self.facts.ty(value).as_range() {
                _ if is_fixnum => self.binary(Binary::Add, Repr::Tagged, word, word),
                Some(range) if range.low < 0 => self.convert(Conversion::BoxSigned, Repr::Tagged, word),
                Some(_) => self.convert(Conversion::BoxUnsigned, Repr::Tagged, word),
                None => self.immediate(word, 8, immediate::CHARACTER),
            }
        }
    }

    fn immediate(&mut self, payload: ValueId, shift: u64, low_byte: u64) -> ValueId {
        let shifted = self.binary_with(Binary::ShiftLeft, Repr::Word, payload, shift);
        self.binary_with(Binary::Add, Repr::Tagged, shifted, low_byte)
    }

    pub(super) fn box_float(&mut self, float: ValueId) -> ValueId {
        match (self.new.op(float), self.new.values[float].repr) {
            (Op::Raw(bits), Repr::Double) => self.new.constant(Constant::Double(bits)),
            (_, Repr::Double) => self.convert(Conversion::BoxDouble, Repr::Tagged, float),
            _ => {
                let bits = self.convert(Conversion::Bits, Repr::Word, float);
                self.immediate(bits, 32, immediate::SINGLE)
            }
        }
    }

    pub(super) fn word(&mut self, value: ValueId) -> ValueId {
        match self.known_constant(value) {
            Some(Constant::Integer(number)) => return self.raw(number as u64),
            Some(Constant::Immediate(bits)) => return self.raw(bits >> 8),
            _ => {}
        }
        let word = match (self.views.get(value, View::Word), self.views.get(value, View::Modular)) {
            (Some(word), _) => return word,
            (_, Some(modular)) if !self.is(value, &Type::FIXNUM) || self.views.get(value, View::Tagged).is_none() => {
                return modular;
            }
            _ => {
                let tagged = self.tagged(value);
                if self.facts.ty(value).integers.is_empty() {
                    self.binary_with(Binary::ShiftRight, Repr::Word, tagged, 8)
                } else if self.facts.ty(value).integers.is_within(Range::FIXNUM) {
                    self.binary_with(Binary::ShiftRightSigned, Repr::Word, tagged, 1)
                } else {
                    self.convert(Conversion::LowWord, Repr::Word, tagged)
                }
            }
        };
        self.views.set(value, View::Word, word);
        word
    }

    /// The low 63 bits of an integer, as a fixnum.
    pub(super) fn wrapped(&mut self, value: ValueId) -> ValueId {
        if let Some(number) = self.known_integer(value) {
            self.new.constant(Constant::Integer(((number as i64) << 1 >> 1).into()))
        } else if self.is(value, &Type::FIXNUM) {
            self.tagged_once(value)
        } else if let Some(wrapped) = self.views.get(value, View::Wrapped) {
            wrapped
        } else {
            let word = self.word(value);
            self.binary(Binary::Add, Repr::Tagged, word, word)
        }
    }

    /// A value that is a float of that format.
    pub(super) fn float(&mut self, value: ValueId, repr: Repr) -> ValueId {
        match (self.old.op(value), self.views.get(value, View::Float)) {
            (Op::Constant(Constant::Double(bits)), _) => self.new.floating(Op::Raw(bits), repr),
            (Op::Constant(Constant::Immediate(bits)), _) => self.new.floating(Op::Raw(bits >> 32), repr),
            (_, Some(float)) if self.new.values[float].repr == repr => float,
            _ => {
                let tagged = self.tagged(value);
                let float = self.unbox_float(tagged, repr);
                self.views.set(value, View::Float, float);
                float
            }
        }
    }

    pub(super) fn unbox_float(&mut self, tagged: ValueId, repr: Repr) -> ValueId {
        if repr == Repr::Double {
            return self.convert(Conversion::UnboxDouble, repr, tagged);
        }
        let bits = self.binary_with(Binary::ShiftRight, Repr::Word, tagged, 32);
        self.convert(Conversion::Bits, repr, bits)
    }
}
