//! The primitives that read, write and make objects.

use funcl_abi::{Kind, ObjectType, slot, tag};

use super::Specializer;
use crate::middle::ast::{Constant, IfUnbound, Place, Primitive};
use crate::middle::ir::{Address, Arguments, Binary, Failure, Fixnum, Object, Op, Repr, ValueId};
use crate::middle::types::{CHARACTER_KINDS, Range, Type, class};
use funcl_abi::Routine;

/// A longer list is allocated in pieces.
const LONGEST_LIST: usize = 64;
const SHORT_VECTOR_WORDS: usize = 4;
/// What is never in the nursery.
const NEVER_YOUNG: Type = Type {
    integers: Range::FIXNUM,
    ..Type::of(class::NIL | class::SYMBOL | class::CHARACTER | class::SINGLE | class::LAYOUT | class::MARKERS)
};

/// Where a place is and what it holds.
struct Cell {
    address: Address,
    operands: Arguments,
    repr: Repr,
    fixed: bool,
}

impl Specializer<'_> {
    pub(super) fn primitive(&mut self, value: ValueId, primitive: Primitive, args: &[ValueId]) {
        use Primitive::*;
        let result = match primitive {
            Get(Place::Fixed(index)) if let Some(repr) = self.facts.ty(args[0]).complex_parts() => {
                self.complex_part(args[0], index, repr)
            }
            Get(Place::Element { .. }) if let Some(repr) = self.parts_of_elements(args[0]) => {
                let parts = self.complex_cells(args, repr).map(|cell| self.load(&cell));
                return self.define_complex(value, parts);
            }
            Get(place) => self.get(place, args),
            Set(place) => return self.set(place, args[0], &args[1..]),
            CompareAndSwap(place) => self.compare_and_swap(place, args[0], args[1], &args[2..]),
            ListCar { .. } if self.is(args[0], &Type::CONS) => self.get(Place::Car, args),
            ListCdr { .. } if self.is(args[0], &Type::CONS) => self.get(Place::Cdr, args),
            ListCar { checked } | ListCdr { checked } => {
                let (slot, list) = (u8::from(matches!(primitive, ListCdr { .. })), self.tagged(args[0]));
                let checked = checked && !self.is(args[0], &Type::LIST);
                self.emit(Op::ListPart { slot, checked }, Repr::Tagged, &[list])
            }
            Cons | ListStar => {
                let mut items = self.all_tagged(args);
                let tail = items.pop().expect("a list has a tail");
                items.rchunks(LONGEST_LIST).fold(tail, |tail, chunk| {
                    self.emit(Op::Allocate(Object::List), Repr::Tagged, &[chunk, &[tail]].concat())
                })
            }
            MakeInstance(shape) => {
                let raw = shape.raw_start + 1..shape.raw_start + shape.raw_count + 1;
                let reprs = (0..).map(|index| if raw.contains(&index) { Repr::Double } else { Repr::Tagged });
                let words: Arguments = args.iter().zip(reprs).map(|(&it, repr)| self.view_as(it, repr)).collect();
                self.emit(Op::Allocate(Object::Instance(shape)), Repr::Tagged, &words)
            }
            Vector => {
                let mut words = self.all_tagged(args);
                words.insert(0, self.new.constant(Constant::Integer(args.len() as i128)));
                let header = ObjectType::Vector.header(Kind::T as u8, 0);
                self.emit(Op::Allocate(Object::Header(header)), Repr::Tagged, &words)
            }
            Routine(funcl_abi::Routine::MakeVector) if let Some(vector) = self.short_vector(args[0], args[1]) => vector,
            Routine(routine) => self.routine(routine, args),
            TrailingZeros => self.on_words(Op::TrailingZeros, Repr::Word, args),
            MakeComplex if let Some(repr) = self.facts.ty(value).complex_parts() => {
                let parts = [args[0], args[1]].map(|it| self.float(it, repr));
                return self.define_complex(value, parts);
            }
            MakeRatio | MakeComplex => {
                let object_type = if primitive == MakeRatio { ObjectType::Ratio } else { ObjectType::Complex };
                let parts = self.all_tagged(args);
                self.emit(Op::Allocate(Object::Header(object_type.header(0, 2))), Repr::Tagged, &parts)
            }
            Float(format, operation) => self.float_operation(format.into(), operation, args),
            MultiplyHigh => self.on_words(Op::MultiplyHigh, Repr::Word, args),
            AddBelow => self.on_words(Op::AddBelow, Repr::Word, args),
            DivideWide => self.on_words(Op::DivideWide, Repr::Word, args),
            WordLength => self.on_words(Op::WordLength, Repr::Word, args),
            Population => self.on_words(Op::Population, Repr::Word, args),
            AllocateWords => self.on_words(Op::AllocateWords, Repr::Tagged, args),
            Bits => {
                let object = self.tagged(args[0]);
                self.emit(Op::Copy, Repr::Word, &[object])
            }
            CharCode => self.trusting(args[0], &Type::CHARACTER, |it| it.word(args[0])),
            CodeChar => self.word(args[0]),
            VectorLength => self.get(Place::Fixed(slot::vector::LENGTH), args),
            ArrayKind => self.header_bytes(args[0], 1, 1),
            ArrayRank => self.header_bytes(args[0], 2, 1),
            InstanceLength => {
                let bits = self.header_bytes(args[0], 1, 2);
                self.binary_with(Binary::And, Repr::Word, bits, 0xFFF)
            }
            CheckIndex { checked } => return self.check_index(checked, args),
            Foreign(operation) => return self.foreign(value, operation, args),
            ThreadFixnum(offset) => self.emit(Op::ThreadWord(offset), Repr::Tagged, &[]),
            Address => {
                let object = self.tagged(args[0]);
                // The copy keeps the address from being reused after a collection.
                let address = self.emit(Op::Copy, Repr::Word, &[object]);
                self.binary_with(Binary::ShiftRight, Repr::Word, address, 2)
            }
            _ => return self.arithmetic(value, primitive, args),
        };
        self.define(value, result);
    }

    /// Allocates a vector of zeros in line, if its kind and length are constants and it has few words.
    fn short_vector(&mut self, kind: ValueId, length: ValueId) -> Option<ValueId> {
        let kind = *Kind::ALL.get(usize::try_from(self.known_integer(kind)?).ok()?)?;
        let count = (usize::from(u8::try_from(self.known_integer(length)?).ok()?) * kind.element_bits()).div_ceil(64);
        (count <= SHORT_VECTOR_WORDS).then(|| {
            let mut words = vec![self.new.constant(Constant::Integer(0)); 1 + count];
            words[0] = self.tagged(length);
            self.emit(Op::Allocate(Object::Header(ObjectType::Vector.header(kind as u8, 0))), Repr::Tagged, &words)
        })
    }

    fn on_words(&mut self, op: Op, repr: Repr, args: &[ValueId]) -> ValueId {
        let words: Arguments = args.iter().map(|&it| self.word(it)).collect();
        self.emit(op, repr, &words)
    }

    /// Runs `body` with the type that an operation takes for granted, so that it picks the right view.
    fn trusting<R>(&mut self, value: ValueId, ty: &Type, body: impl FnOnce(&mut Self) -> R) -> R {
        self.facts.open_scope();
        self.facts.narrow(value, ty);
        let result = body(self);
        self.facts.leave();
        result
    }

    fn check_index(&mut self, checked: bool, args: &[ValueId]) {
        if checked && !self.facts.is_within_bounds(args) {
            let known = if self.is(args[1], &Type::FIXNUM) { Fixnum::Always } else { Fixnum::Perhaps };
            let args = self.all_tagged(args);
            self.effect(Op::CheckIndex(known), &args);
        }
    }

    pub(super) fn record(&mut self, symbol: ValueId) -> ValueId {
        let tagged = self.tagged(symbol);
        if self.facts.ty(symbol).overlaps(&Type::NULL) {
            self.emit(Op::Record, Repr::Tagged, &[tagged])
        } else {
            tagged
        }
    }

    fn header_bytes(&mut self, object: ValueId, offset: i32, bytes: u8) -> ValueId {
        let address = Address { offset: offset - tag::OBJECT as i32, scale: 0, bytes, signed: false };
        let object = self.tagged(object);
        self.emit(Op::Load { address, fixed: true }, Repr::Word, &[object])
    }

    /// An element of so many bytes, in the run that starts at that word of an object.
    fn indexed(&mut self, object: ValueId, start: usize, bytes: u8, index: ValueId, repr: Repr) -> Cell {
        let mut cell = word_cell(self.tagged(object), start, tag::OBJECT);
        (cell.repr, cell.address.bytes) = (repr, bytes);
        if let Some(index @ -1..0x100_0000) = self.known_integer(index) {
            cell.address.offset += index as i32 * i32::from(bytes);
        } else if bytes == 1 || self.is_untagged(index) {
            cell.address.scale = bytes;
            cell.operands.push(self.word(index));
        } else {
            cell.address.scale = bytes / 2;
            cell.operands.push(self.tagged(index));
        }
        cell
    }

    /// The cell of a place that is simply in memory.
    fn cell(&mut self, place: Place, args: &[ValueId]) -> Option<Cell> {
        let (object, ty) = (self.tagged(args[0]), *self.facts.ty(args[0]));
        let fixed = ty.complex_headers == 0;
        Some(match place {
            Place::Car => word_cell(object, slot::cons::CAR, tag::CONS),
            Place::Cdr => word_cell(object, slot::cons::CDR, tag::CONS),
            Place::Fixed(index) => Cell { fixed: true, ..word_cell(object, index, tag::OBJECT) },
            Place::Slot(index) => word_cell(object, index, tag::OBJECT),
            Place::SymbolSlot(index) => word_cell(self.record(args[0]), index, tag::OBJECT),
            Place::ArrayData => Cell { fixed, ..word_cell(object, slot::array::DATA, tag::OBJECT) },
            Place::ArrayDimension => {
                Cell { fixed, ..self.indexed(args[0], slot::array::DIMENSIONS, 8, args[1], Repr::Tagged) }
            }
            Place::InstanceSlot => self.indexed(args[0], slot::instance::SLOTS, 8, args[1], Repr::Tagged),
            Place::InstanceDouble => self.indexed(args[0], slot::instance::SLOTS, 8, args[1], Repr::Double),
            Place::Word => self.indexed(args[0], 1, 8, args[1], Repr::Word),
            Place::InstanceLayout => {
                let address = Address { offset: 4 - tag::OBJECT as i32, scale: 0, bytes: 4, signed: false };
                Cell { address, ..word_cell(object, 0, tag::OBJECT) }
            }
            Place::Element { .. } => {
                let kind = ty.vector_kind().filter(|kind| kind.element_bits() >= 8)?;
                let repr = match kind {
                    Kind::T => Repr::Tagged,
                    Kind::Single => Repr::Single,
                    Kind::Double => Repr::Double,
                    _ => Repr::Word,
                };
                let mut cell =
                    self.indexed(args[0], slot::vector::DATA, (kind.element_bits() / 8) as u8, args[1], repr);
                cell.address.signed = Type::element(kind).integers.low < 0 && repr == Repr::Word;
                cell
            }
            Place::SymbolValue => return None,
        })
    }

    /// How the parts of its elements are held, if they are complexes.
    fn parts_of_elements(&self, vector: ValueId) -> Option<Repr> {
        Type::element(self.facts.ty(vector).vector_kind()?).complex_parts()
    }

    /// The parts of an element of such a vector. A fixnum is twice its number, so it counts the parts before them.
    fn complex_cells(&mut self, args: &[ValueId], repr: Repr) -> [Cell; 2] {
        let bytes = if repr == Repr::Single { 4 } else { 8 };
        [0, 1].map(|part| {
            let mut cell = word_cell(self.tagged(args[0]), slot::vector::DATA, tag::OBJECT);
            cell.operands.push(self.tagged(args[1]));
            (cell.address.scale, cell.address.bytes, cell.repr) = (bytes, bytes, repr);
            cell.address.offset += part * i32::from(bytes);
            cell
        })
    }

    /// The word of a bit vector that holds an element, and the element's index.
    fn bit_cell(&mut self, args: &[ValueId]) -> (Cell, ValueId) {
        let mut cell = word_cell(self.tagged(args[0]), slot::vector::DATA, tag::OBJECT);
        let index = self.word(args[1]);
        cell.operands.push(self.binary_with(Binary::ShiftRight, Repr::Word, index, 6));
        (cell.address.scale, cell.repr) = (8, Repr::Word);
        (cell, index)
    }

    fn load(&mut self, cell: &Cell) -> ValueId {
        self.emit(Op::Load { address: cell.address, fixed: cell.fixed }, cell.repr, &cell.operands)
    }

    fn store(&mut self, cell: &Cell, value: ValueId, barrier: bool) {
        self.effect(Op::Store { address: cell.address, barrier }, &[&[value], &cell.operands[..]].concat());
    }

    pub(super) fn get(&mut self, place: Place, args: &[ValueId]) -> ValueId {
        let kinds = self.facts.ty(args[0]).vectors;
        if let Some(cell) = self.cell(place, args) {
            self.load(&cell)
        } else if place == Place::SymbolValue {
            let (symbol, args) = self.with_symbol(&[], args[0]);
            self.emit(Op::Special { symbol, if_unbound: IfUnbound::Marker }, Repr::Tagged, &args)
        } else if kinds == 1 << Kind::Bit as u32 {
            let (cell, index) = self.bit_cell(args);
            let word = self.load(&cell);
            let shifted = self.binary(Binary::ShiftRight, Repr::Word, word, index);
            self.binary_with(Binary::And, Repr::Word, shifted, 1)
        } else if kinds == CHARACTER_KINDS {
            let args = [self.tagged(args[0]), self.word(args[1])];
            self.emit(Op::StringCode, Repr::Word, &args)
        } else {
            self.routine(Routine::VectorRef, args)
        }
    }

    fn set(&mut self, place: Place, value: ValueId, args: &[ValueId]) {
        let ty = *self.facts.ty(args[0]);
        let kind = if ty.vectors == CHARACTER_KINDS { Some(Kind::Character) } else { ty.vector_kind() };
        if let (Place::Element { checked }, Some(kind)) = (place, kind.filter(|&kind| kind != Kind::Nil)) {
            if checked {
                self.check(value, &Type::element(kind), Failure::Element(kind));
            }
            return self.trusting(value, &Type::element(kind), |it| it.store_place(place, value, args));
        }
        self.store_place(place, value, args);
    }

    fn compare_and_swap(&mut self, place: Place, old: ValueId, new: ValueId, args: &[ValueId]) -> ValueId {
        let cell = match place {
            Place::Element { .. } => self.indexed(args[0], slot::vector::DATA, 8, args[1], Repr::Tagged),
            _ => self.cell(place, args).expect("the place is in memory"),
        };
        let op = Op::CompareAndSwap {
            address: cell.address,
            barrier: cell.repr == Repr::Tagged && !self.is(new, &NEVER_YOUNG),
        };
        let values = [old, new].map(|it| self.view_as(it, cell.repr));
        self.emit(op, cell.repr, &[&values[..], &cell.operands[..]].concat())
    }

    fn store_place(&mut self, place: Place, value: ValueId, args: &[ValueId]) {
        let kinds = self.facts.ty(args[0]).vectors;
        if matches!(place, Place::Element { .. })
            && let Some(repr) = self.parts_of_elements(args[0])
        {
            for (part, cell) in self.complex_parts(value, repr).into_iter().zip(self.complex_cells(args, repr)) {
                self.store(&cell, part, false);
            }
        } else if let Some(cell) = self.cell(place, args) {
            let barrier = cell.repr == Repr::Tagged && cell.address.bytes == 8 && !self.is(value, &NEVER_YOUNG);
            let value = self.view_as(value, cell.repr);
            self.store(&cell, value, barrier);
        } else if place == Place::SymbolValue {
            let (symbol, args) = self.with_symbol(&[value], args[0]);
            self.effect(Op::SetSpecial(symbol), &args);
        } else if kinds == 1 << Kind::Bit as u32 {
            let (cell, index) = self.bit_cell(args);
            let (word, known) = (self.load(&cell), self.known_integer(value));
            let operation = if known == Some(1) { Binary::SetBit } else { Binary::ClearBit };
            let mut word = self.binary(operation, Repr::Word, word, index);
            if known.is_none() {
                let bit = self.word(value);
                let bit = self.binary(Binary::ShiftLeft, Repr::Word, bit, index);
                word = self.binary(Binary::Or, Repr::Word, word, bit);
            }
            self.store(&cell, word, false);
        } else if kinds == CHARACTER_KINDS {
            let args = [self.word(value), self.tagged(args[0]), self.word(args[1])];
            self.effect(Op::SetStringElement, &args);
        } else {
            self.routine(Routine::VectorSet, &[args[0], args[1], value]);
        }
    }
}

fn word_cell(object: ValueId, index: usize, tag: u64) -> Cell {
    let address = Address { offset: 8 * index as i32 - tag as i32, scale: 0, bytes: 8, signed: false };
    Cell { address, operands: Arguments::from_slice(&[object]), repr: Repr::Tagged, fixed: false }
}
